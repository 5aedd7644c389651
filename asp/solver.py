"""A multi-shot clingo solver with incremental grounding, assumptions and deadlines."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import clingo
from clingo.ast import AST

from asp.deadline import Deadline
from asp.overflow import ground_with_checks
from asp.syntax import Signature, make_logger

MAX_COST = 2**31 - 1  # clingo's weights and their sums overflow above this
MAX_UNDECIDED_CALLS = 8
CANCEL_CHECK_SECONDS = 0.05
RULES_PER_CHECK = 1000


@dataclass(frozen=True)
class Core:
    """An unsatisfiable core: assumption literals that cannot all hold. If it is empty, the program
    has no answer set.
    """

    literals: tuple[int, ...]


@dataclass(frozen=True)
class Undecided:
    """The result of a solve call that reached its conflict limit."""


WeightedLiterals = Sequence[tuple[int, int]]  # (literal, weight) pairs


class _DeadlineObserver(clingo.Observer):
    """Aborts grounding at `deadline`. clingo stops grounding only if a callback raises."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline: Deadline | None = deadline
        self._rule_counter = count()

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        """Check the deadline once every `RULES_PER_CHECK` ground rules (clingo callback)."""
        if not next(self._rule_counter) % RULES_PER_CHECK and self.deadline:
            self.deadline.raise_if_expired()


class _LiteralReader(clingo.Propagator):
    """Reads the solver literals of `literals` at the start of the next solve call."""

    def __init__(self, literals: Sequence[int]) -> None:
        self._literals, self.solver_literals = literals, list[int]()

    def init(self, init: clingo.PropagateInit) -> None:
        for literal in map(init.solver_literal, self._literals):
            value = init.assignment.value(literal)
            self.solver_literals.append(literal if value is None else {True: 1, False: -1}[value])
        self._literals = ()


class Solver:
    """A wrapper of one `clingo.Control`, created with the command-line `arguments`.

    Literals are clingo's program literals: non-zero integers, negated by their sign. The solving
    methods raise `DeadlineExceededError` when their deadline expires. If `statistics` is given, it
    accumulates the choices, conflicts and cores of every call.
    """

    def __init__(
        self, arguments: Sequence[str] = (), statistics: Counter[str] | None = None
    ) -> None:
        self._statistics = statistics
        self.is_blocking = False  # set it if a propagator enforces the deadline
        self._messages: list[str] = []
        self.control = clingo.Control(arguments, make_logger(self._messages))
        # clingo's cleanup step would visit every atom on every solve call.
        self.control.enable_cleanup = False
        self._batch_counter = count()
        self._options: dict[str, str] = {}

    def ground_base(
        self, text: str, statements: Iterable[AST] = (), deadline: Deadline | None = None
    ) -> None:
        """Ground the base program, made of the source `text` and the parsed `statements`.

        Any clingo error or warning, or an integer overflow in `statements`, raises `ProgramError`.
        Checking a `deadline` needs an observer that slows down all later grounding, so pass one
        only for a large program.
        """
        if deadline:
            self.control.register_observer(observer := _DeadlineObserver(deadline))
        ground_with_checks(self.control, text, statements, self._messages)
        if deadline:
            observer.deadline = None

    def add_batch_rules(self, name: str, rules: str) -> None:
        """Register `rules` as the program part `name`, for `ground_batch`. Each guard atom `g` in
        their bodies must be written as `_new(_batch,g)`; see `syntax.restrict_to_batch`.
        """
        self.control.add(name, ["_batch"], rules)

    def ground_batch(self, names: Iterable[str], guards: Iterable[str], facts: str) -> None:
        """Add `facts` and ground the program parts `names` for exactly the guard atoms `guards`. No
        guard may have occurred in an earlier batch.
        """
        batch = next(self._batch_counter)
        guard_facts = "".join(f"_new({batch},{guard})." for guard in guards)
        self.control.add(f"_facts{batch}", [], facts + guard_facts)
        parts = [(name, [clingo.Number(batch)]) for name in names]
        self.control.ground([(f"_facts{batch}", []), *parts])

    def get_atoms(self, signature: Signature) -> list[clingo.SymbolicAtom]:
        """Return the ground atoms of the predicate `signature`, a (name, arity) pair, except those
        that the grounder has found to be false.
        """
        atoms = self.control.symbolic_atoms.by_signature(*signature)
        return [atom for atom in atoms if atom.literal]

    def get_literal(self, atom: str) -> int:
        """Return a program literal for the ground atom with the text `atom`.

        For a fact, or an atom that cannot be derived, each call creates a new constant literal, so
        distinct atoms always have distinct literals.
        """
        symbolic_atom = self.control.symbolic_atoms[clingo.parse_term(atom)]
        if symbolic_atom is not None and symbolic_atom.is_fact:
            return self.add_conjunction([])
        return (
            symbolic_atom.literal
            if symbolic_atom is not None and symbolic_atom.literal
            else self.add_disjunction([])
        )

    def get_solver_literals(self, literals: Sequence[int], deadline: Deadline) -> list[int]:
        """Return clingo's internal literal for each program literal in `literals`.

        Equal results are equivalent in every answer set. 1 is always true, and -1 always false.
        """
        reader = _LiteralReader(literals)
        if literals:
            self.control.register_propagator(reader)
            self.solve([], id, deadline, conflict_limit=1)
        # `init` is not called if the program is unsatisfiable, when any value is right.
        return reader.solver_literals or [-1] * len(literals)

    def add_choice_atoms(self, atom_count: int) -> list[int]:
        """Return `atom_count` new atoms, each of which may be true or false."""
        with self.control.backend() as backend:
            atoms = [backend.add_atom() for _ in range(atom_count)]
            backend.add_rule(atoms, choice=True)
        return atoms

    def add_disjunction(self, literals: Iterable[int]) -> int:
        """Return a new literal that is true if and only if at least one of `literals` is."""
        return self._define_atom([[literal] for literal in literals])

    def add_conjunction(self, literals: Iterable[int]) -> int:
        """Return a new literal that is true if and only if all of `literals` are."""
        return self._define_atom([list(literals)])

    def add_at_most(self, terms: WeightedLiterals, max_weight: int) -> int:
        """Return a new literal that is true if and only if the weights of the true literals of
        `terms` sum to at most `max_weight`. Weights may be negative.
        """
        min_weight = sum(weight for _, weight in terms if weight < 0)
        normalised_terms = [(x if weight > 0 else -x, abs(weight)) for x, weight in terms if weight]
        if not 0 <= max_weight - min_weight < sum(weight for _, weight in normalised_terms):
            return self.add_disjunction([]) if max_weight < min_weight else self.add_conjunction([])
        with self.control.backend() as backend:
            excess: int = backend.add_atom()
            backend.add_weight_rule([excess], max_weight - min_weight + 1, normalised_terms)
        return -excess

    def set_objective(self, terms: WeightedLiterals) -> None:
        """Make the weighted sum of `terms` the objective of `minimise_objective`.

        The objective has a single priority level: with several levels and assumptions, clingo 5.8's
        core-guided search can enter a loop that cannot be cancelled.
        """
        self.control.remove_minimize()
        with self.control.backend() as backend:
            backend.add_minimize(0, terms)

    def add_nogoods(self, nogoods: Iterable[Sequence[int]]) -> None:
        """Add an integrity constraint for each of `nogoods`: its literals may not all be true."""
        with self.control.backend() as backend:
            for nogood in nogoods:
                backend.add_rule([], nogood)

    def add_nogood(self, literals: Iterable[int]) -> None:
        """Add a permanent integrity constraint that forbids all of `literals` from being true."""
        self.add_nogoods([list(literals)])

    def solve[Answer](
        self,
        assumptions: Sequence[int],
        read_model: Callable[[clingo.Model], Answer],
        deadline: Deadline,
        conflict_limit: int | None = None,
    ) -> Answer | Core | Undecided:
        """Find one answer set under `assumptions`, ignoring the objective.

        Return `read_model(model)` for it, a `Core` of `assumptions` if there is none, or
        `Undecided` after `conflict_limit` conflicts.
        """
        answers: list[Answer] = []
        self._set_solve_options("auto", "ignore", model_limit=1, conflict_limit=conflict_limit)
        core = self._run_search(
            assumptions, deadline, lambda model: answers.append(read_model(model))
        )
        return answers[0] if answers else core or Undecided()

    def minimise_objective(
        self,
        assumptions: Sequence[int],
        deadline: Deadline,
        on_model: Callable[[clingo.Model], object],
        on_bound: Callable[[int], object] = lambda _: None,
        max_cost: int | None = None,
        conflict_limit: int | None = None,
    ) -> bool:
        """Minimise the objective over the answer sets that satisfy `assumptions` and cost at most
        `max_cost`. Call `on_model` with each improving model and `on_bound` with each lower bound.

        Return True if the last model is optimal or none exists, and False if `conflict_limit` was
        reached or `on_model` stopped the search by returning False.
        """
        has_no_objective = is_stopped = False

        def report_model(model: clingo.Model) -> bool:
            nonlocal has_no_objective, is_stopped
            # Without an objective, clingo would enumerate all models.
            is_stopped, has_no_objective = on_model(model) is False, not model.cost
            return not (is_stopped or has_no_objective)

        def report_core(bounds: Sequence[int]) -> None:
            if self._statistics is not None:
                self._statistics["cores"] += 1
            on_bound(bounds[0])

        self._set_solve_options(
            "auto", "opt" if max_cost is None else f"opt,{max_cost}", conflict_limit=conflict_limit
        )
        outcome = self._run_search(assumptions, deadline, report_model, report_core)
        return not is_stopped and (has_no_objective or not isinstance(outcome, Undecided))

    def compute_consequences(
        self, mode: str, assumptions: Sequence[int], deadline: Deadline
    ) -> set[clingo.Symbol] | None:
        """Return the shown atoms that hold in some (`mode` "brave") or all ("cautious") answer sets
        under `assumptions`, or None if there is no answer set.
        """
        estimates: deque[set[clingo.Symbol] | None] = deque([None], maxlen=1)
        self._set_solve_options(mode, "ignore")
        self._run_search(
            assumptions, deadline, lambda model: estimates.append({*model.symbols(shown=True)})
        )
        return estimates[-1]

    def set_opt_strategy(self, strategy: str) -> None:
        """Set clingo's `--opt-strategy` to `strategy` on all threads, for later calls."""
        solvers: Any = self.control.configuration.solver
        for thread in range(len(solvers)):
            solvers[thread].opt_strategy = strategy

    def _define_atom(self, bodies: Sequence[Sequence[int]]) -> int:
        """Return a new atom that is true if and only if one of the conjunctions `bodies` is."""
        with self.control.backend() as backend:
            atom: int = backend.add_atom()
            for body in bodies:
                backend.add_rule([atom], body)
            if not bodies:  # clingo would reuse the number of an atom that occurs in no rule
                backend.add_rule([], [atom])
        return atom

    def _set_solve_options(
        self, enum_mode: str, opt_mode: str, model_limit: int = 0, conflict_limit: int | None = None
    ) -> None:
        """Set clingo's solve options, writing only those that changed since the last call. A
        `model_limit` of 0 and a `conflict_limit` of None mean no limit.
        """
        options = {
            "enum_mode": enum_mode,
            "opt_mode": opt_mode,
            "models": str(model_limit),
            "solve_limit": "umax" if conflict_limit is None else str(max(conflict_limit, 1)),
        }
        for key, value in options.items() - self._options.items():
            setattr(self.control.configuration.solve, key, value)
        self._options = options

    def _run_search(
        self,
        assumptions: Sequence[int],
        deadline: Deadline,
        on_model: Callable[[clingo.Model], bool | None],
        on_unsat: Callable[[Sequence[int]], Any] | None = None,
    ) -> Core | Undecided | None:
        """Run one clingo solve call under `assumptions`, polling `deadline`.

        Return a `Core` if there is no answer set, None if the search space was exhausted, and
        `Undecided` if the search stopped early.
        """
        deadline.raise_if_expired()
        errors: list[BaseException] = []

        def report_model(model: clingo.Model) -> bool | None:
            try:
                return on_model(model)
            except BaseException as error:  # clingo would replace it by a RuntimeError
                errors.append(error)
                return False

        mode: Any = {"yield_": True} if self.is_blocking else {"async_": True}
        try:
            with self.control.solve(assumptions, report_model, on_unsat, **mode) as handle:
                # `wait` returns as soon as the search ends. Leaving the block cancels the search.
                while not (
                    self.is_blocking
                    or handle.wait(min(CANCEL_CHECK_SECONDS, deadline.remaining_seconds))
                ):
                    deadline.raise_if_expired()
                result = handle.get()
                if errors:
                    raise errors[0]
                if result.unsatisfiable:
                    return Core(tuple(handle.core()))
                return None if result.exhausted else Undecided()
        finally:
            if self._statistics is not None:
                counts = self.control.statistics["solving"]["solvers"]
                self._statistics.update({key: int(counts[key]) for key in ("choices", "conflicts")})


def minimise_core(core: Core, solve: Callable[[Sequence[int]], object]) -> Core:
    """Return a subset of `core` by deletion-based minimisation, testing the last literal first.

    `solve(assumptions)` returns a `Core` if they are unsatisfiable. Any other result keeps the
    tested literal, so the subset is minimal only if no call is undecided. After
    `MAX_UNDECIDED_CALLS` undecided calls, all remaining literals are kept.
    """
    necessary: list[int] = []
    untested, undecided_count = list(core.literals), 0
    while untested and undecided_count < MAX_UNDECIDED_CALLS:
        literal = untested.pop()
        result = solve(necessary + untested)
        if isinstance(result, Core):
            core_literals = set(result.literals)
            untested = [other for other in untested if other in core_literals]
        else:
            necessary.insert(0, literal)
            undecided_count += isinstance(result, Undecided)
    return Core((*untested, *necessary))
