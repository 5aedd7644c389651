"""Extend `encodings/generated/facets.lp` with inequalities that tighten the bound on given
problems.

    python benchmarks/find_facets.py --shape 5-lifted --seeds 1000 1050 STATEMENTS...
    python benchmarks/find_facets.py --shape 5-lifted --seeds 20 50 --keep 30 STATEMENTS...

The script dives through the relaxation of each simulated problem and statement file. If a
projection of the LP solution satisfies every known inequality but lies outside the convex hull of
its table, a linear program finds a separating inequality. Every inequality slows every scan, so
`--keep` retains only those with the largest share of the dual multipliers. With `--acyclic`, all
problems are treated as acyclic, new inequalities are disabled for cyclic graphs, and `--keep`
counts only such inequalities.
"""

import argparse
from collections import Counter
from dataclasses import replace
from functools import partial

import highspy
import numpy as np

from causal_asp import run_tests
from causal_asp.api.problem_setup import read_problem
from causal_asp.core.incumbent import INFINITE_COST
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.core.statements import list_mask_members
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.solver.grounding import builtin_manifest
from causal_asp.solver.relaxation.branching import select_branching_variable
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.patterns import (
    Pattern,
    PatternScope,
    is_valid_for_class,
    parse_sound_patterns,
)
from causal_asp.solver.relaxation.projection_cuts import (
    CHANGED_FLAG,
    MAX_DEGREE,
    UNSCANNED,
    find_max_violations,
)
from causal_asp.solver.relaxation.projection_tables import list_tables, load_orbit_matrix
from causal_asp.solver.relaxation.projection_types import PROJECTION_TYPES, AtomType, ProjectionType
from causal_asp.solver.relaxation.sparse_constraints import FREE
from causal_asp.stats.preprocessing.simulation import CONDITION, simulate

FACETS_PATH = ENCODINGS_DIRECTORY / f"{builtin_manifest.FACETS_FILE}.lp"
MIN_VIOLATION = 0.004  # for coefficients with a weighted L1 norm of 1
# At a weight of 1, most inequalities found involve only ancestry, and do not raise the bound.
ANCESTRY_NORM_WEIGHT = 2
MAX_LITERALS = 44
MAX_ITERATIONS = 150
PROJECTIONS_PER_NODE = 4
DIVE_DEPTH = 5


def read_facets(model=Model.DAG):
    """Return the patterns of `facets.lp` that apply to `model` under d-separation."""
    rules = (
        parse_sound_patterns(str(rule), PatternScope(model, Separation.D))
        for rule in builtin_manifest.read_rules(FACETS_PATH)
    )
    return [pattern for patterns in rules for pattern in patterns]


def write_facets(facets, restricted):
    """Rewrite `facets.lp` with `facets`, grouped by projection type, and update the manifest of the
    built-in encodings. Those in `restricted` are disabled for cyclic graphs under d-separation.
    """
    parts = [FACETS_PATH.read_text().partition("% ---")[0].strip() + "\n"]
    for projection_type in PROJECTION_TYPES:
        if type_facets := [
            pattern for pattern in facets if pattern.projection_type == projection_type
        ]:
            if projection_type.is_coupled:
                title = ", before and after one more intervention"
            elif projection_type.has_parents:
                title = " of a DAG"
            else:
                title = ", with ancestry" if projection_type.has_ancestry else ""
            parts += [f"% --- {projection_type.size} variables{title} ---\n"]
            for pattern in type_facets:
                default_guard = "class(sigma)" if pattern in restricted else ""
                parts.append(
                    format_constraint(pattern, select_class_guard(pattern) or default_guard)
                )
            parts.append("")
    FACETS_PATH.write_text("\n".join(parts))
    builtin_manifest.MANIFEST_PATH.write_text(builtin_manifest.render_builtin_manifest())


def format_constraint(pattern, guard):
    """Return `pattern` as an integrity constraint that `parse_sound_patterns` can read, with the
    body literal `guard` unless it is empty.
    """
    projection_type, nodes = pattern.projection_type, "ABCDE"
    body = [f"face({','.join(nodes[: projection_type.size])},S,J)"]
    if projection_type.is_coupled:
        body.append("then(J,A,K)")
    if guard:
        body.append(guard)
    weights, literals = [], []
    for column_index, coefficient in pattern.terms:
        atom, regime, x, y, set_mask = projection_type.columns[column_index]
        added = [nodes[z] for z in list_mask_members(set_mask)]
        rest = f"({','.join(added)}{',' if len(added) == 1 else ''}),S,{'JK'[regime]}"
        if atom == AtomType.SEPARATED:
            literal = f"{'indep' if coefficient < 0 else 'dep'}({nodes[x]},{nodes[y]},{rest})"
        elif atom == AtomType.PARENT:
            literal = f"{'not ' if coefficient > 0 else ''}arrow({nodes[x]},{nodes[y]},J)"
        else:
            literal = f"{'not ' if coefficient > 0 else ''}{atom.predicate}({nodes[x]},{rest})"
        weights.append(abs(coefficient))
        literals.append(literal)
    max_sum = sum(max(c, 0) for _, c in pattern.terms) - pattern.rhs
    if max_sum >= sum(weights) - min(weights):
        return f":- {', '.join(body)},\n   {wrap_items(literals, ',', 3)}."
    elements = [f"{w},{n}: {x}" for n, (w, x) in enumerate(zip(weights, literals, strict=True), 1)]
    return f":- {', '.join(body)}, {max_sum} < #sum {{\n   {wrap_items(elements, ';', 3)} }}."


def wrap_items(items, separator, items_per_line):
    """Join `items` with `separator`, with `items_per_line` on each indented line."""
    lines = (
        f"{separator} ".join(items[k : k + items_per_line])
        for k in range(0, len(items), items_per_line)
    )
    return f"{separator}\n   ".join(lines)


def select_class_guard(pattern):
    """Return the body literals that restrict `pattern` to the graph classes in which it is valid,
    or an empty string if it is valid in all.
    """
    projection_type = pattern.projection_type
    holds = {
        name: is_valid_for_class(pattern, name)
        for each, name in list_tables()
        if each == projection_type
    }
    if projection_type.has_parents or all(holds.values()):
        return "class(dag)" if projection_type.has_parents else ""
    if projection_type.is_coupled:
        return "class(d)" if holds["cyclic"] else "model(cyclic), separation(sigma)"
    return (
        "class(sigma)" if holds.get("sigma", not projection_type.has_ancestry) else "class(acyclic)"
    )


def find_separating_inequality(projection_type, graph_class, point, rng):
    """Return integer (coefficients, rhs) of an inequality that `point` violates and that is valid
    for the table of `projection_type` and `graph_class`, or None if none is found.

    A linear program maximises the violation under a weighted L1 norm, with the table's rows added
    by constraint generation.
    """
    table, column_count = load_orbit_matrix(projection_type, graph_class), len(point)

    def evaluate_rows(coefficients):
        return (
            coefficients.astype(np.float32)[np.argsort(projection_type.symmetries)] @ table
        ).ravel()

    lp = highspy.Highs()
    lp.setOptionValue("output_flag", False)
    lp.setOptionValue("presolve", "off")
    lp_columns = np.arange(2 * column_count + 1)  # positive parts, negative parts, right-hand side
    lp.addVars(len(lp_columns), np.r_[np.zeros(2 * column_count), -1], np.ones(len(lp_columns)))
    lp.changeColsCost(len(lp_columns), lp_columns, np.r_[point + 1e-3, 1e-3 - point, -1])
    is_statement = np.array(
        [column.atom == AtomType.SEPARATED for column in projection_type.columns]
    )
    norm_weights = [
        np.where(is_statement, p, ANCESTRY_NORM_WEIGHT) for p in (rng.uniform(0.15, 0.6), 1)
    ]
    lp.addRow(0, 1, 2 * column_count, lp_columns[:-1], np.concatenate(norm_weights))
    distance = evaluate_rows(1 - 2 * point) / 100
    candidate_rows, coefficients, rhs = (
        np.zeros((0, column_count), np.float32),
        np.zeros(column_count),
        1,
    )
    for _ in range(MAX_ITERATIONS):
        violated = select_violated_rows(
            candidate_rows @ coefficients - rhs, candidate_rows @ (1 - 2 * point) / 100, 12
        )
        if not len(violated):
            new_rows = select_violated_rows(evaluate_rows(coefficients) - rhs, distance, 1500)
            if not len(new_rows):
                return round_to_integers(coefficients, evaluate_rows, point)
            permutation, orbit = np.divmod(new_rows, table.shape[1])
            candidate_rows = np.vstack(
                [candidate_rows, table[projection_type.symmetries[permutation], orbit[:, None]]]
            )
            continue
        for ones in map(np.flatnonzero, candidate_rows[violated]):
            terms = np.r_[ones, ones + column_count, 2 * column_count]
            lp.addRow(0, np.inf, len(terms), terms, np.where(terms < column_count, 1.0, -1.0))
        lp.run()
        solution = np.array(lp.getSolution().col_value, np.float32)
        coefficients, rhs = solution[:column_count] - solution[column_count:-1], solution[-1]
        if rhs - coefficients @ point < MIN_VIOLATION:
            break
    return None


def select_violated_rows(slack, distance, count):
    """Return the indices of up to `count` rows with negative `slack`, preferring small `slack +
    distance`.
    """
    violated = np.flatnonzero(slack < -1e-5)
    priority = slack[violated] + distance[violated]
    return violated[np.argpartition(priority, count)[:count]] if len(violated) > count else violated


def round_to_integers(coefficients, evaluate_rows, point):
    """Return (coefficients, rhs) for the smallest integer rounding of `coefficients` that cuts off
    `point` and fits the byte arithmetic of the scan, or None.

    `evaluate_rows` returns the left-hand side of an inequality for every row of the table.
    """
    for max_coefficient in range(1, 5):
        rounded = np.rint(coefficients * max_coefficient / np.abs(coefficients).max())
        rhs = int(evaluate_rows(rounded).min())
        fits_in_byte = rhs - rounded[rounded < 0].sum() <= MAX_DEGREE or -MAX_DEGREE < rhs <= 0
        if fits_in_byte and np.abs(rounded).sum() <= MAX_LITERALS and rounded @ point < rhs - 0.03:
            return rounded.astype(np.int8), rhs
    return None


def requires_projection_type(projection_type, columns):
    """Return whether an inequality on `columns` cannot be expressed in a type smaller than
    `projection_type`.
    """
    for node in range(projection_type.size):
        roles = {2 if node in (c.x, c.y) else c.set_mask >> node & 1 for c in columns}
        if roles in ({0}, {1}) and projection_type.size > 3:
            return False
    if projection_type.is_coupled:
        return any(column.regime for column in columns)
    return not projection_type.has_parents or any(
        column.atom > AtomType.ANCESTOR_OF_SET for column in columns
    )


def add_facet(facets, projection_type, coefficients, rhs):
    """Append `coefficients` · x ≥ `rhs` to `facets`, unless a node permutation of it is already
    there or it belongs to a type smaller than `projection_type`.
    """
    terms = {
        column: int(f) for column, f in zip(projection_type.columns, coefficients, strict=True) if f
    }
    if not requires_projection_type(projection_type, terms):
        return
    if all(column.atom == AtomType.SEPARATED and not column.regime for column in terms):
        projection_type = ProjectionType(projection_type.size)
    column_indices, known = (
        [projection_type.column_indices[column] for column in terms],
        set(facets),
    )
    variants = [
        Pattern(
            projection_type, tuple(sorted(zip(permuted.tolist(), terms.values(), strict=True))), rhs
        )
        for permuted in projection_type.symmetries[:, column_indices]
    ]
    if known.isdisjoint(variants):
        facets.append(variants[0])


def extend_facets(facets, separators, node, rng):
    """Append to `facets` new inequalities that cut off the LP solution of `node`.

    For each of `separators`, `PROJECTIONS_PER_NODE` projections are sampled, favouring those with
    fractional independence statements of high weight.
    """
    gain = np.minimum(node.lp_solution, 1 - node.lp_solution) * np.maximum(-node.relaxation.cost, 0)
    for separator in separators:
        projections, offsets = separator.projection_groups[
            rng.integers(len(separator.projection_groups))
        ]
        sampling_weight = gain[projections + offsets].sum(axis=1) ** 2 + 1e-9
        inequalities = separator.inequalities
        for projection in rng.choice(
            len(projections), PROJECTIONS_PER_NODE, p=sampling_weight / sampling_weight.sum()
        ):
            point = node.lp_solution[projections[projection] + offsets].astype(np.float32)
            slack = (point[inequalities.columns] * inequalities.coefficients).sum(
                axis=1
            ) - inequalities.rhs
            if slack.min(initial=0) < -0.1:
                continue
            if inequality := find_separating_inequality(
                separator.projection_type, separator.graph_class, point, rng
            ):
                add_facet(facets, separator.projection_type, *inequality)
    for separator in node.relaxation.separators:
        separator.__dict__.pop("inequalities", None)
    node.scanned_values[:] = UNSCANNED


def accumulate_usage(facets, usage, separators, node, _):
    """Add each constraint's fraction of the multipliers of `node` to `usage`, under the member of
    `facets` that generated the constraint.
    """
    is_free, constraints = node.domain == FREE, node.constraints
    variable_hashes = np.random.default_rng(0).integers(1 << 50, size=len(is_free)) * is_free
    starts = np.cumsum(constraints.length, dtype=np.int64) - constraints.length
    keys = np.add.reduceat(
        variable_hashes[constraints.variable] * np.sign(constraints.coefficient), starts
    )
    fractions = dict(
        zip(keys.tolist(), constraints.multiplier / (constraints.multiplier.sum() + 1), strict=True)
    )
    for separator in node.relaxation.separators:
        inequalities = separator.inequalities
        for variables, inequality_indices in separator.history:
            keys = (
                variable_hashes[variables] * np.sign(inequalities.coefficients[inequality_indices])
            ).sum(axis=1)
            for key, pattern_index in zip(
                keys.tolist(), inequalities.pattern_index[inequality_indices].tolist(), strict=True
            ):
                usage[facets[pattern_index]] += fractions.pop(key, 0)


def generate_random_problem(rng, seed):
    """Return a problem on simulated data with 6 to 9 variables. `rng` draws its settings, and
    `seed` seeds the simulation.
    """
    with_experiments = rng.random() < 0.3
    node_count = int(rng.integers(6, 8) if with_experiments else rng.integers(7, 10))
    model = Model(rng.choice(["cyclic", "cyclic", "cyclic", "acyclic", "dag"]))
    separation = Separation(rng.choice(["d", "d", "sigma"]))
    simulation = simulate(
        node_count,
        int(rng.choice([200, 500, 500, 500, 5000])),
        seed=seed,
        density=rng.choice([1, 1, 1.5]) / (node_count - 1),
        experiments=[["X1"], ["X2"]] if with_experiments else [],
    )
    options = {"condition": CONDITION, "targets": simulation.targets} if with_experiments else {}
    statements = run_tests(
        simulation.data, test="bic", prior=rng.choice([0.1, 0.1, 0.1, 0.5]), **options
    )
    return Problem.from_statements(statements, (), Settings(model, separation))


def run_dive(problem, facets, type_names, rng, visit):
    """Follow one random branch of the search tree of `problem` for up to `DIVE_DEPTH` nodes.

    At each node, call `visit(separators, node, rng)` with the separators named in `type_names`.
    """
    relaxation = Relaxation(problem, facets)
    separators = [
        separator
        for separator in relaxation.separators
        if str(separator.projection_type) in type_names
    ]
    node = Node.create_root(relaxation)
    node.active_separator_count = len(relaxation.separators)
    node.add_constraints(relaxation.base_constraints)
    for separator in relaxation.separators:
        separator.history = []
    for step in range(DIVE_DEPTH):
        for _ in range(8 if step else 16):
            if visit.func is accumulate_usage:
                for separator in relaxation.separators:
                    separator.history += iter_violated_inequalities(
                        separator, node.quantized_solution | CHANGED_FLAG
                    )
            node.add_constraints(*node.generate_cuts())
            node.update_bound(INFINITE_COST, INFINITE_COST)
        if node.lower_bound == INFINITE_COST or not len(node.constraints.length):
            return
        visit(separators, node, rng)
        fractional = (
            np.abs(node.lp_solution - 0.5)[relaxation.variable_index.statement_variables].min()
            < 0.45
        )
        if not fractional or node.domain[variable := select_branching_variable(node, [])] != FREE:
            return
        node.domain[variable] = rng.random() < node.lp_solution[variable]


def iter_violated_inequalities(separator, flagged_solution):
    """Yield, per projection group of `separator`, the variables and the indices of the inequalities
    that `flagged_solution` violates most.
    """
    inequalities = separator.inequalities
    for projections, offsets in separator.projection_groups:
        inequality_indices = find_max_violations(
            inequalities, projections, offsets, flagged_solution
        )
        projection = np.flatnonzero(inequality_indices >= 0)
        columns = inequalities.columns[inequality_indices[projection]]
        yield (
            projections[projection[:, None], columns] + offsets[columns],
            inequality_indices[projection],
        )


def prune_facets(facets, problems, max_counts, protected):
    """Return `facets` reduced to `max_counts[name]` inequalities per projection type, not counting
    those in `protected`, which are all kept.

    The least used on `problems` are dropped over several rounds, since similar inequalities can
    substitute for each other.
    """

    def list_prunable_facets(type_name):
        return [p for p in facets if str(p.projection_type) == type_name and p not in protected]

    while any(
        len(list_prunable_facets(type_name)) > count for type_name, count in max_counts.items()
    ):
        usage = Counter()
        for seed, problem in enumerate(problems):
            run_dive(
                problem,
                facets,
                max_counts,
                np.random.default_rng(seed),
                partial(accumulate_usage, facets, usage),
            )
        facets = sorted(facets, key=lambda pattern: -usage[pattern])
        for type_name, count in max_counts.items():
            type_facets = list_prunable_facets(type_name)
            dropped = set(type_facets[max(count, len(type_facets) * 3 // 5) :])
            facets = [pattern for pattern in facets if pattern not in dropped]
    return facets


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("statements", nargs="*")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 0), metavar=("FIRST", "END"))
    parser.add_argument(
        "--shape", action="append", choices=[*map(str, PROJECTION_TYPES)], required=True
    )
    parser.add_argument(
        "--keep", type=int, action="append", help="number of inequalities to keep, for each --shape"
    )
    parser.add_argument("--acyclic", action="store_true")
    arguments, facets = parser.parse_args(), read_facets()
    problems = [
        generate_random_problem(np.random.default_rng(k), k) for k in range(*arguments.seeds)
    ]
    problems += (read_problem(file, None, Settings()) for file in arguments.statements)
    general = set(read_facets(Model.CYCLIC))
    restricted = set(facets) - general
    if arguments.acyclic:
        problems = [replace(p, settings=Settings(Model.ACYCLIC)) for p in problems]
    if arguments.keep:
        keep = dict(zip(arguments.shape, arguments.keep, strict=True))
        facets = prune_facets(facets, problems, keep, general if arguments.acyclic else restricted)
    for seed, problem in enumerate([] if arguments.keep else problems):
        run_dive(
            problem,
            facets,
            arguments.shape,
            np.random.default_rng(seed),
            partial(extend_facets, facets),
        )
    write_facets(facets, set(facets) - general if arguments.acyclic else restricted)
    print(
        *(f"{shape}: {n}" for shape, n in Counter(p.projection_type for p in facets).items()),
        sep="\n",
    )
