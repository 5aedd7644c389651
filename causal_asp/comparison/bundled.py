"""A command-line wrapper for the RC2 and UWrMaxSat libraries, with MaxSAT Evaluation output.

python -m causal_asp.comparison.bundled rc2 problem.wcnf
"""

import sys
from typing import Any

lazy from hermax.incremental import UWrMaxSAT
lazy from pysat.examples.rc2 import RC2, RC2Stratified
lazy from pysat.formula import WCNF

PACKAGES = {"rc2": "pysat", "uwrmaxsat": "hermax"}

Solution = tuple[int, list[int]] | None  # the cost and the model


def _solve_with_rc2(formula: Any) -> Solution:
    """Return RC2's optimal cost and model for the WCNF `formula`, or None if unsatisfiable."""
    # These are its settings in the MaxSAT Evaluation 2018. Stratification needs unequal weights.
    solver_class = RC2Stratified if len(set(formula.wght)) > 1 else RC2
    with solver_class(formula, solver="g3", adapt=True, exhaust=True, minz=True) as solver:
        model = solver.compute()
        return None if model is None else (solver.cost, model)


def _solve_with_uwrmaxsat(formula: Any) -> Solution:
    """Return UWrMaxSat's optimal cost and model for `formula`, or None if unsatisfiable."""
    solver = UWrMaxSAT(formula)
    return (solver.get_cost(), solver.get_model()) if solver.solve(raise_on_abnormal=True) else None


def solve_wcnf_file(solver: str, path: str) -> str:
    """Solve the WCNF file at `path` with `solver`, and return the `o`, `s` and `v` lines."""
    solve_formula = {"rc2": _solve_with_rc2, "uwrmaxsat": _solve_with_uwrmaxsat}[solver]
    if solution := solve_formula(WCNF(from_file=path)):
        return f"o {solution[0]}\ns OPTIMUM FOUND\nv {' '.join(map(str, solution[1]))}\n"
    return "s UNSATISFIABLE\n"


if __name__ == "__main__":
    sys.stdout.write(solve_wcnf_file(*sys.argv[1:]))
