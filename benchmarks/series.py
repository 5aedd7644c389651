"""The false-positive rate of the default test on independent time series, at α = 0.05.

    python benchmarks/series.py [PAIRS]

An undated table has two series, since the detection of autocorrelation depends on all columns. A
dated table has 18, which give 153 pairs. It is daily, or monthly for the patterns of period 12.
"""

import argparse
from collections.abc import Callable
from string import ascii_lowercase

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

from asp.deadline import Deadline
from causal_asp.core.data_options import DataOptions
from causal_asp.core.statements import Floats
from causal_asp.io.tables.table import Table
from causal_asp.stats.independence.basis import BasisExpansionTest
from causal_asp.stats.independence.queries import Queries
from causal_asp.stats.preprocessing.columns import CONTINUOUS
from causal_asp.stats.preprocessing.rows import build_sample

CASES = [(40, True), (100, True), (400, True), (40, False), (400, False)]  # rows, is_dated
ALPHA = 0.05
SeriesGenerator = Callable[[Generator, int], Floats]


def make_autoregression(coefficient: float) -> SeriesGenerator:
    """Return a generator of AR(1) series with `coefficient`, after a burn-in of 100 steps."""
    return lambda rng, rows: lfilter([1], [1, -coefficient], rng.standard_normal(rows + 100))[100:]


def make_shared_pattern(
    pattern: Callable[[Floats], Floats], coefficient: float = 0.3
) -> SeriesGenerator:
    """Return a generator of AR(1) series with `coefficient`, plus `pattern` of the time step."""
    return lambda rng, rows: make_autoregression(coefficient)(rng, rows) + pattern(np.arange(rows))


GENERATORS = {
    f"autocorrelation {w}": make_autoregression(w) for w in (-0.8, 0, 0.5, 0.8, 0.9, 1)
} | {
    "random walks with drift": make_shared_pattern(lambda t: t / 2, 1),
    "shared linear trend": make_shared_pattern(lambda t: 3 * t / len(t)),
    "shared exponential trend": make_shared_pattern(lambda t: np.exp(3 * t / len(t))),
    "shared level shift": make_shared_pattern(lambda t: 3 * (t > 0.4 * len(t))),
    "shared sinusoid of period 12": make_shared_pattern(lambda t: 1.5 * np.sin(t * np.pi / 6)),
    "shared spike every 12 steps": make_shared_pattern(lambda t: 4 * (t % 12 == 11)),
    "shared weekend effect": make_shared_pattern(lambda t: 2 * (t % 7 > 4)),
}


def compute_rejection_rate(name: str, rows: int, is_dated: bool, pair_count: int) -> float:
    """Return the rejection rate in at least `pair_count` pairs of series from the generator `name`.
    The tables have `rows` rows, and a date column if `is_dated`.
    """
    rng, p_values = np.random.default_rng([rows, is_dated]), []
    columns = ascii_lowercase[: 18 if is_dated else 2]
    types, options = dict.fromkeys(columns, CONTINUOUS), DataOptions()
    queries = Queries.enumerate_all(len(columns), 0)
    generate = GENERATORS[name]
    dates = pd.date_range("1980-01-01", periods=rows, freq="MS" if "12" in name else "D")
    for _ in range(0, pair_count, len(queries)):
        table = pd.DataFrame({column: generate(rng, rows) for column in columns})
        frame = table.assign(date=dates) if is_dated else table
        sample = build_sample(Table("series", table), frame, types, None, options, lambda _: None)
        test = BasisExpansionTest(sample, options, Deadline())
        p_values.append(np.exp(test(queries, Deadline()).log_p))
    return float(np.mean(np.concatenate(p_values) < ALPHA))


def main(pair_count: int) -> None:
    """Print a Markdown table of the rejection rates, each from `pair_count` pairs of series."""
    print("| series |", *(f"{rows} |" if dated else f"{rows}, undated |" for rows, dated in CASES))
    print("| --- " * (1 + len(CASES)) + "|")
    for name in GENERATORS:
        rates = (f"{compute_rejection_rate(name, *case, pair_count):.0%} |" for case in CASES)
        print(f"| {name} |", *rates, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=int, nargs="?", default=150, help="pairs of series per cell")
    main(parser.parse_args().pairs)
