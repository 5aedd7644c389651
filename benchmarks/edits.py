"""Time the default search under several user rules, and on the same problems without rules.

python benchmarks/edits.py [VARIABLE_COUNT...]
"""

import argparse
import tempfile
import time
from pathlib import Path

from causal_asp import knowledge_of, run_tests, simulate, solve

SEEDS, TIME_LIMIT = range(500, 503), 10
EDITS = {
    "none": ("", {}),
    "a sound pattern": (":- plus(S,Z,T), indep(X,Y,T,J), indep(X,Z,S,J), dep(X,Y,S,J).", {}),
    "an edge as a fact": ('edge("X1","X2").', {}),
    "a reward for one edge": (':~ edge("X1","X2"). [-5000]', {}),
    "fewest edges among ties": (":~ edge(X,Y). [1@-1,X,Y]", {}),
    "0.5 for each edge": (":~ edge(X,Y). [500,X,Y]", {}),
    "at most one confounder": (":- #count { X,Y : confounder(X,Y), X < Y } > 1.", {}),
    "at most two parents": (":- variable(Y), #count { X : edge(X,Y) } > 2.", {}),
    "a maximum degree of 2": ("", {"knowledge": knowledge_of(max_degree=2)}),
}


def run_benchmark(problems, rules_path, options):
    """Solve `problems` with the rule file `rules_path` and the `solve` keywords `options`. Return a
    table cell with the number proved optimal and the total time.
    """
    start = time.perf_counter()
    results = [
        solve(problem, rules=rules_path, threads=1, time_limit=TIME_LIMIT, **options)
        for problem in problems
    ]
    optimal_count = sum(result.status == "optimal" for result in results)
    return f"{optimal_count} in {time.perf_counter() - start:.1f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variables", type=int, nargs="*", default=[7, 9])
    variable_counts = parser.parse_args().variables
    problems_by_size = [
        [run_tests(simulate(n, seed=seed).data, test="bic", prior=0.1) for seed in SEEDS]
        for n in variable_counts
    ]
    solve(problems_by_size[0][0], knowledge=knowledge_of(max_degree=9))  # loads the kernels
    print(
        f"| edit | {' | '.join(f'{n} variables' for n in variable_counts)} |\n"
        f"|{' --- |' * (len(variable_counts) + 1)}"
    )
    with tempfile.TemporaryDirectory() as directory:
        rules_path = Path(directory) / "rules.lp"
        for name, (text, options) in EDITS.items():
            rules_path.write_text(text)
            cells = (run_benchmark(problems, rules_path, options) for problems in problems_by_size)
            print(f"| {name} | {' | '.join(cells)} |")
