"""Linear constraints for the Clark completion of the user rules in a circuit."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from causal_asp.kernels.circuit import CONJUNCTION, Circuit
from causal_asp.solver.relaxation.sparse_constraints import create_constraints

MAX_COEFFICIENT = 127
WeightedLiterals = Sequence[Sequence[int]]  # (circuit literal, weight) pairs


class CircuitLinearization:
    """The linear `constraints` that every answer set of the rules in `circuit` satisfies.

    `input_variables` has the variable of each input of `circuit`, or -1. The other atoms, and the
    bodies of atoms with several rules, get the variables from `first_new_variable` to
    `variable_count` (exclusive). `atom_variables` maps each atom to its variable.
    """

    def __init__(
        self, circuit: Circuit, input_variables: Sequence[int], first_new_variable: int
    ) -> None:
        self.variable_count, self._rows = first_new_variable, list[tuple[dict[int, int], int]]()
        inputs = dict(zip(circuit.inputs[:, 0].tolist(), input_variables, strict=True))
        self.atom_variables: list[int] = []
        for atom in range(circuit.atom_count):
            self._add_atom(inputs.get(atom, -1))
        self._add_clause(1)  # atom 0 is false
        bodies: dict[int, list[tuple[int, WeightedLiterals]]] = defaultdict(list)
        gate_terms = np.split(circuit.terms, circuit.gates[:, 2])
        for (atom, bound, _), terms in zip(circuit.gates.tolist(), gate_terms, strict=False):
            bodies[atom].append((bound, terms.tolist()))
        for atom, atom_bodies in bodies.items():
            self._encode_definition(2 * atom, atom_bodies)
        self.constraints = create_constraints(
            [variable for terms, _ in self._rows for variable in terms],
            [coefficient for terms, _ in self._rows for coefficient in terms.values()],
            [len(terms) for terms, _ in self._rows],
            [rhs for _, rhs in self._rows],
        )

    def _encode_definition(self, head: int, bodies: list[tuple[int, WeightedLiterals]]) -> None:
        """Make the literal `head` equivalent to the disjunction of the (bound, terms) `bodies`.

        The literal 0 is false, so its bodies are forbidden.
        """
        body_literals = []
        for bound, terms in bodies:
            if bound == CONJUNCTION and len(terms) == 1:
                body = terms[0][0]
            else:
                body = self._add_atom() if head and len(bodies) > 1 else head
                self._encode_body(body, bound, terms)
            self._add_clause(body ^ 1, head)
            body_literals.append(body)
        if head:
            self._add_clause(head ^ 1, *body_literals)

    def _encode_body(self, body: int, bound: int, terms: WeightedLiterals) -> None:
        """Make the literal `body` equivalent to the gate with `bound` and `terms`."""
        if bound == CONJUNCTION:
            self._add_clause(body, *(literal ^ 1 for literal, _ in terms))
            for literal, _ in terms if body else ():
                self._add_clause(body ^ 1, literal)
        else:
            excess = sum(weight for _, weight in terms) - bound + 1
            self._add_inequality([(body, excess), *((x ^ 1, w) for x, w in terms)], excess)
            if body:
                self._add_inequality([(body ^ 1, bound), *terms], bound)

    def _add_atom(self, variable: int = -1) -> int:
        """Return the positive literal of a new atom for `variable`; -1 allocates a variable."""
        self.atom_variables.append(self.variable_count if variable < 0 else variable)
        self.variable_count += variable < 0
        return 2 * len(self.atom_variables) - 2

    def _add_clause(self, *literals: int) -> None:
        self._add_inequality([(literal, 1) for literal in literals], 1)

    def _add_inequality(self, terms: WeightedLiterals, rhs: int) -> None:
        """Add Σ weight · literal ≥ `rhs` over the (literal, weight) pairs in `terms`.

        The inequality is omitted if it has no nonzero coefficient, or one above `MAX_COEFFICIENT`
        in absolute value. Omitting it only weakens the bound.
        """
        coefficients: dict[int, int] = defaultdict(int)
        for literal, weight in terms:
            coefficients[self.atom_variables[literal >> 1]] += -weight if literal & 1 else weight
            rhs -= weight * (literal & 1)
        if 0 < max(map(abs, coefficients.values())) <= MAX_COEFFICIENT:
            self._rows.append(({x: value for x, value in coefficients.items() if value}, rhs))
