"""An embedded session's views and tables, and the statements that change them."""
