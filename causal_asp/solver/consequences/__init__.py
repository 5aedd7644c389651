"""What the optimal graphs have in common, how surely, and why."""
