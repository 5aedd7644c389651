"""From a table to weighted constraints, posterior probabilities and effects."""
