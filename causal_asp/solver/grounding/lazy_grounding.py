"""Finding a graph with a given separation pattern by lazy grounding (counterexample-guided
abstraction refinement, CEGAR), and extracting a small unsatisfiable core if there is none.

A row is an index into `problem.merged`. `target_connections` and `active_mask` are boolean arrays
with one entry per row: the required connection status, and whether the row is enforced.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.incumbent import Candidate
from causal_asp.core.settings import Model
from causal_asp.core.statements import Bools, Ints, Statements
from causal_asp.kernels.adjacency import to_adjacency_masks
from causal_asp.kernels.d_separation import evaluate_queries, pack_queries
from causal_asp.solver.grounding.causal_solver import AnswerSet, CausalSolver, Core, Undecided

MINIMISATION_CONFLICT_LIMIT = 20
PROJECTION_CONFLICT_LIMIT = 2_000


class LazyGroundingSolver:
    """Solves with the statements grounded so far, checks the graph against all statements with the
    d-separation kernel, grounds some of the violated ones, and repeats.

    If `has_fixed_target` is true, every call must pass the same `target_connections`, and grounded
    rows become permanent constraints of `causal_solver` instead of assumptions.
    """

    def __init__(self, causal_solver: CausalSolver, has_fixed_target: bool = False) -> None:
        self.causal_solver, self.problem = causal_solver, causal_solver.problem
        self._has_fixed_target = has_fixed_target
        self._lanes, self._bit_indices = pack_queries(
            self.problem.merged, self.problem.settings.separation
        )
        self._row_literals = np.zeros(len(self.problem.merged), np.int64)  # 0 if not grounded
        self._row_by_literal: dict[int, int] = {}

    def compute_connections(self, graph: Graph) -> Bools:
        """Return the connection status of each merged row in `graph`, which must be the graph that
        `causal_solver` returned last.
        """
        if self.causal_solver.last_connected is not None:
            return self.causal_solver.last_connected
        return evaluate_queries(to_adjacency_masks(graph), self._lanes, self._bit_indices)

    def find_graph(
        self,
        target_connections: Bools,
        active_mask: Bools,
        assumptions: Sequence[int] = (),
        conflict_limit: int | None = None,
        *,
        assume_premises: bool = True,
    ) -> Graph | Core | Undecided:
        """Return a graph that satisfies `assumptions` and matches `target_connections` on the rows
        in `active_mask`, or a `Core` of literals if there is none.

        Return `Undecided` if one solve call reaches `conflict_limit`. If `assume_premises` is
        false, background knowledge applies only where its literals are among `assumptions`.
        """
        while True:
            literals = self._build_assumptions(target_connections, active_mask, assumptions)
            result = self.causal_solver.solve(
                literals, conflict_limit=conflict_limit, assume_premises=assume_premises
            )
            if not isinstance(result, Graph) or self._check_or_refine(
                result, target_connections, active_mask
            ):
                return result

    def find_optimum(
        self,
        target_connections: Bools,
        active_mask: Bools,
        assumptions: Sequence[int] = (),
        conflict_limit: int | None = None,
        max_grounded_rows: float = math.inf,
    ) -> AnswerSet | Undecided | None:
        """Return an answer set that minimises the objective of `causal_solver` among those that
        satisfy `assumptions` and match `target_connections` on the rows in `active_mask`.

        Return None if there is none, and `Undecided` if a solve call reaches `conflict_limit` or
        more than `max_grounded_rows` rows have been grounded.
        """
        while len(self._row_by_literal) <= max_grounded_rows:
            result = self.causal_solver.find_optimum(
                self._build_assumptions(target_connections, active_mask, assumptions),
                conflict_limit,
            )
            if not isinstance(result, AnswerSet) or self._check_or_refine(
                result.graph, target_connections, active_mask
            ):
                return result
        return Undecided()

    def to_candidate(self, answer_set: AnswerSet) -> Candidate:
        """Return `answer_set` as a candidate with its exact cost: the violated statements plus the
        weak constraints of priority 0. It must be the answer set that `causal_solver` found last.
        """
        solver, connected = self.causal_solver, self.compute_connections(answer_set.graph)
        cost = self.problem.offset if solver.has_objective else self.problem.compute_cost(connected)
        cost += answer_set.details.costs.get(0, 0)
        return Candidate(answer_set.graph, connected, cost, solver.last_relations)

    def _build_assumptions(
        self, target_connections: Bools, active_mask: Bools, assumptions: Sequence[int]
    ) -> list[int]:
        """Return `assumptions` plus the target literals of the grounded rows in `active_mask`. With
        a fixed target those rows are constraints already, and are not added.
        """
        if self._has_fixed_target:
            return list(assumptions)
        rows = np.flatnonzero(active_mask & (self._row_literals != 0))
        return [*assumptions, *self.get_target_literals(rows, target_connections)]

    def _check_or_refine(self, graph: Graph, target_connections: Bools, active_mask: Bools) -> bool:
        """Return whether `graph` matches `target_connections` on all rows in `active_mask`. If it
        does not, ground one violated row for each pair of variables that has one.
        """
        violated_rows = np.flatnonzero(
            active_mask & (self.compute_connections(graph) != target_connections)
        )
        if not len(violated_rows):
            return True
        if self._row_literals[violated_rows].any():
            raise AssertionError(
                "The ASP encoding and the d-separation kernel disagree on a grounded row."
            )
        new_rows = select_simplest_rows(self.problem.merged, violated_rows)
        self.ground_rows(new_rows)
        if self._has_fixed_target:
            self.causal_solver.add_nogoods(
                [-literal] for literal in self.get_target_literals(new_rows, target_connections)
            )
        return False

    def ground_rows(self, rows: Ints) -> None:
        """Ground the connection queries of the merged `rows`, and record their literals."""
        literals = self.causal_solver.get_connection_literals(
            map(self.problem.get_query, rows.tolist())
        )
        self._row_literals[rows] = literals
        self._row_by_literal.update(zip(literals, rows.tolist(), strict=True))

    def get_core_rows(self, core: Core) -> list[int]:
        """Return the merged rows whose connection literals occur in `core`, with either sign."""
        return [
            self._row_by_literal[abs(x)] for x in core.literals if abs(x) in self._row_by_literal
        ]

    def get_target_literals(self, rows: Ints, target_connections: Bools) -> list[int]:
        """Return, for each of the grounded `rows`, the literal that is true if the row has the
        connection status in `target_connections`.
        """
        return list(
            np.where(
                target_connections[rows], self._row_literals[rows], -self._row_literals[rows]
            ).tolist()
        )


def select_simplest_rows(merged: Statements, rows: Ints) -> Ints:
    """Return, for each pair of variables among `rows` of `merged`, the row with the smallest
    conditioning set, in order of increasing set size.
    """
    rows = rows[np.argsort(np.bitwise_count(merged.given[rows]), kind="stable")]
    first_indices = np.unique(merged.x[rows] * 64 + merged.y[rows], return_index=True)[1]
    return np.asarray(rows[np.sort(first_indices)])


def find_nonadjacent_pairs(merged: Statements, separated: Bools) -> dict[tuple[int, int], int]:
    """Return the pairs of variable indices that cannot be adjacent, because an observational row of
    `merged` in the mask `separated` separates them. Each pair maps to one such row.
    """
    rows = select_simplest_rows(merged, np.flatnonzero(separated & (merged.intervened == 0)))
    return {(int(merged.x[row]), int(merged.y[row])): row for row in rows.tolist()}


class CoreExtractor:
    """Extracts small unsatisfiable cores of independence statements with `lazy_solver`."""

    def __init__(self, lazy_solver: LazyGroundingSolver) -> None:
        self._lazy_solver, self._solver = lazy_solver, lazy_solver.causal_solver
        self._problem = lazy_solver.problem
        self._nonadjacency_literals: dict[tuple[int, int], int] = {}
        for (x, x_name), (y, y_name) in combinations(enumerate(self._problem.variables), 2):
            edges = (
                Claim(Kind.EDGE, x_name, y_name),
                Claim(Kind.EDGE, y_name, x_name),
                Claim(Kind.CONFOUNDER, x_name, y_name),
            )
            self._nonadjacency_literals[x, y] = -self._solver.get_any_claim_literal(edges)

    def find_graph_or_core(
        self,
        target_connections: Bools,
        active_mask: Bools,
        assumptions: Sequence[int],
        conflict_limit: int | None,
    ) -> Graph | Ints | Undecided:
        """Return what `LazyGroundingSolver.find_graph` does for the same arguments, but instead of
        a `Core`, an array of conflicting merged rows that involve few variables.

        Variables are removed greedily. The graph class is closed under latent projection, so rows
        that are unsatisfiable when all other variables are isolated are unsatisfiable in general.
        That does not hold for DAGs or user rules, which disable the removal, or for background
        knowledge and `assumptions`, which the removal does not use.
        """
        fixed_literals = self._solver.premise_literals
        core = self._find_graph(
            target_connections, active_mask, [*fixed_literals, *assumptions], conflict_limit
        )
        if not isinstance(core, Core):
            return core
        merged, variable_count = self._problem.merged, len(self._problem.variables)
        row_variable_masks = 1 << merged.x | 1 << merged.y | merged.given | merged.intervened
        can_project = (
            self._problem.settings.model != Model.DAG
            and self._solver.preserves_semantics
            and not self._solver.has_rules
        )
        removed_mask = 0
        for z in range(variable_count if can_project else 0):
            trial_mask = removed_mask | 1 << z
            isolation_literals = [
                literal
                for (x, y), literal in self._nonadjacency_literals.items()
                if trial_mask & (1 << x | 1 << y)
            ]
            trial_rows = active_mask & (row_variable_masks & trial_mask == 0)
            result = self._find_graph(
                target_connections, trial_rows, isolation_literals, PROJECTION_CONFLICT_LIMIT
            )
            if isinstance(result, Core):
                core, active_mask = result, trial_rows
                removed_mask, fixed_literals = trial_mask, isolation_literals
        return self._extract_core_rows(core, active_mask & ~target_connections, fixed_literals)

    def iter_cores(self, active_mask: Bools, assumptions: Sequence[int]) -> Iterator[Core]:
        """Yield unsatisfiable cores of decreasing size, drawn from the statements in `active_mask`,
        the background knowledge and `assumptions`. The last one is minimal. Yield nothing if a
        graph satisfies them all.
        """
        solver, target_connections = self._solver, self._problem.merged.dependent
        literals, rows = [*assumptions, *solver.premise_literals], np.flatnonzero(active_mask)
        if solver.preserves_semantics:
            core = self._find_graph(target_connections, active_mask, literals, None)
            if not isinstance(core, Core):
                return
            rows = self._extract_core_rows(core, active_mask & ~target_connections, ())
        self._lazy_solver.ground_rows(rows)
        literals += self._lazy_solver.get_target_literals(rows, target_connections)
        core = (
            Core(tuple(literals))
            if solver.preserves_semantics  # it is already proved
            else solver.solve(literals, assume_premises=False)
        )
        if isinstance(core, Core):
            yield core
            # Increasing limits keep one hard solve call from delaying the easy deletions.
            for conflict_limit in (100, 1_000, 10_000, None):
                core = solver.minimise_unsat_core(core, conflict_limit, assume_premises=False)
                yield core

    def get_nonadjacency_literals(self, separated: Bools) -> dict[int, int]:
        """Return, for each pair that an observational row in the mask `separated` separates, a
        literal that forbids every edge between the pair, mapped to that row.

        Assuming these literals saves refinement steps. Under a redefinition the result is empty,
        since separation may then not imply non-adjacency.
        """
        if not self._solver.preserves_semantics:
            return {}
        pairs = find_nonadjacent_pairs(self._problem.merged, separated)
        return {self._nonadjacency_literals[pair]: row for pair, row in pairs.items()}

    def _find_graph(
        self,
        target_connections: Bools,
        active_mask: Bools,
        assumptions: Sequence[int],
        conflict_limit: int | None,
    ) -> Graph | Core | Undecided:
        """Search for a graph that matches `target_connections` on the rows in `active_mask`, under
        the non-adjacencies that this implies. Knowledge applies only if it is among `assumptions`.
        """
        nonadjacency_literals = self.get_nonadjacency_literals(active_mask & ~target_connections)
        return self._lazy_solver.find_graph(
            target_connections,
            active_mask,
            [*assumptions, *nonadjacency_literals],
            conflict_limit,
            assume_premises=False,
        )

    def _extract_core_rows(
        self, core: Core, separated: Bools, fixed_literals: Sequence[int]
    ) -> Ints:
        """Minimise `core` with `fixed_literals` assumed, and return its sorted merged rows.

        A non-adjacency literal is replaced by the row in the mask `separated` that implies it.
        """
        separating_rows = self.get_nonadjacency_literals(separated)
        # Non-adjacency literals are sorted last, so that they are deleted first.
        core = self._solver.minimise_unsat_core(
            Core(tuple(sorted(core.literals, key=separating_rows.__contains__))),
            MINIMISATION_CONFLICT_LIMIT,
            assume_premises=False,
            fixed_literals=fixed_literals,
        )
        nonadjacency_rows = [
            separating_rows[literal] for literal in core.literals if literal in separating_rows
        ]
        return np.unique(
            np.array([*self._lazy_solver.get_core_rows(core), *nonadjacency_rows], np.int64)
        )
