"""Tests on simulated tables with properties of real data: ordinal variables, nonlinearity, missing
values, autocorrelation, clusters and experimental arms.
"""

from itertools import combinations
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from asp.deadline import Deadline
from causal_asp import learn, run_tests
from causal_asp.core.data_options import DataOptions
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Graph, Kind
from causal_asp.core.settings import Separation
from causal_asp.stats.preprocessing.correlation import compute_term_correlation
from causal_asp.stats.preprocessing.preparation import prepare_dataset
from causal_asp.stats.validation.goodness_of_fit import compute_goodness_of_fit
from tests.tables import collect_notes, compute_signed_weights, list_statements, make_gaussian_table


def draw_noise(rows, names, seed=0):
    """Return `rows` rows of independent standard normal columns called `names`."""
    values = np.random.default_rng(seed).standard_normal((rows, len(names)))
    return pd.DataFrame(values, columns=list(names))


def learn_adjacencies(table, **options):
    """Return the adjacent pairs that `learn` finds in `table` with `options`, such as 'ab'."""
    result = learn(table, threads=1, **options)
    return {"".join(sorted((link.x, link.y))) for link in result.diagram().links if link.solid}


def compute_p_values(table, **options):
    """Return the p-value of each query (x, y, given) on `table` with `options`."""
    return {(s.x, s.y, s.given): s.p_value for s in list_statements(run_tests(table, **options))}


def compute_correlation_summary(table):
    """Return the correlations of the basis terms of `table`."""
    [sample] = prepare_dataset(table, DataOptions(), Deadline(), print).samples
    return compute_term_correlation(sample, Deadline())


def make_ordinal_table():
    """Return ordinal items a, b and c of one latent trait, and an independent item d."""
    table = draw_noise(1500, "abcdt")
    items = table[list("abc")].add(table.t, axis="rows").assign(d=table.d)
    return items.apply(lambda column: np.digitize(column, [-2, -1, 0, 1, 2]))


def test_ordinal_items_of_one_trait_are_adjacent_and_all_sets_are_tested():
    assert None not in compute_p_values(make_ordinal_table()).values()
    assert learn_adjacencies(make_ordinal_table()) == {"ab", "ac", "bc"}


def test_a_test_does_not_depend_on_other_columns():
    expected = compute_p_values(make_ordinal_table())
    with_extra_column = compute_p_values(
        make_ordinal_table().assign(age=draw_noise(1500, "z", 1).z.mask(lambda z: z > 1))
    )
    assert {query: with_extra_column[query] for query in expected} == pytest.approx(
        expected, rel=1e-3
    )


def test_an_untested_set_gets_an_imputed_dependence():
    statements = list_statements(run_tests(make_ordinal_table(), test="pearson", exclude="d"))
    wider = list_statements(run_tests(make_ordinal_table(), test="pearson"))
    imputed = [s for s in wider if s.p_value is None]
    assert all(s.dependent for s in statements)
    assert {(s.x, s.y) for s in imputed} == {("a", "b"), ("a", "c"), ("b", "c")}
    assert all(s.dependent and s.weight > 0 for s in imputed)


def test_a_quadratic_effect_is_an_adjacency():
    assert learn_adjacencies(draw_noise(1000, "abc").assign(b=lambda t: t.a**2 + t.b / 2)) == {"ab"}


def compute_fork_p_values(make_child, given=("a",), transform=lambda table: table):
    """Return the p-values, conditional on `given`, of all 91 pairs of 14 children of a.

    Each child is `make_child(a, noise)`, and `transform` is applied to the entire table.
    """
    table = draw_noise(500, "abcdefghijklmno")
    children = table.drop(columns="a").apply(lambda noise: make_child(table.a, noise))
    p_values = compute_p_values(transform(children.assign(a=table.a)), max_given=len(given))
    return np.array([p_values[x, y, given] for x, y in combinations(children, 2)])


def test_a_nonlinear_common_cause_separates_its_effects():
    assert compute_fork_p_values(lambda a, noise: a**2 + noise, given=()).max() < 1e-10
    assert np.mean(compute_fork_p_values(lambda a, noise: a**2 + noise) < 0.05) < 0.2


def test_a_chain_is_recovered_from_skewed_columns():
    table = draw_noise(1000, "abc").assign(b=lambda t: t.a + t.b, c=lambda t: t.b + t.c)
    assert learn_adjacencies(np.exp(table * 2)) == {"ab", "bc"}


@pytest.mark.parametrize("log_scale", [0.4, 2])
def test_p_values_are_calibrated_under_multiplicative_noise(log_scale):
    p_values = compute_fork_p_values(
        lambda a, noise: a + noise / 2, transform=lambda table: np.exp(log_scale * table)
    )
    assert np.mean(p_values < 0.05) < 0.12


@pytest.mark.parametrize("missing_fraction", [0, 0.2])
def test_p_values_are_calibrated_under_heteroscedasticity(missing_fraction):
    is_missing = np.random.default_rng(0).random((500, 15)) < missing_fraction
    p_values = compute_fork_p_values(
        lambda a, noise: noise * np.exp(a / 2), transform=lambda table: table.mask(is_missing)
    )
    assert np.mean(p_values < 0.05) < 0.12


@pytest.mark.parametrize("measure", [lambda t: t.a + t.z * 0.4, lambda t: t.a.clip(-0.5)])
def test_residual_confounding_by_a_noisy_or_censored_cause_has_little_weight(measure):
    def compute_weight(direct):
        table = draw_noise(20_000, "abcz").assign(b=lambda t: t.a + t.b)
        table["c"] += table.a + direct * (table.b - table.a)
        actual = compute_signed_weights(table.assign(a=measure(table))[list("abc")])
        return next(w for (pair, given, _), w in actual.items() if given and "a" not in pair)

    assert abs(compute_weight(0)) < 3
    assert compute_weight(-0.4) < -5 > compute_weight(0.4)


def test_a_pure_interaction_of_categories_is_detected():
    table = (draw_noise(1000, "abc") > 0).assign(
        c=lambda t: t.a ^ t.b ^ (draw_noise(1000, "z", 1).z > 1)
    )
    assert compute_p_values(table)["a", "c", ("b",)] < 1e-20


def test_missing_values_are_handled_by_testwise_deletion():
    table = make_gaussian_table(4, 300).mask(
        np.random.default_rng(0).random((300, 4)) < [0.3, 0.1, 0.05, 0]
    )
    for s in list_statements(run_tests(table, max_given=0)):
        assert s.correlation == pytest.approx(table[s.x].corr(table[s.y]), abs=1e-3)
    codes = make_ordinal_table().mask(np.random.default_rng(0).random((1500, 4)) < 0.3) // 3
    for (x, y, given), p in compute_p_values(codes, test="pearson").items():
        rows = codes[[x, y, *given]].dropna()
        assert p == pytest.approx(compute_p_values(rows, test="pearson")[x, y, given], rel=1e-3)


def test_a_chain_of_ten_columns_is_detected_with_many_missing_values():
    table = draw_noise(2000, "abcdefghij").apply(
        lambda row: lfilter([1], [1, -0.7], row), axis=1, raw=True
    )
    incomplete = table.mask(np.random.default_rng(0).random(table.shape) < 0.3)
    actual, chain = (
        run_tests(incomplete, max_given=2),
        np.abs(np.subtract.outer(range(10), range(10))) == 1,
    )
    assert actual.dependent[chain[actual.x, actual.y]].all()
    each = compute_correlation_summary(incomplete)
    assert each.matrix[np.ix_(each.main, each.main)] == pytest.approx(
        table.corr().to_numpy(), abs=0.05
    )


def test_random_walks_are_adjacent_only_if_their_increments_are_dependent():
    steps = draw_noise(300, "abcde")
    assert learn_adjacencies(steps.cumsum()) == set()
    assert learn_adjacencies(steps.assign(b=steps.a + steps.b).cumsum(), rows="series") == {"ab"}


def test_a_sorted_table_is_not_treated_as_a_time_series():
    table = make_gaussian_table(5, 500).assign(X2=lambda t: t.X1 + t.X2 / 5)
    assert compute_signed_weights(table.sort_values("X1")) == compute_signed_weights(table)
    assert compute_signed_weights(table.sort_values("X1"), exclude="X1") == compute_signed_weights(
        table, exclude="X1"
    )
    assert compute_signed_weights(
        make_ordinal_table().sort_values(list("cab"))
    ) == compute_signed_weights(make_ordinal_table())


def make_panel(seed=0, names="abc"):
    """Return 12 rows for each of 40 subjects, with independent random intercepts in `names`."""
    subject_ids = np.repeat(np.arange(40), 12)
    table = (
        draw_noise(480, names, seed) + draw_noise(40, names, seed + 1000).to_numpy()[subject_ids]
    )
    return table.assign(id=subject_ids)


def test_a_repeated_id_is_the_subject_and_not_a_variable():
    assert run_tests(make_panel()).variables == tuple("abc")
    assert compute_signed_weights(make_panel()) == compute_signed_weights(
        make_panel().rename(columns={"id": "firm"}), subject="firm"
    )
    assert compute_signed_weights(make_panel(), columns="a,b,c") == compute_signed_weights(
        make_panel()
    )
    assert "40 clusters" in collect_notes(make_panel())


COLUMN_NAMES = ascii_lowercase[:24]  # a wide table gives many pairs at little cost


def make_autoregressive_table(seed):
    """Return independent AR(1) series with the coefficient 0.8."""
    return draw_noise(500, COLUMN_NAMES, seed).apply(lambda column: lfilter([1], [1, -0.8], column))


NULL_GENERATORS = {
    "continuous": lambda seed: draw_noise(500, COLUMN_NAMES, seed),
    "few rows": lambda seed: draw_noise(30, COLUMN_NAMES, seed),
    "skewed": lambda seed: np.exp(draw_noise(500, COLUMN_NAMES, seed) * 1.5),
    "ordinal": lambda seed: draw_noise(1000, COLUMN_NAMES, seed).round().clip(-1, 2),
    "mixed": lambda seed: draw_noise(500, COLUMN_NAMES, seed).pipe(
        lambda t: t.assign(
            **{c: t[c].round().clip(-1, 2).map("x{}".format) for c in COLUMN_NAMES[:9]}
        )
    ),
    "missing values": lambda seed: draw_noise(500, COLUMN_NAMES, seed).mask(
        draw_noise(500, COLUMN_NAMES, seed + 99) > 0.5
    ),
    "series": make_autoregressive_table,
    "random walks": lambda seed: draw_noise(300, COLUMN_NAMES, seed).cumsum(),
    "dated random walks": lambda seed: (
        draw_noise(300, COLUMN_NAMES, seed).cumsum().assign(time=range(300))
    ),
    "subjects": lambda seed: make_panel(seed, COLUMN_NAMES),
}


@pytest.mark.parametrize("kind", NULL_GENERATORS)
def test_p_values_are_calibrated(kind):
    actual = [run_tests(NULL_GENERATORS[kind](seed), max_given=1).p_value for seed in range(2)]
    assert 0.02 < np.mean(np.concatenate(actual) < 0.05) < 0.075


def test_lags_find_an_effect_over_time_with_the_same_edges_at_each_step():
    table = draw_noise(1500, "abc")
    table["a"] = lfilter([1], [1, -0.6], table.a)
    table["b"] += table.a.shift(fill_value=0)
    table["c"] += table.b
    result = learn(table.assign(time=range(1500))[::-1], lags=1, model="acyclic", threads=1)
    solid = {frozenset((link.x, link.y)) for link in result.diagram().links if link.solid}
    assert solid >= set(map(frozenset, [("a_lag1", "a"), ("a_lag1", "b"), ("b", "c")]))
    assert frozenset("ab") not in solid
    edges = result.graph.directed
    assert ("b", "c") in edges
    assert ("b_lag1", "c_lag1") in edges
    assert not [(x, y) for x, y in edges if "lag" in y and "lag" not in x]
    with pytest.raises(InputError, match="limit is 40"):
        run_tests(table, lags=20)


def test_a_shift_between_arms_is_evidence_of_a_cause():
    # The intervention blocks the effect of t. Within each arm, t and y are independent.
    arms = {
        "control": draw_noise(400, "tyz"),
        "blocked": draw_noise(400, "tyz", 1).assign(y=lambda t: t.y - 2),
    }
    result = learn(arms, targets={"blocked": "t"}, threads=1)
    causes = {
        f.x + f.y for f in result.features if (f.kind, f.verdict) == (Kind.ANCESTOR, "always")
    }
    assert causes == {"ty"}


@pytest.mark.parametrize(("batch_scale", "max_rate"), [(0, 0.05), (0.5, 0.2)])
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_shift_tests_are_calibrated_and_allow_for_batch_effects(seed, batch_scale, max_rate):
    arms = [
        draw_noise(200, COLUMN_NAMES, 10 * seed + n)
        + batch_scale * draw_noise(1, COLUMN_NAMES, 999 + 10 * seed + n).iloc[0]
        for n in range(6)
    ]
    arms[0]["a"] = 0.0  # so that every statement on it is a shift
    actual = run_tests(arms, targets={0: "a"}, max_given=0)
    assert np.sum((actual.intervened > 0) & (actual.x == 0)) / (len(COLUMN_NAMES) - 1) < max_rate


def test_goodness_of_fit_counts_the_strong_statements_that_a_graph_violates():
    table = draw_noise(500, "abc").assign(b=lambda t: t.a + t.b)
    fit = compute_goodness_of_fit(Graph(tuple("abc")), run_tests(table), Separation.D)
    assert (fit.strong, fit.overruled, fit.pairs, fit.worst.x, fit.worst.y) == (2, 2, 1, "a", "b")
    assert fit.worst.correlation == pytest.approx(table.a.corr(table.b), abs=0.01)
    result = learn(table.mask(table > 2), threads=1)
    assert result.fit.overruled == 0
    assert {"values missing at random", "independent rows"} <= set(result.input.assumptions)


@pytest.mark.parametrize("outlier", [8, 1e6])
def test_one_outlying_row_has_bounded_influence(outlier):
    tables = (draw_noise(500, "ab", seed) for seed in range(20))
    contaminated = (table.mask(table.index.to_series() == 0, outlier, axis=0) for table in tables)
    assert np.mean([compute_p_values(table)["a", "b", ()] < 0.05 for table in contaminated]) <= 0.15
