"""Benchmarks. `python -m bench --help` lists them, and docs/speed.md gives the method."""
