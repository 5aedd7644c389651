"""A node of the search tree: the relaxation with some variables fixed, and its
cutting-plane loop.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from causal_asp.core.incumbent import INFINITE_COST, Incumbent
from causal_asp.core.settings import Separation
from causal_asp.core.statements import Floats, Ints
from causal_asp.solver.relaxation.dual_ascent import SWEEP_COUNT, run_dual_ascent
from causal_asp.solver.relaxation.integer_bound import compute_integer_bound
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.projection_cuts import QUANTIZED_ONE, UNSCANNED, UInt8Array
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.relaxation.sparse_constraints import (
    EMPTY_CONSTRAINTS,
    FREE,
    Int8Array,
    SparseConstraints,
    concatenate_constraints,
    propagate_constraints,
    simplify_constraints,
)
from causal_asp.solver.relaxation.walk_cuts import separate_walk_cuts

# Progress is the fraction of the optimality gap closed in the last `_PROGRESS_WINDOW` rounds.
_PROGRESS_WINDOW = 2
_NEXT_SEPARATOR_THRESHOLD = 0.5
_BRANCHING_THRESHOLD = 0.4
_GAP_PER_SCALE = 8
type MapFunction = Callable[
    [Callable[[int], SparseConstraints], list[int]], Iterable[SparseConstraints]
]


@dataclass
class NodeLog:
    """What a certificate needs of one node. Rows are identified by their origin.

    `reasons` are the rows that fixed a variable or were violated. `dual` has the node's best lower
    bound, with the rows and multipliers that gave it. `children` are the logs for the values 0 and
    1 of `variable`.
    """

    reasons: list[Ints] = field(default_factory=list)
    dual: tuple[int, Ints, Floats] = (-INFINITE_COST, np.zeros(0, np.int64), np.zeros(0))
    variable: int = -1
    children: tuple[NodeLog, ...] = ()


@dataclass
class Node:
    """A subproblem of `relaxation`. No graph within `domain` costs less than `lower_bound`.

    `domain` holds each variable's fixed value or `FREE`. `lp_solution` approximates the optimum of
    the linear program over `constraints`.
    """

    relaxation: Relaxation
    domain: Int8Array
    lp_solution: Floats
    scanned_values: UInt8Array  # [separator, variable]: the quantised values at the last scan
    constraints: SparseConstraints
    lower_bound: int
    active_separator_count: int = 1  # separators are ordered from cheapest to most expensive
    scan_count: int = 0
    log: NodeLog | None = None  # only if a certificate is requested; a copy has none

    @classmethod
    def create_root(cls, relaxation: Relaxation) -> Node:
        """Return the node of `relaxation` with no fixed variables and no constraints."""
        lp_solution = (relaxation.cost < 0).astype(np.float64)
        lp_solution[relaxation.variable_index.get_all_variables(AtomType.ANCESTOR_OF_SET)] = 0.5
        domain = np.full(len(lp_solution), FREE, np.int8)
        scanned_values = np.full(
            (len(relaxation.separators), len(lp_solution)), UNSCANNED, np.uint8
        )
        return cls(
            relaxation,
            domain,
            lp_solution,
            scanned_values,
            EMPTY_CONSTRAINTS,
            relaxation.problem.offset,
        )

    @property
    def memory_bytes(self) -> int:
        """The total size of the node's arrays, in bytes."""
        return sum(
            array.nbytes
            for array in (self.domain, self.lp_solution, self.scanned_values, *self.constraints)
        )

    @property
    def quantized_solution(self) -> UInt8Array:
        """`lp_solution` scaled by `QUANTIZED_ONE` and rounded to bytes."""
        return (self.lp_solution * QUANTIZED_ONE + 0.5).astype(np.uint8)

    def copy(self) -> Node:
        """Return a node that can be modified independently of this one."""
        # The constraints can be shared: `add_constraints` copies them before they are modified.
        return replace(
            self,
            domain=self.domain.copy(),
            lp_solution=self.lp_solution.copy(),
            scanned_values=self.scanned_values.copy(),
            log=None,
        )

    def add_constraints(self, *constraints: SparseConstraints) -> None:
        """Add `constraints`, propagate once, and simplify the node's constraints under its domain.

        If propagation finds a conflict, `lower_bound` becomes infinite.
        """
        combined = concatenate_constraints([self.constraints, *constraints])
        is_reason = np.zeros(len(combined.rhs), np.bool_)
        if not propagate_constraints(combined, self.domain, is_reason):
            self.lower_bound = INFINITE_COST
        if self.log:
            self.log.reasons.append(combined.origin[is_reason])
            if self.lower_bound == INFINITE_COST:
                self.log.dual = INFINITE_COST, *NodeLog.dual[1:]
        self.constraints = simplify_constraints(combined, self.domain)

    def tighten_bound(
        self,
        known_constraints: SparseConstraints,
        incumbent: Incumbent,
        get_cutoff: Callable[[], int],
        map_tasks: MapFunction = map,
    ) -> Iterator[int]:
        """Alternate cut separation and dual ascent until `lower_bound` reaches the cost of
        `incumbent` or stalls. Yield the work of each round.

        `known_constraints`, which no separator generates, are added in every round, and row i of
        them has the origin ~i. Reduced-cost fixing excludes the values that imply a cost of
        at least `get_cutoff()`. `map_tasks` is passed to `generate_cuts`.
        """
        use_hardening = "hardening" not in self.relaxation.problem.settings.without
        offset = self.relaxation.problem.offset
        known_constraints = known_constraints._replace(
            origin=~np.arange(len(known_constraints.rhs))
        )
        cuts: list[SparseConstraints] = []
        bounds: list[int] = []
        while True:
            self.add_constraints(known_constraints, *cuts)
            if self.lower_bound >= incumbent.cost:
                return
            round_bound = self.update_bound(
                incumbent.cost, get_cutoff() if use_hardening else INFINITE_COST
            )
            bounds.append(max(round_bound, bounds[-1]) if bounds else round_bound)
            yield len(self.constraints.variable) * SWEEP_COUNT + 3 * len(self.lp_solution)
            gap = incumbent.cost - self.lower_bound
            if gap <= 0:
                return
            if len(bounds) > _PROGRESS_WINDOW:
                # Cap the gap, so that a poor incumbent does not make a rising bound appear stalled.
                estimated_gap = min(gap, 1 + (self.lower_bound - offset) // 10)
                progress = (bounds[-1] - bounds[-1 - _PROGRESS_WINDOW]) / estimated_gap
                if progress < _NEXT_SEPARATOR_THRESHOLD and self.activate_next_separator():
                    del bounds[:-_PROGRESS_WINDOW]
                elif progress < _BRANCHING_THRESHOLD:
                    return
            cuts = self.generate_cuts(map_tasks)

    def activate_next_separator(self) -> bool:
        """Activate the cheapest inactive cut separator. Return False if all are already active."""
        if self.active_separator_count >= len(self.relaxation.separators):
            return False
        self.active_separator_count += 1
        return True

    def update_bound(self, target_cost: int, cutoff: int) -> int:
        """Run dual ascent once, raise `lower_bound` if possible, and return the bound of this run.

        The gap to `target_cost` sets the step size, and `cutoff` is the threshold for reduced-cost
        fixing. Call `add_constraints` first, to remove fixed variables from the constraints.
        """
        relaxation = self.relaxation
        cost, unit, offset = relaxation.cost, relaxation.cost_unit, relaxation.problem.offset
        # Closing a small gap depends on small reduced costs, which need long primal steps.
        gap_units = (target_cost - self.lower_bound) // unit
        scale = float(min(relaxation.multiplier_scale, max(1, gap_units // _GAP_PER_SCALE)))
        multiplier = run_dual_ascent(self.constraints, cost, self.domain, self.lp_solution, scale)
        cutoff_units = relaxation.to_cost_units(cutoff)
        bound_units = compute_integer_bound(
            self.constraints, multiplier, cost, relaxation.constant, self.domain, cutoff_units
        )
        bound = min(offset + unit * bound_units, INFINITE_COST)
        if self.log and bound > self.log.dual[0]:
            self.log.dual = (
                bound,
                self.constraints.origin[multiplier > 0],
                multiplier[multiplier > 0],
            )
        self.lower_bound = max(self.lower_bound, bound)
        return bound

    def propagate_domain(self, known_constraints: SparseConstraints) -> None:
        """Fix variables by propagating `known_constraints` and cuts until nothing changes.

        The cuts that can fix a variable are found by separating the point at which every free
        variable is 0.5, which overwrites `lp_solution`.
        """
        cuts, free_count = [known_constraints], len(self.domain) + 1
        while self.lower_bound < INFINITE_COST:
            self.add_constraints(*cuts)
            previous_free_count, free_count = free_count, int((self.domain == FREE).sum())
            if free_count == previous_free_count:
                return
            self.lp_solution = np.where(self.domain == FREE, 0.5, self.domain)
            cuts = self.generate_cuts()

    def generate_cuts(self, map_tasks: MapFunction = map) -> list[SparseConstraints]:
        """Return the inequalities violated by `lp_solution` that the active separators find, and
        the walk cuts if the relaxation has edge variables.

        `map_tasks` works like `map`, and may run the separators in parallel.
        """
        quantized_solution, separators = self.quantized_solution, self.relaxation.separators
        self.scan_count += 1

        def run_separator(index: int) -> SparseConstraints:
            return separators[index].separate_cuts(quantized_solution, self.scanned_values[index])

        indices = [  # the two most expensive separators alternate
            index
            for index, separator in enumerate(separators[: self.active_separator_count])
            if separator.projection_type.size < 5 or (self.scan_count + index) % 2
        ]
        cuts = list(map_tasks(run_separator, indices))
        if self.relaxation.has_edge_variables:
            is_sigma = self.relaxation.problem.settings.separation == Separation.SIGMA
            cuts.append(
                separate_walk_cuts(self.relaxation.variable_index, self.lp_solution, is_sigma)
            )
        return cuts
