"""The declarations. Every module here is loaded, and its docstring starts with its heading in the reference."""
