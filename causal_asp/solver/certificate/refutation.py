"""The checker's calls to plain clingo: it proves patterns and lemmas, and applies the user's rules.

Each call grounds one program and asks whether it has an answer set. There is no propagator.
"""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import batched, permutations
from pathlib import Path

import clingo
import numpy as np
from clingo.ast import AST, ASTType
from platformdirs import user_cache_path

from asp import syntax
from asp.deadline import Deadline
from asp.options import format_constants
from asp.overflow import ground_with_checks
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Graph
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.core.statements import Ints, list_mask_members
from causal_asp.io.encoding_files import DEFINITION_FILES, ENCODINGS_DIRECTORY, NOTATION_FILE
from causal_asp.io.file_access import read_utf8
from causal_asp.solver.certificate.proof_file import AtomKind
from causal_asp.solver.grounding.argument_order import normalise_argument_order
from causal_asp.solver.grounding.facts import EDGE_PREDICATES, FactFormatter
from causal_asp.solver.grounding.referenced_atoms import ReferencedAtoms
from causal_asp.solver.grounding.rule_files import convert_program_errors, read_rules

LEMMAS_PER_PROGRAM = 32
_RESTRICTION_TYPES = {"Rule", "External", "Edge", "Heuristic", "Defined", "Definition"}
_OUTPUT_TYPES = {"ShowSignature", "ShowTerm", "ProjectAtom", "ProjectSignature"}
_FACE_PREDICATES = "separated", "above", "open", "parent"  # in faces.lp, by `AtomKind`
# A lemma's atoms are defined by a renamed copy of these predicates. A certificate therefore cannot
# add a query or an experiment that a user's rule would read.
_COPIED_PREDICATES = re.compile(
    r"\b(?=(experiment|member|arrow|arc|reaches|query|source|passes|points_at|connected)[(/])"
)
_LEMMA_RULES = """
% _proof_atom(A,Kind,J,X,Y,S) describes the atom A, and _proof_true(A) is its truth value.
_proof_experiment(J) :- _proof_atom(_,_,J,_,_,_).
_proof_query(X,Y,S,J) :- _proof_atom(_,0,J,X,Y,S), not query(X,Y,S,J).
_proof_true(A) :- _proof_atom(A,0,J,X,Y,S), query(X,Y,S,J), not connected(X,Y,S,J).
_proof_true(A) :- _proof_atom(A,0,J,X,Y,S), _proof_query(X,Y,S,J), not _proof_connected(X,Y,S,J).
_proof_true(A) :- _proof_atom(A,1,J,X,_,S), _proof_reaches(X,Y,J), _proof_member(Y,S).
_proof_true(A) :- _proof_atom(A,2,J,X,_,S), _proof_arrow(Y,X,J), not _proof_member(Y,S).
_proof_true(A) :- _proof_atom(A,3,J,X,Y,_), _proof_arrow(X,Y,J).

% No set separates a linked pair, and the set of its ancestors separates any other pair. Both follow
% from the encodings, but clingo would take exponential time to derive that.
_proof_contradiction :- _proof_atom(A,0,(),X,Y,_), linked(X,Y), _proof_true(A).
_proof_contradiction :- _proof_atom(A,0,(),X,Y,S), pair(X,Y), not linked(X,Y), not _proof_true(A),
                        upstream(Z,X,Y) : _proof_member(Z,S);
                        not upstream(Z,X,Y) : variable(Z), not _proof_member(Z,S).
:- _proof_contradiction.

% An answer set is a graph in which every literal of some lemma is false.
1 { _proof_violated(L) : _proof_lemma(L) } 1.
:- _proof_violated(L), _proof_literal(L,A,0), _proof_true(A).
:- _proof_violated(L), _proof_literal(L,A,1), not _proof_true(A).
"""


def prove_pattern(size: int, degree: int, terms: Ints, settings: Settings) -> bool:
    """Return whether the coefficients of the true literals among `terms` sum to at least `degree`,
    in every projection onto `size` nodes of a graph in the class of `settings`.

    A proved pattern is cached, under the hash of the clingo version and the whole program.
    """
    is_coupled, has_parents = terms[1].any(), terms[0].max() >= AtomKind.HAS_PARENT_OUTSIDE_SET
    if has_parents and (is_coupled or settings.model != Model.DAG):
        return False  # faces.lp does not define these atoms
    graph_class = "dag" if has_parents else "acyclic"  # a projection of a DAG has confounders
    if settings.model == Model.CYCLIC:
        graph_class = "sigma" if settings.separation == Separation.SIGMA else "cyclic"
    elements = (
        f"{coefficient},{index}: {'not ' if is_negated else ''}{_FACE_PREDICATES[kind]}{(*atom,)}"
        for index, (kind, *atom, is_negated, coefficient) in enumerate(terms.T.tolist())
    )
    constants = f"k={size}", f"class={graph_class}", "lifted=1", f"coupled={int(is_coupled)}"
    text = _read_encodings("faces") + format_constants([f"--const={each}" for each in constants])
    text += f":- #sum {{ {'; '.join(elements)} }} >= {degree}."
    digest = hashlib.sha256(f"{clingo.__version__}\n{text}".encode()).hexdigest()
    marker_path = user_cache_path("causal-asp") / "proved-patterns" / digest
    with suppress(OSError):
        if marker_path.is_file():
            return True
    if _is_satisfiable(text):
        return False
    with suppress(OSError):
        marker_path.parent.mkdir(parents=True, exist_ok=True)
        marker_path.touch()
    return True


class GraphSpace:
    """The graphs that the builtin encodings, the knowledge and the user's rules of `problem` allow.

    Statements are not enforced. Raises `InputError`, naming the rule, unless every rule only
    excludes graphs, since patterns are proved for the builtin definitions and the builtin cost.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rules, builtin_predicates = _read_restrictions(problem)
        referenced_atoms = ReferencedAtoms(problem, self._rules, builtin_predicates)
        self._text = _read_encodings(*DEFINITION_FILES)
        self._text += referenced_atoms.format_input(FactFormatter(problem))
        self._has_statements = referenced_atoms.needs_statements
        if edge_rules := [
            x for x in self._rules if syntax.get_derived_predicates(x) & EDGE_PREDICATES
        ]:
            self._check_derived_edges(edge_rules[0])

    def has_graph(self, graph: Graph) -> bool:
        """Return whether an answer set has exactly the edges of `graph`."""
        names, terms = graph.variables, FactFormatter(self._problem).variable_terms
        present = {
            "edge": set(graph.directed),
            "confounder": {*graph.bidirected, *((y, x) for x, y in graph.bidirected)},
        }
        constraints = (
            f":- {'not ' if (names[x], names[y]) in pairs else ''}{name}({terms[x]},{terms[y]}).\n"
            for name, pairs in present.items()
            for x, y in permutations(range(len(names)), 2)
        )
        return _is_satisfiable(self._text + "".join(constraints), self._rules)

    def prove_lemmas(self, lemmas: Sequence[Ints], atoms: Ints) -> bool:
        """Return whether every graph satisfies all `lemmas`: clauses of literals over `atoms`."""
        remaining = [lemma for lemma in lemmas if not self._holds_in_projection(lemma, atoms)]
        batch_size = len(lemmas) + 1 if self._has_statements else LEMMAS_PER_PROGRAM
        return not any(
            _is_satisfiable(self._text + self._format_lemmas(batch, atoms), self._rules)
            for batch in batched(remaining, batch_size, strict=False)
        )

    def _holds_in_projection(self, lemma: Ints, atoms: Ints) -> bool:
        """Return whether `lemma` is a core that holds in all graphs on just its own variables.

        That suffices, since latent projection preserves separations, and acyclicity.
        """
        kind, regime, x, y, mask = atoms[:, lemma >> 1]
        if len(lemma) < 2 or (kind != AtomKind.SEPARATED).any():
            return False
        settings, terms = self._problem.settings, FactFormatter(self._problem).variable_terms
        members = list_mask_members(int(np.bitwise_or.reduce(regime | 1 << x | 1 << y | mask)))
        model = Model.ACYCLIC if settings.model == Model.DAG else settings.model
        text = _read_encodings("graph") + f"model({model}). separation({settings.separation}).\n"
        text += "".join(f"variable({terms[member]}).\n" for member in members)
        return not _is_satisfiable(text + self._format_lemmas([lemma], atoms))

    def _format_lemmas(self, lemmas: Sequence[Ints], atoms: Ints) -> str:
        """Return the rules and facts that require a graph to violate one of `lemmas`."""
        facts, lines = FactFormatter(self._problem), [f"_proof_lemma(1..{len(lemmas)})."]
        for number, lemma in enumerate(lemmas, 1):
            lines += (f"_proof_literal({number},{x >> 1},{x & 1})." for x in lemma.tolist())
        for index in np.unique(np.concatenate(lemmas) >> 1).tolist():
            kind, regime, x, y, mask = atoms[:, index].tolist()
            arguments = facts.format_set(regime), facts.format_pair(x, y), facts.format_set(mask)
            lines.append(f"_proof_atom({index},{kind},{','.join(arguments)}).")
        lines += (f"_proof_{fact}" for fact in facts.flush_member_facts().split("\n")[:-1])
        copy = _COPIED_PREDICATES.sub("_proof_", _read_encodings("intervention", "connection"))
        return "\n".join([copy, _LEMMA_RULES, *lines])

    def _check_derived_edges(self, rule: AST) -> None:
        """Raise `InputError` if the rules, of which `rule` is the first to derive an edge, may
        derive one that the graph class lacks.
        """
        control = _ground_program(self._text, self._rules)  # must outlive its symbolic atoms
        pairs = set(permutations(map(clingo.String, self._problem.variables), 2))
        for name, arity in EDGE_PREDICATES:
            is_allowed = name == "edge" or self._problem.settings.model != Model.DAG
            for atom in control.symbolic_atoms.by_signature(name, arity):
                if not (is_allowed and tuple(atom.symbol.arguments) in pairs):
                    raise InputError(
                        f"{syntax.format_location(rule)}: a certificate cannot cover rules that "
                        f"derive {atom.symbol}, which is outside the graph class."
                    )


@convert_program_errors()
def _read_restrictions(problem: Problem) -> tuple[list[AST], set[syntax.Signature]]:
    """Return the user's rules of `problem`, ready to ground, and the builtin predicates. Raise
    `InputError` for a rule that may do more than exclude graphs.
    """
    settings = problem.settings
    rules = [rule for path in settings.rules for rule in read_rules(Path(path))]
    texts = [*(each.rules for each in problem.knowledge), format_constants(settings.clingo_options)]
    rules += (rule for text in texts for rule in syntax.parse_program(text))
    declarations = {f"variable({clingo.String(name)})." for name in problem.variables}
    rules = [
        x for x in rules if x.ast_type.name not in _OUTPUT_TYPES and str(x) not in declarations
    ]
    if not rules:
        return [], set()
    encodings = syntax.parse_program(_read_encodings(*DEFINITION_FILES, "objective"))
    builtin = {("plus", 3)}.union(*map(syntax.get_referenced_predicates, encodings))
    identifiers = {*re.findall(r"\w+", " ".join(map(str, encodings))), *Model, *Separation}
    for rule in rules:
        redefined = syntax.get_derived_predicates(rule) & builtin
        if (
            rule.ast_type.name not in _RESTRICTION_TYPES
            or redefined - (EDGE_PREDICATES if rule.ast_type == ASTType.Rule else set())
            or (rule.ast_type == ASTType.Definition and rule.name in identifiers)
            or any(atom.name.startswith("_proof_") for atom in syntax.find_atoms(rule))
        ):
            raise InputError(
                f"{syntax.format_location(rule)}: a certificate cannot cover '{rule}'. It covers "
                "rules that exclude graphs, but no weak constraint, script or redefinition."
            )
    notation = syntax.parse_program(ENCODINGS_DIRECTORY / NOTATION_FILE)
    undefined = set().union(*map(syntax.get_referenced_predicates, rules))
    undefined -= set().union(*map(syntax.get_derived_predicates, rules))
    needs_notation = any(undefined & syntax.get_derived_predicates(rule) for rule in notation)
    rules += normalise_argument_order([rules], problem.variable_index, Deadline())
    return rules + notation if needs_notation else rules, builtin


@cache
def _read_encodings(*names: str) -> str:
    """Return the concatenated text of the builtin encodings `names`, given without a suffix."""
    return "".join(f"{read_utf8(ENCODINGS_DIRECTORY / f'{name}.lp')}\n" for name in names)


def _ground_program(text: str, rules: Sequence[AST]) -> clingo.Control:
    """Return a new `Control` with the source `text` and the parsed `rules` grounded."""
    messages = list[str]()
    options = ["--warn=none", "--configuration=trendy"]
    control = clingo.Control(options, syntax.make_logger(messages))
    with convert_program_errors():
        ground_with_checks(control, text, rules, messages)
    return control


def _is_satisfiable(text: str, rules: Sequence[AST] = ()) -> bool:
    """Return whether the source `text` and the parsed `rules` have an answer set."""
    control = _ground_program(text, rules)
    with control.solve(async_=True) as handle:
        while not handle.wait(0.1):  # a blocking call would ignore Ctrl-C
            pass
        if (result := handle.get()).unknown:
            raise KeyboardInterrupt
        return bool(result.satisfiable)
