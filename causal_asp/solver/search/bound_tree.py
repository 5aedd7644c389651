"""The cache of LP nodes behind the bound propagator.

Each inner node splits on one LP variable, and clingo's assignment selects a path. A leaf holds an
LP, whose solution guides the annealer. Where that solution is integral, the model check turns it
into a graph, or into a core that becomes a constraint in every node.
"""

import heapq
import math
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.core.graph import Claim, Graph
from causal_asp.core.incumbent import INFINITE_COST, Candidate, Incumbent
from causal_asp.core.statements import Bools, Ints
from causal_asp.kernels.adjacency import to_adjacency_masks
from causal_asp.solver.grounding.causal_solver import Undecided
from causal_asp.solver.local_search import primal_heuristics as heuristics
from causal_asp.solver.local_search.annealer import LocalSearch
from causal_asp.solver.relaxation.base_constraints import build_claim_disjunction
from causal_asp.solver.relaxation.branching import select_branching_variable
from causal_asp.solver.relaxation.node import Node, NodeLog
from causal_asp.solver.relaxation.sparse_constraints import (
    EMPTY_CONSTRAINTS,
    FREE,
    SparseConstraints,
    UInt32Array,
    build_nogoods,
    concatenate_constraints,
)
from causal_asp.solver.relaxation.table_cores import find_table_cores
from causal_asp.solver.relaxation.variable_index import Int32Array
from causal_asp.solver.search.model_check import ModelCheck
from causal_asp.solver.search.task_queue import TaskQueue

MAX_LEAF_BYTES = 1 << 30
INITIAL_PROPOSAL_COUNT = 4
MODEL_CHECK_CONFLICT_LIMIT = 4_000
INTEGRALITY_TOLERANCE = 0.45
MIN_FRACTIONALITY = 0.1  # of a variable that is worth a branch after a new core
MIN_ASSIGNMENT_DISTANCE = 0.7  # between an LP value and the value that clingo has assigned
type Cube = tuple[tuple[int, int], ...]  # the (LP variable, value) pairs on the path to a node


@dataclass(eq=False)
class TreeNode:
    """No graph in this node costs less than `lower_bound`. A leaf has an `lp`, until it is pruned.

    An inner node has `children` for the values 0 and 1 of the LP variable `variable`.
    """

    lp: Node | None
    lower_bound: int
    parent: TreeNode | None = None
    variable: int = -1
    preferred_value: bool = False
    children: tuple[TreeNode, ...] = ()
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class Subproblem:
    """The graphs that cost less than `cutoff`, satisfy one of `claims` if there are any, and have
    none of the separation patterns `excluded`. `cutoff` may only decrease. Patterns are
    compared on the merged rows in `active_mask`."""

    active_mask: Bools
    cutoff: int = INFINITE_COST
    claims: Sequence[Claim] = ()
    excluded: list[Bools] = field(default_factory=list)

    def require_any(self, claims: Sequence[Claim]) -> None:
        """Require one of the ancestral `claims`, which must be a subset of any earlier ones."""
        self.claims = claims

    def exclude_pattern(self, pattern: Bools) -> None:
        """Exclude the graphs that connect the same active rows as `pattern`."""
        self.excluded.append(pattern)

    def is_excluded(self, pattern: Bools) -> bool:
        return any(not ((pattern != other) & self.active_mask).any() for other in self.excluded)


class BoundTree(Subproblem):
    """A subproblem with lower bounds, starting from the LP `root_lp`.

    Graphs that cost less than the incumbent plus `margin` are never pruned, so that forks of the
    tree can search them. Solved LPs are counted in `statistics`.
    """

    def __init__(
        self, root_lp: Node, model_check: ModelCheck, margin: int, statistics: Counter[str]
    ) -> None:
        super().__init__(model_check.problem.active_mask)
        self.root_lp, self.model_check, self.relaxation = root_lp, model_check, root_lp.relaxation
        self._margin, self.statistics, self._lp_limit = margin, statistics, math.inf
        self.initial_lp, self._pruning_cost = root_lp.copy(), INFINITE_COST
        self._statement_variables = self.relaxation.variable_index.statement_variables
        self._constraints = self.relaxation.base_constraints
        self._claim_variables = EMPTY_CONSTRAINTS.variable
        self._tasks = TaskQueue()
        self._cores: list[tuple[Ints, Bools]] = []
        self.infeasible_rows: Ints = np.zeros(0, np.int64)  # a core of the hard statements
        self._set_root(TreeNode(root_lp, root_lp.lower_bound))

    def _set_root(self, root: TreeNode) -> None:
        self.root, self._population = root, heuristics.Population()
        self._leaves: list[tuple[int, int, TreeNode]] = []  # a heap, for the worker threads
        self._leaf_count, self._serial, self._lock = 1, count(), threading.Lock()
        self._enqueue_leaf(root)

    def fork_tree(self, cutoff: int, margin: int, root_lp: Node | None = None) -> BoundTree:
        """Return an independent tree of the graphs below `cutoff`, with the given `margin`.

        It starts from the nodes of this tree, which are copied on access, or from `root_lp`.
        """
        fork = copy(self)
        fork.cutoff, fork._margin, fork.excluded = cutoff, margin, []
        root = TreeNode(root_lp, root_lp.lower_bound) if root_lp else self.root
        fork._cores, fork._pruning_cost = list(self._cores), cutoff
        if cutoff > self._pruning_cost:  # this tree has discarded graphs that the fork needs
            root = TreeNode(self.initial_lp, self.initial_lp.lower_bound)
            fork._constraints, fork._cores = self.relaxation.base_constraints, []
        fork._set_root(_copy_node(root, None))
        return fork

    def restrict_to_cube(self, cube: Cube, lp: Node, lp_limit: int) -> None:
        """Replace all nodes by the path to a leaf for `cube`, with `lp`, and reset `statistics`.

        The search raises DeadlineExceededError instead of solving more than `lp_limit` LPs.
        """
        self.statistics.clear()
        self.root = node = TreeNode(None, lp.lower_bound)
        self._leaves, self._leaf_count, self._lp_limit = [], 1, lp_limit
        for variable, value in cube:
            bounds = (lp.lower_bound if each == value else INFINITE_COST for each in (0, 1))
            node.children = tuple(TreeNode(None, bound, node) for bound in bounds)
            node.variable, lp.domain[variable], node = variable, value, node.children[value]
        node.lp = lp

    def iter_open_leaves(self, cutoff: int) -> Iterator[tuple[Cube, Node]]:
        """Yield the cube and the LP of each leaf whose bound is below `cutoff`."""
        stack: list[tuple[Cube, TreeNode]] = [((), self.root)]
        while stack:
            cube, node = stack.pop()
            if node.lp and node.lower_bound < cutoff:
                yield cube, node.lp
            stack += (((*cube, (node.variable, i)), each) for i, each in enumerate(node.children))

    def get_children(self, node: TreeNode) -> tuple[TreeNode, ...]:
        """Return the children of `node`, first copying them if they belong to the forked tree."""
        if node.children and node.children[0].parent is not node:
            self._attach_children(node, [_copy_node(child, node) for child in node.children])
        return node.children

    def require_any(self, claims: Sequence[Claim]) -> None:
        super().require_any(claims)
        if self.model_check.solver.preserves_semantics:  # else the LP's ancestry may differ
            relaxation = self.relaxation
            clause = build_claim_disjunction(claims, relaxation.problem, relaxation.variable_index)
            self._constraints = concatenate_constraints([self._constraints, clause])
            self._claim_variables = clause.variable

    def exclude_pattern(self, pattern: Bools) -> None:
        super().exclude_pattern(pattern)
        self._add_nogood(np.flatnonzero(self.active_mask), pattern)

    @property
    def known_constraints(self) -> SparseConstraints:
        """The base constraints, then the cores. A row never changes its index."""
        return self._constraints

    @property
    def is_memory_full(self) -> bool:
        return self._leaf_count * self.root_lp.memory_bytes > MAX_LEAF_BYTES

    def find_initial_graph(
        self, start: Graph | None, incumbent: Incumbent, annealer: LocalSearch, deadline: Deadline
    ) -> None:
        """Give `incumbent` a graph, or prove that there is none, so that the LP has a cutoff.

        Annealing begins at `start`, or else at a rounding of the root's LP solution.
        """
        adjacency = heuristics.round_lp_solution(self.root_lp, annealer)
        runs = [(to_adjacency_masks(start) if start else adjacency, heuristics.SHORT_RUN)]
        runs *= INITIAL_PROPOSAL_COUNT
        if self.relaxation.has_edge_variables:  # cardinality rules are hard for a dense start
            runs.append((np.zeros_like(adjacency), heuristics.LONG_RUN))
        with annealer.with_constraints(deadline, self.claims):
            for adjacency, steps_per_pair in runs:
                proposal = heuristics.improve_graph(adjacency, annealer, steps_per_pair)
                self._submit_proposal(proposal, incumbent, annealer)
        if incumbent.cost == INFINITE_COST:
            self.solve_hard_statements(incumbent, deadline)

    def solve_hard_statements(self, incumbent: Incumbent, deadline: Deadline) -> None:
        """Submit clingo's first feasible graph to `incumbent`, or prove that there is none."""
        merged = self.model_check.problem.merged
        outcome = self.model_check.solve_pattern(
            merged.dependent, merged.hard, self.claims, None, deadline
        )
        if isinstance(outcome, Candidate):
            incumbent.submit_graph(*outcome)
        elif not isinstance(outcome, Undecided):
            self.infeasible_rows = outcome
            incumbent.raise_lower_bound(INFINITE_COST)

    @contextmanager
    def run_workers(
        self, incumbent: Incumbent, annealers: Sequence[LocalSearch], deadline: Deadline
    ) -> Iterator[None]:
        """Within the block, expand leaves ahead of clingo, in one thread per further annealer.

        The first of `annealers` is for the calling thread. All observe `deadline`.
        """
        running, claims = Deadline(parent=deadline), self.claims if len(self.claims) == 1 else ()

        def run_worker(annealer: LocalSearch) -> None:
            with annealer.with_constraints(running, claims), suppress(DeadlineExceededError):
                while not running.is_expired:
                    self._expand_best_leaf(incumbent, annealer)

        with ThreadPoolExecutor(len(annealers)) as pool:
            futures = [pool.submit(run_worker, annealer) for annealer in annealers[1:]]
            try:
                with annealers[0].with_constraints(deadline, claims):
                    yield
            finally:
                running.cancel()
        for future in futures:
            future.result()

    def expand_leaf(
        self, leaf: TreeNode, incumbent: Incumbent, annealer: LocalSearch, assigned: dict[int, bool]
    ) -> None:
        """Solve the LP of `leaf`, and cut off its solution unless the leaf is pruned.

        `assigned` has the values that clingo has given to LP variables. If another thread is
        working on `leaf`, expand another leaf instead.
        """
        if not leaf.lock.acquire(blocking=False):
            self._expand_best_leaf(incumbent, annealer)
            return
        try:
            if lp := leaf.lp:
                cost = incumbent.cost
                self._solve_lp(leaf, lp, incumbent, annealer)
                if lp.lower_bound < incumbent.cost == cost:  # else the LP has a new cutoff
                    self._refine_leaf(leaf, lp, incumbent, annealer.deadline, assigned)
        finally:
            leaf.lock.release()
            self._enqueue_leaf(leaf)

    def _expand_best_leaf(self, incumbent: Incumbent, annealer: LocalSearch) -> None:
        """Expand the queued leaf with the lowest bound. If there is none, help another thread
        with its cut scan, or else anneal the incumbent."""
        with self._lock:
            leaf = heapq.heappop(self._leaves)[2] if self._leaves else None
        if leaf is None or self.is_memory_full:
            self._tasks.run_pending_tasks()
            start = to_adjacency_masks(incumbent.graph or Graph(self.relaxation.problem.variables))
            proposal = heuristics.improve_graph(start, annealer, heuristics.SHORT_RUN)
            self._submit_proposal(proposal, incumbent, annealer)
        elif leaf.lp and leaf.lower_bound < incumbent.cost and not leaf.lock.locked():
            self.expand_leaf(leaf, incumbent, annealer, {})

    def _enqueue_leaf(self, leaf: TreeNode) -> None:
        with self._lock:
            if leaf.lp:
                heapq.heappush(self._leaves, (leaf.lower_bound, next(self._serial), leaf))

    def _get_pruning_cost(self, incumbent: Incumbent) -> int:
        """Return the cost from which graphs may be discarded, given `incumbent`, and record it."""
        self._pruning_cost = min(incumbent.cost + self._margin, self.cutoff, self._pruning_cost)
        return self._pruning_cost

    def _solve_lp(
        self, leaf: TreeNode, lp: Node, incumbent: Incumbent, annealer: LocalSearch
    ) -> None:
        """Raise the bound of `leaf` until its LP `lp` stalls, then run the primal heuristics."""
        if self.statistics["lp_nodes"] >= self._lp_limit:
            raise DeadlineExceededError
        self.statistics["lp_nodes"] += 1
        work, free_count, cost = 0, int((lp.domain == FREE).sum()), incumbent.cost
        for round_work in lp.tighten_bound(
            self._constraints,
            incumbent,
            lambda: self._get_pruning_cost(incumbent),
            self._tasks.map_tasks,
        ):
            work += round_work
            self._update_bounds(leaf, lp.lower_bound, incumbent)
            annealer.deadline.raise_if_expired()
        self._update_bounds(leaf, lp.lower_bound, incumbent)
        if leaf is self.root and (hardened_count := free_count - int((lp.domain == FREE).sum())):
            incumbent.record_hardening(hardened_count)
        if lp.lower_bound >= self._get_pruning_cost(incumbent):
            leaf.lp, self._leaf_count = None, self._leaf_count - 1
        elif lp.lower_bound < cost and "guidance" not in self.relaxation.problem.settings.without:
            for proposal in self._iter_proposals(lp, incumbent, annealer, work):
                self._submit_proposal(proposal, incumbent, annealer)

    def _update_bounds(self, leaf: TreeNode, lower_bound: int, incumbent: Incumbent) -> None:
        """Give `leaf` its new `lower_bound`, and pass the improvement up to `incumbent`."""
        node: TreeNode | None = leaf
        with self._lock:
            while node and lower_bound > node.lower_bound:
                node.lower_bound, node = lower_bound, node.parent
                lower_bound = min(child.lower_bound for child in node.children) if node else 0
        incumbent.raise_lower_bound(self.root.lower_bound)

    def _iter_proposals(
        self, lp: Node, incumbent: Incumbent, annealer: LocalSearch, work: int
    ) -> Iterator[heuristics.Proposal]:
        """Yield annealed graphs, for a fraction of the `work` that was spent on `lp`."""
        is_known = self.is_excluded(lp.lp_solution[self._statement_variables] < 0.5)
        if heuristics.is_nearly_integral(lp) and not (is_known or annealer.has_choices):
            yield heuristics.anneal_from_lp_solution(lp, annealer, work)
        needs_offspring = annealer.has_choices or self._get_integral_pattern(lp, incumbent) is None
        if self.cutoff == INFINITE_COST and needs_offspring:
            offspring = self._population.iter_offspring(lp, annealer, work)
            while lp.lower_bound < incumbent.cost and (proposal := next(offspring, None)):
                yield proposal

    def _submit_proposal(
        self, proposal: heuristics.Proposal, incumbent: Incumbent, annealer: LocalSearch
    ) -> None:
        """Make `proposal` the incumbent if it is cheaper and passes the model check."""
        self._population.add_member(proposal)
        adjacency = proposal.adjacency
        connected = annealer.evaluate_connections(adjacency)
        min_cost = self.relaxation.problem.compute_cost(connected)
        if min_cost + annealer.compute_weak_constraint_cost(adjacency) < incumbent.cost:
            candidate = self.model_check.check_graph(adjacency, connected, self.claims, annealer)
            if candidate and not self.is_excluded(candidate.connected):
                incumbent.submit_graph(*candidate)

    def _get_integral_pattern(self, lp: Node, incumbent: Incumbent) -> Bools | None:
        """Return the separation pattern of the solution of `lp`, if that is nearly integral,
        cheaper than `incumbent` and not excluded."""
        values = lp.lp_solution[self._statement_variables]
        pattern, fractionality = values < 0.5, np.minimum(values, 1 - values)[self.active_mask]
        is_usable = (
            not (fractionality > INTEGRALITY_TOLERANCE).any()
            and self.relaxation.problem.compute_cost(pattern) < incumbent.cost
            and not self.is_excluded(pattern)
        )
        return pattern if is_usable else None

    def _refine_leaf(
        self,
        leaf: TreeNode,
        lp: Node,
        incumbent: Incumbent,
        deadline: Deadline,
        assigned: dict[int, bool],
    ) -> None:
        """Cut off the solution of the stalled `lp` of `leaf`, by a branch or by the model check.

        A variable whose value in `assigned` contradicts that solution is branched on first. That
        is how a rule that the LP lacks reaches the bound.
        """
        pattern = self._get_integral_pattern(lp, incumbent)
        variables = np.array(list(assigned), np.int64)
        distances = np.abs(lp.lp_solution[variables] - list(assigned.values()))
        if pattern is not None:  # another graph may have the same pattern
            distances *= np.isin(variables, self._statement_variables)
        if distances.max(initial=0) > MIN_ASSIGNMENT_DISTANCE:
            self._split_leaf(leaf, lp, int(variables[distances.argmax()]))
        elif pattern is None:
            self._branch_leaf(leaf, lp, self._select_preferred_variables(lp))
        elif FREE in lp.domain[core := self._find_violated_core(pattern)]:
            self._branch_leaf(leaf, lp, core)  # the solution satisfies it by many small fractions
        else:
            cost, limit = incumbent.cost, MODEL_CHECK_CONFLICT_LIMIT if FREE in lp.domain else None
            is_decided = self._check_pattern(lp, pattern, incumbent, limit, deadline)
            if incumbent.cost == cost:  # a core cuts off little, so branch on the ancestry as well
                min_fractionality = MIN_FRACTIONALITY if is_decided else 0
                self._branch_leaf(leaf, lp, self._claim_variables, min_fractionality)

    def _select_preferred_variables(self, lp: Node) -> Int32Array | UInt32Array:
        """Return the variables to branch on first in `lp`: those of the claims, or statements that
        tell its solution from the excluded patterns, or else the choices of the user's rules.

        The LP satisfies an exclusion by a small fraction of a distant pattern, which no branch on
        the ancestry prevents.
        """
        if self.claims:
            return self._claim_variables
        if not self.excluded:
            choices = self.relaxation.choice_variables
            return choices[np.abs(lp.lp_solution[choices] - 0.5) < 0.5 - MIN_FRACTIONALITY]
        values, patterns = lp.lp_solution[self._statement_variables], np.array(self.excluded)
        is_fractional = np.minimum(values, 1 - values) > MIN_FRACTIONALITY / 2
        is_preferred = is_fractional & patterns.any(axis=0) & ~patterns.all(axis=0)
        if not is_preferred.any() and self.is_excluded(values < 0.5):
            return self._statement_variables
        return self._statement_variables[is_preferred]

    def _branch_leaf(
        self,
        leaf: TreeNode,
        lp: Node,
        preferred_variables: Int32Array | UInt32Array,
        min_fractionality: float = 0,
    ) -> None:
        """Split `leaf` on the best variable of `lp`, if it is free and has `min_fractionality`."""
        variable = select_branching_variable(lp, preferred_variables)
        value = lp.lp_solution[variable]
        if lp.domain[variable] == FREE and min(value, 1 - value) >= min_fractionality:
            self._split_leaf(leaf, lp, variable)

    def _split_leaf(self, leaf: TreeNode, lp: Node, variable: int) -> None:
        """Give `leaf` a child for each value of `variable`, each with a copy of `lp`."""
        children = []
        for value in (0, 1):
            child = TreeNode(None, INFINITE_COST, leaf)
            if lp.domain[variable] != 1 - value:
                child.lp, child.lower_bound = lp.copy(), lp.lower_bound
                child.lp.domain[variable] = value
            children.append(child)
        if lp.log:
            lp.log.variable, lp.log.children = variable, (NodeLog(), NodeLog())
            for child, log in zip(children, lp.log.children, strict=True):
                if child.lp:
                    child.lp.log = log
        leaf.variable, leaf.preferred_value = variable, bool(lp.lp_solution[variable] > 0.5)
        self._attach_children(leaf, children)

    def _attach_children(self, node: TreeNode, children: Sequence[TreeNode]) -> None:
        node.children, node.lp = tuple(children), None
        self._leaf_count += 1
        for child in children:
            self._enqueue_leaf(child)

    def _find_violated_core(self, pattern: Bools) -> Int32Array:
        """Return the variables of the shortest known core that excludes `pattern`, if any."""
        violated = (rows for rows, values in self._cores if (pattern[rows] == values).all())
        return self._statement_variables[min(violated, key=len, default=np.zeros(0, np.int64))]

    def _check_pattern(
        self,
        lp: Node,
        pattern: Bools,
        incumbent: Incumbent,
        conflict_limit: int | None,
        deadline: Deadline,
    ) -> bool:
        """Give `incumbent` the cheapest graph with `pattern`, the rounded solution of `lp`, or
        learn cores that exclude it. Return False if clingo reaches `conflict_limit` first.
        """
        has_tables = self.model_check.solver.preserves_semantics
        if has_tables and (cores := find_table_cores(lp, pattern, self.active_mask)):
            self._add_cores(cores, pattern)
            return True
        outcome = self.model_check.solve_pattern(
            pattern, self.active_mask, self.claims, conflict_limit, deadline
        )
        if isinstance(outcome, Candidate):
            incumbent.submit_graph(*outcome)
            is_too_costly = outcome.cost >= self._get_pruning_cost(incumbent)
            if is_too_costly and self.model_check.has_preferences:
                self.exclude_pattern(pattern)  # by weak constraints that the LP lacks
        elif not isinstance(outcome, Undecided):
            self._add_cores([outcome], pattern)
        return not isinstance(outcome, Undecided)

    def _add_cores(self, cores: Sequence[Ints], pattern: Bools) -> None:
        """Record that no graph agrees with `pattern` on all merged rows of any of `cores`."""
        for rows in cores:
            self._add_nogood(rows, pattern)
            self._cores.append((rows, pattern[rows]))

    def _add_nogood(self, rows: Ints, pattern: Bools) -> None:
        """Require every LP solution to differ from `pattern` in one of the merged `rows`."""
        clause = build_nogoods(self._statement_variables[rows], ~pattern[rows])
        with self._lock:
            self._constraints = concatenate_constraints([self._constraints, clause])


def _copy_node(node: TreeNode, parent: TreeNode | None) -> TreeNode:
    """Return a copy of `node` under `parent`, which still shares its children."""
    lp = node.lp.copy() if node.lp else None
    return replace(node, lp=lp, parent=parent, lock=threading.Lock())
