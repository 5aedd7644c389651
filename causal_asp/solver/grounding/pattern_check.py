"""Checking that a core pattern is sound (no graph of any size satisfies its body) and minimal (no
proper subset of its body is sound).

`relaxation/patterns.py` parses the pattern, as it does for the search, and clingo searches for a
counterexample. Relative to the pattern's nodes and a further conditioning set S, the rest of a
graph only adds edges between those nodes, and walks that leave both ends by a tail and meet in S.
One collider in S per pair represents all such walks, so graphs on the nodes and these colliders
decide soundness for graphs of every size.
"""

from dataclasses import dataclass, replace
from itertools import combinations, permutations, product
from pathlib import Path

from asp import syntax
from asp.deadline import Deadline
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.problem import Problem, Query
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.core.statements import Statement, Statements, list_mask_members
from causal_asp.solver.grounding.causal_solver import CausalSolver, Core
from causal_asp.solver.grounding.rule_files import read_rules
from causal_asp.solver.relaxation import patterns

_SCOPES = [patterns.PatternScope(*each) for each in product(Model, Separation)]


@dataclass(frozen=True)
class PatternCheckResult:
    """The result of checking one pattern.

    An unsound pattern has a `counterexample` that satisfies all `statements`. A sound pattern stays
    sound without its `redundant_statements`, and is minimal if there are none. A pattern that was
    verified only against its projection table has no `statements`.
    """

    source_location: str
    statements: tuple[Statement, ...] = ()
    counterexample: Graph | None = None
    redundant_statements: tuple[Statement, ...] = ()


def check_patterns(path: Path, deadline: Deadline) -> list[PatternCheckResult]:
    """Return the result of checking each integrity constraint in the ASP file `path` before
    `deadline`. Raises `InputError` if the file has none, or one that is not a pattern.
    """
    constraints = [rule for rule in read_rules(path) if syntax.is_constraint(rule)]
    if not constraints:
        raise InputError(f"{path} contains no integrity constraint to check.")
    return [
        _check_constraint(str(rule), syntax.format_location(rule), deadline) for rule in constraints
    ]


def _check_constraint(
    constraint: str, source_location: str, deadline: Deadline
) -> PatternCheckResult:
    """Check the printed `constraint` from `source_location`. Return the result for its first
    unsound instantiation, or else for its most general one.
    """
    matches = patterns.parse_conjunction(constraint)
    if results := [
        _CounterexampleSearch(names, deadline).check_pattern(each, source_location)
        for names, each in matches
    ]:
        return next((each for each in results if each.counterexample), results[0])
    if all(patterns.parse_sound_patterns(constraint, scope) is not None for scope in _SCOPES):
        return PatternCheckResult(source_location)
    raise InputError(
        f"{source_location}: a pattern is a constraint on dep, indep and plus, with at most "
        f"{patterns.MAX_NODES} nodes, one experiment, and sets that are related by plus; or "
        "a constraint in the notation of facets.lp that its projection table verifies. "
        "This constraint is neither."
    )


class _CounterexampleSearch:
    """A solver over the graphs on the nodes `names` plus one collider for each pair of them. Each
    collider is in every conditioning set, and can only be a child of its two nodes.
    """

    def __init__(self, names: list[str], deadline: Deadline) -> None:
        parents = {f"s({x},{y})": (x, y) for x, y in combinations(names, 2)}
        self._pattern_nodes, self._nodes = names, (*names, *parents)
        node_pairs = combinations(enumerate(self._nodes), 2)
        nonadjacent_pairs = [
            (i, j) for (i, x), (j, y) in node_pairs if x not in parents.get(y, [x])
        ]
        problem = Problem.from_statements(Statements.create_empty(self._nodes), (), Settings())
        self._solver = solver = CausalSolver(problem, deadline, nonadjacent_pairs=nonadjacent_pairs)
        for collider, pair in parents.items():
            for kind, parent in product((Kind.EDGE, Kind.CONFOUNDER), pair):
                solver.add_nogood([solver.get_claim_literal(Claim(kind, collider, parent))])

    def check_pattern(self, pattern: patterns.Pattern, source_location: str) -> PatternCheckResult:
        """Search for a graph that satisfies every statement of `pattern`. Return it as a
        counterexample or, if there is none, the statements outside a minimal core.
        """
        names, collider_mask = (
            self._nodes,
            (1 << len(self._nodes)) - (1 << len(self._pattern_nodes)),
        )
        statement_by_literal: dict[int, Statement] = {}
        for column_index, coefficient in pattern.terms:
            _, _, x, y, given = pattern.projection_type.columns[column_index]
            [connected] = self._solver.get_connection_literals(
                [Query(x, y, given | collider_mask, 0)]
            )
            conditioning_set = tuple(names[z] for z in list_mask_members(given))
            statement = Statement(names[x], names[y], conditioning_set, (), coefficient > 0, None)
            statement_by_literal[connected if statement.dependent else -connected] = statement
        if isinstance(core := self._solver.solve([*statement_by_literal]), Core):
            minimal_core = self._solver.minimise_unsat_core(core).literals
            redundant = (
                statement
                for literal, statement in statement_by_literal.items()
                if literal not in minimal_core
            )
            return PatternCheckResult(
                source_location,
                (*statement_by_literal.values(),),
                redundant_statements=(*redundant,),
            )
        graph = self._find_minimal_graph([*statement_by_literal])
        used_colliders = graph.variables[len(self._pattern_nodes) :]
        return PatternCheckResult(
            source_location,
            (*(replace(s, given=s.given + used_colliders) for s in statement_by_literal.values()),),
            graph,
        )

    def _find_minimal_graph(self, assumptions: list[int]) -> Graph:
        """Return a graph with a subset-minimal set of edges that satisfies `assumptions`, without
        its unused colliders. Appends the absent edges to `assumptions`.
        """
        pairs = reversed([*permutations(self._nodes, 2)])
        for (x, y), kind in product(pairs, (Kind.CONFOUNDER, Kind.EDGE)):
            absent = self._solver.get_claim_literal(Claim(kind, x, y, holds=False))
            if isinstance(self._solver.solve([*assumptions, absent]), Graph):
                assumptions.append(absent)
        graph = self._solver.solve(assumptions)
        assert isinstance(graph, Graph)
        used_nodes = {*self._pattern_nodes, *(head for _, head in graph.directed)}
        return replace(graph, variables=tuple(name for name in self._nodes if name in used_nodes))
