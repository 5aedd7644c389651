"""Exporting a problem as a weighted partial MaxSAT formula.

The recursive rules are replaced with the tight encoding `elimination.lp`, whose ground program is
translated by Clark's completion, and with the clauses of `elimination.py`. Comments at the top of
the file map CNF variables to edges, and say how to recover the cost at priority 0:

    c cost 1 9001 0
    c variables ["A", "B"]
    c edge 1 ["A", "B"]
    c confounder 3 ["A", "B"]
"""

import gc
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations, permutations, product

from clingo.ast import AST, ASTType

from asp import syntax
from asp.deadline import Deadline
from asp.ground_program import Completion, GroundProgram
from asp.maxsat import Formula
from asp.solver import Solver, WeightedLiterals
from asp.syntax import ProgramError
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Kind
from causal_asp.core.problem import Problem, Query
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.solver.grounding.builtin_manifest import load_builtin_manifest
from causal_asp.solver.grounding.causal_solver import CausalSolver
from causal_asp.solver.grounding.elimination import HEAD, TAIL, encode_connections
from causal_asp.solver.grounding.facts import FactFormatter
from causal_asp.solver.grounding.graph_rules import collect_cost_terms, convert_weak_constraints
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.grounding.rule_files import read_rules

MAX_TOTAL_WEIGHT = 2**63 - 2  # the limit of the MaxSAT Evaluations

_WALK_PREDICATES = {("passes", 5), ("points_at", 4)}
_TRANSLATABLE_TYPES = ASTType.Rule, ASTType.Defined, ASTType.Definition, ASTType.Heuristic


@contextmanager
def _disable_garbage_collection() -> Iterator[None]:
    """Disable the cyclic garbage collector within the block. With millions of small clause lists,
    it would take a third of the run time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_disable_garbage_collection()
def build_wcnf_formula(problem: Problem, *, include_patterns: bool = False) -> Formula:
    """Return a MaxSAT formula with the optimal graphs of `problem`. Its weights are in thousandths.

    If `include_patterns` is true, the core patterns are added as redundant hard clauses. Raises
    `InputError` if the user's rules cannot be translated or the formula would be too large.
    """
    program, facts = CausalSolver(problem, Deadline()).program, FactFormatter(problem)
    rules = convert_weak_constraints([*program.rules, *program.preferences])
    referenced_atoms = program.find_referenced_atoms(problem, rules)
    text = _render_tight_program(program, rules, include_patterns)
    text += "".join(f"rank({name},{rank})." for rank, name in enumerate(facts.variable_terms, 1))
    text += facts.format_graph_space() + facts.format_knowledge(switchable=False)
    text += referenced_atoms.format_facts(facts) + facts.format_statements()
    solver, ground_program = Solver(), GroundProgram()
    solver.control.register_observer(ground_program, replace=True)
    solver.ground_base(text + facts.flush_member_facts(), rules)

    names, merged = problem.variables, problem.merged
    edge_atoms = {
        (kind, names[x], names[y]): solver.get_literal(f"{kind}({facts.format_pair(x, y)})")
        for kind, iter_pairs in ((Kind.EDGE, permutations), (Kind.CONFOUNDER, combinations))
        for x, y in iter_pairs(range(len(names)), 2)
    }
    tested_queries = [*map(problem.get_query, range(len(merged)))]
    queries = {facts.format_query(query): query for query in tested_queries}
    experiments = {query.intervened: facts.format_set(query.intervened) for query in tested_queries}
    for x, y, *sets in referenced_atoms.connection_queries:
        query = Query(x, y, *(sum(1 << z for z in set(members)) for members in sets))
        queries[",".join([facts.format_pair(x, y), *map(facts.format_tuple, sets)])] = query
        experiments[query.intervened] = facts.format_tuple(sets[1])
    connected_atoms = [solver.get_literal(f"connected({arguments})") for arguments in queries]
    link_atoms = {
        (mask, min((x, mark), (y, HEAD)), max((x, mark), (y, HEAD))): solver.get_literal(
            f"{name}({facts.format_pair(x, y)},{experiment})"
        )
        for name, mark in (("arrow", TAIL), ("arc", HEAD))
        for (mask, experiment), (x, y) in product(
            experiments.items(), permutations(range(len(names)), 2)
        )
    }
    try:
        completion = Completion(ground_program)
        translate = completion.translate_literal
        comments = ["Weights are in thousandths.", f"variables {json.dumps(names)}"]
        for (kind, *ends), atom in edge_atoms.items():
            comments.append(f"{kind} {translate(atom)} {json.dumps(ends)}")
        link_literals = {link: translate(atom) for link, atom in link_atoms.items()}
        connected = encode_connections(queries.values(), len(names), link_literals, completion)
        for atom, literal in zip(connected_atoms, connected, strict=True):
            completion.define_atom(atom, literal)
        if rules:
            completion.include_all_atoms()
    except ProgramError as error:
        raise InputError(f"{error} Export these rules as .lp.") from error

    true_literal = completion.encode_conjunction([])
    violations = [
        -x if is_dependent else x
        for x, is_dependent in zip(connected, merged.dependent, strict=False)
    ]
    hard = [[-x] for x, is_hard in zip(violations, merged.hard, strict=True) if is_hard]
    hard += [[-true_literal]] if problem.conflicting_hard_rows else []
    levels = {
        priority: [(translate(atom), weight) for atom, weight in terms]
        for priority, terms in collect_cost_terms(solver).items()
    }
    statement_terms = zip(violations, merged.weight.tolist(), strict=True)
    levels[0] = [(true_literal, problem.offset), *statement_terms, *levels.get(0, ())]
    soft, cost_comment = _build_soft_clauses(levels, true_literal)
    hard += completion.build_clauses()
    return Formula(completion.variable_count, hard, soft, [cost_comment, *comments])


def _build_soft_clauses(
    levels: Mapping[int, WeightedLiterals], true_literal: int
) -> tuple[list[tuple[int, list[int]]], str]:
    """Return soft clauses for the (CNF literal, weight) pairs `levels`, which are by priority.

    The weights of each priority are multiplied so that they outweigh all lower ones. Also return
    the comment `cost D M S`: a model of cost C costs C // D % M + S at priority 0. Raises
    `InputError` if the weights sum to more than `MAX_TOTAL_WEIGHT`.
    """
    soft, multiplier, comment = list[tuple[int, list[int]]](), 1, ""
    for priority, terms in sorted(levels.items()):
        constant = sum(w if x == true_literal else min(w, 0) for x, w in terms)
        clauses = [(abs(w), [-x if w > 0 else x]) for x, w in terms if x != true_literal]
        clauses.append((max(constant, 0), [-true_literal]))
        modulus = 1 + sum(weight for weight, _ in clauses)
        if priority == 0:
            comment = f"cost {multiplier} {modulus} {min(constant, 0)}"
        soft += ((weight * multiplier, clause) for weight, clause in clauses if weight)
        multiplier *= modulus
    if multiplier - 1 > MAX_TOTAL_WEIGHT:
        raise InputError(
            f"The {len(levels)} priorities of the weak constraints need WCNF weights that sum to "
            "2^63 or more. Use fewer priorities, or export the problem as .lp."
        )
    return soft, comment


def _render_tight_program(program: Program, rules: list[AST], include_patterns: bool) -> str:
    """Return the builtin part of `program` without positive recursion. The user's `rules` are not
    included, but raise `InputError` if WCNF cannot express them.
    """
    elimination_rules = read_rules(ENCODINGS_DIRECTORY / "elimination.lp")
    derived = set().union(*map(syntax.get_derived_predicates, elimination_rules))
    reserved = (
        set().union(*map(syntax.get_referenced_predicates, elimination_rules))
        - load_builtin_manifest().predicates
        | _WALK_PREDICATES
    )
    if not program.preserves_semantics:
        raise InputError(
            "The rules redefine or remove builtin rules, which the WCNF export does not support. "
            "Export the problem as .lp."
        )
    for rule in rules:
        if rule.ast_type not in _TRANSLATABLE_TYPES:
            raise InputError(
                f"{syntax.format_location(rule)}: the WCNF export does not support this kind of "
                "statement. Export the problem as .lp."
            )
        if collisions := syntax.get_referenced_predicates(rule) & reserved:
            name, arity = min(collisions)
            raise InputError(
                f"{syntax.format_location(rule)}: the WCNF encoding reserves {name}/{arity}. "
                "Rename it, or export as .lp."
            )
    parts = [
        *program.get_builtin_rules(
            include_objective=False, excluded_predicates=derived | _WALK_PREDICATES
        ),
        *(program.core_pattern_texts if include_patterns else ()),
        *map(str, elimination_rules),
    ]
    return "\n".join(parts)
