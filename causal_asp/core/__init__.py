"""Graphs, statements, settings and results as plain types, with no clingo and no file access."""
