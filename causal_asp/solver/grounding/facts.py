"""Formatting a problem as the ASP facts that the encodings read, and clingo's size limits.

A variable is written as its name, a string constant. A set is written as the tuple of its members,
in the order of `problem.variables`.
"""

from collections.abc import Iterable, Sequence

import clingo
import numpy as np

from asp.solver import MAX_COST
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Kind
from causal_asp.core.problem import Problem, Query
from causal_asp.core.statements import SCALE, list_mask_members

MAX_RULES_AT_ONCE = 4_000_000
EDGE_PREDICATES = {("edge", 2), ("confounder", 2)}
FEATURE_PREDICATES = {(str(kind), 2) for kind in Kind}


class FactFormatter:
    """Formats the ASP terms and facts of `problem`. Variables are passed as indices.

    Formatting a set for the first time queues its `member` facts. Callers must add the result of
    `flush_member_facts` to the program before grounding it.
    """

    def __init__(self, problem: Problem) -> None:
        if invalid_names := [name for name in problem.variables if "\0" in name]:
            raise InputError(f"The variable name {invalid_names[0]!r} contains a NUL character.")
        self._problem = problem
        self.variable_terms = [str(clingo.String(name)) for name in problem.variables]
        self._set_terms: dict[tuple[int, ...], str] = {}
        self._pending_member_facts: list[str] = []

    def format_tuple(self, variables: Sequence[int]) -> str:
        """Return the tuple term of the indices `variables`, keeping their order."""
        key = tuple(variables)
        if key not in self._set_terms:
            names = [self.variable_terms[variable] for variable in key]
            self._set_terms[key] = term = (
                f"({names[0]},)" if len(key) == 1 else f"({','.join(names)})"
            )
            self._pending_member_facts += (f"member({name},{term}).\n" for name in names)
        return self._set_terms[key]

    def format_set(self, mask: int) -> str:
        """Return the tuple term of the set of variables in the bit mask `mask`."""
        return self.format_tuple(list_mask_members(mask))

    def flush_member_facts(self) -> str:
        """Return the `member` facts of the sets first formatted since the last call."""
        text, self._pending_member_facts = "".join(self._pending_member_facts), []
        return text

    def format_pair(self, x: int, y: int) -> str:
        """Return the terms of the variables `x` and `y`, separated by a comma."""
        return f"{self.variable_terms[x]},{self.variable_terms[y]}"

    def format_query(self, query: Query) -> str:
        """Return `query` as `X,Y,S,J`: its pair, conditioning set and intervened set."""
        x, y, given, intervened = query
        return f"{self.format_pair(x, y)},{self.format_set(given)},{self.format_set(intervened)}"

    def format_guards(self, query: Query) -> tuple[str, ...]:
        """Return the guard atoms that enable the builtin rules for `query`."""
        given, intervened = self.format_set(query.given), self.format_set(query.intervened)
        return (
            f"experiment({intervened})",
            f"source({self.variable_terms[query.x]},{given},{intervened})",
            f"query({self.format_query(query)})",
        )

    def format_graph_space(self, nonadjacent_pairs: Iterable[tuple[int, int]] = ()) -> str:
        """Return the facts for the graph class, the separation criterion and the variables, and
        `apart` facts that forbid edges between `nonadjacent_pairs`.
        """
        settings = self._problem.settings
        lines = [f"model({settings.model}).\n", f"separation({settings.separation}).\n"]
        lines += (f"variable({name}).\n" for name in self.variable_terms)
        lines += (
            f"apart({self.format_pair(x, y)}).apart({self.format_pair(y, x)}).\n"
            for x, y in nonadjacent_pairs
        )
        return "".join(lines)

    def format_knowledge(self, switchable: bool) -> str:
        """Return the facts for the background knowledge. If `switchable` is true, each `premise(N)`
        is a choice that an assumption can enable; otherwise it is a fact.
        """
        lines = []
        for index, premise in enumerate(self._problem.knowledge):
            lines.append(f"{{premise({index})}}.\n" if switchable else f"premise({index}).\n")
            if premise.max_degree is not None:
                lines.append(
                    f"max_degree({index},{min(premise.max_degree, len(self.variable_terms))}).\n"
                )
            for claim in premise.claims:
                x, y = self._problem.variable_index[claim.x], self._problem.variable_index[claim.y]
                predicate = "required" if claim.holds else "forbidden"
                lines.append(f"{predicate}({index},{claim.kind},{self.format_pair(x, y)}).\n")
                if claim.kind == Kind.LINKED:
                    lines.append(f"pair({self.format_pair(*sorted((x, y)))}).\n")
        return "".join(lines)

    def format_statements(self) -> str:
        """Return a `dependent` or `independent` fact for each merged row.

        Then follows `plus(S,Z,T)` for each conditioning set T of the statements and each of its
        members Z, where S is T without Z.
        """
        merged, format_set = self._problem.merged, self.format_set
        lines = []
        for row in range(len(merged)):
            relation = "dependent" if merged.dependent[row] else "independent"
            weight = "hard" if merged.hard[row] else merged.weight[row]
            lines.append(
                f"{relation}({self.format_query(self._problem.get_query(row))},{weight}).\n"
            )
        lines += (
            f"plus({format_set(given ^ 1 << z)},{self.variable_terms[z]},{format_set(given)}).\n"
            for given in np.unique(merged.given).tolist()
            for z in list_mask_members(given)
        )
        return "".join(lines)


def check_grounding_size(problem: Problem, *, weighted: bool) -> None:
    """Raise `InputError` if grounding all statements of `problem` would exceed about
    `MAX_RULES_AT_ONCE` rules or, if `weighted` is true, their total weight would overflow.
    """
    merged = problem.merged
    source_count = np.unique(np.stack([merged.x, merged.given, merged.intervened]), axis=1).shape[1]
    if 2 * source_count * len(problem.variables) ** 2 > MAX_RULES_AT_ONCE:
        raise InputError(
            f"{len(merged):,} statements on {len(problem.variables)} variables are too many for "
            "clingo to ground at once. Lower max_given (--max-given), select fewer columns "
            "(--columns), or use --strategy auto with rules that refer only to graph features."
        )
    if weighted:
        check_total_weight(int(merged.weight.sum()))


def check_total_weight(weight: int) -> None:
    """Raise `InputError` if the total `weight`, in thousandths, overflows clingo's 32-bit costs."""
    if weight > MAX_COST:
        raise InputError(
            f"The total weight is {weight / SCALE:,.0f}, but clingo supports at most "
            f"{MAX_COST // SCALE:,}. Scale the weights down, or use --strategy auto or hitting-set "
            "with rules that neither read weights nor change the cost."
        )
