"""Translation of patterns into linear inequalities over the columns of a projection.

A *pattern* is a redundant integrity constraint, one that excludes no graph, such as

    :- plus(S,Z,SZ), indep(X,Y,SZ,J), indep(X,Z,S,J), dep(X,Y,S,J).

The parser takes a constraint as clingo prints it. It supports a conjunction with at most one `#sum`
or `#count` aggregate, over the predicates of `patterns.lp` and `notation.lp`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from causal_asp.core.settings import Model, Separation
from causal_asp.solver.relaxation.projection_tables import load_orbit_matrix, select_table_class
from causal_asp.solver.relaxation.projection_types import (
    PROJECTION_TYPES,
    AtomType,
    ProjectionColumn,
    ProjectionType,
)

MAX_TOTAL_WEIGHT = 1000  # of an aggregate, so that float32 sums are exact
MAX_NODES = 6
_EMPTY_SET = "()"
_VARIABLE = r"_*[A-Z]\w*"
_TERM = re.compile(rf"{_VARIABLE}|\((?:{_VARIABLE},?)*\)")
_ATOM = re.compile(rf"(not )?([a-z]+)\(((?:(?:{_TERM.pattern}),?)+)\)")
_GUARD = re.compile(r"(not )?((?:class|model|separation)\([a-z]+\))")
_UNEQUAL = re.compile(rf"({_VARIABLE}) (?:!=|<|>) ({_VARIABLE})")
_SUM = re.compile(r"(?:(-?\d+) ([<>]=?) #(sum|count) \{ ([^{}]*) \})")
_ELEMENT = re.compile(r"((-?\d+)?[-a-z\d,]*): (.*)")
# The argument sorts of each predicate: N node, U tuple of nodes, S set, J experiment.
_SIGNATURES = {
    **{(name, 4): "NNSJ" for name in ("dep", "indep", "tested")},
    **{(name, 5): "NNUSJ" for name in ("dep", "indep")},
    **{(name, 4): "NUSJ" for name in ("above", "open")},
    **{("face", size + 2): "N" * size + "SJ" for size in (3, 4, 5)},
    ("arrow", 3): "NNJ",
    ("plus", 3): "SNS",
    ("then", 3): "JNJ",
    ("variable", 1): "N",
    ("experiment", 1): "J",
}
_ATOMS = {
    "above": AtomType.ANCESTOR_OF_SET,
    "open": AtomType.HAS_PARENT_OUTSIDE_SET,
    "arrow": AtomType.PARENT,
}
_ATOMS |= dict.fromkeys(("dep", "indep", "tested"), AtomType.SEPARATED)


class Pattern(NamedTuple):
    """The inequality Σ coefficient · column ≥ `rhs`, for every projection of `projection_type`.

    A builtin pattern is not checked again against the tables of its `verified_classes`.
    """

    projection_type: ProjectionType
    terms: tuple[tuple[int, int], ...]  # (column index, coefficient) pairs
    rhs: int
    verified_classes: tuple[str, ...] = ()


class PatternScope(NamedTuple):
    """The problems in which a pattern must be valid.

    `is_complete` means that every pair has a statement for every conditioning set, in every regime.
    """

    model: Model
    separation: Separation
    is_complete: bool = False

    @property
    def facts(self) -> set[str]:
        """The `model/1`, `separation/1` and `class/1` atoms that are true in this scope."""
        classes = {
            Model.CYCLIC: [str(self.separation)],
            Model.ACYCLIC: ["acyclic", "sigma", "d"],
            Model.DAG: ["dag", "acyclic", "sigma", "d"],
        }[self.model]
        setting_facts = f"model({self.model})", f"separation({self.separation})"
        return {*setting_facts, *(f"class({name})" for name in classes)}


class _Literal(NamedTuple):
    """A body literal, with its arguments grouped by sort.

    `added` holds the node variables that a tuple argument adds to the conditioning set.
    """

    positive: bool
    name: str
    nodes: tuple[str, ...]
    added: tuple[str, ...]
    sets: tuple[str, ...]
    experiments: tuple[str, ...]


class _UnsupportedConstraintError(Exception):
    """The constraint is outside the supported fragment, so only clingo can decide its effect."""


def parse_sound_patterns(constraint: str, scope: PatternScope) -> tuple[Pattern, ...] | None:
    """Return inequalities that hold in every graph of `scope` and together imply `constraint`.

    Return None if the text `constraint` is unsupported, or if the projection tables do not confirm
    all of its inequalities.
    """
    try:
        patterns = tuple(dict(_ParsedConstraint(constraint, scope).iter_patterns()))
    except _UnsupportedConstraintError:
        return None
    return patterns if all(_is_sound(pattern, scope) for pattern in patterns) else None


def parse_conjunction(constraint: str) -> list[tuple[list[str], Pattern]]:
    """Return the instances of `constraint` as (node variable names, clause) pairs, most general
    first.

    There is one instance per way in which node variables can coincide. The list is empty unless
    `constraint` is a supported conjunction of `dep`, `indep` and `plus`. Soundness is not checked.
    """
    with suppress(_UnsupportedConstraintError):
        tokens = re.findall(r"\b[a-z]\w*|[,(]\(", constraint)  # names and tuple openings
        if set(tokens) <= {"false", "dep", "indep", "plus"}:
            instances = [
                *_ParsedConstraint(
                    constraint, PatternScope(Model.CYCLIC, Separation.D)
                ).iter_patterns()
            ]
            return [(names, pattern) for pattern, names in instances[::-1] if _is_clause(pattern)]
    return []


def _is_clause(pattern: Pattern) -> bool:
    """Return whether `pattern` is a clause, which requires at least one of its literals to be true.

    This fails for an instance in which coinciding nodes make two statements contradict each other.
    """
    return pattern.rhs == 1 + sum(min(coefficient, 0) for _, coefficient in pattern.terms)


def _is_sound(pattern: Pattern, scope: PatternScope) -> bool:
    """Return whether a projection table shows that `pattern` holds in every graph of `scope`."""
    projection_type = pattern.projection_type
    if projection_type not in PROJECTION_TYPES or (
        projection_type.has_parents and scope.model != Model.DAG
    ):
        return False
    return is_valid_for_class(
        pattern, select_table_class(projection_type, scope.model, scope.separation)
    )


@cache
def is_valid_for_class(pattern: Pattern, graph_class: str) -> bool:
    """Return whether every row of the table of `graph_class` satisfies `pattern`, under every
    permutation of the nodes.
    """
    if graph_class in pattern.verified_classes:
        return True
    columns, coefficients = np.array(pattern.terms, np.int64).reshape(-1, 2).T
    permuted_coefficients = np.zeros(pattern.projection_type.symmetries.shape, np.float32)
    np.put_along_axis(
        permuted_coefficients, pattern.projection_type.symmetries[:, columns], coefficients, axis=1
    )
    return bool(
        (permuted_coefficients @ load_orbit_matrix(pattern.projection_type, graph_class)).min()
        >= pattern.rhs
    )


class _ParsedConstraint:
    """An integrity constraint, parsed from `text` with its class guards evaluated in `scope`.

    It is violated if all `_required` literals hold and the weights of the true `_summed` literals
    exceed `_max_sum`. Unsupported input raises `_UnsupportedConstraintError`.
    """

    def __init__(self, text: str, scope: PatternScope) -> None:
        self._scope, self._applies = scope, True
        self._required: list[_Literal] = []
        self._summed: list[tuple[int, _Literal]] = []
        self._unequal: list[tuple[str, ...]] = []
        self._max_sum = -1
        if not text.startswith("#false :- "):
            raise _UnsupportedConstraintError
        body = text[len("#false :- ") : -1]
        if aggregate := _SUM.search(body):
            self._parse_aggregate(*aggregate.groups())
            body = body.replace(aggregate[0], "#true", 1)
        for part in body.split("; "):
            if guard := _GUARD.fullmatch(part):
                self._applies &= (guard[2] in scope.facts) != bool(guard[1])
            elif unequal := _UNEQUAL.fullmatch(part):
                self._unequal.append(unequal.groups())
            elif part != "#true":
                self._required.append(_parse_literal(part))
        self._literals = [*self._required, *(literal for _, literal in self._summed)]
        self._positive_literals = [literal for literal in self._required if literal.positive]

    def iter_patterns(self) -> Iterator[tuple[Pattern, list[str]]]:
        """Yield (pattern, name of each node) for each way in which the node variables can
        coincide.
        """
        names = self._collect_node_variables()
        intervention_steps = [
            literal for literal in self._positive_literals if literal.name == "then"
        ]
        regimes = (intervention_steps or [each for each in self._literals if each.experiments])[
            0
        ].experiments
        used = {name for literal in self._literals for name in literal.experiments}
        if len(intervention_steps) > 1 or used != set(regimes) or len(used) < len(regimes):
            raise _UnsupportedConstraintError
        # The intervention target becomes node 0.
        names.sort(
            key=lambda name: not (intervention_steps and name in intervention_steps[0].nodes)
        )
        distinct_groups = [
            *self._unequal,
            *(each.nodes + each.added for each in self._positive_literals if each.name == "face"),
        ]
        if self._applies:
            for node_indices in _iter_partitions(names, distinct_groups):
                set_masks = self._resolve_set_masks(node_indices)
                if set_masks is not None and (
                    pattern := self._build_pattern(node_indices, set_masks, regimes)
                ):
                    yield (
                        pattern,
                        list({node: name for name, node in node_indices.items()}.values()),
                    )

    def _parse_aggregate(self, bound: str, relation: str, function: str, elements: str) -> None:
        """Parse the aggregate `bound relation #function { elements }` into `_summed` and
        `_max_sum`.

        An upper bound is negated into a lower bound. Each element must have a distinct tuple.
        """
        sign, labels = 1 if "<" in relation else -1, set()
        self._max_sum = sign * int(bound) - relation.endswith("=")
        for text in elements.split("; "):
            element = _ELEMENT.fullmatch(text)
            if not element or element[1] in labels:
                raise _UnsupportedConstraintError
            if function == "sum" and element[1].partition(",")[0] != element[2]:
                raise _UnsupportedConstraintError
            labels.add(element[1])
            weight = int(element[2]) if function == "sum" else 1
            self._summed.append((sign * weight, _parse_literal(element[3])))
        if abs(self._max_sum) + sum(abs(weight) for weight, _ in self._summed) > MAX_TOTAL_WEIGHT:
            raise _UnsupportedConstraintError

    def _collect_node_variables(self) -> list[str]:
        """Return the names of the ASP variables that denote nodes.

        Raise `_UnsupportedConstraintError` unless every variable is bound by a positive literal and
        has exactly one sort (node, set or experiment), and only column atoms are negated or
        aggregated.
        """
        nodes = {name for literal in self._literals for name in literal.nodes + literal.added}
        sets = {name for literal in self._literals for name in literal.sets}
        experiments = {name for literal in self._literals for name in literal.experiments}
        bound_nodes = {
            n: 0
            for literal in self._positive_literals
            if literal.name in _NODE_BINDING_PREDICATES
            for n in literal.nodes + literal.added
        }
        others = {
            name
            for literal in self._positive_literals
            for name in literal.sets + literal.experiments
        } | {_EMPTY_SET}
        if not (
            experiments
            and nodes.union(*self._unequal) == bound_nodes.keys()
            and len(nodes) <= MAX_NODES
            and any(literal.sets for literal in self._positive_literals)
            and sets | experiments <= others
            and nodes.isdisjoint(others)
            and sets & experiments <= {_EMPTY_SET}
            and all(
                literal.name in _ATOMS
                for literal in self._literals
                if literal not in self._positive_literals
            )
            and all(literal.name in _ATOMS for _, literal in self._summed)
        ):
            raise _UnsupportedConstraintError
        return list(bound_nodes)

    def _resolve_set_masks(self, node_indices: dict[str, int]) -> dict[str, int] | None:
        """Return the mask of the nodes in each set variable, given the index of each node variable
        in `node_indices`. Return None if the `plus` literals are contradictory.

        `plus(S,Z,T)` states that Z is in T but not in S, and that S and T agree on all other nodes.
        """
        additions = (literal for literal in self._positive_literals if literal.name == "plus")
        steps = [
            (literal.sets[0], literal.sets[1], 1 << node_indices[literal.nodes[0]])
            for literal in additions
        ]
        reference_set = next(literal.sets[0] for literal in self._positive_literals if literal.sets)
        difference_masks = {reference_set: 0}
        for _ in steps:
            for subset, superset, bit in steps:
                for known_set, other_set in ((subset, superset), (superset, subset)):
                    if known_set in difference_masks:
                        difference_masks.setdefault(other_set, difference_masks[known_set] ^ bit)
        if any(name not in difference_masks for literal in self._literals for name in literal.sets):
            raise _UnsupportedConstraintError
        reference_mask = sum({difference_masks[subset] & bit for subset, _, bit in steps})
        set_masks = {name: mask ^ reference_mask for name, mask in difference_masks.items()}
        is_consistent = all(
            set_masks[a] & bit == 0 and set_masks[b] == set_masks[a] | bit for a, b, bit in steps
        )
        return set_masks if is_consistent else None

    def _build_pattern(
        self, node_indices: dict[str, int], set_masks: dict[str, int], regimes: tuple[str, ...]
    ) -> Pattern | None:
        """Return the inequality for one instance of the constraint, or None if its body is never
        true.

        `node_indices` and `set_masks` assign the node and set variables. `regimes` names the one or
        two experiment variables. A column that may have no statement takes its worst-case
        contribution.
        """
        columns: dict[_Literal, ProjectionColumn] = {}
        for literal in self._literals:
            nodes = [node_indices[name] for name in literal.nodes + literal.added]
            set_mask = set_masks[literal.sets[0]] if literal.sets else 0
            is_proper = len(set(nodes)) == len(nodes) and not any(set_mask >> z & 1 for z in nodes)
            if (
                not is_proper
                and literal in self._positive_literals
                and literal.name in _NODE_BINDING_PREDICATES
            ):
                return None  # a required atom is never true
            if literal.name in _ATOMS:
                if not is_proper:
                    raise _UnsupportedConstraintError
                atom, endpoints = _ATOMS[literal.name], nodes[: len(literal.nodes)]
                first, last = (
                    sorted(endpoints)
                    if atom == AtomType.SEPARATED
                    else (endpoints[0], endpoints[-1])
                )
                set_mask |= sum(1 << z for z in nodes[len(endpoints) :])
                columns[literal] = ProjectionColumn(
                    atom, regimes.index(literal.experiments[0]), first, last, set_mask
                )
        atoms, is_coupled = {column.atom for column in columns.values()}, len(regimes) > 1
        size = max(3, len(set(node_indices.values())))
        has_ancestry = is_coupled or bool(atoms - {AtomType.SEPARATED})
        projection_type = ProjectionType(
            size,
            has_ancestry,
            is_coupled,
            bool(atoms & {AtomType.HAS_PARENT_OUTSIDE_SET, AtomType.PARENT}),
        )
        # Reuse the cached columns.
        projection_type = _CANONICAL_TYPES.get(projection_type, projection_type)
        # The weight of a required literal is at least the largest excess of the sum over its bound.
        big_m = max(1, sum(max(weight, 0) for weight, _ in self._summed) - self._max_sum)
        required = [
            (big_m, literal) for literal in dict.fromkeys(self._required) if literal in columns
        ]
        tested = {columns[literal] for literal in self._positive_literals if literal in columns}
        values = _sum_weights_by_column([*required, *self._summed], columns)
        rhs, terms = -self._max_sum - big_m * len(required), []
        for column, (if_zero, if_one, if_untested) in values.items():
            if column.atom == AtomType.SEPARATED and not (
                self._scope.is_complete or column in tested
            ):
                if_zero, if_one = max(if_zero, if_untested), max(if_one, if_untested)
            rhs += if_zero
            if if_zero != if_one:
                terms.append((projection_type.column_indices[column], if_zero - if_one))
        return Pattern(projection_type, tuple(terms), rhs)


# These predicates imply that their nodes are not in their set.
_NODE_BINDING_PREDICATES = "face", "plus", "dep", "indep", "tested"
_CANONICAL_TYPES = dict(zip(PROJECTION_TYPES, PROJECTION_TYPES, strict=True))
_TRUTH_VALUES = {"dep": (1, 0, 0), "tested": (1, 1, 0)}


def _sum_weights_by_column(
    weighted_literals: Iterable[tuple[int, _Literal]], columns: dict[_Literal, ProjectionColumn]
) -> dict[ProjectionColumn, list[int]]:
    """Return, for each column, the total weight of the true `weighted_literals` in three cases: the
    column is 0, it is 1, or it has no statement. `columns` maps each literal to its column.
    """
    values: dict[ProjectionColumn, list[int]] = defaultdict(lambda: [0, 0, 0])
    for weight, literal in weighted_literals:
        sums = values[columns[literal]]
        for state, holds in enumerate(_TRUTH_VALUES.get(literal.name, (0, 1, 0))):
            sums[state] += weight * (holds == literal.positive)
    return values


@cache
def _parse_literal(text: str) -> _Literal:
    """Parse `text` as a literal of a predicate in `_SIGNATURES`, or raise
    `_UnsupportedConstraintError`.
    """
    atom = _ATOM.fullmatch(text)
    terms = _TERM.findall(atom[3]) if atom else []
    if not atom or (atom[2], len(terms)) not in _SIGNATURES:
        raise _UnsupportedConstraintError
    parts: dict[str, list[str]] = {sort: [] for sort in "NUSJ"}
    signature = _SIGNATURES[atom[2], len(terms)]
    for sort, term in zip(signature, terms, strict=True):
        is_tuple = term.startswith("(")
        if is_tuple and (sort == "U" or (sort == "S" and signature == "NNSJ")):
            parts["U"] += re.findall(_VARIABLE, term)
            if sort == "S":
                parts["S"].append(_EMPTY_SET)
        elif sort != "U" and (not is_tuple or (term == _EMPTY_SET and sort != "N")):
            parts[sort].append(term)
        else:
            raise _UnsupportedConstraintError
    return _Literal(not atom[1], atom[2], *map(tuple, parts.values()))


def _iter_partitions(
    names: list[str], distinct_groups: list[tuple[str, ...]]
) -> Iterator[dict[str, int]]:
    """Yield each partition of `names`, as a map from name to block index, in which no two names of
    one tuple in `distinct_groups` share a block.
    """
    if not names:
        yield {}
        return
    *rest, last = names
    for node_indices in _iter_partitions(rest, distinct_groups):
        excluded_blocks = {
            node_indices.get(name) for group in distinct_groups if last in group for name in group
        }
        for block in range(len(set(node_indices.values())) + 1):
            if block not in excluded_blocks:
                yield node_indices | {last: block}
