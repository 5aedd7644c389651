"""The public Python functions, their results, and the orchestration of a run."""
