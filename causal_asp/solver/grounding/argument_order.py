"""Rewriting user rules so that the order of a set's members, or of a pair, does not matter.

The facts list each set, and the pair of each statement, in the order of the problem's variables. A
set of constants in a rule is sorted into that order. Any other order-dependent atom is replaced
with an alias predicate that holds for every relevant permutation.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations, product
from typing import Any

from clingo.ast import AST, ASTType, Transformer

from asp import syntax
from asp.deadline import Deadline
from asp.syntax import Signature
from causal_asp.core.errors import InputError

MAX_PERMUTED_MEMBERS = 6
_STATEMENT_PREDICATES = {
    ("dependent", 5),
    ("independent", 5),
    ("violated", 5),
    ("tested", 4),
    ("query", 4),
}
# Predicates whose first two arguments are a pair that is stored in only one order.
_ORDERED_PAIR_PREDICATES = _STATEMENT_PREDICATES | {("pair", 2), ("inseparable", 2)}
_SYMMETRIC_PREDICATES = _ORDERED_PAIR_PREDICATES | {("connected", 4), ("dep", 4), ("indep", 4)}
_SYMMETRIC_PREDICATES |= {("linked", 2), ("confounder", 2)}
_SET_ARGUMENT_INDICES: dict[Signature, tuple[int, ...]] = {
    **dict.fromkeys([*_STATEMENT_PREDICATES, ("connected", 4), ("dep", 4), ("indep", 4)], (2, 3)),
    **dict.fromkeys([("arrow", 3), ("arc", 3), ("reaches", 3)], (2,)),
    ("plus", 3): (0, 2),
    ("member", 2): (1,),
    ("experiment", 1): (0,),
    ("source", 3): (1, 2),
    ("passes", 5): (3, 4),
    ("points_at", 4): (2, 3),
}
_ORDER_DEPENDENT_PREDICATES = _ORDERED_PAIR_PREDICATES | _SET_ARGUMENT_INDICES.keys()


def normalise_argument_order(
    groups: Iterable[list[AST]], variable_index: Mapping[str, int], deadline: Deadline
) -> list[AST]:
    """Rewrite each list of statements in `groups` in place, and return the rules that define the
    new alias predicates. `variable_index` maps each variable name to its index. Raises
    `DeadlineExceededError` once `deadline` has expired.
    """
    groups = list(groups)
    normaliser = _ArgumentNormaliser(
        [rule for group in groups for rule in group], variable_index, deadline
    )
    for group in groups:
        group[:] = map(normaliser.normalise_rule, group)
    return syntax.parse_program("".join(normaliser.alias_rules))


class _ArgumentNormaliser(Transformer):
    """An AST transformer that normalises `rules` one at a time, and collects `alias_rules`."""

    def __init__(
        self, rules: list[AST], variable_index: Mapping[str, int], deadline: Deadline
    ) -> None:
        self.alias_rules: list[str] = []
        self._variable_index, self._deadline = variable_index, deadline
        tuples = {str(term): term for rule in rules for term in syntax.find_tuples(rule)}
        self._sorted_by_unsorted = {
            text: str(sorted_term)
            for text, term in tuples.items()
            if (sorted_term := self._sort_tuple(term)) and sorted_term != term
        }

    def normalise_rule(self, rule: AST) -> AST:
        """Return `rule` with each order-dependent atom sorted or replaced with an alias."""
        self._deadline.raise_if_expired()
        if not syntax.get_referenced_predicates(rule) & _ORDER_DEPENDENT_PREDICATES:
            return rule
        self._derived_predicates = syntax.get_derived_predicates(rule)
        self._index_variables(rule)
        return self(rule)

    def visit_SymbolicAtom(self, node: AST, **_: Any) -> AST:  # noqa: N802
        """Return the atom `node` with its constant sets sorted. If it can still match facts in
        several argument orders, rename it to a new alias and record the alias rules.
        """
        self._deadline.raise_if_expired()
        atom = node.symbol
        if atom.ast_type != ASTType.Function:
            return node
        signature, terms = syntax.get_signature(atom), list(atom.arguments)
        if signature not in _ORDER_DEPENDENT_PREDICATES:
            return node
        variants = [[(f"A{index}", f"A{index}")] for index in range(len(terms))]
        for index in _SET_ARGUMENT_INDICES.get(signature, ()):
            terms[index] = self._sort_tuple(terms[index]) or terms[index]
            variants[index] = self._get_set_variants(terms[index], f"A{index}")
        forms = [tuple(zip(*choice, strict=True)) for choice in product(*variants)]
        if signature in self._derived_predicates:
            pair_indices = [
                self._variable_index.get(syntax.get_string_value(term) or "", 0)
                for term in terms[:2]
            ]
            if signature in _ORDERED_PAIR_PREDICATES and all(
                map(syntax.get_string_value, terms[:2])
            ):
                terms[:2] = terms[:2] if pair_indices[0] < pair_indices[1] else [terms[1], terms[0]]
            forms = forms[:1]
        elif signature in _ORDERED_PAIR_PREDICATES and not self._is_symmetric_in(*terms[:2]):
            forms += [((alias[1], alias[0], *alias[2:]), original) for alias, original in forms]
        name = atom.name
        # `connected` needs no alias, because its queries are grounded in the written order.
        if len(forms) > 1 and signature != ("connected", 4):
            name = f"_{name}{len(self.alias_rules)}"
            for alias, original in forms:
                self.alias_rules.append(
                    f"{name}({','.join(alias)}) :- {atom.name}({','.join(original)})."
                )
        return node.update(symbol=atom.update(name=name, arguments=terms))

    def _sort_tuple(self, term: AST) -> AST | None:
        """Return the tuple `term` with its members in the order of the variables, or None if it is
        not a non-empty tuple of variable names.
        """
        members = list(term.arguments) if syntax.is_tuple(term) else []
        ranks = [
            self._variable_index.get(syntax.get_string_value(member) or "", -1)
            for member in members
        ]
        if not members or -1 in ranks:
            return None
        return term.update(arguments=[members[ranks.index(rank)] for rank in sorted(ranks)])

    def _get_set_variants(self, term: AST, name: str) -> list[tuple[str, str]]:
        """Return the (alias argument, original argument) pairs for the set argument `term`, using
        `name` as the prefix of their ASP variables.

        A tuple with ASP variables gets every permutation. An ASP variable that another atom binds
        also matches each unsorted tuple that is written in the rules.
        """
        if syntax.is_tuple(term) and len(term.arguments) > 1 and not self._sort_tuple(term):
            if len(term.arguments) > MAX_PERMUTED_MEMBERS:
                raise InputError(
                    f"{syntax.format_location(term)}: the set {term} has more than "
                    f"{MAX_PERMUTED_MEMBERS} members, so each must be a variable name in quotes."
                )
            members = [f"{name}M{k}" for k in range(len(term.arguments))]
            return [(f"({','.join(members)})", f"({','.join(p)})") for p in permutations(members)]
        is_bound_elsewhere = str(term) in self._bound_variables
        return [(name, name), *(self._sorted_by_unsorted.items() if is_bound_elsewhere else ())]

    def _is_symmetric_in(self, x: AST, y: AST) -> bool:
        """Return whether `x` and `y` are ASP variables that the current rule uses symmetrically.
        The rule then matches each statement once, and needs no alias for the reversed pair.
        """
        pair = frozenset({str(x), str(y)})
        return (
            x.ast_type == y.ast_type == ASTType.Variable
            and all(self._symmetric_pairs[name] <= {pair} for name in pair)
            and self._tuple_indices[str(x)] == self._tuple_indices[str(y)]
        )

    def _index_variables(self, rule: AST) -> None:
        """Record, in one pass, how `rule` uses each of its named ASP variables.

        `_bound_variables` occur in a comparison, or in a body atom without set arguments. For each
        atom or comparison with a variable, `_symmetric_pairs` has the pair in which it is symmetric
        or else None. `_tuple_indices` identifies the aggregate and cost tuples with the variable.
        """
        self._bound_variables: set[str] = set()
        self._symmetric_pairs: dict[str, set[frozenset[str] | None]] = defaultdict(set)
        self._tuple_indices: dict[str, set[int]] = defaultdict(set)
        for index, node in enumerate(syntax.iter_descendants(rule, ASTType.SymbolicAtom)):
            self._deadline.raise_if_expired()
            if node.ast_type in (ASTType.BodyAggregateElement, ASTType.Minimize):
                for name in syntax.find_variables(" ".join(map(str, node.terms))):
                    self._tuple_indices[name].add(index)
            elif node.ast_type in (ASTType.SymbolicAtom, ASTType.Comparison):
                names, pair, signature = syntax.find_variables(str(node)), None, None
                for atom in syntax.find_atoms(node):  # none in a comparison
                    signature = syntax.get_signature(atom)
                    if signature in _SYMMETRIC_PREDICATES and atom == node.symbol:
                        pair = frozenset(map(str, list(atom.arguments)[:2]))
                if not (
                    signature in _SET_ARGUMENT_INDICES or signature in self._derived_predicates
                ):
                    self._bound_variables |= names
                for name in names:
                    self._symmetric_pairs[name].add(pair)
