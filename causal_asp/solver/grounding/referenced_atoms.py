"""Finding the builtin atoms that the user's rules reference, so that they are grounded first.

An atom that was never grounded is false, which would silently change the meaning of a rule.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import combinations, product

from clingo.ast import AST, ASTType

from asp import syntax
from causal_asp.core.errors import InputError, check_known_names
from causal_asp.core.problem import Problem
from causal_asp.core.statements import list_mask_members
from causal_asp.solver.grounding.facts import (
    FEATURE_PREDICATES,
    FactFormatter,
    check_grounding_size,
)

MAX_WALK_STEPS = 10_000_000  # a query on n variables grounds about n² walk steps

_CONNECTED = "connected", 4
_STATEMENT_FREE_PREDICATES = {
    _CONNECTED,
    ("variable", 1),
    ("model", 1),
    ("separation", 1),
    *FEATURE_PREDICATES,
}
_PAIR_PREDICATES = {("linked", 2), ("pair", 2), ("inseparable", 2), ("induces", 3), ("upstream", 3)}
_WEIGHT_PREDICATES = {("dependent", 5), ("independent", 5), ("violated", 5)}

Members = tuple[int, ...]
OrderedQuery = tuple[int, int, Members, Members]  # a query whose sets keep their written order


class ReferencedAtoms:
    """The builtin atoms that `rules` reference in `problem`.

    The other arguments are the attributes of `Program`, which the certificate checker must not
    import. `needs_statements` is true if all statements must be grounded with the rules, which is
    always so unless `preserves_semantics`. Raises `InputError` if an argument of a feature atom is
    not a variable of `problem`.
    """

    def __init__(
        self,
        problem: Problem,
        rules: Sequence[AST],
        builtin_predicates: Set[syntax.Signature],
        *,
        preserves_semantics: bool = True,
        needs_all_sets: bool = False,
    ) -> None:
        self._problem, self._rules, self._needs_all_sets = problem, rules, needs_all_sets
        self._constants = {rule.name for rule in rules if rule.ast_type == ASTType.Definition}
        self._atoms = [atom for rule in rules for atom in syntax.find_atoms(rule)]
        predicates = {*map(syntax.get_signature, self._atoms)} & builtin_predicates
        self.needs_statements = not preserves_semantics or bool(
            predicates - _STATEMENT_FREE_PREDICATES
        )
        self._needs_weights = bool(predicates & _WEIGHT_PREDICATES)
        self._needs_pairs = not preserves_semantics or bool(predicates & _PAIR_PREDICATES)
        for atom in self._atoms:
            if syntax.get_signature(atom) in FEATURE_PREDICATES:
                for term in atom.arguments:
                    self._expand_variable_term(term)

    def format_input(
        self,
        facts: FactFormatter,
        nonadjacent_pairs: Iterable[tuple[int, int]] = (),
        *,
        switchable: bool = False,
        has_objective: bool = False,
    ) -> str:
        """Return all facts that the encodings and the rules need, formatted by `facts`.

        The statements are included if the rules need them or `has_objective` is true; this raises
        `InputError` if there are too many. See `FactFormatter` for the other arguments.
        """
        text = facts.format_graph_space(nonadjacent_pairs) + facts.format_knowledge(switchable)
        text += self.format_facts(facts)
        if has_objective or self.needs_statements:
            check_grounding_size(self._problem, weighted=has_objective or self._needs_weights)
            text += facts.format_statements()
        return text + facts.flush_member_facts()

    def format_facts(self, facts: FactFormatter) -> str:
        """Return the `pair` and `query` facts, formatted by `facts`, that make clingo ground every
        `linked` and `connected` atom that the rules may reference.
        """
        pairs = combinations(range(len(facts.variable_terms)), 2) if self._needs_pairs else ()
        lines = [f"pair({facts.format_pair(x, y)}).\n" for x, y in pairs]
        for x, y, given, intervened in self.connection_queries:
            sets = f"{facts.format_tuple(given)},{facts.format_tuple(intervened)}"
            lines.append(f"query({facts.format_pair(x, y)},{sets}).\n")
        return "".join(lines)

    @cached_property
    def connection_queries(self) -> list[OrderedQuery]:
        """The distinct queries that the `connected` atoms of the rules can match. Raises
        `InputError` if grounding them would exceed `MAX_WALK_STEPS`.
        """
        queries: dict[OrderedQuery, None] = {}
        max_query_count = MAX_WALK_STEPS // max(1, len(self._problem.variables)) ** 2
        atoms = {str(x): x for x in self._atoms if syntax.get_signature(x) == _CONNECTED}
        for atom in atoms.values():
            for query in self._expand_queries(atom):
                queries[query] = None
                if len(queries) > max_query_count:
                    raise InputError(
                        f"{syntax.format_location(atom)}: the rules reference more than "
                        f"{max_query_count:,} connected/4 atoms. Replace ASP variables in "
                        "the arguments with variable names or explicit sets."
                    )
        return list(queries)

    def _expand_queries(self, atom: AST) -> Iterator[OrderedQuery]:
        """Yield each ground query that the `connected(X,Y,S,J)` `atom` can match. Raises
        `InputError` if S is a written tuple and there is none.
        """
        first, second, given, intervened = atom.arguments
        ends = product(self._expand_variable_term(first), self._expand_variable_term(second))
        pairs = sorted({(min(x, y), max(x, y)) for x, y in ends if x != y})
        experiments = list(self._expand_set_term(intervened, self._unbound_sets[1]))
        has_query = False
        for conditioning_set in self._expand_set_term(given, self._unbound_sets[0]):
            for (x, y), experiment in product(pairs, experiments):
                if x not in conditioning_set and y not in conditioning_set:
                    has_query = True
                    yield x, y, conditioning_set, experiment
        if not has_query and syntax.is_tuple(given):
            raise InputError(
                f"{syntax.format_location(atom)}: {atom} needs two different variables that are "
                "not in the conditioning set."
            )

    def _is_unbound(self, term: AST) -> bool:
        """Return whether `term` is an ASP variable or a `#const` name, which may have any value."""
        return term.ast_type == ASTType.Variable or str(term) in self._constants

    def _expand_variable_term(self, term: AST) -> Sequence[int]:
        """Return the indices of the problem's variables that `term` can match. Raises `InputError`
        if it is neither unbound nor the quoted name of one.
        """
        if self._is_unbound(term):
            return range(len(self._problem.variables))
        name = syntax.get_string_value(term)
        if name is None:
            raise InputError(
                f'{syntax.format_location(term)}: write variable names in quotes, as in "{term}".'
            )
        check_known_names([name], self._problem.variables, "variable", syntax.format_location(term))
        return [self._problem.variable_index[name]]

    def _expand_set_term(self, term: AST, unbound_sets: list[Members]) -> Iterator[Members]:
        """Yield the sets, as tuples of variable indices, that `term` can match. An unbound term
        ranges over `unbound_sets`.
        """
        if self._is_unbound(term):
            yield from unbound_sets
        elif syntax.is_tuple(term):
            yield from product(*map(self._expand_variable_term, term.arguments))
        else:
            raise InputError(
                f"{syntax.format_location(term)}: {term} is not a set. "
                'Write (), ("A",) or ("A","B").'
            )

    @cached_property
    def _unbound_sets(self) -> list[list[Members]]:
        """The conditioning sets, and the intervened sets, over which an unbound term ranges: the
        empty set, those of the statements, and the tuples of variable names in the rules. If
        `linked` is defined over `connected`, all conditioning sets are included.
        """
        merged, indices = self._problem.merged, self._problem.variable_index
        tuples = (term for rule in self._rules for term in syntax.find_tuples(rule))
        members = ([syntax.get_string_value(part) for part in term.arguments] for term in tuples)
        written_sets = [
            tuple(indices[str(name)] for name in names)
            for names in members
            if all(name in indices for name in names)
        ]
        given = range(2 ** len(indices)) if self._needs_all_sets else merged.given.tolist()
        tested_sets = (
            [tuple(list_mask_members(mask)) for mask in sorted({0, *masks})]
            for masks in (given, merged.intervened.tolist())
        )
        return [[*dict.fromkeys(sets + written_sets)] for sets in tested_sets]
