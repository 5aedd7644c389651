"""Benchmarks for the figures in docs/effects.md and docs/checking.md.

python -m benchmarks.effects sets|coverage|size|time [CASE_COUNT [FIRST_SEED]]
"""

import argparse
import time
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

import causal_asp
from causal_asp import Graph
from tests import adjustment_oracle, oracles

NONLINEAR_FUNCTIONS = (
    lambda v: 1.5 * np.tanh(1.5 * v),
    lambda v: 1.5 * np.abs(v) - 1.2,
    lambda v: np.logaddexp(0, 2 * v) - 1,
)


def benchmark_adjustment_sets(case_count=500):
    """Print mismatch counts against brute force for `case_count` single graphs and as many
    equivalence classes.
    """
    single_counts, class_counts = Counter(), Counter()
    for seed in range(case_count):
        rng = np.random.default_rng(seed)
        single_counts.update(
            adjustment_oracle.cross_check_single_graph(rng, ["d", "sigma"][seed % 2])
        )
        effects, mismatches = adjustment_oracle.cross_check_equivalence_class(
            rng, *adjustment_oracle.draw_random_case(rng, 3 + seed % 4, 8**5)
        )
        class_counts.update(effects=len(effects), mismatches=len(mismatches))
    print("one graph", dict(single_counts), "equivalent graphs", dict(class_counts))


def simulate_confounded_table(rng, size, row_count):
    """Return a random graph on `size` variables, its direct effects, and `row_count` rows of its
    linear model.

    The graph has one or two latent confounders, and a third of the proposed graphs may be cyclic.
    """
    while True:
        model = "cyclic" if rng.random() < 1 / 3 else "acyclic"
        graph = oracles.make_random_graph(
            rng, size, (1.1 if model == "cyclic" else 2.2) / size, model
        )
        latent_indices = rng.permutation(len(graph.bidirected))[:2]
        graph = Graph(
            graph.variables, graph.directed, tuple(graph.bidirected[n] for n in latent_indices)
        )
        if graph.directed and graph.bidirected:
            break
    direct_effects, covariance = adjustment_oracle.draw_linear_model(rng, graph)
    values = rng.multivariate_normal(np.zeros(size), covariance, row_count)
    return graph, direct_effects, pd.DataFrame(values, columns=graph.variables)


class StructuralModel:
    """A random structural causal model with six observed variables and one or two latent
    confounders.

    Variables are indexed in causal order. On average a third are binary, and half of the effects of
    a continuous variable are nonlinear.
    """

    def __init__(self, rng):
        self.latent_count = int(rng.integers(1, 3))
        self.columns = list(range(self.latent_count, self.latent_count + 6))
        self.binary = {z for z in self.columns if rng.random() < 1 / 3}
        self.edges = [pair for pair in combinations(self.columns, 2) if rng.random() < 0.35]
        self.edges = self.edges or [tuple(self.columns[-2:])]
        latent_edges = [
            (h, z) for h in range(self.latent_count) for z in rng.choice(self.columns, 2, False)
        ]
        self.terms = {
            (x, y): (
                rng.uniform(0.4, 0.9) * rng.choice([-1, 1]),
                NONLINEAR_FUNCTIONS[rng.integers(len(NONLINEAR_FUNCTIONS))]
                if x not in self.binary and rng.random() < 0.5
                else np.positive,
            )
            for x, y in [*self.edges, *latent_edges]
        }
        self.scales = {}
        self.draw_rows(0, 50_000)

    def draw_rows(self, seed, row_count, target=None, intervention=None):
        """Return `row_count` values per variable, with `intervention` applied to the values of
        `target`. The noise depends only on `seed`.
        """
        rng, values = np.random.default_rng(seed), {}
        for z in range(self.latent_count + 6):
            predictor = sum(
                weight * function((values[x] - self.scales[x][0]) / self.scales[x][1])
                for (x, y), (weight, function) in self.terms.items()
                if y == z
            )
            if z in self.binary:
                values[z] = 1.0 * (1.5 * predictor + rng.logistic(size=row_count) > 0)
            else:
                values[z] = predictor + rng.standard_normal(row_count)
            self.scales.setdefault(z, (values[z].mean(), values[z].std()))
            values[z] = intervention(values[z]) if z == target else values[z]
        return values

    def compute_true_effect(self, x, y):
        """Return the simulated average effect of `x` on `y`: of 1 against 0 if `x` is binary, and
        otherwise per unit of a small shift.
        """
        step = 1 if x in self.binary else self.scales[x][1] / 2
        interventions = [np.ones_like, np.zeros_like]
        if x not in self.binary:
            interventions = [lambda v: v + step / 2, lambda v: v - step / 2]
        high_mean, low_mean = (
            self.draw_rows(1, 100_000, x, intervention)[y].mean() for intervention in interventions
        )
        return (high_mean - low_mean) / step


def iter_coverage_records(seed):
    """Yield one coverage record per estimated effect in a table of 1,000 rows simulated from
    `seed`.

    Two effects follow true edges and two are random pairs. Each is estimated by `learn` and under
    the true graph. `seed` modulo 4 sets how many types of correct background knowledge `learn`
    gets.
    """
    model = StructuralModel(rng := np.random.default_rng(seed))
    values = model.draw_rows(2 + seed, 1000)
    table = pd.DataFrame({f"v{z}": values[z] for z in rng.permutation(model.columns)})
    pairs = [*rng.permutation(model.edges)[:2], *rng.permutation(model.columns)[:4].reshape(2, 2)]
    options = {"effect": [(f"v{x}", f"v{y}") for x, y in pairs], "threads": 1}
    parents = {f"v{z}": [x for x, y in model.terms if y == z] for z in model.columns}
    knowledge_options = {
        "nothing": (),
        "tiers": [[name] for name in parents],
        "randomised": [name for name in parents if not parents[name]][:1],
        "forbid": [
            f"{z} <-> *" for z, xs in parents.items() if min(xs, default=9) >= model.latent_count
        ],
    }
    selected_options = {
        kind: knowledge_options[kind] for kind in [*knowledge_options][1 : 1 + seed % 4]
    }
    edges = tuple((f"v{x}", f"v{y}") for x, y in model.terms)
    results = {
        [*knowledge_options][seed % 4]: causal_asp.learn(table, **selected_options, **options),
        "true graph": causal_asp.check_graph(
            Graph(tuple(f"v{z}" for z in values), edges), table, search=False, **options
        ),
    }
    for knowledge, result in results.items():
        for effect in result.effects:
            x, y = int(effect.x[1:]), int(effect.y[1:])
            truth, unit = model.compute_true_effect(x, y), model.scales[y][1] / model.scales[x][1]
            low, high = (-np.inf, np.inf) if effect.low is None else (effect.low, effect.high)
            method = "instrument" if effect.instruments else "adjustment"
            method = "experiment" if effect.experiment else method
            method = method if effect.identified == "always" else "range"
            yield {
                "knowledge": knowledge,
                "method": "none" if low == high == 0 else method,
                "nonzero effect": truth != 0,
                "covers": low - 1e-9 <= truth <= high + 1e-9,
                "wrong sign": low * truth < 0 and high * truth < 0,
                "width": (high - low) / unit,
            }


def benchmark_coverage(case_count=300, first_seed=0):
    """Print interval coverage and width over `case_count` tables, from `first_seed`. Widths are in
    standard deviations of y per standard deviation of x.
    """
    frame = pd.DataFrame(
        [*iter_coverage_records(seed) for seed in range(first_seed, first_seed + case_count)]
    )
    summary = {"covers": ["size", "mean"], "wrong sign": "sum", "width": "median"}
    for key in "nonzero effect", "knowledge":
        print(frame.groupby([frame.knowledge == "true graph", "method", key]).agg(summary).round(3))


def benchmark_rejection_rate(case_count=500):
    """Print how often check-graph rejects the true graph, and that graph without one edge, in
    `case_count` tables.
    """
    p_values = []
    for seed in range(case_count):
        rng = np.random.default_rng(seed)
        graph, _, table = simulate_confounded_table(rng, 6, 500)
        misspecified = Graph(graph.variables, graph.directed[1:], graph.bidirected)
        checks = [causal_asp.check_graph(g, table, search=False) for g in (graph, misspecified)]
        p_values.append([np.nan if check.p_value is None else check.p_value for check in checks])
    frame = pd.DataFrame(p_values, columns=["true", "one edge removed"])
    print(
        pd.DataFrame({level: (frame < level).sum() / frame.count() for level in (0.01, 0.05, 0.1)})
    )
    print(frame.count().to_dict())


def benchmark_run_time(case_count=10):
    """Print the seconds that one effect adds to each of `case_count` runs on 10 variables."""
    for seed in range(case_count):
        graph, _, table = simulate_confounded_table(np.random.default_rng(seed), 10, 1000)
        start = time.perf_counter()
        result = causal_asp.learn(table, effect=[graph.directed[0]], threads=1)
        seconds, [effect] = time.perf_counter() - start, result.effects
        print(f"{result.timings['effects']:.2f} of {seconds:.2f} s", effect.identified, flush=True)


if __name__ == "__main__":
    suites = {
        "sets": benchmark_adjustment_sets,
        "coverage": benchmark_coverage,
        "size": benchmark_rejection_rate,
        "time": benchmark_run_time,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("counts", type=int, nargs="*")
    arguments = parser.parse_args()
    suites[arguments.suite](*arguments.counts)
