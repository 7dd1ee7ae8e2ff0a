"""Comparisons with peers, run from a checkout: `python -m benchmarks --help`."""
