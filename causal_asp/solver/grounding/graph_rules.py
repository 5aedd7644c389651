"""Compiling the user rules that depend only on graph features into a `Circuit`, which the numba
kernels evaluate without clingo.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import zip_longest

from clingo import String, SymbolType
from clingo.ast import AST, ASTType

from asp import syntax
from asp.deadline import Deadline
from asp.ground_program import GroundProgram
from asp.solver import Solver
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Kind
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model
from causal_asp.kernels.circuit import EMPTY_CIRCUIT, Circuit, Gate, build_circuit
from causal_asp.solver.grounding.builtin_manifest import load_builtin_manifest
from causal_asp.solver.grounding.facts import (
    EDGE_PREDICATES,
    FEATURE_PREDICATES,
    FactFormatter,
    check_total_weight,
)

PENALTY_PREDICATE = "_pays"  # a weak constraint becomes a rule for _pays(Weight,Priority,Terms)
MAX_TERMS = 50_000  # ground body literals; a larger circuit slows each local search step too much
_INPUT_PREDICATES = FEATURE_PREDICATES | {("variable", 1), ("model", 1), ("separation", 1)}
_FREE_FEATURE_RULES = """
{ edge(X,Y); linked(X,Y) } :- variable(X), variable(Y), X != Y.
{ confounder(X,Y) } :- variable(X), variable(Y), X != Y, not model(dag).
{ ancestor(X,Y) } :- variable(X), variable(Y).
"""


class GraphRules:
    """Grounds those of `rules` that depend only on graph features, over freely chosen features.

    Attributes
    ----------
    circuit
        The ground constraints, definitions and weak constraints of priority 0.
    preserves_graph_class
        Whether the rules derive only edges that the graph class of `problem` allows.
    min_preference_cost
        The constant to add to the circuit's cost to get that of the weak constraints, or None if
        the circuit has none.
    """

    def __init__(self, problem: Problem, rules: Sequence[AST], deadline: Deadline) -> None:
        self._problem = problem
        self.min_preference_cost: int | None = None
        feature_rules, other_rules = _partition_rules(convert_weak_constraints(rules))
        self._solver, self._ground_program = Solver(["--warn=none"]), GroundProgram()
        self._solver.control.register_observer(self._ground_program, replace=True)
        self._solver.ground_base(
            _FREE_FEATURE_RULES + FactFormatter(problem).format_graph_space(),
            feature_rules,
            deadline,
        )
        self._features: dict[int, tuple[Kind, int, int]] = {}
        may_add_edges = any(
            syntax.get_derived_predicates(rule) & EDGE_PREDICATES for rule in other_rules
        )
        self.preserves_graph_class = self._index_feature_atoms() and not may_add_edges
        self.circuit = self._compile_circuit() if self.preserves_graph_class else EMPTY_CIRCUIT

    def _index_feature_atoms(self) -> bool:
        """Record the kind and variable indices of each ground feature atom. Return False if one is
        outside the graph class: it has an unknown variable, is a self-loop, or is a confounder in a
        DAG.
        """
        index_by_symbol = {
            String(name): index for name, index in self._problem.variable_index.items()
        }
        is_dag = self._problem.settings.model == Model.DAG
        for kind in Kind:
            for atom in self._solver.get_atoms((kind, 2)):
                x, y = (index_by_symbol.get(end, -1) for end in atom.symbol.arguments)
                is_loop = x == y and kind != Kind.ANCESTOR
                if min(x, y) < 0 or is_loop or (is_dag and kind == Kind.CONFOUNDER):
                    return False
                self._features[atom.literal] = kind, x, y
        return True

    def _compile_circuit(self) -> Circuit:
        """Return the circuit of the ground rules, and set `min_preference_cost`.

        External and chosen atoms get no gate, because the graph does not determine them.
        Beyond `MAX_TERMS`, the circuit is empty.
        """
        if sum(len(rule.body) for rule in self._ground_program.rules) > MAX_TERMS:
            return EMPTY_CIRCUIT
        gates: dict[int, list[Gate]] = defaultdict(list)
        undefined = set(self._ground_program.externals)
        for rule in self._ground_program.rules:
            terms, bound = list(zip_longest(rule.body, rule.weights, fillvalue=1)), rule.bound
            if rule.choice or len(rule.head) > 1:
                undefined.update(rule.head)
            elif not rule.head:
                gates[0].append(Gate(terms, bound))
            elif rule.head[0] not in self._features:
                gates[rule.head[0]].append(Gate(terms, bound))
            elif bound is None:  # a rule that derives a feature acts as a constraint
                gates[0].append(Gate([*terms, (-rule.head[0], 1)], None))
        penalties = [
            (atom, weight.number)
            for atom in self._solver.get_atoms((PENALTY_PREDICATE, 3))
            for weight, priority, _ in [atom.symbol.arguments]
            if weight.type == SymbolType.Number and str(priority) == "0"
        ]
        costs = [(atom.literal, weight) for atom, weight in penalties if not atom.is_fact]
        if penalties:
            self.min_preference_cost = sum(
                w if atom.is_fact else min(w, 0) for atom, w in penalties
            )
        constraints = gates.pop(0, [])
        order = _sort_topologically(
            {atom: bodies for atom, bodies in gates.items() if atom not in undefined}
        )
        return build_circuit(
            self._features, {atom: gates[atom] for atom in order}, constraints, costs
        )


def convert_weak_constraints(statements: Iterable[AST]) -> list[AST]:
    """Return `statements` with each weak constraint as a rule for `PENALTY_PREDICATE`, so that it
    has a literal. `collect_cost_terms` reads those literals after grounding.
    """
    return [
        syntax.convert_to_rule(x, PENALTY_PREDICATE) if x.ast_type == ASTType.Minimize else x
        for x in statements
    ]


def collect_cost_terms(solver: Solver) -> dict[int, list[tuple[int, int]]]:
    """Return the (literal, weight) pairs of the ground weak constraints of `solver`, by priority.
    Raises `InputError` for a weight that is not an integer, or a total that would overflow.
    """
    costs: dict[int, list[tuple[int, int]]] = {}
    for atom in solver.get_atoms((PENALTY_PREDICATE, 3)):
        weight, priority, _ = atom.symbol.arguments
        if not weight.type == priority.type == SymbolType.Number:
            raise InputError(
                "The weight and priority of a weak constraint must be integers, "
                f"got {weight}@{priority}."
            )
        costs.setdefault(priority.number, []).append((atom.literal, weight.number))
    for terms in costs.values():
        check_total_weight(sum(abs(weight) for _, weight in terms))
    return costs


def _partition_rules(rules: Sequence[AST]) -> tuple[list[AST], list[AST]]:
    """Split `rules` into those that transitively depend only on graph features, and the others."""
    non_feature_predicates = set(load_builtin_manifest().predicates - _INPUT_PREDICATES)
    non_feature_predicates |= load_builtin_manifest().notation_predicates.difference(
        *map(syntax.get_derived_predicates, rules)
    )
    referenced = [syntax.get_referenced_predicates(rule) for rule in rules]
    derived = (syntax.get_derived_predicates(rule) - EDGE_PREDICATES for rule in rules)
    closure = syntax.compute_closure(non_feature_predicates, zip(referenced, derived, strict=True))
    groups: tuple[list[AST], list[AST]] = [], []
    for rule, predicates in zip(rules, referenced, strict=True):
        groups[not closure.isdisjoint(predicates)].append(rule)
    return groups


def _sort_topologically(gates: dict[int, list[Gate]]) -> list[int]:
    """Return the atoms that `gates` defines, each after those that it depends on. The atoms on
    a cycle, and those that depend on one, come last.
    """
    sorter = TopologicalSorter(
        {atom: {abs(x) for gate in bodies for x, _ in gate.terms} for atom, bodies in gates.items()}
    )
    with suppress(CycleError):  # the sorter still yields all atoms that no cycle blocks
        sorter.prepare()
    order: list[int] = []
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return [atom for atom in dict.fromkeys([*order, *gates]) if atom in gates]
