"""Every graph is feasible in the relaxation, and any multipliers give a valid lower bound."""

import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from causal_asp.core.graph import Claim, Kind
from causal_asp.core.incumbent import INFINITE_COST
from causal_asp.core.knowledge import Premise
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.core.statements import list_mask_members
from causal_asp.kernels.d_separation import compute_connections
from causal_asp.solver.grounding.rule_classification import Program
from causal_asp.solver.relaxation.dual_ascent import run_dual_ascent
from causal_asp.solver.relaxation.integer_bound import compute_integer_bound
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.projection_cuts import QUANTIZED_ONE, UNSCANNED
from causal_asp.solver.relaxation.projection_tables import expand_table
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.relaxation.sparse_constraints import (
    FREE,
    build_constraints,
    propagate_constraints,
    simplify_constraints,
)
from causal_asp.solver.relaxation.walk_cuts import separate_walk_cuts
from tests import oracles

CLASSES = [("cyclic", "d"), ("cyclic", "sigma"), ("acyclic", "d"), ("dag", "d")]


def build_relaxation(problem, has_edge_variables=False):
    """Return the relaxation of `problem` with the built-in patterns."""
    return Relaxation(
        problem, Program.from_problem(problem).patterns, has_edge_variables=has_edge_variables
    )


def load_builtin_patterns():
    """Return the patterns of the built-in encodings."""
    statements = oracles.make_random_statements(np.random.default_rng(0), 3)
    return Program.from_problem(Problem.from_statements(statements, (), Settings())).patterns


def to_dense_matrix(constraints, variable_count):
    """Return the coefficient matrix of `constraints`, shape (row_count, `variable_count`)."""
    matrix = np.zeros((len(constraints.length), variable_count), np.int64)
    row = np.repeat(np.arange(len(matrix)), constraints.length)
    np.add.at(matrix, (row, constraints.variable), constraints.coefficient)
    return matrix


def encode_graph(graph, relaxation):
    """Return the 0/1 solution of `relaxation` that represents `graph`.

    The problem must have a statement for every query.
    """
    variable_index, problem = relaxation.variable_index, relaxation.problem
    point = np.zeros(variable_index.variable_count, bool)
    point[variable_index.statement_variables] = ~compute_connections(
        graph, problem.merged, problem.settings.separation
    )
    edges = [(problem.variable_index[x], problem.variable_index[y]) for x, y in graph.directed]
    for regime_index, regime in enumerate(variable_index.regimes):
        values = point[regime_index * variable_index.variables_per_regime :]
        digraph = nx.DiGraph((x, y) for x, y in edges if not regime >> y & 1)
        digraph.add_nodes_from(range(variable_index.node_count))
        for z in digraph:
            sets = variable_index.get_disjoint_sets(1 << z, variable_index.node_count)
            descendants = sum(1 << node for node in nx.descendants(digraph, z))
            values[variable_index.get_variables(AtomType.ANCESTOR_OF_SET, z, z, sets)] = (
                sets & descendants != 0
            )
            if problem.settings.model == Model.DAG:
                parents = sum(1 << node for node in digraph.predecessors(z))
                values[
                    variable_index.get_variables(AtomType.HAS_PARENT_OUTSIDE_SET, z, z, sets)
                ] = parents & ~sets != 0
                values[
                    [
                        variable_index.get_variables(AtomType.PARENT, x, z, 0)
                        for x in list_mask_members(parents)
                    ]
                ] = True
    bidirected = [
        (problem.variable_index[x], problem.variable_index[y]) for x, y in graph.bidirected
    ]
    for kind, pairs in enumerate(
        [edges, bidirected, edges + bidirected] if relaxation.has_edge_variables else []
    ):
        point[[variable_index.edge_variables[kind][pair] for pair in pairs]] = True
    return point


def sample_true_claims(graph, separation, rng, count):
    """Return `count` random claims of each kind that are true in `graph` under `separation`."""
    pairs = list(itertools.permutations(graph.variables, 2))
    return tuple(
        Claim(kind, x, y, oracles.has_feature(graph, kind, x, y, separation))
        for kind in Kind
        for x, y in (pairs[i] for i in rng.permutation(len(pairs))[:count])
    )


@pytest.mark.parametrize("max_size", [4, pytest.param(5, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("model", "separation"), CLASSES)
def test_every_projection_of_a_graph_is_in_its_table(model, separation, max_size):
    rng = np.random.default_rng(1)
    statements = oracles.make_random_statements(rng, 7, experiments=(0, 1, 2, 3))
    problem = Problem.from_statements(
        statements, (), Settings(Model(model), Separation(separation))
    )
    relaxation = build_relaxation(problem)
    tables = {
        separator: set(
            map(
                bytes,
                np.packbits(expand_table(separator.projection_type, separator.graph_class), axis=1),
            )
        )
        for separator in relaxation.separators
        if separator.projection_type.size <= max_size
    }
    for density in np.linspace(0.08, 0.35, 40 if max_size == 5 else 15):
        point = encode_graph(oracles.make_random_graph(rng, 7, density, model), relaxation)
        for separator in tables:
            for projections, offsets in separator.projection_groups:
                assignments = set(map(bytes, np.packbits(point[projections + offsets], axis=1)))
                assert assignments <= tables[separator], separator.projection_type


@pytest.mark.parametrize(("model", "separation"), CLASSES)
def test_graph_satisfies_all_cuts_and_the_constraints_from_true_knowledge(model, separation):
    rng = np.random.default_rng(2)
    statements = oracles.make_random_statements(rng, 5, experiments=(0, 2, 4, 6))
    for count in (3, 3, 10, 10, 17, 17, 20, 20):
        graph = oracles.make_random_graph(rng, 5, 0.2, model)
        knowledge = (Premise("all true", sample_true_claims(graph, separation, rng, count)),)
        settings = Settings(Model(model), Separation(separation))
        relaxation = build_relaxation(
            Problem.from_statements(statements, knowledge, settings), has_edge_variables=True
        )
        point = encode_graph(graph, relaxation)
        noise = rng.integers(0, QUANTIZED_ONE + 1, len(point), dtype=np.uint8)
        cuts = [
            separator.separate_cuts(noise, np.full_like(noise, UNSCANNED))
            for separator in relaxation.separators
        ]
        walks = [
            separate_walk_cuts(
                relaxation.variable_index, (noise / QUANTIZED_ONE) ** power, separation == "sigma"
            )
            for power in (0.3, 1, 3)
        ]
        perturbed = (point ^ (rng.random(len(point)) < 0.1)) * rng.uniform(0.8, 1, len(point))
        walks.append(
            separate_walk_cuts(relaxation.variable_index, perturbed, separation == "sigma")
        )
        assert all(len(constraints.length) for constraints in walks)
        for constraints in (relaxation.base_constraints, *cuts, *walks):
            assert (to_dense_matrix(constraints, len(point)) @ point >= constraints.rhs).all()
        for constraints in cuts:
            assert (
                to_dense_matrix(constraints, len(point)) @ noise < QUANTIZED_ONE * constraints.rhs
            ).all()
        assert sum(len(constraints.length) for constraints in cuts) > 100


def generate_random_program(rng, variable_count=9):
    """Return 8 random constraints, a random domain, and all 0/1 vectors of length
    `variable_count`.
    """
    variables = np.array([rng.permutation(variable_count)[:4] for _ in range(8)])
    constraints = build_constraints(
        variables, rng.choice([-2, -1, 1, 2], (8, 4)), rng.integers(-2, 1, 8)
    )
    points = np.array(list(itertools.product([0, 1], repeat=variable_count)))
    domain = rng.choice([FREE, FREE, FREE, 0, 1], variable_count).astype(np.int8)
    return constraints, domain, points


def compute_feasible_mask(constraints, domain, points):
    """Return, for each row of `points`, whether it is within `domain` and satisfies
    `constraints`.
    """
    inside = ((points == domain) | (domain == FREE)).all(axis=1)
    return inside & (points @ to_dense_matrix(constraints, len(domain)).T >= constraints.rhs).all(
        axis=1
    )


def test_propagation_and_simplification_preserve_the_feasible_set():
    rng = np.random.default_rng(3)
    for _ in range(200):
        constraints, domain, points = generate_random_program(rng)
        expected = compute_feasible_mask(constraints, domain, points)
        if propagate_constraints(constraints, domain, np.zeros(len(constraints.rhs), bool)):
            assert (
                compute_feasible_mask(simplify_constraints(constraints, domain), domain, points)
                == expected
            ).all()
        else:
            assert not expected.any()


@pytest.mark.parametrize("size", [10, 2**48])
def test_any_multipliers_give_a_valid_bound_and_valid_reduced_cost_fixing(size):
    rng = np.random.default_rng(4)
    for _ in range(300):
        constraints, domain, points = generate_random_program(rng)
        cost = rng.integers(-size, size, len(domain))
        multipliers = rng.normal(0, size, 8) * rng.choice(
            [0, 0.1, 1, 1e30, np.nan], p=[0.3, 0.3, 0.3, 0.05, 0.05]
        )
        cutoff = int(rng.integers(-2 * size, size))
        feasible = compute_feasible_mask(constraints, domain, points)
        bound = compute_integer_bound(constraints, multipliers, cost, 7, domain, cutoff)
        costs = points @ cost + 7
        assert (costs[feasible] >= bound).all()
        assert compute_feasible_mask(constraints, domain, points)[feasible & (costs < cutoff)].all()


@pytest.mark.parametrize("seed", range(3))
def test_dual_ascent_approaches_the_highs_lp_optimum_from_below(seed):
    statements = oracles.make_random_statements(np.random.default_rng(seed), 5, noise=0.5)
    relaxation = build_relaxation(Problem.from_statements(statements, (), Settings()))
    node = Node.create_root(relaxation)
    node.active_separator_count = len(relaxation.separators)
    for _ in range(60):
        node.add_constraints(relaxation.base_constraints, *node.generate_cuts())
        constraints = node.constraints
        bound = node.update_bound(INFINITE_COST, INFINITE_COST)
    box = [(0, 1) if value == FREE else (value, value) for value in node.domain]
    lp_optimum = linprog(
        relaxation.cost, -to_dense_matrix(constraints, len(box)), -constraints.rhs, bounds=box
    ).fun
    assert (
        0.99 * (lp_optimum + relaxation.constant) <= bound <= lp_optimum + relaxation.constant + 1
    )


def compute_root_bound(statements, **settings):
    """Return the root's lower bound for `statements` after 40 rounds with all separators active."""
    relaxation = build_relaxation(Problem.from_statements(statements, (), Settings(**settings)))
    node = Node.create_root(relaxation)
    node.active_separator_count = len(relaxation.separators)
    for _ in range(40):
        node.add_constraints(relaxation.base_constraints, *node.generate_cuts())
        node.update_bound(INFINITE_COST, INFINITE_COST)
    return node.lower_bound


def test_5_lifted_projections_tighten_the_bound_with_many_low_weight_independences():
    statements = oracles.make_random_statements(np.random.default_rng(0), 7)
    weak = (statements.y - statements.x > 2) & (
        np.random.default_rng(1).random(len(statements)) < 0.7
    )
    weight = np.where(weak, 1000, 50_000)
    statements = replace(statements, dependent=~weak, weight=weight, hard=weight < 0)
    assert compute_root_bound(statements) > 1.01 * compute_root_bound(
        statements, without=("5-lifted",)
    )


def test_dual_ascent_converges_when_rows_of_one_block_share_variables():
    constraints = build_constraints([[0, 1, 2 + k] for k in range(16)], 1, 1)
    cost, domain, point = (
        np.array([500, 700, *[900] * 16]),
        np.full(18, FREE, np.int8),
        np.zeros(18),
    )
    for _ in range(30):
        multiplier = run_dual_ascent(constraints, cost, domain, point, 500.0)
    assert compute_integer_bound(constraints, multiplier, cost, 0, domain, INFINITE_COST) == 500
