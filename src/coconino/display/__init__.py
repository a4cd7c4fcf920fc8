"""What a terminal or a notebook shows while a query runs, and of its result."""
