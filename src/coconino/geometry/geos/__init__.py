"""Calling GEOS from kernels, safely and so that it can be interrupted."""
