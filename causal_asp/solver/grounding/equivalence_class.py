"""A solver for the graphs that tie with a given one."""

import math
from collections.abc import Sequence

from asp.deadline import Deadline
from asp.solver import WeightedLiterals
from causal_asp.core.graph import Graph
from causal_asp.core.incumbent import Candidate
from causal_asp.core.problem import Problem
from causal_asp.solver.grounding.causal_solver import AnswerSet, CausalSolver, Core, Undecided
from causal_asp.solver.grounding.lazy_grounding import LazyGroundingSolver, find_nonadjacent_pairs
from causal_asp.solver.grounding.rule_classification import Program


class EquivalenceClass:
    """The graphs of `problem` that violate the same statements as `member`, and cost no more.

    Without `is_pattern_fixed`, they may violate any statements, which are then all grounded.
    `nonadjacent_pairs` are the variable indices that the class separates. No edge between them is
    grounded, which makes this solver much smaller than the search's.
    """

    def __init__(
        self, problem: Problem, member: Candidate, deadline: Deadline, is_pattern_fixed: bool = True
    ) -> None:
        self._pattern, self._row_mask = member.connected, problem.active_mask & is_pattern_fixed
        is_lazy = is_pattern_fixed and Program.from_problem(problem).preserves_semantics
        separated = self._row_mask & ~member.connected & is_lazy
        self.nonadjacent_pairs = list(find_nonadjacent_pairs(problem.merged, separated))
        self.solver = solver = CausalSolver(
            problem,
            deadline,
            nonadjacent_pairs=self.nonadjacent_pairs,
            ground_objective=not is_lazy,
        )
        fixed_cost = problem.compute_cost(member.connected) if is_lazy else problem.offset
        solver.add_nogood([-solver.add_cost_bound(0, member.cost - fixed_cost)])
        self._lazy_solver = LazyGroundingSolver(solver, has_fixed_target=True)

    def find_graph(
        self, assumptions: Sequence[int], conflict_limit: int
    ) -> Graph | Core | Undecided:
        """Return a member that satisfies `assumptions`, as `LazyGroundingSolver.find_graph`."""
        return self._lazy_solver.find_graph(
            self._pattern, self._row_mask, assumptions, conflict_limit
        )

    def find_minimum(
        self,
        levels: Sequence[WeightedLiterals],
        conflict_limit: int | None = None,
        max_grounded_rows: float = math.inf,
    ) -> tuple[Candidate, dict[int, int]] | None:
        """Return a member that minimises the lexicographic objective `levels`, with the cost of the
        weak constraints by priority.

        Return None if there is none, or if `conflict_limit` or `max_grounded_rows` is reached.
        """
        self.solver.set_objective(*levels)
        optimum = self._lazy_solver.find_optimum(
            self._pattern, self._row_mask, (), conflict_limit, max_grounded_rows
        )
        if not isinstance(optimum, AnswerSet):
            return None
        return self._lazy_solver.to_candidate(optimum), optimum.details.costs
