"""Proving which patterns remain sound when the user redefines builtin predicates.

Only the rules that `connected` depends on matter, because other rules cannot add separation
patterns to those that these allow. If none of them is edited, all patterns remain sound. Otherwise
clingo tries to prove each pattern on up to four variables from those rules, for the problem's
number of variables.

By symmetry, one projection represents all whose common conditioning set has the same size. This
requires that no rule names a variable, that the walks from each source are derived independently,
and that connection is symmetric. The outcome of each order comparison between variables becomes a
free choice, which covers every permutation of the variables.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np
import platformdirs

from asp import syntax
from asp.deadline import Deadline, DeadlineExceededError
from asp.solver import Core, Solver
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Separation
from causal_asp.core.statements import Ints
from causal_asp.solver.grounding.builtin_manifest import Definition, load_builtin_manifest
from causal_asp.solver.grounding.facts import FactFormatter
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.relaxation.patterns import Pattern
from causal_asp.solver.relaxation.projection_types import PLAIN_3, PLAIN_4

MAX_VARIABLES = 8
PROOF_CONFLICT_LIMIT = 500_000
_SOURCE = "source", 3
_QUERY_PREDICATES = {_SOURCE, ("query", 4), ("experiment", 1), ("tested", 4), ("connected", 4)}
_INPUT_PREDICATES = {("variable", 1), ("member", 2), ("model", 1), ("separation", 1), ("apart", 2)}
_NUMERIC_COMPARISON_OR_EMPTY_SET = re.compile(
    r"\b\d+ [<>]=?|[<>]=? (-?\d+|#count|#sum|\{)|\} [<>]=?|\(\)"
)
# A string constant, an order comparison, #min or #max, a reserved `__` name, or a compound or
# negated term, which inherits the order of its arguments.
_SYMMETRY_BREAKING = re.compile(r"""["<>]|#m(in|ax)|__|\W\(|\([^)]*\(|= -?[\w']+\(|\) =|-_*[A-Z]""")
_COMPARISON = re.compile(r"(_*[A-Z][\w']*) [<>]=? (_*[A-Z][\w']*)")
_FREE_ORDER_RULES = """
__term(X; S; J) :- source(_,S,J), variable(X).
{ __swapped(A,B) } :- __term(A), __term(B), A < B.
__swapped(B,A) :- __swapped(A,B), A < B.
"""


def find_valid_patterns(problem: Problem, deadline: Deadline) -> list[Pattern]:
    """Return the patterns that are proved sound under the redefined rules of `problem` before
    `deadline`. The list is empty if the rules or the problem are outside the scope of the proof.
    """
    program, variable_count = Program.from_problem(problem), len(problem.variables)
    builtin_rules = load_builtin_manifest().definitions
    user_rules = [Definition.from_rule("", rule) for rule in program.rules]
    rules = _select_connection_rules(
        [
            *(builtin_rules[key] for key in builtin_rules if key in program.builtin_rule_keys),
            *user_rules,
        ],
        problem,
    )
    original_rules = _select_connection_rules([*builtin_rules.values()], problem)
    if rules == original_rules:
        return program.unproved_patterns
    query_rules = [
        [rule for rule in each if rule.derived_predicates & _QUERY_PREDICATES]
        for each in (rules, original_rules)
    ]
    if (
        query_rules[0] != query_rules[1]
        or problem.merged.intervened.any()
        or not 4 <= variable_count <= MAX_VARIABLES
    ):
        return []
    text = _symmetrise_rules(
        [rule for rule in rules if rule not in query_rules[0] and rule.file != "statements"]
    )
    return [] if text is None else _prove_patterns(text, problem, deadline)


def _select_connection_rules(rules: list[Definition], problem: Problem) -> list[Definition]:
    """Return those of `rules` that `connected` transitively depends on, and all `#const`
    directives. The builtin rules for σ-separation are omitted if `problem` uses d-separation.
    """
    if problem.settings.separation == Separation.D:
        rules = [
            rule
            for rule in rules
            if not (rule.file and ("separation", 1) in rule.referenced_predicates)
        ]
    needed = syntax.compute_closure(
        {("connected", 4), ("separation", 1)},
        ((rule.derived_predicates, rule.referenced_predicates) for rule in rules),
    )
    return [
        rule for rule in rules if rule.derived_predicates & needed or rule.text.startswith("#const")
    ]


def _symmetrise_rules(rules: list[Definition]) -> str | None:
    """Return `rules` as a program that is invariant under permutations of the variables: each order
    comparison is negated where a free `__swapped` atom holds.

    Return None if a rule breaks the symmetry in another way, combines walks from different sources,
    references an undefined predicate, or derives an input predicate.
    """
    walk_predicates = syntax.compute_closure(
        {_SOURCE}, ((rule.referenced_predicates, rule.derived_predicates) for rule in rules)
    )
    names, lines = "|".join(name for name, _ in walk_predicates), [_FREE_ORDER_RULES]
    known_predicates = _INPUT_PREDICATES.union(
        {_SOURCE, ("experiment", 1)}, *(rule.derived_predicates for rule in rules)
    )
    for rule in rules:
        head, body = syntax.split_statement(rule.text)
        comparisons = [match for match in map(_COMPARISON.fullmatch, body) if match]
        body = [literal for literal in body if not _COMPARISON.fullmatch(literal)]
        walk_atoms = [x for x in (head, *body) if re.search(rf"\b({names})\(", x)]
        source_matches = [
            re.fullmatch(rf"(?:{names})\((?:\w+,)*([A-Z]\w*,[A-Z]\w*,[A-Z]\w*)\)", x)
            for x in walk_atoms
        ]
        is_local = all(source_matches) and len({end and end[1] for end in source_matches}) <= 1
        breaks_symmetry = _SYMMETRY_BREAKING.search(
            _NUMERIC_COMPARISON_OR_EMPTY_SET.sub("", " ".join([head, *body]))
        )
        if (
            breaks_symmetry
            or not is_local
            or rule.referenced_predicates - known_predicates
            or rule.derived_predicates & _INPUT_PREDICATES
        ):
            return None
        for match in comparisons:
            swapped = f"__swapped({match[1]},{match[2]})"
            body += f"not {swapped}: {match[0]}", f"{swapped}: not {match[0]}"
        lines.append(f"{head} :- {'; '.join(body)}." if comparisons else rule.text)
    return "\n".join(lines)


def _prove_patterns(rules: str, problem: Problem, deadline: Deadline) -> list[Pattern]:
    """Return the patterns of `problem` on 3 or 4 variables, without ancestry, that clingo proves
    from the program `rules` before `deadline`.

    Shorter patterns are proved first and serve as lemmas. Each outcome is cached on disk as an
    empty file, named by the hash of the program and the pattern.
    """
    variable_count, proved = len(problem.variables), list[Pattern]()
    provers = [
        _ProjectionProver(rules, problem, extra_count, deadline)
        for extra_count in reversed(range(variable_count - 3))
    ]
    cache_directory = platformdirs.user_cache_path("causal-asp")
    candidates = (
        p
        for p in Program.from_problem(problem).unproved_patterns
        if p.projection_type in (PLAIN_3, PLAIN_4)
    )
    with suppress(DeadlineExceededError):
        for pattern in sorted(candidates, key=lambda p: (p.projection_type.size, len(p.terms))):
            digest = hashlib.sha256(f"{provers[0].text}{pattern}".encode()).hexdigest()
            proved_marker, unproved_marker = (
                cache_directory / f"{digest}.holds",
                cache_directory / f"{digest}.fails",
            )
            if os.path.exists(unproved_marker):
                continue
            is_proved = os.path.exists(proved_marker) or all(
                prover.prove_pattern(pattern, proved) for prover in provers
            )
            if is_proved:
                proved.append(pattern)
            with suppress(OSError):
                cache_directory.mkdir(parents=True, exist_ok=True)
                (proved_marker if is_proved else unproved_marker).touch()
    return proved


class _ProjectionProver:
    """Proves patterns from the program `rules` on the projection onto the first four variables of
    `problem`, with `extra_count` further variables in every conditioning set.
    """

    def __init__(self, rules: str, problem: Problem, extra_count: int, deadline: Deadline) -> None:
        facts, self._deadline = FactFormatter(problem), deadline
        facts.variable_terms = names = [f'"{index}"' for index in range(len(problem.variables))]
        self._walks = [
            (
                names[end],
                f"{names[start]},{facts.format_set(given | (1 << extra_count) - 1 << 4)},()",
            )
            for _, _, x, y, given in PLAIN_4.columns
            for start, end in ((x, y), (y, x))
        ]
        sources = "".join(f"source({source})." for _, source in self._walks)
        self.text = (
            f"{rules}experiment(()).{sources}"
            f"{facts.format_graph_space()}{facts.flush_member_facts()}"
        )
        self._solver, self._lemma_count = Solver(["--warn=none", "--loops=no"]), 0

    @cached_property
    def _separation_literals(self) -> Ints | None:
        """For each column of `PLAIN_4`, a literal that is true if its pair is separated; None if
        connection cannot be proved symmetric. The first access grounds the program.
        """
        solver = self._solver
        solver.ground_base(self.text, deadline=self._deadline)
        walks = [solver.get_literal(f"passes({end},tail,{source})") for end, source in self._walks]
        ends = np.reshape(walks, (-1, 2))
        asymmetries = [*(ends * [1, -1]).tolist(), *(ends * [-1, 1]).tolist()]
        if not all(map(self._is_refuted, asymmetries[:4])):  # the others are permutations
            return None
        solver.add_nogoods(asymmetries)
        return -ends[:, 0]

    def prove_pattern(self, pattern: Pattern, lemmas: list[Pattern]) -> bool:
        """Return whether `pattern` is proved to hold in every answer set. `lemmas` are the patterns
        proved so far; the list may only grow between calls.
        """
        if self._separation_literals is None:
            return False
        for lemma in lemmas[self._lemma_count :]:
            self._solver.add_nogoods(
                [*self._iter_violations(lemma, self._separation_literals[PLAIN_4.symmetries])]
            )
        self._lemma_count = len(lemmas)
        return all(
            map(self._is_refuted, self._iter_violations(pattern, self._separation_literals[None]))
        )

    def _iter_violations(self, pattern: Pattern, column_literals: Ints) -> Iterator[list[int]]:
        """Yield, for each row of `column_literals` (shape (permutation_count, column_count)), a
        list of one literal that is true if `pattern` is violated there.

        A pattern on three variables is embedded twice: with the fourth variable in no conditioning
        set, and in all of them.
        """
        column_indices, coefficients = zip(*pattern.terms, strict=True)
        for fourth_node_mask in (0, 1 << 3) if pattern.projection_type == PLAIN_3 else (0,):
            columns = (pattern.projection_type.columns[index] for index in column_indices)
            embedded_indices = [
                PLAIN_4.column_indices[column._replace(set_mask=column.set_mask | fourth_node_mask)]
                for column in columns
            ]
            for literals in column_literals[:, embedded_indices].tolist():
                terms = [*zip(literals, coefficients, strict=True)]
                yield [self._solver.add_at_most(terms, pattern.rhs - 1)]

    def _is_refuted(self, literals: list[int]) -> bool:
        """Return whether clingo proves `literals` unsatisfiable within `PROOF_CONFLICT_LIMIT`."""
        return isinstance(
            self._solver.solve(literals, id, self._deadline, PROOF_CONFLICT_LIMIT), Core
        )
