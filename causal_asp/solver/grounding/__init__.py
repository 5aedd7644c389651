"""The logic program of a problem: facts, user rules, incremental grounding and exports."""
