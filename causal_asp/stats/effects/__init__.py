"""Identification and estimation of total causal effects."""
