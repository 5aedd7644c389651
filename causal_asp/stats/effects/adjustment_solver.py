"""Solver literals for effect identification, from `adjustment.lp` and `instruments.lp`."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from asp import syntax
from asp.solver import Solver
from causal_asp.core.graph import Pair
from causal_asp.core.result_data import NameSet
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.solver.grounding.causal_solver import CausalSolver
from causal_asp.solver.grounding.rule_files import convert_program_errors, read_rules

ADJUSTMENT_FILE = "adjustment.lp"
ENCODING_FILES = ADJUSTMENT_FILE, "instruments.lp"
_GUARDS = ("effect", 2), ("proposal", 3)


class IdentificationStrategy(NamedTuple):
    """Adjustment for `adjustment_set` or, if there are `instruments`, their use conditional on that
    set.
    """

    adjustment_set: NameSet = ()
    instruments: NameSet = ()


class AdjustmentSolver(CausalSolver):
    """A solver with literals about the effect of x on y, for any `pair` (x, y). Rules are grounded
    on demand.
    """

    # The nodes on which the rows were selected. Every adjustment set includes them.
    selection_nodes: NameSet = ()

    def get_identified_literal(self, pair: Pair) -> int:
        """Return a literal that is true if the graph has a valid adjustment set for `pair`."""
        return self._get_literal(f"valid({self._ground_effect(pair)},ancestors)")

    def get_validity_literal(
        self, pair: Pair, strategy: IdentificationStrategy | None, instruments: NameSet = ()
    ) -> int:
        """Return a literal that is true if `strategy` is valid for `pair`.

        If `strategy` is None, it refers to `instruments` and the set that the literals of
        `get_membership_literals` choose.
        """
        set_term = "any"
        if strategy:
            mask = sum(1 << self.problem.variable_index[name] for name in strategy.adjustment_set)
            set_term, instruments = self._facts.format_set(mask), strategy.instruments
        proposal = f"{self._ground_effect(pair)},{set_term}"
        for file in ENCODING_FILES if instruments else [ADJUSTMENT_FILE]:
            self._ground_new_guards(file, f"proposal({proposal})")
        atoms = [f"instrument({self._format_variable(z)},{proposal})" for z in instruments]
        return self.clingo_solver.add_conjunction(
            map(self._get_literal, atoms or [f"valid({proposal})"])
        )

    def get_membership_literals(self, pair: Pair, set_term: str = "any") -> dict[str, int]:
        """Return, for each candidate covariate of `pair`, a literal that is true if it is in the
        set `set_term`.

        That is "any", a set that the solver chooses freely, or "ancestors", the canonical set that
        is valid if any set is.
        """
        names = (z for z in self.problem.variables if z not in (*pair, *self.selection_nodes))
        return {
            z: self._get_literal(
                f"adjusts({self._format_variable(z)},{self._ground_effect(pair)},{set_term})"
            )
            for z in names
        }

    def get_feedback_literal(self, pair: Pair) -> int:
        """Return a literal that is true if the cause in `pair` is a descendant of a variable on its
        causal paths to the outcome.
        """
        return self._get_literal(
            f"off_limits({self._format_variable(pair[0])},{self._ground_effect(pair)})"
        )

    def _format_variable(self, name: str) -> str:
        """Return the ASP term for the variable `name`."""
        return self._facts.variable_terms[self.problem.variable_index[name]]

    def _ground_effect(self, pair: Pair) -> str:
        """Ground the adjustment rules for `pair` once, and return its ASP arguments `X,Y`."""
        effect = ",".join(map(self._format_variable, pair))
        proposals = (f"proposal({effect},{term})" for term in ("ancestors", "any"))
        self._ground_new_guards(ADJUSTMENT_FILE, f"effect({effect})", *proposals)
        return effect

    def _ground_new_guards(self, file: str, *guards: str) -> None:
        """Ground the rules of the encoding `file` for those atoms in `guards` that are not yet
        grounded.
        """
        if new_guards := [
            guard for guard in guards if (file, guard) not in self._grounded_effect_guards
        ]:
            selection_facts = "".join(
                f"selected({self._format_variable(name)})." for name in self.selection_nodes
            )
            self.clingo_solver.ground_batch(
                [file], new_guards, self._facts.flush_member_facts() + selection_facts
            )
            self._grounded_effect_guards.update((file, guard) for guard in new_guards)

    @cached_property
    def _grounded_effect_guards(self) -> set[tuple[str, str]]:
        """The (file, guard atom) pairs that are grounded.

        The first access adds the rules to the solver: from the user's encodings directory if it has
        the file, and otherwise from the built-in one.
        """
        for file in ENCODING_FILES:
            custom_path = Path(self.problem.settings.encodings or ENCODINGS_DIRECTORY) / file
            statements = read_rules(
                custom_path if custom_path.exists() else ENCODINGS_DIRECTORY / file
            )
            with convert_program_errors():
                # Batch grounding would not report errors in the rules.
                Solver().ground_base("", statements)
            rules = (
                rule
                for rule in statements
                if syntax.get_derived_predicates(rule).isdisjoint(_GUARDS)
            )
            batched = (syntax.restrict_to_batch(str(rule), dict(_GUARDS)) for rule in rules)
            self.clingo_solver.add_batch_rules(file, "\n".join(batched))
        return set()
