"""Simulated annealing over graphs, which supplies upper bounds."""
