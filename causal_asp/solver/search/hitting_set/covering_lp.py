"""The linear relaxation of a weighted hitting-set problem, with bounds certified in integers.

Elements are numbered from 0. A clause lists literals, of which one must hold: `e` says that the
element e is chosen, and `~e` that it is not. A core is a clause with no `~e`. A *domain*
has shape (2, element_count), and says whether each element may have the value 0, and the value 1.

HiGHS only proposes dual multipliers y >= 0 for the clauses A x >= b. For any such y, a solution x
with weights w costs at least y b + (w - y A) x, and this bound is evaluated in integer arithmetic.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import highspy
import numpy as np
from scipy import sparse

from asp.deadline import Deadline
from causal_asp.core.statements import Bools, Floats, Ints

TOLERANCE = 1e-6
INFEASIBLE = 2**62
MAX_COST_UNIT = 1e6  # HiGHS's tolerance is 1e-7 units, and must not hide a difference of 1
CLAUSES_PER_ROUND = 300
MAX_SLACK_ROWS = 1000
_HIGHS_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "presolve": "off",
    "simplex_dual_edge_weight_strategy": 2,  # steepest edge
    "simplex_scale_strategy": 0,  # every coefficient is 1 or -1
}
_HAS_DUALS = highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kObjectiveBound


class Certificate(NamedTuple):
    """An exact dual bound, with all values multiplied by `scale`.

    Every solution costs at least `total / scale`, and `penalties[v, e] / scale` more for each
    element e to which it gives the value v.
    """

    total: int
    penalties: Ints
    scale: int

    def compute_bound(self, penalty: int = 0) -> int:
        """Return the bound, rounded up, on the solutions whose penalties sum to `penalty`."""
        return -(-(self.total + penalty) // self.scale)

    def find_allowed_values(self, cutoff: int) -> Bools:
        """Return a domain that contains every solution with cost below `cutoff`."""
        return self.penalties <= max(0, (cutoff - 1) * self.scale - self.total)


class CoveringLp:
    """The LP relaxation of choosing elements of minimum total `weights` subject to clauses.

    All clauses are kept in a pool. HiGHS receives them as they become violated.
    """

    def __init__(self, weights: Ints) -> None:
        self._weights = weights
        self._unit = float(np.clip(np.median(weights), 1, MAX_COST_UNIT)) if len(weights) else 1.0
        self._pool = sparse.csr_array((0, len(weights)), dtype=np.int64)
        self._rhs = np.zeros(0, np.int64)
        self._active_rows = np.zeros(0, np.int64)
        self._columns = np.arange(len(weights), dtype=np.int32)
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in _HIGHS_OPTIONS.items():
            self._highs.setOptionValue(name, value)
        self._highs.addVars(len(weights), np.zeros(len(weights)), np.ones(len(weights)))
        self._highs.changeColsCost(len(weights), self._columns, weights / self._unit)

    def add_clauses(self, clauses: Sequence[Sequence[int]]) -> None:
        """Add `clauses`, each a sequence of literals `e` or `~e`, to the pool."""
        literals = np.array([literal for clause in clauses for literal in clause], np.int64)
        starts = np.cumsum([0, *map(len, clauses)])
        signs, elements = np.where(literals < 0, -1, 1), np.maximum(literals, ~literals)
        rows = sparse.csr_array((signs, elements, starts), (len(clauses), len(self._weights)))
        self._pool = sparse.vstack([self._pool, rows], format="csr")
        self._rhs = np.append(self._rhs, 1 - (rows < 0).sum(axis=1))

    def solve(self, domain: Bools, cutoff: int, deadline: Deadline) -> tuple[Floats, Certificate]:
        """Return an LP solution within `domain`, which allows each element a value, and a bound.

        The solution need not be optimal: solving stops early once the objective reaches `cutoff`,
        and if HiGHS finds no solution, the centre of `domain` is returned. Raises
        `DeadlineExceededError` at `deadline`.
        """
        highs, lower, upper = self._highs, (~domain[0]).astype(float), domain[1].astype(float)
        if (lower == upper).all():
            is_feasible = (self._pool @ lower >= self._rhs).all()
            cost = int(self._weights @ domain[1]) if is_feasible else INFEASIBLE
            return lower, Certificate(cost, np.zeros(domain.shape, np.int64), 1)
        self._remove_slack_rows()
        highs.changeColsBounds(len(lower), self._columns, lower, upper)
        highs.setOptionValue("objective_bound", cutoff / self._unit)
        while True:
            deadline.raise_if_expired()
            highs.setOptionValue("time_limit", highs.getRunTime() + deadline.remaining_seconds)
            highs.run()
            if highs.getModelStatus() not in _HAS_DUALS:
                return (lower + upper) / 2, self._certify_infeasibility(domain)
            solution = highs.getSolution()
            lp_solution = np.clip(solution.col_value, lower, upper)
            is_pruned = highs.getObjectiveValue() * self._unit > cutoff - 1
            if is_pruned or not self._activate_violated_rows(lp_solution):
                duals = np.array(solution.row_dual) * self._unit
                return lp_solution, self._certify_bound(duals, self._weights, domain)

    def _activate_violated_rows(self, lp_solution: Floats) -> bool:
        """Add the pooled clauses that `lp_solution` violates most to the LP; return whether any."""
        violations = self._rhs - self._pool @ lp_solution
        violations[self._active_rows] = 0
        violated = np.flatnonzero(violations > TOLERANCE)
        violated = violated[np.argsort(-violations[violated], kind="stable")[:CLAUSES_PER_ROUND]]
        if len(violated):
            rows, row_lower = self._pool[violated], self._rhs[violated].astype(float)
            row_upper = np.full(len(violated), highspy.kHighsInf)
            entries = rows.nnz, rows.indptr, rows.indices, rows.data.astype(float)
            self._highs.addRows(len(violated), row_lower, row_upper, *entries)
            self._active_rows = np.append(self._active_rows, violated)
        return bool(len(violated))

    def _remove_slack_rows(self) -> None:
        """Remove the clauses with a basic slack from the LP, if there are over `MAX_SLACK_ROWS`."""
        is_basic = np.array(self._highs.getBasis().row_status) == highspy.HighsBasisStatus.kBasic
        if len(rows := np.flatnonzero(is_basic)) > MAX_SLACK_ROWS:
            self._highs.deleteRows(len(rows), rows.astype(np.int32))
            self._active_rows = np.delete(self._active_rows, rows)

    def _certify_infeasibility(self, domain: Bools) -> Certificate:
        """Return a certificate that `domain` has no solution, from a dual ray.

        If the ray does not prove that, return the trivial bound that uses no clause.
        """
        _, has_ray, ray = self._highs.getDualRay()  # type: ignore[attr-defined]
        trivial = self._certify_bound(np.zeros(0), self._weights, domain)
        if has_ray and self._certify_bound(np.abs(ray), 0 * self._weights, domain).total > 0:
            return trivial._replace(total=INFEASIBLE * trivial.scale)
        return trivial

    def _certify_bound(self, duals: Floats, weights: Ints, domain: Bools) -> Certificate:
        """Return the exact Lagrangian bound for the `duals` of the active clauses.

        The duals are scaled and rounded to integers. The bound holds for the objective `weights`
        over all solutions in `domain`.
        """
        support = np.flatnonzero(duals > 0)
        rows, rhs = self._pool[self._active_rows[support]], self._rhs[self._active_rows[support]]
        # `magnitude` bounds every sum below before scaling, so none overflows int64 after scaling.
        magnitude = 2 * duals[support] @ (np.diff(rows.indptr) + 1) + weights.sum() + 1
        scale = int(min(2**20, 2**61 / magnitude))
        if scale == 0:
            return self._certify_bound(np.zeros(0), weights, domain)
        multipliers = np.rint(duals[support] * scale).astype(np.int64)
        costs = np.outer([0, 1], weights * scale - rows.T @ multipliers)
        min_costs = np.where(domain, costs, INFEASIBLE).min(axis=0)
        total = int(multipliers @ rhs + min_costs.sum())
        return Certificate(total, (costs - min_costs) * domain, scale)
