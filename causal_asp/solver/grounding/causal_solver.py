"""`CausalSolver`: multi-shot clingo solving over the graphs that a problem's graph class,
background knowledge and user rules allow. Connection queries are grounded on demand.

For example, A -> B contradicts the marginal independence of A and B:

    solver = CausalSolver(problem, deadline)
    [connected] = solver.get_connection_literals([Query(0, 1, given=0, intervened=0)])
    edge = solver.get_claim_literal(Claim(Kind.EDGE, "A", "B"))
    solver.solve([-connected, edge])  # a Core of both literals
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import batched
from typing import NamedTuple

import clingo
import numpy as np

from asp import syntax
from asp.deadline import Deadline
from asp.options import merge_options
from asp.solver import Core, Solver, Undecided, WeightedLiterals, minimise_core
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Claim, Graph, Kind, list_all_claims
from causal_asp.core.incumbent import ShownAtomsAndCosts
from causal_asp.core.problem import Problem, Query
from causal_asp.core.statements import Bools
from causal_asp.solver.grounding.builtin_manifest import load_builtin_manifest
from causal_asp.solver.grounding.facts import FactFormatter
from causal_asp.solver.grounding.graph_rules import collect_cost_terms, convert_weak_constraints
from causal_asp.solver.grounding.rule_classification import (
    SHOWN_PREDICATE,
    UNDEFINED_LINKS_MESSAGE,
    Program,
)
from causal_asp.solver.grounding.rule_files import convert_program_errors

__all__ = ["CORE_GUIDED", "AnswerSet", "CausalSolver", "Core", "Undecided"]

RULES_PER_BATCH = 50_000  # the deadline is checked only between batches
CORE_GUIDED = "usc,k,0,disjoint,stratify"
_MAX_QUERIES_WITHOUT_DEADLINE = 200
# Guard predicates: each of their atoms enables one instance of the rules that depend on it.
_GUARD_ARITIES = {"experiment": 1, "source": 3, "query": 4, "pair": 2}
_EDGE_KINDS = Kind.EDGE, Kind.CONFOUNDER


class AnswerSet(NamedTuple):
    """The graph of an answer set, with its shown atoms and costs. `connected` has the connection
    status of each row of `problem.merged`, or is None if the rows are not all grounded.
    """

    graph: Graph
    details: ShownAtomsAndCosts
    connected: Bools | None
    objective_value: int  # on the level that is being minimised


class CausalSolver:
    """A multi-shot clingo solver whose answer sets are the graphs that `problem` allows.

    By default no independence statement is grounded or enforced, not even a hard one: callers
    request literals and pass them as assumptions. An instance is not thread-safe.

    If `preserves_semantics` is false, everything is grounded at once, and only the queries and
    experiments of the statements are available. The graph alone may then not determine the
    connections, so `last_connected` holds those of the latest answer set, one per merged row, and
    `last_relations` its true claims.

    Parameters
    ----------
    problem
        The variables, statements, background knowledge and settings.
    deadline
        Grounding and solving raise `DeadlineExceededError` once it has expired.
    nonadjacent_pairs
        Pairs of variable indices between which no edge is allowed.
    ground_objective
        Ground all statements, enforce the hard ones, and add the others to `cost_terms`.
    ground_shows
        Ground the user's `#show` directives, so that answer sets have their shown atoms.
    clingo_options
        Command-line options for clingo. Those of the user take precedence.
    statistics
        Given for the solver that runs the search, which accumulates its counts there and gets the
        user's propagators. Any other solver gets copies of them.
    """

    def __init__(
        self,
        problem: Problem,
        deadline: Deadline,
        *,
        nonadjacent_pairs: Iterable[tuple[int, int]] = (),
        ground_objective: bool = False,
        ground_shows: bool = False,
        clingo_options: Sequence[str] = (),
        statistics: Counter[str] | None = None,
    ) -> None:
        self.deadline = deadline
        self.problem = problem
        self.program = Program.from_problem(problem, deadline)
        self.has_rules = self.program.has_rules
        self.preserves_semantics = self.program.preserves_semantics
        self._facts = FactFormatter(problem)
        defaults = [f"--seed={problem.settings.seed % 2**32}", f"--opt-strategy={CORE_GUIDED}"]
        defaults += ["--heuristic=Domain"] if self.program.has_heuristics else []
        options = merge_options(defaults, clingo_options, problem.settings.clingo_options)
        self.clingo_solver = solver = Solver(options, statistics)
        # Both classes use clingo's program literals, so these methods are delegated unchanged.
        self.add_disjunction, self.add_at_most = solver.add_disjunction, solver.add_at_most
        self.add_nogood, self.add_nogoods = solver.add_nogood, solver.add_nogoods
        self.on_answer_set: Callable[[AnswerSet], object] = id  # observes `find_optimum`
        self._claim_disjunctions: dict[tuple[Claim, ...], int] = {}
        self.has_objective = ground_objective
        self._get_literal = cache(solver.get_literal)
        self._connection_literals: dict[Query, int] = {}
        propagators = problem.callbacks.take_propagators(is_search=statistics is not None)
        # A propagator may look up any edge atom, so none is left out of the grounding.
        self._ground_base(() if propagators else nonadjacent_pairs, ground_shows)
        for propagator in propagators:
            solver.control.register_propagator(propagator)
        self._grounded_guards = {
            str(atom.symbol)
            for guard in _GUARD_ARITIES.items()
            for atom in self.clingo_solver.get_atoms(guard)
        }
        self._shown_literals = {
            str(atom.symbol.arguments[0]): atom.literal
            for atom in solver.get_atoms((SHOWN_PREDICATE, 1))
        }
        self.cost_terms = collect_cost_terms(solver)
        self._objective_levels: Sequence[WeightedLiterals] = [self.cost_terms.get(0, ())]
        self._active_objective: WeightedLiterals | None = None
        self.last_connected: Bools | None = None
        self.last_relations: frozenset[Claim] | None = None
        rows = range(len(problem.merged) if ground_objective or not self.preserves_semantics else 0)
        self._row_literals = self.get_connection_literals(map(problem.get_query, rows))
        self.edge_literals = {
            claim: self.get_claim_literal(claim)
            for claim in list_all_claims(problem.variables, _EDGE_KINDS)
        }
        kinds = () if self.preserves_semantics else self.program.feature_kinds
        relations = list_all_claims(problem.variables, kinds)
        self._relation_literals = {claim: self.get_claim_literal(claim) for claim in relations}
        self.premise_literals = [
            self._get_literal(f"premise({index})") for index in range(len(problem.knowledge))
        ]
        for name, rules in _build_batch_rules().items():
            self.clingo_solver.add_batch_rules(name, rules)

    @contextmanager
    def use_deadline(self, deadline: Deadline) -> Iterator[None]:
        """Replace the solver's deadline with `deadline` for the duration of the block."""
        previous_deadline, self.deadline = self.deadline, deadline
        try:
            yield
        finally:
            self.deadline = previous_deadline

    @property
    def min_preference_cost(self) -> int:
        """The sum of the negative weights at priority 0, which bounds that cost from below."""
        return sum(min(weight, 0) for _, weight in self.cost_terms.get(0, ()))

    def get_connection_literals(self, queries: Iterable[Query]) -> list[int]:
        """Return, for each of `queries`, a literal that is true if its two variables are connected.
        Queries not seen before are grounded first.
        """
        queries, facts = list(queries), self._facts
        new_queries = dict.fromkeys(x for x in queries if x not in self._connection_literals)
        batch_size = max(1, RULES_PER_BATCH // (3 * len(self.problem.variables) ** 2))
        for batch in batched(new_queries, batch_size, strict=False):
            self._ground_guards(guard for query in batch for guard in facts.format_guards(query))
            for query in batch:
                atom = f"connected({facts.format_query(query)})"
                self._connection_literals[query] = self._get_literal(atom)
        return [self._connection_literals[query] for query in queries]

    def get_satisfaction_literals(self, rows: Iterable[int]) -> list[int]:
        """Return, for each index in `rows`, a literal that is true if the graph satisfies that
        statement of `problem.merged`.
        """
        rows = list(rows)
        literals = self.get_connection_literals(map(self.problem.get_query, rows))
        dependent = self.problem.merged.dependent
        return [x if dependent[row] else -x for row, x in zip(rows, literals, strict=True)]

    def get_claim_literal(self, claim: Claim) -> int:
        """Return a literal that is true if the graph satisfies `claim`, grounding it if needed."""
        x, y = self.problem.variable_index[claim.x], self.problem.variable_index[claim.y]
        if claim.kind.is_symmetric:
            x, y = sorted((x, y))
        if claim.kind not in self.program.feature_kinds:
            raise InputError(UNDEFINED_LINKS_MESSAGE)
        if claim.kind == Kind.LINKED:
            self._ground_guards([f"pair({self._facts.format_pair(x, y)})"])
        literal = self._get_literal(f"{claim.kind}({self._facts.format_pair(x, y)})")
        return literal if claim.holds else -literal

    def get_any_claim_literal(self, claims: Sequence[Claim]) -> int:
        """Return a literal that is true if one of `claims` holds, or if `claims` is empty."""
        if (key := tuple(claims)) not in self._claim_disjunctions:
            literal = self.add_disjunction([*map(self.get_claim_literal, claims)])
            self._claim_disjunctions[key] = literal if claims else -literal
        return self._claim_disjunctions[key]

    def get_graph_assumptions(self, graph: Graph) -> dict[int, Claim]:
        """Return assumption literals that fix every directed and bidirected edge as in `graph`,
        each mapped to the claim that it expresses.
        """
        present = {Kind.EDGE: set(graph.directed), Kind.CONFOUNDER: set(graph.bidirected)}
        literals = {}
        for claim, literal in self.edge_literals.items():
            holds = (claim.x, claim.y) in present[claim.kind]
            literals[literal if holds else -literal] = claim if holds else claim.negation
        return literals

    def add_cost_bound(self, priority: int, max_cost: int) -> int:
        """Return a literal that is true if the weak constraints of `priority` cost at most
        `max_cost`.
        """
        return self.add_at_most(self.cost_terms.get(priority, ()), max_cost)

    def get_cost_assumptions(self, max_cost: int, connected: Bools) -> list[int]:
        """Return assumptions that limit the total cost to `max_cost`, for graphs whose merged rows
        have the connection status `connected`.

        They bound the user's weak constraints of priority 0 by what the violated statements leave
        of `max_cost`, so the solver must have been built without `ground_objective`.
        """
        return (
            [self.add_cost_bound(0, max_cost - self.problem.compute_cost(connected))]
            if 0 in self.cost_terms
            else []
        )

    def solve(
        self,
        assumptions: Sequence[int],
        *,
        conflict_limit: int | None = None,
        assume_premises: bool = True,
    ) -> Graph | Core | Undecided:
        """Return a graph that satisfies `assumptions`, a `Core` of them (in their order) if there
        is none, or `Undecided` after `conflict_limit` conflicts.

        If `assume_premises` is false, background knowledge applies only where its entry of
        `premise_literals` is among `assumptions`.
        """
        all_assumptions = [*self.premise_literals, *assumptions] if assume_premises else assumptions
        result = self.clingo_solver.solve(
            all_assumptions, self._read_graph, self.deadline, conflict_limit
        )
        if isinstance(result, Core):
            core_literals = set(result.literals)
            return Core(tuple(x for x in dict.fromkeys(assumptions) if x in core_literals))
        return result

    def add_pattern_disjunction(self, separation_patterns: Iterable[Bools]) -> int:
        """Return a literal that is true if the graph matches one of `separation_patterns` on all
        active rows. A pattern has the connection status of each merged row. All statements must
        have been grounded at construction.
        """
        active_mask, literals = self.problem.active_mask, np.array(self._row_literals, np.int64)
        conjunctions = (
            np.where(pattern, literals, -literals)[active_mask].tolist()
            for pattern in separation_patterns
        )
        return self.add_disjunction([*map(self.clingo_solver.add_conjunction, conjunctions)])

    def minimise_unsat_core(
        self,
        core: Core,
        conflict_limit: int | None = None,
        *,
        assume_premises: bool = True,
        fixed_literals: Sequence[int] = (),
    ) -> Core:
        """Return a subset of `core` that is still unsatisfiable, deleting the last literal first.

        It is minimal unless a solve call reaches `conflict_limit`. `fixed_literals` are assumed in
        every call and are excluded from the result. `assume_premises` is as in `solve`.
        """
        return minimise_core(
            Core(tuple(x for x in core.literals if x not in fixed_literals)),
            lambda subset: self.solve(
                [*fixed_literals, *subset],
                conflict_limit=conflict_limit,
                assume_premises=assume_premises,
            ),
        )

    def set_objective(self, *levels: WeightedLiterals) -> None:
        """Replace the default objective, the cost at priority 0, with the lexicographic objective
        `levels`. The first level has the highest priority.
        """
        self._objective_levels = levels or [()]

    def minimise_objective(
        self,
        assumptions: Sequence[int] = (),
        on_answer_set: Callable[[AnswerSet], object] = lambda _: None,
        on_bound: Callable[[int], object] = lambda _: None,
        max_cost: int | None = None,
        conflict_limit: int | None = None,
        level: int = 0,
    ) -> bool:
        """Minimise the objective level with index `level` over the answer sets that satisfy
        `assumptions` and cost at most `max_cost` on that level.

        Call `on_answer_set` with each improving answer set and `on_bound` with each lower bound.
        Return True if the last answer set is optimal or none exists, and False if `conflict_limit`
        was reached.
        """
        if self._objective_levels[level] is not self._active_objective:
            self._active_objective = self._objective_levels[level]
            self.clingo_solver.set_objective(self._active_objective)
        return self.clingo_solver.minimise_objective(
            [*self.premise_literals, *assumptions],
            self.deadline,
            lambda model: on_answer_set(self._read_answer_set(model)),
            on_bound,
            max_cost,
            conflict_limit,
        )

    def find_optimum(
        self, assumptions: Sequence[int], conflict_limit: int | None = None
    ) -> AnswerSet | Undecided | None:
        """Return a lexicographically optimal answer set under `assumptions`, None if there is none,
        or `Undecided` if the search on some level reaches `conflict_limit`.
        """
        answer_sets: list[AnswerSet] = []

        def record_answer_set(answer_set: AnswerSet) -> None:
            answer_sets.append(answer_set)
            self.on_answer_set(answer_set)

        for level in range(len(self._objective_levels)):
            if answer_sets:
                level_bound = self.add_at_most(
                    self._objective_levels[level - 1], answer_sets[-1].objective_value
                )
                assumptions = [*assumptions, level_bound]
            if not self.minimise_objective(
                assumptions, record_answer_set, conflict_limit=conflict_limit, level=level
            ):
                return Undecided()
        return answer_sets[-1] if answer_sets else None

    def _ground_base(
        self, nonadjacent_pairs: Iterable[tuple[int, int]], ground_shows: bool
    ) -> None:
        """Ground the encodings, the background knowledge, the user's rules and every atom that
        those reference. Weak constraints, and `#show` directives if `ground_shows` is true, are
        converted to normal rules so that each has a literal.
        """
        problem, facts, program = self.problem, self._facts, self.program
        rules = convert_weak_constraints([*program.rules, *program.preferences])
        rules += (
            syntax.convert_to_rule(show, SHOWN_PREDICATE) for show in program.shows if ground_shows
        )
        referenced_atoms = program.find_referenced_atoms(problem, rules)
        lines = (
            str(*convert_weak_constraints(syntax.parse_program(x))) if x.startswith(":~") else x
            for x in program.get_builtin_rules(include_objective=self.has_objective)
        )
        self.has_all_statements = self.has_objective or referenced_atoms.needs_statements
        text = "\n".join(lines) + referenced_atoms.format_input(
            facts, nonadjacent_pairs, switchable=True, has_objective=self.has_objective
        )
        is_large = (
            self.has_all_statements
            or len(referenced_atoms.connection_queries) > _MAX_QUERIES_WITHOUT_DEADLINE
        )
        with convert_program_errors():
            self.clingo_solver.ground_base(text, rules, self.deadline if is_large else None)

    def _ground_guards(self, guards: Iterable[str]) -> None:
        """Ground the builtin rules for those of the guard atoms `guards` that are new. Under a
        redefinition this does nothing, because everything was grounded at construction.
        """
        new_guards = [
            guard for guard in dict.fromkeys(guards) if guard not in self._grounded_guards
        ]
        if not new_guards or not self.preserves_semantics:
            return
        self.deadline.raise_if_expired()
        names = sorted({guard.partition("(")[0] for guard in new_guards})
        self.clingo_solver.ground_batch(names, new_guards, self._facts.flush_member_facts())
        self._grounded_guards.update(new_guards)

    def _read_answer_set(self, model: clingo.Model) -> AnswerSet:
        """Return the graph, shown atoms, costs and objective value of the clingo `model`."""
        is_true = model.is_true
        shown = tuple(
            sorted(atom for atom, literal in self._shown_literals.items() if is_true(literal))
        )
        costs = {p: sum(w for x, w in terms if is_true(x)) for p, terms in self.cost_terms.items()}
        objective_value = sum(w for x, w in self._active_objective or () if is_true(x))
        return AnswerSet(
            self._read_graph(model),
            ShownAtomsAndCosts(shown, costs),
            self.last_connected,
            objective_value,
        )

    def _read_graph(self, model: clingo.Model) -> Graph:
        """Return the graph of `model`. If all statements are grounded, set `last_connected`."""
        if self.has_objective or not self.preserves_semantics:
            self.last_connected = np.array([*map(model.is_true, self._row_literals)], np.bool_)
        if not self.preserves_semantics:
            literals = self._relation_literals.items()
            self.last_relations = frozenset(
                c if model.is_true(x) else c.negation for c, x in literals
            )
        true_claims = [
            claim for claim, literal in self.edge_literals.items() if model.is_true(literal)
        ]
        edges = (tuple((c.x, c.y) for c in true_claims if c.kind == kind) for kind in _EDGE_KINDS)
        return Graph(self.problem.variables, *edges)


@cache
def _build_batch_rules() -> dict[str, str]:
    """Return, for each guard predicate, the builtin rules that depend on it, rewritten for
    `Solver.ground_batch`.
    """
    return {
        name: "\n".join(
            syntax.restrict_to_batch(definition.text, [name])
            for definition in load_builtin_manifest().definitions.values()
            if (name, arity) in definition.referenced_predicates
            and definition.derived_predicates.isdisjoint(_GUARD_ARITIES.items())
        )
        for name, arity in _GUARD_ARITIES.items()
    }
