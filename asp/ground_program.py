"""Recording the ground rules that clingo's grounder emits, and translating them to CNF."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import neg
from typing import NamedTuple

import clingo
lazy import networkx as nx

from asp.syntax import ProgramError


class Rule(NamedTuple):
    """A ground rule over clingo's program literals.

    If `bound` is None, the body is a conjunction. Otherwise it is a weight constraint, which holds
    if the `weights` of its true literals sum to at least `bound`.
    """

    choice: bool
    head: Sequence[int]
    body: Sequence[int]
    weights: Sequence[int] = ()
    bound: int | None = None


class GroundProgram(clingo.Observer):
    """An observer that records ground rules and external atoms. Register it with a `clingo.Control`
    before grounding. The method names are those of `clingo.Observer`.
    """

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.externals: list[int] = []

    def external(self, atom: int, value: clingo.TruthValue) -> None:
        """Record that `atom` is external (clingo callback)."""
        self.externals.append(atom)

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        """Record a rule whose `body` is a conjunction of literals (clingo callback)."""
        self.rules.append(Rule(choice, head, body))

    def weight_rule(
        self, choice: bool, head: Sequence[int], lower_bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        """Record a rule whose `body` has (literal, weight) pairs (clingo callback)."""
        literals, weights = [x for x, _ in body], [weight for _, weight in body]
        self.rules.append(Rule(choice, head, literals, weights, lower_bound))


class Completion:
    """Clark's completion of a tight ground `program`, as CNF clauses: an atom is true if and only
    if the body of one of its rules is.

    Only the rules that the integrity constraints and the requested atoms depend on are translated.
    CNF variables are numbered from 1 in order of first use. Raises `ProgramError` if `program` has
    a disjunctive rule.
    """

    def __init__(self, program: GroundProgram) -> None:
        self.variable_count = 0
        self._clauses: list[list[int]] = []
        self._atom_variables: dict[int, int] = {}
        self._conjunctions: dict[frozenset[int], int] = {}
        self._pending_atoms: list[int] = []
        self._constraints = [rule for rule in program.rules if not (rule.head or rule.choice)]
        self._rules: dict[int, list[Rule]] = defaultdict(list)
        for rule in program.rules:
            if len(rule.head) > 1 and not rule.choice:
                raise ProgramError("Disjunctive rules cannot be translated to clauses.")
            for atom in rule.head:
                self._rules[atom].append(rule)

    def translate_literal(self, literal: int) -> int:
        """Return the CNF literal for the program literal `literal`. A new atom gets a variable and
        is queued for `build_clauses` to define.
        """
        atom = abs(literal)
        if atom not in self._atom_variables:
            self._atom_variables[atom] = self._allocate_variable()
            self._pending_atoms.append(atom)
        return self._atom_variables[atom] if literal > 0 else -self._atom_variables[atom]

    def define_atom(self, atom: int, literal: int) -> None:
        """Translate `atom`, a choice that has not been translated yet, to the CNF `literal`."""
        self._atom_variables[atom] = literal

    def encode_disjunction(self, literals: Iterable[int]) -> int:
        """Return a CNF literal equivalent to the disjunction of the CNF `literals`."""
        return -self.encode_conjunction(map(neg, literals))

    def encode_conjunction(self, literals: Iterable[int]) -> int:
        """Return a CNF literal equivalent to the conjunction of `literals` (Tseitin, memoised)."""
        true_literal = self._conjunctions.get(frozenset(), 0)
        key = frozenset(literals) - {true_literal}
        if -true_literal in key or len(key) == 1:
            return -true_literal if -true_literal in key else min(key)
        if key not in self._conjunctions:
            self._conjunctions[key] = variable = self._allocate_variable()
            self._clauses.append([variable, *map(neg, key)])
            self._clauses += [[-variable, literal] for literal in key]
        return self._conjunctions[key]

    def include_all_atoms(self) -> None:
        """Queue every atom that has a rule for translation, whether or not it was requested.

        This is required if the program may have a cycle through negation, because any rule can then
        act as a constraint. Raises `ProgramError` if the program is not tight.
        """
        bodies = ((atom, rule.body) for atom, rules in self._rules.items() for rule in rules)
        positive_dependencies = nx.DiGraph(
            (atom, x) for atom, body in bodies for x in body if x > 0
        )
        if not nx.is_directed_acyclic_graph(positive_dependencies):
            raise ProgramError("Rules with positive recursion cannot be translated to clauses.")
        for atom in self._rules:
            self.translate_literal(atom)

    def build_clauses(self) -> list[list[int]]:
        """Translate the integrity constraints and all queued atoms, and return all clauses."""
        while self._constraints:
            self._clauses.append(
                [-literal for literal in self._translate_body(self._constraints.pop())]
            )
        while self._pending_atoms:
            self._encode_atom(self._pending_atoms.pop())
        return self._clauses

    def _encode_atom(self, atom: int) -> None:
        """Add the clauses of `atom`: each non-choice body implies it, and it implies some body."""
        head, rules = self._atom_variables[atom], self._rules.get(atom, [])
        bodies = [self._translate_body(rule) for rule in rules]
        for rule, body in zip(rules, bodies, strict=True):
            if not rule.choice:
                self._clauses.append([head, *(-literal for literal in body)])
        if len(bodies) == 1:
            self._clauses += ([-head, literal] for literal in bodies[0])
        else:
            self._clauses.append([-head, *map(self.encode_conjunction, bodies)])

    def _translate_body(self, rule: Rule) -> list[int]:
        """Return CNF literals whose conjunction is equivalent to the body of `rule`."""
        if rule.bound is None:
            return list(dict.fromkeys(map(self.translate_literal, rule.body)))
        return [self._encode_at_least(rule.bound, zip(rule.body, rule.weights, strict=True))]

    def _encode_at_least(self, bound: int, terms: Iterable[tuple[int, int]]) -> int:
        """Return a CNF literal that is true if the true literals of `terms` weigh at least `bound`.

        `terms` are (program literal, non-negative weight) pairs. The encoding is a sequential
        counter over the reachable partial sums, capped at `bound`.
        """
        partial_sums = {0: self.encode_conjunction([])}
        for literal, weight in terms:
            derivations = defaultdict(
                list, {total: [sum_literal] for total, sum_literal in partial_sums.items()}
            )
            for total, sum_literal in partial_sums.items():
                derivations[min(total + weight, bound)].append(
                    self.encode_conjunction([sum_literal, self.translate_literal(literal)])
                )
            partial_sums = {
                total: self.encode_disjunction(derivations[total]) for total in derivations
            }
        return partial_sums.get(max(bound, 0), self.encode_disjunction([]))

    def _allocate_variable(self) -> int:
        """Return the number of a new CNF variable."""
        self.variable_count += 1
        return self.variable_count
