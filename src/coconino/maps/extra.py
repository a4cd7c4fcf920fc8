"""The optional libraries that maps are drawn with."""

import importlib.util

from coconino.errors import ConfigurationError


def require(*libraries: str) -> None:
    if missing := [name for name in libraries if importlib.util.find_spec(name) is None]:
        raise ConfigurationError(
            f"This map needs {' and '.join(missing)}. Install the extra coconino[maps]: "
            'run pip install ".[maps]" in the clone.'
        )
