"""Linear constraints implied by hard statements, interventions and claims about the graph."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
lazy import networkx as nx

from causal_asp.core.graph import Claim, Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model
from causal_asp.core.statements import Bools, Ints
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.relaxation.sparse_constraints import (
    SparseConstraints,
    build_constraints,
    build_nogoods,
)
from causal_asp.solver.relaxation.variable_index import Int32Array, VariableIndex


def iter_structural_constraints(
    problem: Problem, variable_index: VariableIndex
) -> Iterator[SparseConstraints]:
    """Yield the constraints implied by the hard statements, interventions and graph class of
    `problem`, over the variables of `variable_index`.
    """
    merged = problem.merged
    yield _fix_variables(
        variable_index.statement_variables[merged.hard], ~merged.dependent[merged.hard]
    )
    for regime_index, regime in enumerate(variable_index.regimes):
        regime_offset = regime_index * variable_index.variables_per_regime
        for z in range(variable_index.node_count):
            # No node is an ancestor of a set that contains only intervened nodes.
            set_masks = variable_index.get_disjoint_sets(
                ~regime | 1 << z, variable_index.max_conditioning_size + 1
            )
            yield _fix_variables(
                regime_offset
                + variable_index.get_variables(AtomType.ANCESTOR_OF_SET, z, z, set_masks),
                False,
            )
            if problem.settings.model == Model.DAG:
                yield _build_outside_parent_constraints(variable_index, z, regime_offset)
                if regime:
                    yield _build_parent_invariance_constraints(
                        variable_index, z, regime_offset, not regime >> z & 1
                    )


def iter_claim_constraints(
    claims: Iterable[Claim], problem: Problem, variable_index: VariableIndex
) -> Iterator[SparseConstraints]:
    """Yield constraints that hold in every graph of `problem` that satisfies all `claims`."""
    is_dag = problem.settings.model == Model.DAG
    for claim in claims:
        x, y = problem.variable_index[claim.x], problem.variable_index[claim.y]
        ancestry_variables = variable_index.get_variables(AtomType.ANCESTOR_OF_SET, x, x, 1 << y)
        if claim.kind == Kind.ANCESTOR:
            yield _fix_variables(ancestry_variables, claim.holds)
        elif claim.kind == Kind.EDGE and is_dag:
            yield _fix_variables(
                variable_index.get_variables(AtomType.PARENT, x, y, 0), claim.holds
            )
        if claim.kind == Kind.ANCESTOR or not claim.holds:
            if claim.kind == Kind.LINKED:
                yield _build_ancestor_separation_clauses(variable_index, x, y)
                # Unlike the clauses above, fractional ancestry values cannot satisfy this one.
                yield build_constraints(
                    variable_index.get_separation_variables(x, y),
                    1,
                    int(variable_index.has_all_conditioning_sets),
                )
            continue
        set_masks = variable_index.get_disjoint_sets(
            1 << x | 1 << y, variable_index.max_conditioning_size
        )
        removing_targets = {Kind.EDGE: 1 << y, Kind.CONFOUNDER: 1 << x | 1 << y, Kind.LINKED: -1}[
            claim.kind
        ]
        for regime_index, regime in enumerate(variable_index.regimes):
            if not regime & removing_targets:
                regime_offset = regime_index * variable_index.variables_per_regime
                yield _fix_variables(
                    regime_offset
                    + variable_index.get_variables(AtomType.SEPARATED, x, y, set_masks),
                    False,
                )
                if claim.kind == Kind.EDGE:
                    yield _fix_variables(regime_offset + ancestry_variables, True)


def build_claim_disjunction(
    claims: Sequence[Claim], problem: Problem, variable_index: VariableIndex
) -> SparseConstraints:
    """Return the clause that at least one of `claims` holds. All must be of the kind `ANCESTOR`."""
    x, y = np.array(
        [(problem.variable_index[claim.x], problem.variable_index[claim.y]) for claim in claims]
    ).T
    return build_nogoods(
        variable_index.get_variables(AtomType.ANCESTOR_OF_SET, x, x, 1 << y),
        [not claim.holds for claim in claims],
    )


def _fix_variables(variables: Int32Array, values: np.ndarray | bool) -> SparseConstraints:
    """Return unit constraints that fix `variables` to the Boolean `values`, which are broadcast."""
    column = np.reshape(variables, (-1, 1))
    return build_nogoods(column, ~np.broadcast_to(np.reshape(values, (-1, 1)), column.shape))


def _build_ancestor_separation_clauses(
    variable_index: VariableIndex, x: int, y: int
) -> SparseConstraints:
    """Return clauses stating that `x` and `y` are separated by the set of their ancestors, which
    holds if any set separates them. There is one clause per candidate set.
    """
    pair_mask = 1 << x | 1 << y
    set_masks = variable_index.get_disjoint_sets(
        pair_mask,
        variable_index.max_conditioning_size if variable_index.max_conditioning_size else -1,
    )
    others = np.array([z for z in range(variable_index.node_count) if z not in (x, y)], np.int64)
    ancestry_variables = variable_index.get_variables(
        AtomType.ANCESTOR_OF_SET,
        others,
        others,
        pair_mask if variable_index.max_conditioning_size else 0,
    )
    separated = variable_index.get_variables(AtomType.SEPARATED, x, y, set_masks)
    variables = np.column_stack([separated, np.tile(ancestry_variables, (len(set_masks), 1))])
    return build_nogoods(
        variables, np.column_stack([set_masks < 0, set_masks[:, None] >> others & 1])
    )


def _build_outside_parent_constraints(
    variable_index: VariableIndex, z: int, regime_offset: int
) -> SparseConstraints:
    """Return constraints stating that, if node `z` has a parent outside a set, then one of its
    parent variables outside that set is 1.

    They cover the largest indexed sets, in the regime whose variables start at `regime_offset`.
    """
    others = np.delete(np.arange(variable_index.node_count), z)
    set_masks = variable_index.get_disjoint_sets(1 << z, variable_index.max_conditioning_size + 1)
    set_masks = set_masks[np.bitwise_count(set_masks) == variable_index.max_conditioning_size + 1]
    parents = np.tile(
        variable_index.get_variables(AtomType.PARENT, others, z, 0), (len(set_masks), 1)
    )
    variables = np.column_stack(
        [variable_index.get_variables(AtomType.HAS_PARENT_OUTSIDE_SET, z, z, set_masks), parents]
    )
    outside = 1 - (set_masks[:, None] >> others & 1)
    return build_constraints(
        regime_offset + variables, np.column_stack([np.full(len(set_masks), -1), outside]), 0
    )


def _build_parent_invariance_constraints(
    variable_index: VariableIndex, z: int, regime_offset: int, keeps_parents: bool
) -> SparseConstraints:
    """Return constraints on the parents of node `z` in the regime that starts at `regime_offset`.

    If `keeps_parents`, they equal its parents in the observational regime. Otherwise `z` is
    intervened on and has none.
    """
    parents = variable_index.get_variables(
        AtomType.PARENT, np.delete(np.arange(variable_index.node_count), z), z, 0
    )
    if not keeps_parents:
        return _fix_variables(regime_offset + parents, False)
    variable_pairs = np.column_stack([parents, regime_offset + parents])
    return build_constraints(np.concatenate([variable_pairs, variable_pairs[:, ::-1]]), [1, -1], 0)


def iter_forbidden_edge_constraints(
    claims: Iterable[Claim], problem: Problem, variable_index: VariableIndex
) -> Iterator[SparseConstraints]:
    """Yield, for every regime, the constraints on separation that follow from the directed and
    bidirected edges that `claims` forbid. Yield nothing if every bidirected edge is allowed.
    """
    allowed = {kind: ~np.eye(variable_index.node_count, dtype=np.bool_) for kind in Kind}
    for claim in claims:
        x, y = problem.variable_index[claim.x], problem.variable_index[claim.y]
        allowed[claim.kind][x, y] &= claim.holds
        if claim.kind.is_symmetric:
            allowed[claim.kind][y, x] &= claim.holds
    allowed_directed = allowed[Kind.EDGE] & allowed[Kind.ANCESTOR] & allowed[Kind.LINKED]
    allowed_bidirected = allowed[Kind.CONFOUNDER] & allowed[Kind.LINKED]
    if allowed_bidirected.sum() == variable_index.node_count * (variable_index.node_count - 1):
        return
    for constraints in _iter_exit_constraints(
        variable_index, allowed_directed | allowed_bidirected
    ):
        for regime_index in range(len(variable_index.regimes)):
            yield constraints._replace(
                variable=constraints.variable
                + np.uint32(regime_index * variable_index.variables_per_regime)
            )


def _iter_exit_constraints(
    variable_index: VariableIndex, allowed_arrowheads: Bools
) -> Iterator[SparseConstraints]:
    """Yield clauses on the walks that leave a set of nodes which no arrowhead can enter.

    `allowed_arrowheads[a, b]` is true if an edge from a may have an arrowhead at b. A walk from x
    inside such a set to y outside it must leave by a tail. If the walk is open given S, the node at
    which it leaves is not in S, and is an ancestor of S or y. The clauses use the observational
    regime.
    """
    arrowhead_graph: nx.DiGraph[int] = nx.DiGraph(allowed_arrowheads)
    for x in range(variable_index.node_count):
        closed_set: Ints = np.array(sorted({x} | nx.ancestors(arrowhead_graph, x)))
        for y in np.setdiff1d(np.arange(variable_index.node_count), closed_set).tolist():
            set_masks = variable_index.get_disjoint_sets(
                1 << x | 1 << y, variable_index.max_conditioning_size
            )
            exit_variables = variable_index.get_variables(
                AtomType.ANCESTOR_OF_SET, closed_set, closed_set, set_masks[:, None] | 1 << y
            )
            variables = np.column_stack(
                [variable_index.get_variables(AtomType.SEPARATED, x, y, set_masks), exit_variables]
            )
            yield build_constraints(variables, variables >= 0, 1)
