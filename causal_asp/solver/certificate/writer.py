"""Writing a certificate from the logs of the search's LP nodes. The checker does not trust it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from causal_asp.core.errors import InputError
from causal_asp.core.graph import Graph
from causal_asp.core.options import FilePath, format_option
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import RuleRole
from causal_asp.core.settings import Strategy
from causal_asp.core.statements import Ints
from causal_asp.solver.certificate.proof_file import MAX_PATTERN_SIZE, Proof, write_proof
from causal_asp.solver.certificate.refutation import GraphSpace
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.relaxation.integer_bound import MAX_FRACTION_BITS
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.node import NodeLog
from causal_asp.solver.relaxation.projection_cuts import ORIGIN_SHAPE
from causal_asp.solver.relaxation.projection_types import PROJECTION_TYPES, AtomType
from causal_asp.solver.search.bound_tree import BoundTree
from causal_asp.solver.search.optimiser import BoundOptimiser, Optimiser

UNCERTIFIED_TECHNIQUES = "acyclification", "edges", "hardening"
_FIRST_PATH_ORIGIN = -(1 << 40)  # below the origins of the known constraints


def prepare_problem(problem: Problem) -> Problem:
    """Return `problem` without the techniques that a certificate cannot record. Raise `InputError`
    if a certificate cannot cover its options or rules.
    """
    settings = problem.settings
    uncovered_options = {
        f"strategy (--strategy) {settings.strategy}": settings.strategy != Strategy.AUTO,
        "encodings (--encodings); give restrictions as rules (--rules)": settings.encodings,
        "propagators; write them as rules": problem.callbacks.propagator_templates,
    }
    if option := next(filter(uncovered_options.get, uncovered_options), None):
        raise InputError(f"{format_option('proof')} cannot be combined with {option}.")
    GraphSpace(problem)  # refuses the rules that `verify` would refuse
    without = (*settings.without, *UNCERTIFIED_TECHNIQUES)
    return replace(problem, settings=replace(settings, without=without))


class ProofWriter:
    """Logs the search on `problem`, and writes its certificate to `path`."""

    def __init__(self, problem: Problem, path: FilePath) -> None:
        self._problem, self._path = problem, Path(path)
        self._root_log = NodeLog()
        self._tree: BoundTree | None = None

    def start_logging(self, optimiser: Optimiser) -> None:
        """Make the main tree of `optimiser` keep logs, unless it already does."""
        program = Program.from_problem(optimiser.problem)
        if not (program.preserves_semantics and isinstance(optimiser, BoundOptimiser)):
            locations = (edit.place for edit in program.edits if edit.role == RuleRole.REDEFINITION)
            raise InputError(
                f"{next(locations, 'The knowledge')}: a certificate cannot cover a redefinition."
            )
        self._tree = optimiser.main_subproblem
        self._tree.root_lp.log = self._root_log

    def write_certificate(self, graph: Graph | None, cost: int, lower_bound: int) -> None:
        """Write the certificate that `graph` has `cost`, and no graph less than `lower_bound`."""
        problem, tree, lower_bound = self._problem, self._tree, max(lower_bound, 0)
        relaxation = tree.relaxation if tree else Relaxation(problem, ())
        atoms = _list_atoms(relaxation)
        edges = [
            (is_bidirected, *map(problem.variable_index.get, pair))
            for is_bidirected, pairs in enumerate(
                (graph.directed, graph.bidirected) if graph else ()
            )
            for pair in pairs
        ]
        nodes, reasons, multipliers, path_lemmas = self._list_nodes(relaxation, lower_bound)
        origins, rows = np.unique(np.r_[reasons, multipliers[0]], return_inverse=True)
        known = tree.known_constraints if tree else relaxation.base_constraints
        literals = 2 * known.variable.astype(np.int64) + (known.coefficient < 0)
        ends = np.cumsum(known.length, dtype=np.int64)
        lemmas = [  # every known constraint is a clause
            path_lemmas[origin]
            if origin in path_lemmas
            else literals[ends[~origin] - known.length[~origin] : ends[~origin]].tolist()
            for origin in origins[origins < 0].tolist()
        ]
        cuts = _describe_cuts(origins[origins >= 0], relaxation, atoms)
        order = np.argsort(cuts[0], kind="stable")  # the file groups the instances by pattern
        rows = np.r_[np.arange(len(lemmas)), len(lemmas) + np.argsort(order)][rows]
        proof = Proof(
            problem.variables,
            _to_table([(lower_bound, cost, relaxation.cost_unit)], 3),
            _to_table(edges, 3),
            atoms,
            *_describe_patterns(cuts[0], relaxation),
            cuts[1:, order],
            _to_table([*map(len, lemmas)], 1),
            _to_table([literal for lemma in lemmas for literal in lemma], 1),
            nodes,
            rows[None, : len(reasons)],
            np.stack([rows[len(reasons) :], multipliers[1]]),
        )
        write_proof(proof, self._path)

    def _list_nodes(
        self, relaxation: Relaxation, lower_bound: int
    ) -> tuple[Ints, Ints, Ints, dict[int, list[int]]]:
        """Return the smallest logged tree of `relaxation` whose leaves all reach `lower_bound`.

        The result has the tables `nodes`, `reasons` and `multipliers`, with origins in place of
        rows, and the literals of new lemmas by origin. A leaf that no LP closed was refuted by
        clingo, so its lemma negates its path, together with any core of the hard statements.
        """
        problem, relaxed = self._problem, relaxation.problem
        # The first known constraints fix the hard statements. Some of those only rules imply.
        is_stated = problem.merged.hard[relaxed.merged.hard]
        stated_origins, implied_origins = ~np.flatnonzero(is_stated), ~np.flatnonzero(~is_stated)
        core = self._tree.infeasible_rows if self._tree else np.zeros(0, np.int64)
        core_variables = relaxation.variable_index.statement_variables[core]
        core_literals = (2 * core_variables + ~problem.merged.dependent[core]).tolist()
        is_trivial = lower_bound <= relaxed.offset or bool(problem.conflicting_hard_rows)
        nodes, reasons, multipliers, lemmas = [], [], [], dict[int, list[int]]()
        stack = [(self._root_log, list[int]())]
        while stack:
            log, negated_path = stack.pop()
            bound, origins, values = log.dual if log.dual[0] >= lower_bound else NodeLog.dual
            is_closed = is_trivial or bound >= lower_bound
            children = () if is_closed else log.children
            stack += [
                (children[v], [*negated_path, 2 * log.variable + v]) for v in (1, 0) if children
            ]
            logged = [*log.reasons, implied_origins[:0] if negated_path else implied_origins]
            if not (is_closed or children):
                lemmas[origin := _FIRST_PATH_ORIGIN - len(lemmas)] = negated_path + core_literals
                logged.append(np.array([origin]))
            reasons.append(np.setdiff1d(np.concatenate(logged), stated_origins))
            # The search has rounded the multipliers to a precision that avoids overflow.
            fraction_bits = bisect_left(
                range(MAX_FRACTION_BITS), True, key=lambda bits: not (values * 2**bits % 1).any()
            )
            multipliers.append(np.stack([origins, (values * 2**fraction_bits).astype(np.int64)]))
            nodes.append(
                (log.variable if children else -1, len(reasons[-1]), len(origins), fraction_bits)
            )
        return _to_table(nodes, 4), np.concatenate(reasons), np.hstack(multipliers), lemmas


def _to_table(entries: Sequence[Any], column_count: int) -> Ints:
    """Return `entries`, of `column_count` integers each, as a table of `Proof`."""
    return np.array(entries, np.int64).reshape(-1, column_count).T


def _list_atoms(relaxation: Relaxation) -> Ints:
    """Return the table `atoms`, with one entry for each variable of `relaxation`."""
    index, merged = relaxation.variable_index, relaxation.problem.merged
    atoms = np.zeros((5, index.variable_count), np.int64)
    atoms[0] = AtomType.ANCESTOR_OF_SET  # of the empty set, for the LP's constant-false variable
    for kind, table in enumerate(index.variables_by_atom):
        cells = np.argwhere(table >= 0).T
        x, y = np.sort(cells[1:], axis=0)[[0, -1]] if kind != AtomType.PARENT else cells
        mask = index.set_masks[cells[0]] if kind != AtomType.PARENT else 0
        for regime_index, regime in enumerate(index.regimes):
            variables = table[*cells] + regime_index * index.variables_per_regime
            atoms[:, variables] = np.broadcast_arrays(kind, regime, x, y, mask)
    columns = AtomType.SEPARATED, merged.intervened, merged.x, merged.y, merged.given
    atoms[:, index.statement_variables] = np.broadcast_arrays(*columns)
    return atoms


def _describe_cuts(origins: Ints, relaxation: Relaxation, atoms: Ints) -> Ints:
    """Return, for the cuts of `relaxation` with `origins`, the index of each one's pattern, above
    the columns of the table `instances`. `atoms` describes the variables of `relaxation`.
    """
    cuts = np.zeros((3 + MAX_PATTERN_SIZE, len(origins)), np.int64)
    type_index, group_index, projection, inequality = np.unravel_index(origins, ORIGIN_SHAPE)
    for separator in relaxation.separators:
        projection_type = separator.projection_type
        size, has_type = projection_type.size, type_index == PROJECTION_TYPES.index(projection_type)
        # The sets of these columns are the base set, and the base set with each node added.
        sets = [column.set_mask for column in projection_type.columns]
        columns = [sets.index(mask) for mask in (0, *(1 << node for node in range(size)))]
        for group in np.unique(group_index[has_type]):
            selected = np.flatnonzero(has_type & (group_index == group))
            projections, offsets = separator.projection_groups[group]
            permutation = separator.inequalities.permutation[inequality[selected]]
            permuted_columns = projection_type.symmetries[:, columns][permutation].T
            variables = projections[projection[selected], permuted_columns] + offsets[0]
            cuts[0, selected] = separator.inequalities.pattern_index[inequality[selected]]
            cuts[1:3, selected] = atoms[1, variables[0]], (base_set := atoms[4, variables[0]])
            cuts[3 : 3 + size, selected] = np.bitwise_count(
                (atoms[4, variables[1:]] ^ base_set) - 1
            )
    return cuts


def _describe_patterns(pattern_indices: Ints, relaxation: Relaxation) -> tuple[Ints, Ints]:
    """Return the tables `patterns` and `pattern_terms` for the patterns of `relaxation` that occur
    in `pattern_indices`, which has one entry per instance.
    """
    patterns, pattern_terms = [], []
    for index, count in zip(*np.unique(pattern_indices, return_counts=True), strict=True):
        projection_type, terms, rhs, _ = relaxation.separators[0].patterns[index]
        degree = rhs - sum(min(coefficient, 0) for _, coefficient in terms)
        patterns.append((projection_type.size, degree, len(terms), count))
        pattern_terms += [
            (*projection_type.columns[column], coefficient < 0, abs(coefficient))
            for column, coefficient in terms
        ]
    return _to_table(patterns, 4), _to_table(pattern_terms, 7)
