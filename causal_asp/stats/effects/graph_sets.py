"""Sets of graphs that answer satisfiability queries: an explicit weighted list, or all optimal
graphs.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any, Self

import numpy as np

from asp.deadline import Deadline
from asp.solver import Core, Undecided
from causal_asp.core.graph import Claim, Graph, Kind, Pair
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import NameSet
from causal_asp.core.settings import Model, Settings
from causal_asp.core.statements import Bools, Floats, Statements
from causal_asp.kernels.adjacency import compute_relation_matrices
from causal_asp.solver.consequences.state import OptimalGraphs
from causal_asp.solver.grounding.lazy_grounding import LazyGroundingSolver, find_nonadjacent_pairs
from causal_asp.stats.effects.adjustment_solver import AdjustmentSolver

MAX_LISTED_GRAPHS = 400
MIN_RELEVANT_PROBABILITY = 0.1
SolveOutcome = Graph | Core | Undecided


class GraphSet(AdjustmentSolver):
    """The explicit set `listed_graphs`, with `weights` that sum to 1."""

    def __init__(
        self,
        listed_graphs: list[Graph],
        weights: Floats,
        problem: Problem,
        deadline: Deadline,
        **solver_options: Any,
    ) -> None:
        """Add one solver literal for each of `listed_graphs`. `problem`, `deadline` and
        `solver_options` are passed to the base class.
        """
        super().__init__(problem, deadline, **solver_options)
        self.listed_graphs, self.weights = listed_graphs, weights
        self._get_graph_literal = cache(
            lambda graph: self.clingo_solver.add_conjunction(self.get_graph_assumptions(graph))
        )
        # Add all literals before solving, since clingo repeats its preprocessing after each new
        # rule.
        for graph in listed_graphs:
            self._get_graph_literal(graph)
        graph_features = [compute_relation_matrices(graph) for graph in listed_graphs]
        self._features = {
            kind: np.array([features[kind] for features in graph_features]) for kind in Kind
        }

    @classmethod
    def from_weighted_graphs(
        cls, graphs: Sequence[Graph], weights: Floats, settings: Settings, deadline: Deadline
    ) -> Self:
        """Return the set of `MAX_LISTED_GRAPHS` systematic resamples of `graphs` by `weights`, with
        duplicates merged. The graph class and the rules in `settings` are not enforced.
        """
        indices = np.searchsorted(
            weights.cumsum(), (np.arange(MAX_LISTED_GRAPHS) + 0.5) / MAX_LISTED_GRAPHS
        )
        counts, names = Counter(graphs[index] for index in indices), graphs[0].variables
        adjacent_pairs = {frozenset(pair) for g in counts for pair in (*g.directed, *g.bidirected)}
        pairs = combinations(enumerate(names), 2)
        nonadjacent_pairs = [(x, y) for (x, a), (y, b) in pairs if {a, b} not in adjacent_pairs]
        unrestricted_settings = replace(settings, model=Model.CYCLIC, rules=())
        problem = Problem.from_statements(Statements.create_empty(names), (), unrestricted_settings)
        frequencies = np.array([*counts.values()]) / MAX_LISTED_GRAPHS
        return cls([*counts], frequencies, problem, deadline, nonadjacent_pairs=nonadjacent_pairs)

    def find_graph(
        self, literals: Sequence[int], conflict_limit: int | None = None
    ) -> SolveOutcome:
        """Return a graph of the set that satisfies `literals`, or an unsatisfiable core of them. An
        explicit set ignores `conflict_limit`.
        """
        return next(
            (g for g in self.listed_graphs if self.is_satisfiable_in(g, literals)),
            Core(tuple(literals)),
        )

    def is_satisfiable(self, literals: Sequence[int]) -> bool:
        """Return whether some graph of the set satisfies all `literals`."""
        return isinstance(self.find_graph(literals), Graph)

    def is_excluded(self, claim: Claim) -> bool:
        """Return whether `claim` is ruled out regardless of the data: for an explicit set, whether
        it holds in no graph.
        """
        return not self.evaluate_claim(claim).any()

    def solve_in_graph(self, graph: Graph, literals: Sequence[int]) -> SolveOutcome:
        """Return `graph` if `literals` are satisfiable with its edges fixed, or else an
        unsatisfiable core of `literals`.
        """
        assumptions = [*self.premise_literals, self._get_graph_literal(graph), *literals]
        outcome = self.clingo_solver.solve(assumptions, lambda _: graph, self.deadline)
        if isinstance(outcome, Core):
            return Core(tuple(literal for literal in literals if literal in outcome.literals))
        return outcome

    def is_satisfiable_in(self, graph: Graph, literals: Sequence[int]) -> bool:
        """Return whether `literals` are satisfiable with the edges of `graph` fixed."""
        return isinstance(self.solve_in_graph(graph, literals), Graph)

    def evaluate_literals(self, literals: Sequence[int]) -> Bools:
        """Return, for each listed graph, whether `literals` are satisfiable in it.

        The solver calls are short, so they run synchronously and the deadline is checked only once.
        """
        self.deadline.raise_if_expired()
        solve = self.clingo_solver.control.solve
        return np.array(
            [solve([self._get_graph_literal(g), *literals]).satisfiable for g in self.listed_graphs]
        )

    def evaluate_claim(self, claim: Claim) -> Bools:
        """Return, for each listed graph, whether `claim` holds in it."""
        x, y = self.problem.variable_index[claim.x], self.problem.variable_index[claim.y]
        return np.asarray(self._features[claim.kind][:, x, y] == claim.holds)

    def select_covariates(
        self,
        pair: Pair,
        max_descendant_probability: float = 0.5,
        only_adjacent_to_outcome: bool = False,
    ) -> NameSet:
        """Return an adjustment set for `pair` (x, y), assuming that x causes y and that there is no
        latent confounding.

        It holds each variable that, with probability `MIN_RELEVANT_PROBABILITY` or more, is an
        ancestor or a neighbour of x or y but a descendant of neither, unless it is a descendant
        with probability `max_descendant_probability` or more. With `only_adjacent_to_outcome`, only
        neighbours of y qualify.
        """
        indices, weights = self.problem.variable_index, self.weights
        if (
            weights @ (is_cause := self.evaluate_claim(Claim(Kind.ANCESTOR, *pair)))
            >= MIN_RELEVANT_PROBABILITY
        ):
            weights = weights * is_cause / (weights @ is_cause)
        ancestor, adjacent = self._features[Kind.ANCESTOR], self._features[Kind.LINKED]
        is_descendant = ancestor[:, endpoints := [indices[name] for name in pair]].any(axis=1)
        is_candidate = (
            adjacent[:, endpoints[1]]
            if only_adjacent_to_outcome
            else (ancestor | adjacent)[:, :, endpoints].any(axis=2)
        )
        is_selected = (weights @ (is_candidate & ~is_descendant) >= MIN_RELEVANT_PROBABILITY) & (
            weights @ is_descendant < max_descendant_probability
        )
        return tuple(
            name for name in self.get_membership_literals(pair) if is_selected[indices[name]]
        )


class OptimalGraphSet(GraphSet):
    """The optimal graphs, represented implicitly. Only the best graph is in `listed_graphs`.

    They are the graphs with the separation pattern of the best graph or of one that ties with it.
    If the search gives no separation patterns, they are all graphs that cost no more than the best.
    """

    def __init__(self, optima: OptimalGraphs, deadline: Deadline) -> None:
        """Constrain the solver to the optimal graphs of the search result `optima`. `deadline`
        limits all solver calls.
        """
        problem, consequences, best = optima.problem, optima.consequences, optima.consequences.best
        assert best.graph is not None
        patterns = [
            solution.connected
            for solution in (best, *consequences.ties)
            if solution.connected is not None
        ]
        self._patterns = patterns = patterns if optima.has_separation_patterns else []
        separated = [
            set(find_nonadjacent_pairs(problem.merged, problem.active_mask & ~pattern))
            for pattern in patterns
        ]
        nonadjacent_pairs = sorted(set.intersection(*separated)) if patterns else []
        super().__init__(
            [best.graph],
            np.ones(1),
            problem,
            deadline,
            nonadjacent_pairs=nonadjacent_pairs,
            ground_objective=not patterns,
        )
        self._pattern_solver = LazyGroundingSolver(self, has_fixed_target=len(patterns) == 1)
        self._cost_assumptions = [
            self.get_cost_assumptions(best.cost, pattern) for pattern in patterns
        ]
        if not patterns:
            self.add_nogood([-self.add_cost_bound(0, best.cost - problem.offset)])
        self._found_graphs, self._excluded = [best.graph], consequences.excluded
        # Reuse the proved consequences: they were expensive, and they decide most queries.
        for claim in sorted(consequences.impossible, key=repr):
            if claim.kind != Kind.LINKED:
                self.add_nogood([self.get_claim_literal(claim)])

    def find_graph(
        self, literals: Sequence[int], conflict_limit: int | None = None
    ) -> SolveOutcome:
        """Return an optimal graph that satisfies `literals`, an unsatisfiable core of them, or
        `Undecided` after `conflict_limit` conflicts. Graphs found earlier are tried first.
        """
        for graph in self._found_graphs:
            if self.is_satisfiable_in(graph, literals):
                return graph
        search = self._solve_in_any_pattern if self._patterns else self.solve
        outcome = search(literals, conflict_limit=conflict_limit)
        if isinstance(outcome, Graph):
            self._found_graphs.append(outcome)
        return outcome

    def is_excluded(self, claim: Claim) -> bool:
        """Return whether background knowledge or the graph class rules out `claim`, regardless of
        the data.
        """
        is_dag = self.problem.settings.model == Model.DAG
        return claim in self._excluded or (is_dag and claim.kind == Kind.CONFOUNDER)

    def _solve_in_any_pattern(
        self, literals: Sequence[int], conflict_limit: int | None
    ) -> SolveOutcome:
        """Return a graph that satisfies `literals` and has one of the optimal separation patterns,
        or the union of the patterns' unsatisfiable cores. Return `Undecided` if a call exceeds
        `conflict_limit`.
        """
        core_literals: set[int] = set()
        for pattern, cost_assumptions in zip(self._patterns, self._cost_assumptions, strict=True):
            outcome = self._pattern_solver.find_graph(
                pattern, self.problem.active_mask, [*literals, *cost_assumptions], conflict_limit
            )
            if not isinstance(outcome, Core):
                return outcome
            core_literals.update(outcome.literals)
        return Core(tuple(literal for literal in literals if literal in core_literals))
