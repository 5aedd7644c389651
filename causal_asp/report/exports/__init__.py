"""Exports of a result to the formats and graph objects of other tools, one format per module."""
