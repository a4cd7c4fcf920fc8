"""Run a Plan on any engine, and describe it."""
