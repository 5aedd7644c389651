"""The search for an optimal graph, one strategy a folder or file."""
