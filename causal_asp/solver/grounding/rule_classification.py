"""`Program`: the encodings together with the user's edits and rules, classified by role.

This module alone assigns roles. A rule's role determines which solver techniques stay sound:

| role | the rule | what stays valid |
| --- | --- | --- |
| builtin | equals a builtin definition in canonical form | everything |
| pattern | is an integrity constraint that no graph violates | everything; it becomes a cut |
| restriction | excludes graphs, or defines a user predicate | every lower bound |
| preference | is a weak constraint | every lower bound, plus its minimum cost |
| redefinition | is anything else, or cannot be classified | the patterns that clingo proves |
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from clingo import String
from clingo.ast import AST, ASTType, SymbolicTerm

from asp import syntax
from asp.deadline import Deadline
from asp.options import format_constants
from asp.syntax import Signature, canonicalise_statement
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Kind
from causal_asp.core.problem import Problem
from causal_asp.core.result_data import RuleEdit, RuleRole
from causal_asp.io.encoding_files import (
    DEFINITION_FILES,
    ENCODING_FILES,
    ENCODINGS_DIRECTORY,
    FACETS_FILE,
    NOTATION_FILE,
    PATTERN_FILES,
)
from causal_asp.kernels.circuit import EMPTY_CIRCUIT, Circuit
from causal_asp.solver.grounding.argument_order import normalise_argument_order
from causal_asp.solver.grounding.builtin_manifest import load_builtin_manifest
from causal_asp.solver.grounding.facts import EDGE_PREDICATES
from causal_asp.solver.grounding.graph_rules import PENALTY_PREDICATE, GraphRules
from causal_asp.solver.grounding.referenced_atoms import ReferencedAtoms
from causal_asp.solver.grounding.rule_files import convert_program_errors, read_rules
from causal_asp.solver.relaxation import patterns
from causal_asp.solver.relaxation.patterns import Pattern, PatternScope

SHOWN_PREDICATE = "_shown"
MAX_VARIABLES_FOR_ALL_SETS = 9  # beyond this, all sets are grounded only if all have statements
UNDEFINED_LINKS_MESSAGE = (
    "The rules redefine connection, so `linked` depends on all conditioning sets, which are too "
    f"many to ground for more than {MAX_VARIABLES_FOR_ALL_SETS} variables. Select fewer columns "
    "(--columns), or remove propagators and what rules, knowledge and --why say about links."
)
# The inducing paths of `features.lp` characterise inseparability only if these are unedited.
_CONNECTION_PREDICATES = {
    *(("ancestor", 2), ("member", 2), ("arrow", 3), ("arc", 3), ("reaches", 3)),
    *(("passes", 5), ("points_at", 4), ("connected", 4)),
}
_LINK_PREDICATES = {("linked", 2), ("inseparable", 2), ("induces", 3), ("upstream", 3)}
_INSEPARABLE_RULE = "inseparable(X,Y) :- pair(X,Y), connected(X,Y,S,()) : query(X,Y,S,())."
_RESERVED_PREDICATES = {("_new", 2), (PENALTY_PREDICATE, 3), (SHOWN_PREDICATE, 1)}
_COST_PREDICATES = {
    ("dependent", 5),
    ("independent", 5),
    ("violated", 5),
    ("unavoidable", 1),
    *_RESERVED_PREDICATES,
}
_RESTRICTION_TYPES = ASTType.Rule, ASTType.External, ASTType.Heuristic, ASTType.Edge
_SHOW_TYPES = ASTType.ShowSignature, ASTType.ShowTerm
_PROJECT_TYPES = ASTType.ProjectAtom, ASTType.ProjectSignature
_GROUNDED_ROLES = RuleRole.RESTRICTION, RuleRole.PREFERENCE
_KNOWLEDGE_ORIGIN = "the knowledge"
# Copies from earlier releases have facets on four variables in two intervention regimes. There is
# no projection table to verify them against, so they are ignored.
_OBSOLETE_FACET = re.compile(r"(?=.*\bthen\().*\bface\((\w+,){5}\w+\)")
_program_cache: WeakKeyDictionary[Problem, Program] = WeakKeyDictionary()


@dataclass
class Program:
    """The logic program of a problem, split by the role of each rule.

    Attributes
    ----------
    builtin_rule_keys
        The canonical forms of the builtin definitions that are present.
    rules, preferences, shows
        The user's rules to be grounded, weak constraints, and `#show` directives.
    facets, core_patterns
        The sound patterns from `facets.lp`, and from all other files.
    unproved_patterns
        Under a redefinition, all patterns. `facets` and `core_patterns` are then empty.
    core_pattern_texts
        The ASP source of `core_patterns`.
    circuit, min_preference_cost
        The user's rules compiled for the kernels; see `GraphRules`.
    edits
        The source location and role of each rule that was added or removed.
    preserves_semantics
        Whether no rule is a redefinition and no builtin rule was removed.
    preserves_cost
        Whether the cost of a graph is still the weight of the statements that `connected`
        contradicts, even if `connected` is redefined.
    needs_all_sets
        Whether `linked` is defined over `connected`, because that is redefined.
    feature_kinds
        The kinds of feature whose atoms have their documented meaning. `linked` is missing if it
        would need all conditioning sets and there are too many.
    """

    builtin_rule_keys: set[str] = field(default_factory=set)
    rules: list[AST] = field(default_factory=list)
    preferences: list[AST] = field(default_factory=list)
    shows: list[AST] = field(default_factory=list)
    core_patterns: list[Pattern] = field(default_factory=list)
    facets: list[Pattern] = field(default_factory=list)
    unproved_patterns: list[Pattern] = field(default_factory=list)
    core_pattern_texts: list[str] = field(default_factory=list)
    circuit: Circuit = EMPTY_CIRCUIT
    min_preference_cost: int | None = None
    edits: list[RuleEdit] = field(default_factory=list)
    preserves_semantics: bool = True
    preserves_cost: bool = True
    needs_all_sets: bool = False
    feature_kinds: tuple[Kind, ...] = tuple(Kind)

    @staticmethod
    def from_problem(problem: Problem, deadline: Deadline | None = None) -> Program:
        """Return the classified program of `problem`, cached for the lifetime of `problem`.

        `deadline` limits the analysis of user rules. Raises `InputError` for an invalid rule.
        """
        if problem not in _program_cache:
            with convert_program_errors():
                _program_cache[problem] = _RuleClassifier(
                    problem, deadline or Deadline()
                ).build_program()
        return _program_cache[problem]

    @property
    def has_rules(self) -> bool:
        """Whether there are user rules or weak constraints to ground."""
        return bool(self.rules or self.preferences)

    @property
    def has_heuristics(self) -> bool:
        """Whether the user's rules have a `#heuristic` directive."""
        return any(rule.ast_type == ASTType.Heuristic for rule in self.rules)

    @property
    def patterns(self) -> list[Pattern]:
        """All sound patterns: the facets, then the core patterns."""
        return self.facets + self.core_patterns

    def find_referenced_atoms(self, problem: Problem, rules: Sequence[AST]) -> ReferencedAtoms:
        """Return the builtin atoms of `problem` that must be grounded with `rules`."""
        return ReferencedAtoms(
            problem,
            rules,
            load_builtin_manifest().predicates,
            preserves_semantics=self.preserves_semantics,
            needs_all_sets=self.needs_all_sets,
        )

    def get_builtin_rules(
        self, *, include_objective: bool, excluded_predicates: Collection[Signature] = ()
    ) -> list[str]:
        """Return the text of each builtin rule that is present, and a `#show` for each feature.

        Rules that derive one of `excluded_predicates` are omitted, and so is `objective.lp` unless
        `include_objective` is true.
        """
        rule_texts = (
            definition.text
            for key, definition in load_builtin_manifest().definitions.items()
            if (key in self.builtin_rule_keys or definition.text.startswith("#defined"))
            and (include_objective or definition.file in DEFINITION_FILES)
            and definition.derived_predicates.isdisjoint(excluded_predicates)
            and not definition.text.startswith("#show")
        )
        return [*rule_texts, "#defined plus/3.", *(f"#show {kind}/2." for kind in Kind)]


class _RuleClassifier:
    """Reads the encodings and rule files of `problem`, and builds its `Program` by `deadline`."""

    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self._problem, self._deadline, self._program = problem, deadline, Program()
        self._manifest = load_builtin_manifest()
        settings = problem.settings
        self._scope = PatternScope(settings.model, settings.separation, problem.is_complete)
        self._directory = Path(settings.encodings or ENCODINGS_DIRECTORY)
        self._notation_path = next(
            filter(
                Path.exists, (self._directory / NOTATION_FILE, ENCODINGS_DIRECTORY / NOTATION_FILE)
            )
        )

    def build_program(self) -> Program:
        """Classify every rule and return the program."""
        program, problem = self._program, self._problem
        user_rules = list(self._iter_user_rules())
        removed = self._record_removals()
        derived = set().union(*(syntax.get_derived_predicates(rule) for rule, _ in user_rules))
        redefined = (
            derived
            if _is_builtin_notation(self._notation_path)
            else self._manifest.notation_predicates
        )
        self._redefined_notation = {
            name for name, _ in redefined & self._manifest.notation_predicates
        }
        roles = [(rule, self._classify_rule(rule, file)) for rule, file in user_rules]
        program.preserves_semantics &= all(role != RuleRole.REDEFINITION for _, role in roles)
        extends_graph_class = False
        if program.preserves_semantics and (
            grounded_rules := [rule for rule, role in roles if role in _GROUNDED_ROLES]
        ):
            graph_rules = GraphRules(problem, grounded_rules, self._deadline)
            extends_graph_class = not graph_rules.preserves_graph_class
            program.circuit, program.preserves_semantics = (
                graph_rules.circuit,
                not extends_graph_class,
            )
            program.min_preference_cost = graph_rules.min_preference_cost
        for (rule, role), (_, file) in zip(roles, user_rules, strict=True):
            if extends_graph_class and syntax.get_derived_predicates(rule) & EDGE_PREDICATES:
                role = RuleRole.REDEFINITION
            if role == RuleRole.PATTERN and not (
                program.preserves_semantics or file in PATTERN_FILES
            ):
                role = RuleRole.RESTRICTION  # the projection tables no longer prove it sound
            self._store_rule(rule, role, file)
        program.preserves_cost &= derived.isdisjoint(_COST_PREDICATES) and not any(
            _may_change_cost(rule) for rule, _ in user_rules
        )
        if not program.preserves_semantics:
            program.unproved_patterns = program.patterns
            program.core_patterns, program.facets, program.core_pattern_texts = [], [], []
        self._add_auxiliary_rules(derived)
        if (edited := derived | removed) & _CONNECTION_PREDICATES and not edited & _LINK_PREDICATES:
            self._redefine_links()
        return program

    def _iter_user_rules(self) -> Iterator[tuple[AST, str]]:
        """Yield each statement that is not builtin, with its origin: the name of its encoding file,
        "" for a rule file, or `_KNOWLEDGE_ORIGIN`. Builtin rules and unmodified pattern files are
        recorded in the program as a side effect.
        """
        program, sources = self._program, list[tuple[Path | str, str]]()
        for file in ENCODING_FILES:
            path = self._directory / f"{file}.lp"
            if file == FACETS_FILE:  # older copies have it in the top directory, or lack it
                candidate_paths = (
                    path,
                    self._directory / path.name,
                    ENCODINGS_DIRECTORY / f"{file}.lp",
                )
                path = next(filter(Path.exists, candidate_paths))
            builtin_patterns = (
                self._manifest.get_patterns(path, self._scope) if file in PATTERN_FILES else None
            )
            if builtin_patterns is None:
                sources.append((path, file))
            else:
                self._store_patterns(builtin_patterns, path.read_text("utf-8-sig"), file)
        sources += ((Path(path), "") for path in self._problem.settings.rules)
        sources += (
            (premise.rules, _KNOWLEDGE_ORIGIN)
            for premise in self._problem.knowledge
            if premise.rules
        )
        sources.append((format_constants(self._problem.settings.clingo_options), _KNOWLEDGE_ORIGIN))
        if self._problem.callbacks.propagator_templates:
            # It has no effect, but links are then grounded and no step assumes there are no rules.
            sources.append((":- linked(X,X).", _KNOWLEDGE_ORIGIN))
        key_by_text = {
            definition.text: key for key, definition in self._manifest.definitions.items()
        }
        variable_facts = {f"variable({String(name)})." for name in self._problem.variables}
        for source, file in sources:
            for rule in (
                read_rules(source) if isinstance(source, Path) else syntax.parse_program(source)
            ):
                if (text := str(rule)) in variable_facts:
                    continue
                key = key_by_text.get(text) or (
                    text if file == FACETS_FILE else canonicalise_statement(text)
                )
                is_user_show = rule.ast_type in _SHOW_TYPES and file in ("", _KNOWLEDGE_ORIGIN)
                if key in self._manifest.definitions and not is_user_show:
                    program.builtin_rule_keys.add(key)
                elif not (
                    rule.ast_type in _PROJECT_TYPES
                    or (file == FACETS_FILE and _OBSOLETE_FACET.match(text))
                ):
                    self._deadline.raise_if_expired()
                    yield rule, file

    def _record_removals(self) -> set[Signature]:
        """Record each builtin rule that is missing from the encodings as a removal, and return the
        predicates that those rules derive.
        """
        predicates: set[Signature] = set()
        for key, definition in self._manifest.definitions.items():
            if key not in self._program.builtin_rule_keys and not definition.text.startswith(
                ("#defined", "#show")
            ):
                self._program.preserves_semantics = False
                self._program.preserves_cost &= definition.file not in ("statements", "objective")
                self._program.edits.append(
                    RuleEdit(f"{definition.file}.lp", RuleRole.REMOVAL, definition.text)
                )
                predicates |= definition.derived_predicates
        return predicates

    def _redefine_links(self) -> None:
        """Replace the builtin rules for `inseparable`, which assume the builtin connection, with
        its definition: every set connects the pair. If there are too many sets, withdraw `linked`,
        and raise `InputError` if the rules or the knowledge use it.
        """
        program, problem = self._program, self._problem
        if len(problem.variables) <= MAX_VARIABLES_FOR_ALL_SETS or problem.is_complete:
            program.needs_all_sets = True
            program.rules += syntax.parse_program(_INSEPARABLE_RULE)
            program.builtin_rule_keys -= {
                key
                for key, definition in self._manifest.definitions.items()
                if ("inseparable", 2) in definition.derived_predicates
            }
            return
        program.feature_kinds = tuple(kind for kind in Kind if kind != Kind.LINKED)
        rules = [*program.rules, *program.preferences, *program.shows]
        if any(re.search(r"\b_?(linked|inseparable)\d*[(/]", str(rule)) for rule in rules) or any(
            claim.kind == Kind.LINKED for premise in problem.knowledge for claim in premise.claims
        ):
            raise InputError(UNDEFINED_LINKS_MESSAGE)

    def _classify_rule(self, rule: AST, file: str) -> RuleRole | None:
        """Return the role of `rule`, whose origin is `file`, or None for a directive that changes
        no answer set (`#show`, `#defined`). Raises `InputError` if it can derive a new variable.
        """
        self._deadline.raise_if_expired()
        if ("variable", 1) in syntax.get_derived_predicates(rule):
            raise InputError(
                f"{syntax.format_location(rule)}: `{rule}` would add a variable that the result "
                'lacks. Only a fact such as variable("L"). in a --rules file can add one, and '
                "only to a statement file: run `tests`, then `solve`."
            )
        ast_type = rule.ast_type
        if ast_type in _SHOW_TYPES or ast_type == ASTType.Defined:
            return None
        if ast_type == ASTType.Definition:
            return (
                RuleRole.REDEFINITION
                if rule.name in self._manifest.identifiers
                else RuleRole.RESTRICTION
            )
        if ast_type == ASTType.Minimize:
            return RuleRole.PREFERENCE
        if self._parse_patterns(rule, file) is not None:
            return RuleRole.PATTERN
        derivable_builtins = EDGE_PREDICATES if ast_type == ASTType.Rule else set()
        derived = syntax.get_derived_predicates(rule) - derivable_builtins
        is_restriction = ast_type in _RESTRICTION_TYPES and derived.isdisjoint(
            self._manifest.predicates | _RESERVED_PREDICATES
        )
        return RuleRole.RESTRICTION if is_restriction else RuleRole.REDEFINITION

    def _parse_patterns(self, rule: AST, file: str) -> tuple[Pattern, ...] | None:
        """Return the sound patterns that `rule` expresses, or None if it is not a sound pattern or,
        outside the facets `file`, uses a notation predicate that the user has redefined.
        """
        text = str(rule)
        if file != FACETS_FILE and any(f"{name}(" in text for name in self._redefined_notation):
            return None
        return patterns.parse_sound_patterns(text, self._scope)

    def _store_rule(self, rule: AST, role: RuleRole | None, file: str) -> None:
        """Append `rule`, from `file`, to the program's list for `role`, and record the edit."""
        program = self._program
        if role == RuleRole.PATTERN:
            self._store_patterns(self._parse_patterns(rule, file) or (), str(rule), file)
        elif rule.ast_type == ASTType.Minimize:
            # clingo counts equal tuples once. No builtin tuple ends in a string.
            tag = SymbolicTerm(rule.location, String("user"))
            program.preferences.append(rule.update(terms=[*rule.terms, tag]))
        elif rule.ast_type in _SHOW_TYPES:
            if str(rule) != "#show.":
                program.shows.append(rule)
        elif role or file in ("", _KNOWLEDGE_ORIGIN) or str(rule) != "#defined plus/3.":
            program.rules.append(rule)
        if role and file != _KNOWLEDGE_ORIGIN:
            location = rule.location.begin
            program.edits.append(RuleEdit(f"{Path(location.filename).name}:{location.line}", role))

    def _store_patterns(self, sound_patterns: Sequence[Pattern], text: str, file: str) -> None:
        """Add `sound_patterns`, which have the source `text` in `file`, to the program."""
        if file == FACETS_FILE:
            self._program.facets += sound_patterns
        else:
            self._program.core_patterns += sound_patterns
            self._program.core_pattern_texts.append(text)

    def _add_auxiliary_rules(self, derived: set[Signature]) -> None:
        """Normalise the argument order in the user's rules, and add the alias rules that this
        needs. Add `notation.lp` if they use one of its predicates that is not among those they
        derive, `derived`.
        """
        program = self._program
        groups = program.rules, program.preferences, program.shows
        referenced = set().union(
            *(syntax.get_referenced_predicates(rule) for group in groups for rule in group)
        )
        program.rules += normalise_argument_order(
            groups, self._problem.variable_index, self._deadline
        )
        if referenced & (self._manifest.notation_predicates - derived):
            program.rules += read_rules(self._notation_path)


def _is_builtin_notation(notation_path: Path) -> bool:
    """Return whether the file `notation_path` has the same canonical rules as the builtin one."""
    files = {notation_path, ENCODINGS_DIRECTORY / NOTATION_FILE}
    forms = (
        frozenset(canonicalise_statement(str(rule)) for rule in read_rules(file)) for file in files
    )
    return len(files) == 1 or len(set(forms)) == 1


def _may_change_cost(rule: AST) -> bool:
    """Return whether `rule` may change the cost at priority 0: it is a weak constraint without a
    non-zero constant priority, or a `#const` for a builtin identifier.
    """
    if rule.ast_type == ASTType.Minimize:
        return not re.fullmatch(r"-?[1-9]\d*", str(rule.priority))
    return bool(
        rule.ast_type == ASTType.Definition and rule.name in load_builtin_manifest().identifiers
    )
