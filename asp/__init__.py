"""Domain-independent helpers for clingo: solving, deadlines, parsing and MaxSAT export."""
