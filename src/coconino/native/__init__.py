"""The runtime of native kernels: typed memory, the calling convention and the compiler. Nothing here is spatial.

A kernel is a Python function that Numba compiles, and that runs without the GIL. Read `memory` (pointers and structs),
then `call` (how arguments and results are passed), then `kernel` (from one row to a batch). `linking`, `compiler`,
`cache` and `fingerprint` turn kernels into machine code, and keep it.
"""
