"""Benchmarking the built-in strategies against MaxSAT solvers, for the `compare` command."""
