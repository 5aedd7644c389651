"""Time all tests on 10 variables, and compare with causal-learn.

python benchmarks/independence.py
"""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

from asp.deadline import Deadline
from causal_asp import run_tests
from causal_asp.core.data_options import DataOptions
from causal_asp.core.statements import list_mask_members
from causal_asp.stats.independence.plan import CITestPlan
from causal_asp.stats.preprocessing.simulation import simulate


def compare_with_causal_learn() -> None:
    """Print the time of Fisher's z and G², with and without preprocessing, and causal-learn's."""
    from causallearn.utils.cit import CIT

    gaussian = simulate(10, 10_000, seed=1).data
    for kind, table, test_name, causal_learn_name in (
        ("Gaussian", gaussian, "fisher-z", "fisherz"),
        ("2 levels", gaussian.apply(np.digitize, bins=[0]), "g2", "gsq"),
        ("3 levels", gaussian.apply(np.digitize, bins=[-0.5, 0.5]), "g2", "gsq"),
    ):
        unlimited = Deadline()
        plan = CITestPlan.from_source(
            table, DataOptions(test=test_name), None, unlimited, lambda text: None
        )
        statements = run_tests(table, test=test_name)
        queries = np.c_[statements.x, statements.y, statements.given].tolist()
        p_value = CIT(table.to_numpy(), causal_learn_name)
        start = time.perf_counter()
        for x, y, given in queries:
            p_value(x, y, list_mask_members(given))
        causal_learn_seconds = time.perf_counter() - start
        test_seconds = measure_seconds(partial(plan.compute_weights, unlimited, unlimited))
        total_seconds = measure_seconds(partial(run_tests, table, test=test_name))
        print(
            f"{kind}: {len(queries):,} {test_name} tests in {test_seconds:.3f} s, "
            f"{total_seconds:.3f} s with checks; causal-learn {causal_learn_seconds:.2f} s "
            f"({causal_learn_seconds / test_seconds:.0f}x, "
            f"{causal_learn_seconds / total_seconds:.0f}x)"
        )


def time_default_test() -> None:
    """Print the time of the default test for each column type and fraction of missing values."""
    continuous = simulate(10, 10_000, seed=1).data
    ordinal = continuous.apply(np.digitize, bins=[-1.5, -0.5, 0.5, 1.5])
    tables = {"continuous": continuous, "binary": (continuous > 0) * 1, "ordinal": ordinal}
    uniform = np.random.default_rng(0).random(continuous.shape)
    for kind, table in tables.items():
        times = [
            measure_seconds(partial(run_tests, table.mask(uniform < fraction)))
            for fraction in (0, 0.1, 0.3)
        ]
        print(f"{kind}, with 0, 10% and 30% missing:", *(f"{each:.2f} s" for each in times))


def measure_seconds(function: Callable[[], object]) -> float:
    """Return the shorter wall-clock time of two calls of `function`."""
    return min(timeit.repeat(function, number=1, repeat=2))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    time_default_test()
    compare_with_causal_learn()
