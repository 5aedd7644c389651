"""Checking and preparing a table."""
