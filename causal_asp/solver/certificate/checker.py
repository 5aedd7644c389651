"""The certificate checker. It trusts nothing in the file, and computes in integers.

A *row* is an inequality Σ coefficient · literal ≥ degree that every allowed graph satisfies: a
lemma, or an instance of a pattern. clingo proves both (`refutation.py`). A binary tree over atoms
partitions the graphs. In each leaf, unit propagation on rows finds a conflict, or multipliers
y ≥ 0 on rows give the Lagrangian bound

    cost  ≥  Σ y · degree  +  Σ over the free atoms of min(reduced cost of its two literals).

The graph in the file, if any, gives the upper bound (`audit.py`).
"""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from causal_asp.core.bitmasks import permute_mask_bits
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Graph
from causal_asp.core.incumbent import INFINITE_COST
from causal_asp.core.problem import Problem
from causal_asp.core.statements import SCALE, Bools, Ints
from causal_asp.io.limits import MAX_PROOF_TERMS
from causal_asp.solver.certificate.audit import compute_graph_cost, iter_audit_violations
from causal_asp.solver.certificate.proof_file import AtomKind, Proof, split_table
from causal_asp.solver.certificate.refutation import GraphSpace, prove_pattern

_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_MAX_MAGNITUDE = 2.0**62  # of any sum in a bound, so that 64-bit integers cannot overflow


class InvalidProofError(Exception):
    """A certificate does not hold for a problem. The message is a clause that says why."""


def check_proof(proof: Proof, problem: Problem) -> Graph | None:
    """Return the graph of `proof`, if it has one. Raise `InvalidProofError` unless that graph has
    the claimed cost in `problem`, and no graph costs less than the claimed lower bound.
    """
    graph_space = GraphSpace(problem)
    _require(set(proof.variables) == set(problem.variables), "it is about other variables")
    variable_map = np.array([problem.variable_index[name] for name in proof.variables], np.int64)
    graph = _check_graph(proof, problem, graph_space, variable_map)
    atoms = _rename_atoms(proof.atoms, variable_map)
    _check_tree(proof, problem, _AtomIndex(atoms))
    pattern_terms = split_table(proof.pattern_terms, proof.patterns[2])
    for index, (size, degree) in enumerate(proof.patterns[:2].T.tolist()):
        is_proved = prove_pattern(size, degree, pattern_terms[index], problem.settings)
        _require(is_proved, f"its pattern {index} does not hold in this graph class")
    lemmas = [table[0] for table in split_table(proof.lemma_literals, proof.lemmas[0])]
    _require(graph_space.prove_lemmas(lemmas, atoms), "an allowed graph violates one of its lemmas")
    return graph


def _require(condition: object, failure: str) -> None:
    """Raise `InvalidProofError` with the message `failure` unless `condition` is true."""
    if not condition:
        raise InvalidProofError(failure)


def _check_term_count(term_count: int) -> None:
    """Raise `InputError` if arrays of `term_count` entries exceed the checker's memory limit."""
    if term_count > MAX_PROOF_TERMS:
        raise InputError(f"The certificate exceeds the limit of {MAX_PROOF_TERMS:,} terms.")


def _check_graph(
    proof: Proof, problem: Problem, graph_space: GraphSpace, variable_map: Ints
) -> Graph | None:
    """Return the graph of `proof`, if any, after checking it against `problem` and `graph_space`.

    `variable_map` has the index in `problem` of each variable of `proof`.
    """
    if (claimed_cost := int(proof.claim[1, 0])) == INFINITE_COST:
        return None
    is_bidirected, pairs = proof.edges[0] == 1, variable_map[proof.edges[1:]].T
    _require((pairs[:, 0] != pairs[:, 1]).all(), "its graph has a self-loop")
    directed, bidirected = (
        np.unique(pairs[mask], axis=0).tolist() for mask in (~is_bidirected, is_bidirected)
    )
    graph = Graph.from_indices(problem.variables, map(tuple, directed), bidirected)
    violation = next(iter_audit_violations(graph, problem), None)
    _require(violation is None, f"its graph violates a hard constraint: {violation}")
    _require(not problem.conflicting_hard_rows, "two hard statements contradict each other")
    _require(graph_space.has_graph(graph), "its graph violates the rules")
    cost = compute_graph_cost(graph, problem)
    _require(
        cost == claimed_cost,
        f"its graph costs {cost / SCALE:.3f}, and not {claimed_cost / SCALE:.3f}",
    )
    return graph


def _rename_atoms(atoms: Ints, variable_map: Ints) -> Ints:
    """Return `atoms` with each variable v replaced by `variable_map[v]`."""
    kind, regime, x, y, mask = atoms
    regime, mask = (permute_mask_bits(each, variable_map.tolist()) for each in (regime, mask))
    return np.stack([kind, regime, *_order_pairs(kind, variable_map[x], variable_map[y]), mask])


def _order_pairs(kind: Ints, x: Ints, y: Ints) -> tuple[Ints, Ints]:
    """Return `x` and `y`, exchanged where an atom of the symmetric `kind` has x > y."""
    is_reversed = (kind == AtomKind.SEPARATED) & (x > y)
    return np.where(is_reversed, y, x), np.where(is_reversed, x, y)


class _AtomIndex:
    """Finds atoms in the table `atoms`."""

    def __init__(self, atoms: Ints) -> None:
        keys = self._compute_keys(*atoms)
        self._order = np.argsort(keys, kind="stable")
        self._keys, self._regimes = keys[self._order], atoms[1, self._order]

    def find_atoms(self, kind: Ints, regime: Ints, x: Ints, y: Ints, mask: Ints) -> Ints:
        """Return the first index of each given atom. The arguments are broadcast."""
        keys = self._compute_keys(kind, regime, *_order_pairs(kind, x, y), mask)
        ranks = np.searchsorted(self._keys, keys)
        is_found = (ranks < len(self._keys)).all() and (
            (self._keys[ranks] == keys) & (self._regimes[ranks] == regime)
        ).all()
        _require(is_found, "it lacks the atom of a statement or of a row")
        return self._order[ranks]

    @staticmethod
    def _compute_keys(kind: Ints, regime: Ints, x: Ints, y: Ints, mask: Ints) -> Ints:
        """Return a hash of each atom. It has no collision within a regime, as `mask` < 2⁴⁰."""
        return regime * _HASH_MULTIPLIER + (mask << 14 | kind << 12 | x << 6 | y)


class _Rows(NamedTuple):
    """Rows in compressed form: row r has the terms `start[r]` to `start[r + 1]`, exclusive."""

    literal: Ints
    coefficient: Ints
    start: Ints
    degree: Ints

    def restrict_rows(self, rows: Ints, is_true: Bools) -> tuple[Ints, Ints, Ints, Ints]:
        """Return `rows` under the partial assignment `is_true`, which has a flag per literal.

        The result has, for each term, its index in `rows`, its literal and its coefficient, and for
        each row its remaining degree. An assigned literal gets the coefficient 0, and no
        coefficient exceeds the degree (saturation).
        """
        lengths = self.start[rows + 1] - self.start[rows]
        _check_term_count(lengths.sum())
        row = np.repeat(np.arange(len(rows)), lengths)
        terms = np.arange(len(row)) + (self.start[rows + 1] - np.cumsum(lengths))[row]
        literal, coefficient = self.literal[terms], self.coefficient[terms].astype(np.int64)
        satisfied = _sum_by_index(coefficient * is_true[literal], row, len(rows))
        degree = np.maximum(self.degree[rows] - satisfied, 0)
        is_free = ~(is_true[literal] | is_true[literal ^ 1])
        return row, literal, np.minimum(coefficient, degree[row]) * is_free, degree


def _sum_by_index(values: Ints, indices: Ints, length: int) -> Ints:
    """Return an array of `length` sums, to which each of `values` is added at its index."""
    sums = np.zeros(length, np.int64)
    np.add.at(sums, indices, values)
    return sums


def _build_rows(proof: Proof) -> _Rows:
    """Return the lemmas of `proof` as clauses, followed by the instances of its patterns."""
    sizes, degrees, term_counts, instance_counts = proof.patterns
    _check_term_count(term_counts @ instance_counts + proof.lemma_literals.size)
    atom_index = _AtomIndex(proof.atoms)
    literals = [proof.lemma_literals[0]]
    coefficients = [np.ones(len(literals[0]), np.int8)]
    for size, terms, instances in zip(
        sizes,
        split_table(proof.pattern_terms, term_counts),
        split_table(proof.instances, instance_counts),
        strict=True,
    ):
        kind, is_second_regime, x, y, subset, is_negated, coefficient = terms
        regime, base_set, nodes = (
            instances[0, :, None],
            instances[1, :, None],
            instances[2:][:size].T,
        )
        node_bits, target_bit = 1 << nodes, 1 << nodes[:, :1]
        node_set = np.bitwise_or.reduce(node_bits, axis=1, keepdims=True)
        _require(
            (np.bitwise_count(node_set & ~base_set) == size).all()
            and not (regime & target_bit * is_second_regime.max()).any(),
            "an instance of a pattern uses a variable twice",
        )
        mask = base_set | node_bits @ (subset >> np.arange(size)[:, None] & 1)
        mask *= kind != AtomKind.PARENT
        regime = regime | target_bit * is_second_regime
        atoms = atom_index.find_atoms(kind, regime, nodes[:, x], nodes[:, y], mask)
        literals.append((2 * atoms + is_negated).ravel())
        coefficients.append(np.tile(coefficient.astype(np.int8), len(nodes)))
    return _Rows(
        np.concatenate(literals),
        np.concatenate(coefficients),
        np.cumsum(np.r_[0, proof.lemmas[0], np.repeat(term_counts, instance_counts)]),
        np.r_[np.ones_like(proof.lemmas[0]), np.repeat(degrees, instance_counts)],
    )


def _check_tree(proof: Proof, problem: Problem, atom_index: _AtomIndex) -> None:
    """Check that the tree of `proof` is complete, and that each leaf has the claimed lower bound
    for the statements of `problem`. `atom_index` has the atoms in the variable order of `problem`.
    """
    statements, rows = problem.statements, _build_rows(proof)
    lower_bound, _, cost_unit = proof.claim[:, 0].tolist()
    columns = statements.intervened, statements.x, statements.y, statements.given
    satisfying = 2 * atom_index.find_atoms(np.array(AtomKind.SEPARATED), *columns)
    satisfying += statements.dependent
    cost = _sum_by_index(statements.weight, satisfying ^ 1, 2 * proof.atoms.shape[1])
    # Each open branch is its parent's assignment, and the literals that it adds.
    stack = [(np.zeros(len(cost), np.bool_), satisfying[statements.hard])]
    reasons = split_table(proof.reasons, proof.nodes[1])
    multipliers = split_table(proof.multipliers, proof.nodes[2])
    for index, (atom, _, _, fraction_bits) in enumerate(proof.nodes.T.tolist()):
        _require(stack, f"its node {index} is outside the tree")
        parent_assignment, decisions = stack.pop()
        is_true = parent_assignment.copy()
        is_true[decisions] = True
        is_feasible = _propagate_rows(rows, reasons[index][0], is_true)
        if atom >= 0:
            stack += zip(repeat(is_true), np.array([[2 * atom], [2 * atom + 1]]))
            _check_term_count(len(stack) * len(cost))
        elif is_feasible:
            bound = _compute_bound(
                rows, multipliers[index], fraction_bits, cost, cost_unit, is_true
            )
            _require(
                bound >= lower_bound, f"its node {index} has a bound of only {bound / SCALE:.3f}"
            )
    _require(not stack, "a branch of its tree is missing")


def _propagate_rows(rows: _Rows, reasons: Ints, is_true: Bools) -> bool:
    """Set in `is_true` every literal that the rows `reasons` force.

    On a conflict, return False and set all literals, so that the node's children have one too.
    """
    while not (is_true[::2] & is_true[1::2]).any():
        row, literal, coefficient, degree = rows.restrict_rows(reasons, is_true)
        slack = _sum_by_index(coefficient, row, len(reasons)) - degree
        if (slack < 0).any():
            is_true[:] = True
            return False
        if not len(forced := literal[coefficient > slack[row]]):
            return True
        is_true[forced], reasons = True, reasons[degree > 0]
    return False


def _compute_bound(
    rows: _Rows, multipliers: Ints, fraction_bits: int, cost: Ints, cost_unit: int, is_true: Bools
) -> int:
    """Return a lower bound on the cost of the assignments that extend `is_true` and satisfy `rows`.

    `cost` has the cost of each literal. `multipliers` has row indices and numerators, in units of
    `cost_unit` / 2 ** `fraction_bits`.
    """
    is_free = ~(is_true[::2] | is_true[1::2])
    free_cost = cost.reshape(-1, 2) * is_free[:, None]
    min_cost = free_cost.min(axis=1, keepdims=True)
    # Rounding down keeps the bound valid. The sum is then an integer, so the bound is rounded up.
    excess = ((free_cost - min_cost) // cost_unit).ravel()
    row, literal, coefficient, degree = rows.restrict_rows(multipliers[0], is_true)
    y = multipliers[1]
    row_magnitude = degree + _sum_by_index(coefficient, row, len(y))
    magnitude = (y.astype(float) * row_magnitude).sum() + int(excess.sum()) * 2.0**fraction_bits
    _require(magnitude < _MAX_MAGNITUDE, "its multipliers would overflow 64 bits")
    reduced_cost = (excess << fraction_bits) - _sum_by_index(
        y[row] * coefficient, literal, len(cost)
    )
    scaled_bound = int(y @ degree + np.minimum(reduced_cost[::2], reduced_cost[1::2]).sum())
    return int(cost[is_true].sum() + min_cost.sum()) - cost_unit * (-scaled_bound >> fraction_bits)
