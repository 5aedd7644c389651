"""Minimum-weight hitting sets of a growing list of cores, by best-first branch and bound.

A new core only raises bounds, so one tree serves all the hitting-set problems of a run. HiGHS's
own MIP solver would restart for each problem, and could not certify its answer.
"""

import heapq
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.solver.search.hitting_set.covering_lp import INFEASIBLE, Certificate, CoveringLp


class _Node(NamedTuple):
    """A leaf of the tree, ordered by `bound`. The root has `sequence_number` 0."""

    bound: int
    sequence_number: int
    domain: Bools


class HittingSetTree:
    """Branch and bound over hitting sets with element `weights` and no `excluded` element.

    `domain[v, e]` says whether element e may have the value v, in all nodes. After each call of
    `solve_next_node`, either call `add_clauses` with a core that its solution violates, or call
    `branch_current_node`.
    """

    def __init__(self, weights: Ints, excluded: Ints) -> None:
        self.domain = np.ones((2, len(weights)), np.bool_)
        self.domain[1, excluded] = False
        self._weights, self._lp = weights, CoveringLp(weights)
        self._root_certificate = Certificate(0, np.zeros(self.domain.shape, np.int64), 1)
        self._sequence_numbers = count(-1, -1)  # among equal bounds, the newest node is first
        self._leaves = [_Node(0, 0, self.domain)]  # a heap, whose first node is the current one

    @property
    def bound(self) -> int:
        """A lower bound on every hitting set that was not pruned by an earlier `cutoff`."""
        return self._leaves[0].bound if self._leaves else INFEASIBLE

    @property
    def is_at_root(self) -> bool:
        """Whether the current node is the root."""
        return any(node.sequence_number == 0 for node in self._leaves[:1])

    def add_clauses(self, clauses: Sequence[Sequence[int]]) -> None:
        """Add `clauses` to the LP. An empty clause makes the problem infeasible."""
        self._lp.add_clauses(clauses)
        if not all(clauses):
            self._leaves.clear()

    def solve_next_node(self, cutoff: int, deadline: Deadline) -> Floats | None:
        """Solve LPs until a solved node has the lowest bound; return its fractional hitting set.

        Returns None once all bounds reach `cutoff`.
        """
        while self.bound < cutoff:
            bound, sequence_number, domain = self._leaves[0]
            if not (domain := domain & self.domain).any(axis=0).all():
                heapq.heappop(self._leaves)
                continue
            lp_solution, certificate = self._lp.solve(domain, cutoff, deadline)
            if sequence_number == 0:
                self._root_certificate = certificate
            else:
                domain &= certificate.find_allowed_values(cutoff)
            node = _Node(max(bound, certificate.compute_bound()), sequence_number, domain)
            heapq.heapreplace(self._leaves, node)
            if self._leaves[0] is node and node.bound < cutoff:
                return lp_solution
        return None

    def branch_current_node(self, lp_solution: Floats) -> None:
        """Split the current node on the element with the most fractional weight in `lp_solution`.

        A node without a free element stays, and `solve_next_node` evaluates it exactly.
        """
        bound, _, domain = self._leaves[0]
        if len(free := np.flatnonzero((domain & self.domain).all(axis=0))):
            scores = (self._weights + 1) * lp_solution * (1 - lp_solution)
            heapq.heappop(self._leaves)
            for value in (0, 1):
                child = _Node(bound, next(self._sequence_numbers), domain.copy())
                child.domain[value, free[scores[free].argmax()]] = False
                heapq.heappush(self._leaves, child)

    def fix_by_reduced_cost(self, cutoff: int) -> int:
        """Fix the free elements that have one value in all hitting sets with cost below `cutoff`,
        and return their number.
        """
        is_removed = self.domain.all(axis=0) & ~self._root_certificate.find_allowed_values(cutoff)
        self.domain = self.domain & ~is_removed
        return int(is_removed.sum())

    def is_excluded(self, elements: Ints, cutoff: int) -> bool:
        """Return whether every hitting set containing all `elements` provably reaches `cutoff`."""
        penalty = int(self._root_certificate.penalties[1, elements].sum())
        bound = self._root_certificate.compute_bound(penalty)
        return bound >= cutoff or not self.domain[1, elements].all()
