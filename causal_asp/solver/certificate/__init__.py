"""Certificates: the writer, the file format, and a checker that is independent of the search."""
