"""The numbering of the relaxation's 0/1 variables, and the projections over them.

There is one copy of the variables per intervention *regime*, which is a bit mask of intervened
nodes. Conditioning sets are covered up to a size that keeps the variable count proportional to the
statement count. A statement with a larger conditioning set gets a variable that is in no
projection.
"""

from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from causal_asp.core.bitmasks import enumerate_subset_masks
from causal_asp.core.statements import Bools, Floats, Ints, Statements
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.kernels.simd import count_trailing_zeros
from causal_asp.solver.relaxation.projection_types import AtomType, ProjectionType

Int32Array = NDArray[np.int32]
type _VariableTables = tuple[Int32Array, Int32Array, Int32Array, Int32Array]

DIRECTED, BIDIRECTED, ADJACENT = range(3)  # x → y, x ↔ y, and any edge between x and y
MIN_VARIABLE_BUDGET = (
    40_000  # variables for untested statements tighten the bound, and this many are cheap
)


class VariableIndex:
    """The variable indices of the relaxation of `statements`; -1 denotes a missing variable.

    `set_masks` lists, in ascending order, every set of up to `max_conditioning_size` + 1 nodes; the
    *rank* of a set is its index there. `statement_variables` holds the variable of each statement.
    The variables of regime i start at i · `variables_per_regime`. `has_parents` adds the parent
    variables for DAGs, and `has_edge_variables` adds `edge_variables`.
    """

    def __init__(
        self, statements: Statements, has_parents: bool, has_edge_variables: bool = False
    ) -> None:
        node_count = len(statements.variables)
        self.node_count = node_count
        self.regimes = _list_regimes(np.unique(statements.intervened).tolist())
        self.max_conditioning_size = _choose_max_conditioning_size(
            node_count, max(MIN_VARIABLE_BUDGET, 2 * len(statements)) // len(self.regimes)
        )
        self.set_masks = np.sort(
            np.concatenate(
                [
                    enumerate_subset_masks(node_count, k)
                    for k in range(self.max_conditioning_size + 2)
                ]
            )
        )
        outside = self.set_masks[:, None] >> np.arange(node_count) & 1 == 0
        covered = np.bitwise_count(self.set_masks) <= self.max_conditioning_size
        pairs = outside[:, :, None] & outside[:, None, :] & covered[:, None, None]

        self.variables_per_regime = 0
        separated = self._assign_indices(pairs & ~np.tri(node_count, dtype=np.bool_))
        self._separated = np.maximum(separated, separated.transpose(0, 2, 1))
        self._ancestor_of_set = self._assign_indices(outside)
        self._parent_outside_set = self._assign_indices(outside & has_parents)
        self._parent = self._assign_indices(~np.eye(node_count, dtype=np.bool_) & has_parents)

        is_indexed = np.bitwise_count(statements.given) <= self.max_conditioning_size
        indexed_statements = statements.select_rows(is_indexed)
        self.variable_count = self.variables_per_regime * len(self.regimes) + int(
            (~is_indexed).sum()
        )
        self.statement_variables = np.empty(len(statements), np.int32)
        self.statement_variables[is_indexed] = self.get_variables(
            AtomType.SEPARATED, indexed_statements.x, indexed_statements.y, indexed_statements.given
        )
        self.statement_variables[is_indexed] += (
            np.searchsorted(self.regimes, indexed_statements.intervened) * self.variables_per_regime
        )
        self.statement_variables[~is_indexed] = np.arange(
            self.variables_per_regime * len(self.regimes), self.variable_count
        )
        self.variables_by_atom = (
            self._separated,
            self._ancestor_of_set,
            self._parent_outside_set,
            self._parent,
        )
        # [kind, x, y], shared by all regimes.
        self.edge_variables = np.full((3, node_count, node_count), -1, np.int32)
        if has_edge_variables:
            upper = np.triu_indices(node_count, 1)
            directed = self._parent.copy()
            if not has_parents:
                directed[~np.eye(node_count, dtype=np.bool_)] = self.allocate_variables(
                    node_count * (node_count - 1)
                )
            self.edge_variables[DIRECTED] = directed
            for kind in (BIDIRECTED, ADJACENT):
                self.edge_variables[kind][upper] = self.edge_variables[kind][upper[::-1]] = (
                    self.allocate_variables(len(upper[0]))
                )

    def allocate_variables(self, count: int) -> Int32Array:
        """Return the indices of `count` new variables, which are in no projection."""
        self.variable_count += count
        return np.arange(self.variable_count - count, self.variable_count, dtype=np.int32)

    @cached_property
    def toggled_set_ranks(self) -> Int32Array:
        """The rank of each set with each node added or removed, shape (set_count, node_count), or
        -1 if that set is not indexed.
        """
        toggled_masks = self.set_masks[:, None] ^ 1 << np.arange(self.node_count)
        rank = np.searchsorted(self.set_masks, toggled_masks) % len(self.set_masks)
        return np.where(self.set_masks[rank] == toggled_masks, rank, -1).astype(np.int32)

    def get_variables(
        self, atom: AtomType, x: Ints | int, y: Ints | int, set_mask: Ints | int
    ) -> Int32Array:
        """Return the variables for `atom` on the nodes `x`, `y` and the set `set_mask`, in the
        observational regime, or -1 where none exists.

        Array arguments are broadcast. `set_mask` must be in `set_masks`.
        """
        rank = np.searchsorted(self.set_masks, set_mask)
        if atom == AtomType.SEPARATED:
            return np.asarray(self._separated[rank, x, y])
        return np.asarray(
            self._parent[x, y] if atom == AtomType.PARENT else self.variables_by_atom[atom][rank, x]
        )

    def get_all_variables(self, atom: AtomType) -> Int32Array:
        """Return the indices of all variables of the type `atom`, in all regimes."""
        indices = self.variables_by_atom[atom]
        regime_offsets = (
            np.arange(len(self.regimes), dtype=np.int32)[:, None] * self.variables_per_regime
        )
        return np.asarray(regime_offsets + indices[indices >= 0]).ravel()

    def get_disjoint_sets(self, mask: int, max_size: int) -> Ints:
        """Return the masks of the indexed sets of at most `max_size` nodes that are disjoint from
        `mask`.
        """
        return self.set_masks.compress(
            (self.set_masks & mask == 0) & (np.bitwise_count(self.set_masks) <= max_size)
        )

    @property
    def has_all_conditioning_sets(self) -> bool:
        """Whether every pair has a separation variable for every possible conditioning set."""
        return self.max_conditioning_size >= self.node_count - 2

    def get_separation_variables(self, x: int, y: int) -> Int32Array:
        """Return the separation variables of `x` and `y` in the observational regime, one per
        conditioning set.
        """
        return self.get_variables(
            AtomType.SEPARATED,
            x,
            y,
            self.get_disjoint_sets(1 << x | 1 << y, self.max_conditioning_size),
        )

    def compute_max_separation(self, lp_solution: Floats) -> Floats:
        """Return the maximum of `lp_solution` over each pair's separation variables in the
        observational regime, shape (node_count, node_count).
        """
        indices = self._separated[np.bitwise_count(self.set_masks) <= self.max_conditioning_size]
        return np.asarray(lp_solution[indices].max(axis=0, where=indices >= 0, initial=0))

    def build_projections(
        self, projection_type: ProjectionType, first_node: int | None = None
    ) -> Int32Array:
        """Return the variables of all projections of `projection_type` in the observational regime,
        shape (projection_count, column_count).

        If `first_node` is given, return only the projections that contain it, with it as their node
        0.
        """
        others = [node for node in range(self.node_count) if node != first_node]
        prefix = () if first_node is None else (first_node,)
        node_tuples = [
            (*prefix, *rest) for rest in combinations(others, projection_type.size - len(prefix))
        ]
        base_sets = self.get_disjoint_sets(0, self.max_conditioning_size + 2 - projection_type.size)
        nodes = np.array(node_tuples if len(base_sets) else [], np.int64).reshape(
            -1, projection_type.size
        )
        group, base = np.nonzero((1 << nodes).sum(axis=1)[:, None] & base_sets == 0)
        ranks = np.searchsorted(self.set_masks, base_sets)[base]
        return _fill_projections(
            nodes[group],
            ranks,
            np.array(projection_type.columns),
            self.toggled_set_ranks,
            self.variables_by_atom,
        )

    def _assign_indices(self, exists: Bools) -> Int32Array:
        """Return an array with the next per-regime variable indices where `exists` is true, and -1
        elsewhere.

        The first axis varies fastest. The projections on one tuple of nodes then read a few
        contiguous ranges of variables, which stay in the processor's cache.
        """
        indices = np.full(exists.shape, -1, np.int32)
        count = int(exists.sum())
        indices.T[exists.T] = np.arange(count) + self.variables_per_regime
        self.variables_per_regime += count
        return indices


@jit_kernel
def _fill_projections(
    nodes: Ints,
    base_ranks: Ints,
    columns: Ints,
    toggled_set_ranks: Int32Array,
    variables_by_atom: _VariableTables,
) -> Int32Array:
    """Return the variable for each of `columns` in each projection, shape (projection_count,
    column_count).

    Projection p has the nodes `nodes[p]` and the base conditioning set of rank `base_ranks[p]`.
    Each row of `columns` is a `ProjectionColumn`. The other arguments are the tables of a
    `VariableIndex`.
    """
    separated, ancestor_of_set, parent_outside_set, parent = variables_by_atom
    projections = np.empty((len(base_ranks), len(columns)), np.int32)
    # The rank of the base set joined with each subset of the nodes.
    rank = np.empty(1 << nodes.shape[1], np.int64)
    for projection in range(len(base_ranks)):
        rank[0] = base_ranks[projection]
        for set_mask in range(1, len(rank)):
            rank[set_mask] = toggled_set_ranks[
                rank[set_mask & set_mask - 1], nodes[projection, count_trailing_zeros(set_mask)]
            ]
        for k in range(len(columns)):
            atom, set_rank = columns[k, 0], rank[columns[k, 4]]
            x, y = nodes[projection, columns[k, 2]], nodes[projection, columns[k, 3]]
            if atom == AtomType.SEPARATED:
                projections[projection, k] = separated[set_rank, x, y]
            elif atom == AtomType.PARENT:
                projections[projection, k] = parent[x, y]
            else:
                projections[projection, k] = (
                    ancestor_of_set[set_rank, x]
                    if atom == AtomType.ANCESTOR_OF_SET
                    else parent_outside_set[set_rank, x]
                )
    return projections


def _list_regimes(experiments: list[int]) -> list[int]:
    """Return the sorted regime masks: those in `experiments`, and for each a chain down to the
    observational regime that removes one intervened node at a time.
    """
    regimes = {0}
    for intervened in sorted(experiments):
        while intervened not in regimes:
            regimes.add(intervened)
            intervened &= intervened - 1
    return sorted(regimes)


def _choose_max_conditioning_size(node_count: int, variable_budget: int) -> int:
    """Return the largest conditioning set size, at least 0, for which `node_count` nodes need no
    more than `variable_budget` separation variables.
    """
    counts = np.cumsum(
        [float(comb(node_count, 2) * comb(node_count - 2, k)) for k in range(node_count - 1)]
    )
    return max(0, int((counts <= variable_budget).sum()) - 1)
