"""Check that the summary graph equals the true PAG, given oracle statements of acyclic models.

python -m benchmarks.pag
"""

import argparse
from collections import Counter

from causal_asp.stats.preprocessing.simulation import simulate
from tests.pags import compute_brute_force_marks, compute_causal_learn_marks, compute_summary_marks

if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    outcomes = Counter()
    for seed in range(200):
        graph = simulate(4 + seed % 4, 1, seed=seed, model="acyclic").graph
        marks = compute_summary_marks(graph)
        if marks == compute_causal_learn_marks(graph):
            outcomes["equal to causal-learn's"] += 1
        else:
            is_correct = marks == compute_brute_force_marks(graph)
            outcomes["differs, and brute force agrees with us" if is_correct else "WRONG"] += 1
    print(*(f"{count} {outcome}" for outcome, count in outcomes.items()), sep="\n")
