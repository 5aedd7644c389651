"""`CausalSolver` agrees with independent oracles on connections, cores and consequences."""

import itertools

import numpy as np
import pytest

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.core.graph import Claim, Graph, Kind, list_all_claims
from causal_asp.core.knowledge import Premise
from causal_asp.core.problem import Problem, Query
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.solver.grounding.causal_solver import CausalSolver, Core, Undecided
from causal_asp.solver.grounding.consequences import find_entailed_claims
from tests import oracles
from tests.brute_force import INFEASIBLE_COST, enumerate_graphs, make_random_knowledge
from tests.solver.slow_cases import mark_slow_except


def make_random_problem(size, seed=0, knowledge=(), experiments=(0,), keep=1.0, **settings):
    statements = oracles.make_random_statements(
        np.random.default_rng(seed), size, experiments, keep
    )
    return Problem.from_statements(statements, knowledge, Settings(**settings))


def get_edge_assumptions(solver, graph):
    """Return assumptions that fix every edge of `solver` as in `graph`."""
    return [
        solver.get_claim_literal(Claim(kind, x, y, oracles.has_feature(graph, kind, x, y)))
        for kind in (Kind.EDGE, Kind.CONFOUNDER)
        for x, y in itertools.permutations(graph.variables, 2)
    ]


def is_entailed(solver, assumptions, literals):
    """Return whether `assumptions` are satisfiable and entail all of `literals`."""
    negation = solver.add_disjunction(-literal for literal in literals)
    is_satisfiable = isinstance(solver.solve(assumptions), Graph)
    return is_satisfiable and isinstance(solver.solve([*assumptions, negation]), Core)


@pytest.mark.parametrize("separation", Separation)
def test_connections_and_features_match_the_definitions(separation):
    problem = make_random_problem(5, experiments=(0, 1, 6), keep=0.4, separation=separation)
    solver = CausalSolver(problem, Deadline())
    rng = np.random.default_rng(1)
    for _ in range(4):
        graph = oracles.make_random_graph(rng, 5, density=0.2)
        # Use a different subset of rows each time, so that grounding and solving alternate.
        rows = rng.permutation(len(problem.merged))[:40]
        literals = solver.get_connection_literals(map(problem.get_query, rows))
        truth_values = list(
            oracles.compute_connections(graph, problem.merged.select_rows(rows), separation)
        )
        for x, y in itertools.permutations(graph.variables, 2):
            literals += [solver.get_claim_literal(Claim(kind, x, y)) for kind in Kind]
            truth_values += [oracles.has_feature(graph, kind, x, y, separation) for kind in Kind]
        expected = [x if true else -x for x, true in zip(literals, truth_values, strict=True)]
        assert solver.solve(get_edge_assumptions(solver, graph)) == graph
        assert is_entailed(solver, get_edge_assumptions(solver, graph), expected)


@pytest.mark.parametrize("seed", mark_slow_except(range(6), range(2)))
def test_minimised_cores_are_unsatisfiable_and_minimal(seed):
    problem = make_random_problem(4, seed, experiments=(0, 2))
    solver = CausalSolver(problem, Deadline())
    literals = solver.get_satisfaction_literals(range(len(problem.merged)))
    core = solver.minimise_unsat_core(solver.solve(literals))
    merged, graphs = problem.merged, enumerate_graphs(4)
    rows = [literals.index(literal) for literal in core.literals]
    satisfied = [
        graphs.is_connected(*problem.get_query(row)) == merged.dependent[row] for row in rows
    ]
    assert not np.all(satisfied, axis=0).any()
    for dropped in range(len(rows)):
        assert np.all(satisfied[:dropped] + satisfied[dropped + 1 :], axis=0).any()


def test_cores_contain_complementary_and_unsatisfiable_assumptions():
    solver = CausalSolver(make_random_problem(3), Deadline(), nonadjacent_pairs=[(0, 1), (0, 2)])
    edge = solver.get_claim_literal(Claim(Kind.EDGE, "B", "C"))
    assert solver.solve([edge, -edge]) == Core((edge, -edge))
    first, second = solver.get_connection_literals([Query(0, 1, 0, 0), Query(0, 2, 0, 0)])
    assert first != second
    assert solver.minimise_unsat_core(solver.solve([edge, second])) == Core((second,))
    assert solver.solve([solver.add_disjunction([])]).literals
    assert isinstance(solver.solve([-first, -second, edge]), Graph)


def test_premises_are_assumed_by_default():
    knowledge = (Premise("no path", (Claim(Kind.ANCESTOR, "A", "B", holds=False),)),)
    solver = CausalSolver(make_random_problem(3, knowledge=knowledge), Deadline())
    edge = solver.get_claim_literal(Claim(Kind.EDGE, "A", "B"))
    assert solver.solve([edge]) == Core((edge,))
    assert ("A", "B") in solver.solve([edge], assume_premises=False).directed
    assert solver.solve([*solver.premise_literals, edge], assume_premises=False) == Core(
        (*solver.premise_literals, edge)
    )


def test_an_unsatisfiable_solver_keeps_returning_the_empty_core():
    solver = CausalSolver(make_random_problem(3), Deadline())
    solver.add_nogood([])
    assert solver.solve([]) == Core(())
    assert solver.solve(
        [solver.add_disjunction(solver.get_satisfaction_literals(range(6)))]
    ) == Core(())


def test_conflict_limits_and_deadlines_stop_a_solve_call():
    problem = make_random_problem(6)
    solver = CausalSolver(problem, Deadline(), ground_objective=True)
    linked = [
        solver.get_claim_literal(Claim(Kind.LINKED, "A", "B")),
        -solver.get_connection_literals([Query(0, 1, 60, 0)])[0],
    ]
    assert solver.solve(linked, conflict_limit=1) == Undecided()
    assert isinstance(solver.solve(linked), Core)
    solver.deadline = Deadline(0.05)
    with pytest.raises(DeadlineExceededError):
        solver.minimise_objective()
    solver.add_nogood([solver.get_claim_literal(edge := Claim(Kind.EDGE, "A", "B"))])
    assert find_entailed_claims(solver, [Kind.EDGE]) == ()
    solver.deadline = Deadline()
    assert find_entailed_claims(solver, [Kind.EDGE]) == (edge.negation,)
    assert isinstance(solver.solve([]), Graph)


@pytest.mark.parametrize("seed", mark_slow_except(range(6), [0, 1, 2]))
def test_consequences_match_brute_force(seed):
    model, separation = list(Model)[seed % 3], list(Separation)[seed % 2]
    knowledge = make_random_knowledge(np.random.default_rng(seed), 4, count=1)
    problem = make_random_problem(4, seed, knowledge, model=model, separation=separation)
    graphs = enumerate_graphs(4, model)
    costs = graphs.compute_costs(problem.statements, separation, knowledge)
    solver = CausalSolver(problem, Deadline(), ground_objective=True)
    if costs.min() == INFEASIBLE_COST:
        assert find_entailed_claims(solver) == ()
        return
    found_costs = []
    assert solver.minimise_objective(
        on_answer_set=lambda answer_set: found_costs.append(answer_set.details.costs[0])
    )
    assert found_costs[-1] == costs.min()
    for max_cost in (int(costs.min()) + 3000, int(costs.min())):
        solver.add_nogood([-solver.add_cost_bound(0, max_cost)])
        expected = {
            literal
            for claim in list_all_claims(problem.variables, Kind)
            for literal in (claim, claim.negation)
            if graphs.evaluate_claim(literal, problem.variables, separation)[
                costs <= max_cost
            ].all()
        }
        assert set(find_entailed_claims(solver)) == expected
    solver.add_nogood([-solver.add_cost_bound(0, int(costs.min()) - 1)])
    assert find_entailed_claims(solver) == ()


@pytest.mark.parametrize("separation", Separation)
def test_the_brute_force_matches_the_definitions(separation):
    rng = np.random.default_rng(0)
    statements = oracles.make_random_statements(rng, 4, experiments=(0, 5), keep=0.4)
    graphs = enumerate_graphs(4)
    costs = graphs.compute_costs(statements, separation)
    for index in rng.integers(len(graphs), size=30) & rng.integers(len(graphs), size=30):
        assert costs[index] == oracles.compute_cost(graphs[index], statements, separation)
    assert len(enumerate_graphs(4, "dag")) == 543
