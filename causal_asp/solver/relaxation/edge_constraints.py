"""Linear constraints on the edge variables, from the background knowledge and the user rules."""

from collections.abc import Iterator

import numpy as np

from causal_asp.core.graph import Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model
from causal_asp.core.statements import Ints
from causal_asp.kernels.adjacency import ANCESTOR
from causal_asp.kernels.circuit import CONJUNCTION, Circuit
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.relaxation.rule_constraints import CircuitLinearization
from causal_asp.solver.relaxation.sparse_constraints import (
    SparseConstraints,
    build_constraints,
    build_nogoods,
)
from causal_asp.solver.relaxation.variable_index import (
    ADJACENT,
    BIDIRECTED,
    DIRECTED,
    VariableIndex,
)


def needs_edge_variables(problem: Problem, circuit: Circuit) -> bool:
    """Return whether the knowledge of `problem` or the user rules in `circuit` restrict the edges
    in a way that the projections alone cannot express.
    """
    return len(circuit.gates) + len(circuit.costs) > 0 or any(
        premise.max_degree is not None
        or any(claim.kind != Kind.ANCESTOR and not claim.holds for claim in premise.claims)
        for premise in problem.knowledge
    )


def iter_edge_constraints(
    problem: Problem, variable_index: VariableIndex
) -> Iterator[SparseConstraints]:
    """Yield the constraints that define adjacency in terms of the edge variables, and that impose
    the graph class, degree limits and edge claims of `problem`.
    """
    x, y = np.triu_indices(variable_index.node_count, 1)
    directed, bidirected, adjacent = variable_index.edge_variables
    pair_edges = np.column_stack([directed[x, y], directed[y, x], bidirected[x, y]])
    yield build_constraints(np.column_stack([pair_edges, adjacent[x, y]]), [1, 1, 1, -1], 0)
    if problem.settings.model != Model.CYCLIC:
        yield build_constraints(
            np.column_stack([pair_edges[:, :2], adjacent[x, y]]), [-1, -1, 1], 0
        )
    for column in pair_edges.T:
        yield build_constraints(np.column_stack([column, adjacent[x, y]]), [-1, 1], 0)
    if problem.settings.model == Model.DAG:
        yield build_constraints(bidirected[x, y, None], -1, 0)
        # In a DAG, every nonadjacent pair has a separating set.
        if variable_index.has_all_conditioning_sets:
            for a, b in zip(x.tolist(), y.tolist(), strict=True):
                yield build_constraints(
                    np.append(variable_index.get_separation_variables(a, b), adjacent[a, b]), 1, 1
                )
    for premise in problem.knowledge:
        if premise.max_degree is not None:
            yield build_constraints(
                adjacent, -1 * (adjacent >= 0), -min(premise.max_degree, variable_index.node_count)
            )
        for claim in premise.claims:
            kind = {Kind.EDGE: DIRECTED, Kind.CONFOUNDER: BIDIRECTED, Kind.LINKED: ADJACENT}.get(
                claim.kind
            )
            if kind is not None and not (kind == ADJACENT and claim.holds):
                endpoints = problem.variable_index[claim.x], problem.variable_index[claim.y]
                yield build_nogoods(
                    [variable_index.edge_variables[kind][endpoints]], [not claim.holds]
                )


def encode_rules(
    circuit: Circuit, variable_index: VariableIndex, model: Model
) -> tuple[list[SparseConstraints], Ints]:
    """Return the constraints of the user rules in `circuit` for graphs of the class `model`, and
    the variable of each of its atoms. New variables are allocated in `variable_index`.
    """
    parts: list[SparseConstraints] = []
    inputs = [
        _encode_relation(kind, x, y, variable_index, parts)
        for _, kind, x, y in circuit.inputs.tolist()
    ]
    linearization = CircuitLinearization(circuit, inputs, variable_index.variable_count)
    variable_index.variable_count = linearization.variable_count
    atom_variables = np.array(linearization.atom_variables)
    # An atom that each edge of a pair implies is implied by their adjacency, which is stronger.
    directed, bidirected, adjacent = variable_index.edge_variables
    heads, bounds, ends = circuit.gates.T
    is_single = (np.diff(ends, prepend=0) == 1) & (bounds == CONJUNCTION) & (heads > 0)
    heads, bodies = heads[is_single], circuit.terms[ends[is_single] - 1, 0]
    for head in np.unique(heads):
        implying = atom_variables[bodies[(heads == head) & (bodies & 1 == 0)] >> 1]
        forward = np.isin(directed, implying)
        is_covered = forward & forward.T & (np.isin(bidirected, implying) | (model == Model.DAG))
        for pair in np.unique(adjacent[is_covered]):
            parts.append(build_constraints([atom_variables[head], pair], [1, -1], 0))
    return [*parts, linearization.constraints], atom_variables


def _encode_relation(
    kind: int, x: int, y: int, variable_index: VariableIndex, parts: list[SparseConstraints]
) -> int:
    """Return the variable for the relation `RELATION_KINDS[kind]` from node `x` to node `y`.

    For `LINKED`, allocate one in `variable_index`, and append to `parts` the constraints that tie
    it to the pair's adjacency and separation variables.
    """
    if kind < ANCESTOR:
        return int(variable_index.edge_variables[kind, x, y])
    if kind == ANCESTOR:
        return int(variable_index.get_variables(AtomType.ANCESTOR_OF_SET, x, x, 1 << y))
    [linked] = variable_index.allocate_variables(1).tolist()
    separated = variable_index.get_separation_variables(x, y)
    parts += (
        build_constraints([linked, variable_index.edge_variables[ADJACENT, x, y]], [1, -1], 0),
        build_constraints(np.column_stack([separated, np.full_like(separated, linked)]), -1, -1),
        build_constraints(
            np.append(separated, linked), 1, int(variable_index.has_all_conditioning_sets)
        ),
    )
    return int(linked)
