"""The embedded engine's DataFrame and Column."""
