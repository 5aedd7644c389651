"""Exporting a problem as one self-contained logic program for plain clingo."""

import re
from pathlib import Path

from asp.deadline import Deadline
from asp.options import merge_options
from asp.syntax import canonicalise_statement
from causal_asp.core.problem import Problem
from causal_asp.io.encoding_files import DEFINITION_FILES, ENCODINGS_DIRECTORY
from causal_asp.io.file_access import read_utf8
from causal_asp.solver.grounding.builtin_manifest import load_builtin_manifest
from causal_asp.solver.grounding.causal_solver import CausalSolver
from causal_asp.solver.grounding.facts import FactFormatter, check_total_weight
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.grounding.rule_files import read_rules

CLINGO_OPTIONS = ("--opt-strategy=bb", "--opt-heuristic=sign,model", "--quiet=1")
_DIRECTIVES = "#defined", "#show"


def render_logic_program(problem: Problem, *, include_patterns: bool = False) -> str:
    """Return `problem` as a logic program whose optimum is the problem's, in thousandths.

    If `include_patterns` is true, the core patterns are added as redundant constraints. Raises
    `InputError` if a user rule is invalid or the total weight overflows clingo's costs.
    """
    solver = CausalSolver(problem, Deadline())  # raises if one of the user's rules is invalid
    program, facts = solver.program, FactFormatter(problem)
    preference_weight = sum(abs(weight) for _, weight in solver.cost_terms.get(0, ()))
    check_total_weight(int(problem.merged.weight.sum()) + problem.offset + preference_weight)
    rules = [*program.rules, *program.preferences, *program.shows]
    heuristic = ["--heuristic=Domain"] if program.has_heuristics else []
    options = merge_options(CLINGO_OPTIONS, heuristic, problem.settings.clingo_options)
    directory = Path(problem.settings.encodings or ENCODINGS_DIRECTORY)
    sections = {
        f"clingo {' '.join(options)} FILE": "% solves this file. Costs are in thousandths.",
        **{
            f"From {name}.lp.": _render_encoding(directory / f"{name}.lp", program)
            for name in (*DEFINITION_FILES, "objective")
        },
        "The core patterns.": "\n".join(program.core_pattern_texts if include_patterns else ()),
        "Further rules.": "\n".join(map(str, rules)),
        "The variables and the knowledge.": (
            facts.format_graph_space() + facts.format_knowledge(switchable=False)
        ),
        "The atoms that the rules reference.": (
            program.find_referenced_atoms(problem, rules).format_facts(facts)
        ),
        "The statements.": f"{facts.format_statements()}unavoidable({problem.offset}).",
        "The sets.": f"#defined plus/3.\n{facts.flush_member_facts()}",
        "Two hard statements contradict each other.": (
            ":- #true." if problem.conflicting_hard_rows else ""
        ),
    }
    return "\n".join(f"% {title}\n{text.strip()}\n" for title, text in sections.items() if text)


def _render_encoding(path: Path, program: Program) -> str:
    """Return the builtin rules of `program` that belong to the encoding file `path`.

    That is the file's text, unless its rules are edited. Its comments then precede those rules.
    """
    definitions = {
        key: definition.text
        for key, definition in load_builtin_manifest().definitions.items()
        if definition.file == path.stem
    }
    file_keys = {canonicalise_statement(str(rule)) for rule in read_rules(path)}
    if file_keys == definitions.keys() <= program.builtin_rule_keys and (
        "#include" not in read_utf8(path)
    ):
        return read_utf8(path)
    comments = re.findall(r"^%(?!\*).*", read_utf8(path), re.MULTILINE)
    keys = (
        key
        for key in definitions
        if key in program.builtin_rule_keys or key.startswith(_DIRECTIVES)
    )
    return "\n".join([*comments, *map(definitions.__getitem__, keys)])
