"""The embedded engine's `Column` and `Window`: expressions that belong to no DataFrame until a step resolves them."""
