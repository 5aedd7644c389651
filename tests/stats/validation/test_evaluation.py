import itertools

import numpy as np
import pytest

from causal_asp import Graph, InputError, Kind, Separation, Settings, evaluate
from causal_asp.stats.validation.evaluation import ConfusionCounts
from tests import oracles
from tests.results import make_optimal_result, make_summary_result

CHAIN = Graph(("A", "B", "C"), (("A", "B"), ("B", "C")))


def test_only_relations_common_to_all_optima_count_as_predictions():
    other = Graph(CHAIN.variables, (("B", "A"), ("B", "C"), ("A", "C")))
    accuracy = evaluate(
        make_summary_result(CHAIN, other), Graph(CHAIN.variables, (("A", "C"), ("B", "C")))
    )
    assert accuracy.links == ConfusionCounts(right=1, wrong=1, missed=1)
    assert accuracy.adjacency_errors == 2
    assert accuracy.ancestors == ConfusionCounts(right=2, wrong=0, missed=0)
    assert (accuracy.non_ancestors.precision, accuracy.non_ancestors.recall) == (1, 0.5)


def test_pair_joined_by_an_inducing_path_is_adjacent():
    truth = Graph(CHAIN.variables, CHAIN.directed, (("B", "C"),))
    assert evaluate(make_optimal_result(CHAIN), truth).links == ConfusionCounts(
        right=2, wrong=0, missed=1
    )


def test_precision_is_none_without_predictions():
    accuracy = evaluate(make_optimal_result(Graph(CHAIN.variables)), CHAIN)
    assert (accuracy.ancestors.precision, accuracy.ancestors.recall) == (None, 0)
    assert "no verdicts" in str(accuracy)


@pytest.mark.parametrize("separation", Separation)
def test_latent_variables_cannot_separate_a_pair(separation):
    rng, observed = np.random.default_rng(0), ("D", "A", "F", "C")
    for _ in range(25):
        truth = oracles.make_random_graph(rng, 6, 0.17)
        adjacent_count = sum(
            all(
                oracles.is_connected(truth, x, y, given, (), separation)
                for given in oracles.iter_subsets(set(observed) - {x, y})
            )
            for x, y in itertools.combinations(observed, 2)
        )
        pairs = itertools.permutations(observed, 2)
        ancestor_count = sum(oracles.has_feature(truth, Kind.ANCESTOR, *pair) for pair in pairs)
        accuracy = evaluate(
            make_optimal_result(Graph(observed), settings=Settings(separation=separation)), truth
        )
        assert (accuracy.links.missed, accuracy.ancestors.missed) == (
            adjacent_count,
            ancestor_count,
        )
        assert accuracy.hidden == ("B", "E")


def test_names_match_their_tetrad_spelling():
    result = make_optimal_result(Graph(("a b", "c"), (("a b", "c"),)))
    assert evaluate(result, Graph(("c", "a_b"), (("a_b", "c"),))).ancestors == ConfusionCounts(
        1, 0, 0
    )


def test_unknown_variable_error_suggests_a_close_name():
    with pytest.raises(InputError, match=r"'Months'.*'month'"):
        evaluate(make_optimal_result(Graph(("Months", "x"))), Graph(("month", "x")))


def test_names_are_matched_case_insensitively():
    truth = Graph(("a", "b", "C"), (("a", "b"), ("b", "C")))
    assert evaluate(make_optimal_result(CHAIN), truth) == evaluate(
        make_optimal_result(CHAIN), CHAIN
    )
