"""The interface to simulated annealing for one problem, in terms of claims and deadlines."""

import copy
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.graph import Claim
from causal_asp.core.problem import Problem
from causal_asp.core.statements import Bools, Floats, Ints, list_mask_members
from causal_asp.kernels.adjacency import RELATION_KINDS, fill_relation_masks
from causal_asp.kernels.circuit import EMPTY_CIRCUIT, Circuit
from causal_asp.kernels.d_separation import evaluate_queries, pack_queries
from causal_asp.kernels.structural_constraints import (
    StructuralConstraints,
    build_structural_constraints,
    count_violations,
    to_claim_masks,
)
from causal_asp.solver.local_search.annealing import Objective, anneal_graph, build_objective
from causal_asp.solver.local_search.diving import build_rule_matrix

MAX_NOGOODS = 200
CHOICE_LENGTH_FACTOR = 3  # for runs under rules with choices, since few of their moves change one
WORK_PER_CALL = 30_000_000  # the work between deadline checks, about 0.25 seconds


class LocalSearch:
    """Simulated annealing on `problem`, subject to its background knowledge and the user rules in
    `circuit`.

    Graphs are passed as adjacency masks. *Work* is a deterministic operation count that stands in
    for running time. An instance holds scratch buffers, so each thread needs its own
    (`spawn_worker`).
    """

    def __init__(
        self, problem: Problem, deadline: Deadline, circuit: Circuit = EMPTY_CIRCUIT
    ) -> None:
        merged, settings = problem.merged, problem.settings
        node_count = len(problem.variables)
        self.deadline = deadline
        self.rng = np.random.default_rng(settings.seed)
        self.total_work = 0  # summed over all annealing runs
        self._problem, self._circuit = problem, circuit
        self._queries, self._bit_indices = pack_queries(merged, settings.separation)
        self.work_per_step = 100 + self._queries.source_lanes.size + 8 * len(circuit.terms)
        self.default_objective = self.create_objective(merged.dependent, merged.weight)._replace(
            weak_constraint_factor=1.0
        )
        self._rng_state = self.rng.integers(1 << 63, size=1, dtype=np.uint64)
        self._nogoods = np.zeros((0, 2, 2, node_count), np.int64)
        self._knowledge_masks = self.encode_claims(
            claim for premise in problem.knowledge for claim in premise.claims
        )
        self._claim_masks = self._knowledge_masks
        self.has_choices = len(circuit.chosen_atoms) > 0
        self._rules = build_rule_matrix(circuit) if self.has_choices else None
        self._models: dict[bytes, Bools] = {}  # of `_rules`, for each graph that a run returned

    def estimate_max_work(self, steps_per_pair: int) -> int:
        """Return an upper estimate of the work of a run with `steps_per_pair` moves per pair of
        nodes.
        """
        return min(
            steps_per_pair * len(self._problem.variables) ** 2 * self.work_per_step,
            3 * WORK_PER_CALL,
        )

    def spawn_worker(self) -> LocalSearch:
        """Return a copy for another thread, with its own random stream and scratch buffers."""
        worker = copy.copy(self)
        [worker.rng] = self.rng.spawn(1)
        worker._rng_state = worker.rng.integers(1 << 63, size=1, dtype=np.uint64)
        worker._queries = self._queries._replace(
            exit_lanes=self._queries.exit_lanes.copy(),
            intervened_graph=self._queries.intervened_graph.copy(),
        )
        return worker

    @contextmanager
    def with_constraints(self, deadline: Deadline, claims: Sequence[Claim] = ()) -> Iterator[None]:
        """Within the block, use `deadline`, and enforce `claims` in addition to the background
        knowledge.
        """
        previous = self.deadline, self._claim_masks
        self.deadline, self._claim_masks = (
            deadline,
            self._knowledge_masks | self.encode_claims(claims),
        )
        try:
            yield
        finally:
            self.deadline, self._claim_masks = previous

    def _build_constraints(self) -> StructuralConstraints:
        """Return the structural constraints for the current claims and nogoods."""
        return build_structural_constraints(
            self._problem, self._circuit, self._claim_masks
        )._replace(nogoods=self._nogoods)

    def add_nogood(self, claims: Iterable[Claim]) -> None:
        """Exclude graphs that satisfy all `claims`, which are about directed and bidirected edges.

        Only the `MAX_NOGOODS` most recent earlier nogoods are kept.
        """
        newest = self.encode_claims(claims)[None, :, :2]
        self._nogoods = np.concatenate([newest, self._nogoods[:MAX_NOGOODS]])

    def encode_claims(self, claims: Iterable[Claim]) -> Ints:
        """Return `claims` as claim masks, shape (2, kind, node_count)."""
        return to_claim_masks(claims, self._problem)

    def decode_claims(self, claim_masks: Ints) -> list[Claim]:
        """Return the claims that are set in `claim_masks`. This is the inverse of
        `encode_claims`.
        """
        names = self._problem.variables
        return [
            Claim(RELATION_KINDS[kind], names[x], names[y], bool(holds))
            for holds, kind, x in np.argwhere(claim_masks).tolist()
            for y in list_mask_members(int(claim_masks[holds, kind, x]))
        ]

    def compute_satisfied_masks(self, edges: Ints) -> Ints:
        """Return the claim masks of all claims that the graph `edges` satisfies."""
        relations = np.zeros_like(self._claim_masks[0])
        fill_relation_masks(edges, self._queries.is_sigma, True, relations)
        return np.stack([~relations, relations])

    def compute_weak_constraint_cost(self, edges: Ints) -> int:
        """Return a lower bound on the weak-constraint cost of the graph `edges`, in which a missed
        reward counts as a positive cost.
        """
        if not len(self._circuit.costs):
            return 0
        relations = self.compute_satisfied_masks(edges)[1]
        return count_violations(relations, self._build_constraints())[1]

    def create_objective(self, target_connections: Bools, weight: Ints | Floats) -> Objective:
        """Return the objective that charges `weight[i]` if the connection of merged statement i
        differs from `target_connections[i]`. The problem's hard statements remain hard.
        """
        return build_objective(
            self._queries, self._bit_indices, target_connections, weight, self._problem.merged.hard
        )

    def evaluate_connections(self, edges: Ints) -> Bools:
        """Return, for each merged statement, whether the graph `edges` connects its x and y."""
        return evaluate_queries(edges, self._queries, self._bit_indices)

    def run_annealing(
        self,
        edges: Ints,
        objective: Objective,
        step_count: int,
        temperature: float,
        cutoff: float = -math.inf,
        goal_masks: Ints | None = None,
    ) -> float:
        """Anneal `edges` in place for up to `step_count` moves, starting at `temperature`.

        Return the cost of the resulting graph under `objective`, or infinity if it is infeasible.
        The run stops early at a graph that costs less than `cutoff` and, if `goal_masks` is given,
        satisfies one of its claims. The deadline is checked once, before the run.
        """
        self.deadline.raise_if_expired()
        goal_masks = np.full_like(self._claim_masks, -1) if goal_masks is None else goal_masks
        facts = self._rules.is_fact if self._rules else np.zeros(0, np.bool_)
        model = self._models.get(edges.tobytes(), facts).copy()
        length_factor = CHOICE_LENGTH_FACTOR if self.has_choices else 1
        cost, work = anneal_graph(
            edges,
            self._queries,
            objective,
            self._build_constraints(),
            self._rules,
            model,
            step_count * length_factor,
            WORK_PER_CALL * length_factor,
            float(temperature),
            goal_masks,
            float(cutoff),
            self._rng_state,
        )
        self.total_work += work
        if self.has_choices:
            self._models[edges.tobytes()] = model
        return cost
