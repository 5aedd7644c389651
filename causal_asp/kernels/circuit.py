"""Ground rules over the relations of a graph, stored as a Boolean circuit that kernels evaluate.

A circuit literal is 2·atom, plus 1 if negated. The *margin* of a literal is at least 0 if the
literal is known to be true. Its magnitude is the distance from the threshold, so that local search
can distinguish a slightly violated aggregate from a badly violated one.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from causal_asp.core.graph import Kind
from causal_asp.core.statements import Ints
from causal_asp.kernels.adjacency import RELATION_KINDS

CONJUNCTION = -(1 << 40)  # the `bound` of a gate that requires all of its literals


class Gate(NamedTuple):
    """The body of a ground rule.

    `terms` holds (clingo literal, weight) pairs. The body is true if the weights of the true
    literals sum to at least `bound`. If `bound` is None, the body is a conjunction.
    """

    terms: Sequence[tuple[int, int]]
    bound: int | None


class Circuit(NamedTuple):
    """Gates, stored as integer matrices. Their order is topological, except on cycles."""

    inputs: Ints  # rows of (atom, kind, x, y)
    gates: Ints  # rows of (head atom, bound, end offset in `terms`); atom 0 must be false
    terms: Ints  # rows of (literal, weight)
    costs: Ints  # rows of (literal, positive weight)
    atom_count: int

    @property
    def chosen_atoms(self) -> Ints:
        """The atoms that are neither inputs nor derived by a gate."""
        return np.setdiff1d(np.arange(1, self.atom_count), [*self.inputs[:, 0], *self.gates[:, 0]])


def build_circuit(
    relations: Mapping[int, tuple[Kind, int, int]],
    definitions: Mapping[int, Sequence[Gate]],
    constraints: Sequence[Gate],
    costs: Sequence[tuple[int, int]],
) -> Circuit:
    """Return the circuit for a ground program, with its atoms renumbered from 1.

    `relations` maps each input atom to its (kind, x, y). `definitions` maps each derived atom to
    its rule bodies, in the order of evaluation. `constraints` holds the bodies of the integrity
    constraints. `costs` holds the (literal, weight) pairs of the weak constraints; a negative
    weight becomes a positive weight on the negated literal.
    """
    atom_indices = {0: 0}

    def encode_literal(clingo_literal: int) -> int:
        return 2 * atom_indices.setdefault(abs(clingo_literal), len(atom_indices)) + (
            clingo_literal < 0
        )

    gates, terms = [], list[tuple[int, int]]()
    for atom, bodies in [*definitions.items(), (0, constraints)]:
        for body in bodies:
            terms += (
                (encode_literal(clingo_literal), weight) for clingo_literal, weight in body.terms
            )
            bound = CONJUNCTION if body.bound is None else body.bound
            gates.append((encode_literal(atom) // 2, bound, len(terms)))
    positive_costs = [
        (encode_literal(atom if weight > 0 else -atom), abs(weight)) for atom, weight in costs
    ]
    inputs = [
        (atom_indices[atom], RELATION_KINDS.index(kind), x, y)
        for atom, (kind, x, y) in relations.items()
        if atom in atom_indices
    ]
    tables = zip((inputs, gates, terms, positive_costs), (4, 3, 2, 2), strict=True)
    input_table, gate_table, term_table, cost_table = (
        np.array(rows, np.int64).reshape(-1, column_count) for rows, column_count in tables
    )
    return Circuit(input_table, gate_table, term_table, cost_table, len(atom_indices))


EMPTY_CIRCUIT = build_circuit({}, {}, (), ())
