"""Moves under user rules that choose atoms of their own, such as layers or an order.

A graph alone does not decide such rules, so the annealer also keeps a value for each chosen atom.
After a move, a *dive* (Berthold, "Primal Heuristics for Mixed Integer Programs", 2006) fixes the
changed atoms and then all others to their previous values, with propagation on the rules. An atom
whose value causes a conflict takes the other value, and a second conflict rejects the move.

A literal is 2·variable, plus 1 if negated. Variable i is row i of `RuleMatrix.relations`, and the
variables of the rules' own atoms follow.
"""

from typing import NamedTuple

import numpy as np

from causal_asp.core.statements import Bools, Ints
from causal_asp.kernels.adjacency import ANCESTOR, CHILDREN, SPOUSES
from causal_asp.kernels.circuit import Circuit
from causal_asp.kernels.compilation import jit_kernel
from causal_asp.solver.local_search.moves import RngState, draw_integer
from causal_asp.solver.relaxation.rule_constraints import CircuitLinearization
from causal_asp.solver.relaxation.sparse_constraints import (
    FREE,
    UInt32Array,
    propagate_constraints,
    simplify_constraints,
)


class RuleMatrix(NamedTuple):
    """Rules as inequalities Σ weight · literal ≥ degree, stored by row and by literal."""

    relations: Ints  # rows of (kind, x, y)
    choices: Ints  # the variables of the atoms that no rule derives
    is_fact: Bools  # by literal
    slack: Ints  # by row: the total weight less the degree
    row_start: UInt32Array
    terms: UInt32Array  # rows of (literal, weight), the heaviest of each inequality first
    occurrence_start: UInt32Array
    occurrences: UInt32Array  # rows of (inequality, weight)


def build_rule_matrix(circuit: Circuit) -> RuleMatrix:
    """Return the completion of the rules in `circuit`, simplified by unit propagation."""
    kinds, pairs = circuit.inputs[:, 1], circuit.inputs[:, 2:]
    is_directed = (kinds == CHILDREN) | (kinds == ANCESTOR)
    pairs = np.where(is_directed[:, None], pairs, np.sort(pairs))
    relations, inputs = np.unique(np.column_stack([kinds, pairs]), axis=0, return_inverse=True)
    linearization = CircuitLinearization(circuit, inputs.tolist(), len(relations))
    rows, domain = linearization.constraints, np.full(linearization.variable_count, FREE, np.int8)
    previous_domain = domain + 1
    while (domain != previous_domain).any():
        previous_domain = domain.copy()
        propagate_constraints(rows, domain, np.zeros(len(rows.rhs), np.bool_))
        rows = simplify_constraints(rows, domain)
    row = np.repeat(np.arange(len(rows.rhs)), rows.length)
    literal = 2 * rows.variable.astype(np.int64) + (rows.coefficient < 0)
    weight = np.abs(rows.coefficient).astype(np.int64)
    by_row, by_literal = np.lexsort([-weight, row]), np.argsort(literal, kind="stable")
    max_sum = np.bincount(row, rows.coefficient.clip(0), len(rows.rhs)).astype(np.int64)
    return RuleMatrix(
        np.ascontiguousarray(relations),
        np.array(linearization.atom_variables)[circuit.chosen_atoms],
        np.column_stack([domain == 1, domain == 0]).ravel(),
        max_sum - rows.rhs,
        np.searchsorted(row, np.arange(len(rows.rhs) + 1)).astype(np.uint32),
        np.column_stack([literal, weight])[by_row].astype(np.uint32),
        np.searchsorted(literal[by_literal], np.arange(2 * len(domain) + 1)).astype(np.uint32),
        np.column_stack([row, weight])[by_literal].astype(np.uint32),
    )


@jit_kernel
def _try_literal(literal: int, rules: RuleMatrix, is_true: Bools, slack: Ints, trail: Ints) -> bool:
    """Assign `literal` in `is_true`, and propagate `rules`, whose rows have the current `slack`.

    After a conflict, undo that and return False. `trail` is a scratch buffer.
    """
    _, _, _, _, row_start, terms, occurrence_start, occurrences = rules
    trail[0], is_true[literal] = literal, True
    head, tail, is_consistent = 0, 1, True
    while head < tail and is_consistent:
        falsified, head = trail[head] ^ 1, head + 1
        for k in range(occurrence_start[falsified], occurrence_start[falsified + 1]):
            row = occurrences[k, 0]
            slack[row] -= occurrences[k, 1]
            is_consistent &= slack[row] >= 0
            for term in range(row_start[row], row_start[row + 1]):
                implied = terms[term, 0]
                if terms[term, 1] <= slack[row]:
                    break
                if not (is_true[implied] or is_true[implied ^ 1]):
                    trail[tail], is_true[implied], tail = implied, True, tail + 1
    for index in range(0 if is_consistent else tail):
        falsified, is_true[trail[index]] = trail[index] ^ 1, False
        for k in range(occurrence_start[falsified], occurrence_start[falsified + 1]):
            slack[occurrences[k, 0]] += occurrences[k, 1] * (index < head)
    return is_consistent


@jit_kernel
def run_dive(
    rules: RuleMatrix,
    edges: Ints,
    relations: Ints,
    previous: Bools,
    is_true: Bools,
    is_choice_move: bool,
    rng_state: RngState,
) -> bool:
    """Write to `is_true` a model of `rules` near `previous`, or return False. Both hold literals.

    The model prefers the `relations` of the graph `edges`, whose edges it then replaces. With
    `is_choice_move`, one or two random choices change instead. Half of those moves prefer every
    edge between adjacent nodes, so that the new choices can reorient an edge and not just drop it.
    """
    relation_count, choice_count = len(rules.relations), len(rules.choices)
    slack, trail = rules.slack.copy(), np.empty(len(is_true), np.int64)
    for literal in range(len(is_true)):
        is_true[literal] = rules.is_fact[literal]
    is_reorienting = is_choice_move and draw_integer(rng_state, 2) == 0
    # The preferred literals of the relations and choices, with each group in random order.
    preferred = np.empty(relation_count + choice_count, np.int64)
    for i in range(relation_count):
        kind, x, y = rules.relations[i, 0], rules.relations[i, 1], rules.relations[i, 2]
        is_adjacent = (edges[CHILDREN, x] | edges[SPOUSES, x]) >> y | edges[CHILDREN, y] >> x
        value = (is_adjacent if is_reorienting else relations[kind, x] >> y) & 1
        j = draw_integer(rng_state, i + 1)
        preferred[i], preferred[j] = preferred[j], 2 * i + 1 - value
    for i in range(choice_count):
        j, choice = relation_count + draw_integer(rng_state, i + 1), 2 * rules.choices[i]
        preferred[relation_count + i], preferred[j] = preferred[j], choice + 1 - previous[choice]
    for i in range(is_choice_move * min(choice_count, 1 + draw_integer(rng_state, 2))):
        preferred[relation_count + i] ^= 1
    count = len(preferred)
    first = relation_count if is_choice_move or draw_integer(rng_state, 2) else 0
    # Three passes: the changed literals, all preferred literals, and every other atom as false.
    for i in range(2 * count + len(is_true) // 2):
        literal = preferred[(first + i) % count] if i < 2 * count else 2 * (i - 2 * count) + 1
        is_deferred = i < count and (previous[literal] or (is_choice_move and i >= choice_count))
        if is_true[literal] or is_true[literal ^ 1] or is_deferred:
            continue
        if not (
            _try_literal(literal, rules, is_true, slack, trail)
            or _try_literal(literal ^ 1, rules, is_true, slack, trail)
        ):
            return False
    for i in range(relation_count):
        kind, x, y = rules.relations[i, 0], rules.relations[i, 1], rules.relations[i, 2]
        if kind < ANCESTOR and edges[kind, x] >> y & 1 != is_true[2 * i]:
            edges[kind, x] ^= 1 << y
            edges[kind, y] ^= (kind == SPOUSES) << x
    return True


@jit_kernel
def count_mismatches(rules: RuleMatrix, relations: Ints, is_true: Bools) -> int:
    """Return in how many of the relations of `rules` the model `is_true` differs from the graph
    with the masks `relations`.
    """
    count = 0
    for i in range(len(rules.relations)):
        kind, x, y = rules.relations[i, 0], rules.relations[i, 1], rules.relations[i, 2]
        count += relations[kind, x] >> y & 1 != is_true[2 * i]
    return count
