"""Read and write Spark SQL, through a subclass of sqlglot's Spark dialect."""

from importlib.machinery import EXTENSION_SUFFIXES

import sqlglot.parser

from coconino.errors import ConfigurationError

if sqlglot.parser.__file__.endswith(tuple(EXTENSION_SUFFIXES)):
    raise ConfigurationError(
        "Coconino subclasses sqlglot's parser, which its compiled build does not allow. Run: pip uninstall sqlglotc"
    )
