"""The parameter table, and a session's settings."""
