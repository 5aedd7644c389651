"""Conditional-independence tests, and the weights that turn their results into statements."""
