"""Tests of a user's graph against data, and accuracy against a true graph."""
