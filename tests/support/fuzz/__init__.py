"""Seeded mutation fuzzers. `run_fuzzers.py` runs them."""
