"""The implicit hitting-set algorithm of Hyttinen, Saikko and Järvisalo (IJCAI 2017).

A core is a set of statements that no graph satisfies together, so every graph violates a hitting
set of the known cores, and the cost of a minimum-weight hitting set is a lower bound. clingo then
either satisfies all statements outside the hitting set or returns a new core.
"""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from itertools import combinations

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.errors import InputError, check_known_names
from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.incumbent import INFINITE_COST, Incumbent
from causal_asp.core.problem import Problem
from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.solver.grounding.causal_solver import CausalSolver, Core
from causal_asp.solver.grounding.lazy_grounding import LazyGroundingSolver
from causal_asp.solver.relaxation.pattern_cores import find_pattern_cores
from causal_asp.solver.search.hitting_set.covering_lp import TOLERANCE
from causal_asp.solver.search.hitting_set.tree import HittingSetTree

MAX_STATEMENTS = 100_000
# Up to these sizes, all instances of a core pattern fit in memory.
MAX_SMALL_STATEMENTS, MAX_SMALL_VARIABLES = 5_000, 9
LP_SOLVES_PER_EXTRACTION = 50
STATEMENTS_PER_STEP = 3
CORES_PER_ROUND = 3
MINIMISATION_CONFLICT_LIMIT = 50


class Technique(StrEnum):
    """The optional techniques of this strategy, by their `--without` names."""

    DOMAIN_CORES = "domain-cores"
    INCREMENTAL_CORES = "incremental-cores"
    PARTIAL_ENCODING = "partial-encoding"
    HARDENING = "hardening"


def search_hitting_sets(
    problem: Problem, best: Incumbent, deadline: Deadline, statistics: Counter[str]
) -> None:
    """Solve `problem` by implicit hitting sets, recording graphs and lower bounds in `best`, and
    counts in `statistics`.

    Returns once `best` is proved optimal or `problem` infeasible. Raises `DeadlineExceededError` at
    `deadline`, and `InputError` if there are more than `MAX_STATEMENTS` statements.
    """
    check_known_names(problem.settings.without, list(Technique), "technique")
    if len(problem.merged) > MAX_STATEMENTS:
        raise InputError(
            f"strategy 'hitting-set' takes at most {MAX_STATEMENTS:,} statements, got "
            f"{len(problem.merged):,}. Use --strategy auto, or lower --max-given."
        )
    _HittingSetSearch(problem, best, deadline, statistics).search_to_optimality()


class _HittingSetSearch:
    """One search, which alternates between hitting-set LPs and core extraction by clingo."""

    def __init__(
        self, problem: Problem, best: Incumbent, deadline: Deadline, statistics: Counter[str]
    ) -> None:
        self._problem, self._best, self._deadline = problem, best, deadline
        self._statistics = statistics
        self._techniques = set(Technique).difference(problem.settings.without)
        self._solver = CausalSolver(problem, deadline, statistics=statistics)
        self._lazy_solver = LazyGroundingSolver(self._solver)
        self._is_grounded = np.zeros(len(problem.merged), np.bool_)
        self._is_enforced = np.zeros_like(self._is_grounded)
        self._tree = HittingSetTree(problem.merged.weight, np.flatnonzero(problem.merged.hard))
        self._undecided_edges = dict(_iter_edge_violations(problem))

    @property
    def _cutoff(self) -> int:
        """The weight that a hitting set must stay below to improve on the incumbent."""
        return self._best.cost - self._problem.offset

    def search_to_optimality(self) -> None:
        """Process branch-and-bound nodes until none can improve on the incumbent."""
        self._add_initial_cores()
        while (lp_solution := self._tree.solve_next_node(self._cutoff, self._deadline)) is not None:
            self._statistics["lp_nodes"] += 1
            self._best.raise_lower_bound(self._problem.offset + self._tree.bound)
            if Technique.HARDENING in self._techniques:
                self._apply_hardening()
            if not self._separate_cores(lp_solution):
                self._tree.branch_current_node(lp_solution)
        self._best.raise_lower_bound(INFINITE_COST)

    def _add_initial_cores(self) -> None:
        """Find a first graph, and add the pattern cores."""
        problem = self._problem
        if Technique.PARTIAL_ENCODING not in self._techniques:
            self._ground_statements(np.arange(len(problem.merged)))
        # Find an initial graph, which has to satisfy only the hard statements.
        self._tree.add_clauses(self._extract_cores(np.where(problem.merged.hard, 0.0, 1.0)))
        if Technique.DOMAIN_CORES in self._techniques:
            patterns, variable_count = self._solver.program.core_patterns, len(problem.variables)
            is_small = (
                len(problem.merged) <= MAX_SMALL_STATEMENTS
                and variable_count <= MAX_SMALL_VARIABLES
            )
            self._tree.add_clauses(
                find_pattern_cores(problem, patterns, self._deadline, include_negated=is_small)
            )

    def _separate_cores(self, lp_solution: Floats) -> bool:
        """Extract cores at `lp_solution`, and return whether the node should be solved again.

        That is so if `lp_solution` hits no statement of a new core, or if the incumbent improved.
        Below the root, fractional solutions are used only every `LP_SOLVES_PER_EXTRACTION` solves.
        """
        is_integral = np.minimum(lp_solution, 1 - lp_solution).max(initial=0) < TOLERANCE
        # At a fractional solution branching helps more than cores, but only clingo finds graphs.
        if not (
            is_integral
            or self._tree.is_at_root
            or self._statistics["lp_nodes"] % LP_SOLVES_PER_EXTRACTION == 0
        ):
            return False
        cutoff = self._cutoff
        cores = self._extract_cores(lp_solution)
        self._tree.add_clauses(cores)
        return self._cutoff < cutoff or any(lp_solution[core].sum() < TOLERANCE for core in cores)

    def _apply_hardening(self) -> None:
        """Fix statements and forbid edges where reduced costs decide them in any better graph."""
        fixed_count = self._tree.fix_by_reduced_cost(self._cutoff)
        edges = self._undecided_edges
        absent = [edge for edge in edges if self._tree.is_excluded(edges[edge], self._cutoff)]
        for edge in absent:
            del edges[edge]
            self._solver.add_nogood([self._solver.get_claim_literal(edge)])
        if fixed_count or absent:
            self._best.record_hardening(fixed_count + len(absent))

    def _extract_cores(self, lp_solution: Floats) -> list[list[int]]:
        """Return up to `CORES_PER_ROUND` cores among the statements not hit by `lp_solution`.

        A statement is hit if its LP value exceeds 0.5. Each core is a list of statement rows. After
        each core, the search continues without its lowest-priority statement. The result is empty
        if a graph satisfies all the statements. With incremental cores, statements are assumed a
        few at a time, and only when a graph violates them.
        """
        merged, is_required = self._problem.merged, lp_solution < 0.5 + TOLERANCE
        rows_by_priority = np.lexsort((-merged.weight, lp_solution.round(3), self._tree.domain[1]))
        is_assumed = is_required & (Technique.INCREMENTAL_CORES not in self._techniques)
        cores: list[list[int]] = []
        while len(cores) < CORES_PER_ROUND and [] not in cores:
            self._ground_statements(assumed := rows_by_priority[is_assumed[rows_by_priority]])
            literals = self._lazy_solver.get_target_literals(assumed, merged.dependent)
            if isinstance(answer := self._solver.solve(literals), Graph):
                is_violated = self._evaluate_graph(answer) & is_required
                if not is_violated.any():
                    break
                violated_rows = rows_by_priority[is_violated[rows_by_priority]]
                is_assumed[violated_rows[:STATEMENTS_PER_STEP]] = True
            else:
                assert isinstance(answer, Core)
                core = self._solver.minimise_unsat_core(answer, MINIMISATION_CONFLICT_LIMIT)
                cores.append(rows := self._lazy_solver.get_core_rows(core))
                is_required[rows[-1:]] = is_assumed[rows[-1:]] = False
        return cores

    def _ground_statements(self, rows: Ints) -> None:
        """Ground the merged statement `rows`. Then enforce each grounded statement that the tree
        has fixed, because it is hard or hardened: it is violated if it is in every hitting set.
        """
        domain = self._tree.domain
        self._lazy_solver.ground_rows(rows[~self._is_grounded[rows]])
        self._is_grounded[rows] = True
        fixed_rows = np.flatnonzero(self._is_grounded & ~self._is_enforced & ~domain.all(axis=0))
        self._is_enforced[fixed_rows] = True
        connections = self._problem.merged.dependent ^ domain[1]
        for literal in self._lazy_solver.get_target_literals(fixed_rows, connections):
            self._solver.add_nogood([-literal])

    def _evaluate_graph(self, graph: Graph) -> Bools:
        """Return the mask of statements that `graph` violates, and submit it if none is hard."""
        merged, connected = self._problem.merged, self._lazy_solver.compute_connections(graph)
        violated: Bools = connected != merged.dependent
        if not violated[merged.hard].any():
            self._best.submit_graph(graph, connected, self._problem.compute_cost(connected))
        return violated


def _iter_edge_violations(problem: Problem) -> Iterator[tuple[Claim, Ints]]:
    """Yield each possible edge with the rows of the independences that it necessarily violates."""
    merged, names = problem.merged, problem.variables
    for x, y in combinations(range(len(names)), 2):
        rows = np.flatnonzero((merged.x == x) & (merged.y == y) & ~merged.dependent)
        for edge, arrowhead_mask in (
            (Claim(Kind.EDGE, names[x], names[y]), 1 << y),
            (Claim(Kind.EDGE, names[y], names[x]), 1 << x),
            (Claim(Kind.CONFOUNDER, names[x], names[y]), 1 << x | 1 << y),
        ):
            if len(violated_rows := rows[merged.intervened[rows] & arrowhead_mask == 0]):
                yield edge, violated_rows
