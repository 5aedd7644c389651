"""The rate at which the default test rejects "x and y are independent given s" at α = 0.05.

    python benchmarks/power.py

Fisher's z and causal-learn's kernel test, KCI, run on the same tables for comparison.
"""

import argparse

import numpy as np
import pandas as pd
from causallearn.utils.cit import CIT

from causal_asp import run_tests

ROW_COUNT, TABLE_COUNT, ALPHA = 400, 100, 0.05
CASES = {  # x and y, from s and the noise terms e and f
    "no effect, linear confounding": lambda s, e, f: (s + e, s + f),
    "no effect, nonlinear confounding": lambda s, e, f: (s**2 + e, np.abs(2 * s) + f),
    "no effect, skewed": lambda s, e, f: (np.exp(s + e), np.exp(s + f)),
    "no effect, heteroscedastic": lambda s, e, f: (e * np.exp(s / 2), f * np.exp(s / 2)),
    "linear effect": lambda s, e, f: (s + e, s + 0.14 * e + f),
    "linear effect, skewed": lambda s, e, f: (np.exp(s + e), np.exp(s + 0.14 * e + f)),
    "quadratic effect": lambda s, e, f: (e, s + 0.15 * e**2 + f),
    "effect on the variance only": lambda s, e, f: (e, s + f * np.exp(0.15 * e)),
    "sinusoidal effect": lambda s, e, f: (e, s + 0.35 * np.cos(3 * e) + f),
}


def compute_p_values(table: pd.DataFrame) -> list[float]:
    """Return the p-values of basis, Fisher's z and KCI for x and y given s in `table`."""
    statement_sets = [run_tests(table, test=test) for test in ("basis", "fisher-z")]
    p_values = [
        each.p_value[(each.x == 0) & (each.given == 0b100)].item() for each in statement_sets
    ]
    return [*p_values, CIT(table.to_numpy(), "kci")(0, 1, [2])]


def main() -> None:
    """Print a Markdown table of the rejection rates in each of `CASES`."""
    print("| truth | `basis` | `fisher-z` | KCI |\n| --- | --- | --- | --- |")
    for name, case in CASES.items():
        rng, p_values = np.random.default_rng(0), []
        for _ in range(TABLE_COUNT):
            s, e, f = rng.standard_normal((3, ROW_COUNT))
            x, y = case(s, e, f)
            p_values.append(compute_p_values(pd.DataFrame({"x": x, "y": y, "s": s})))
        rates = np.mean(np.array(p_values) < ALPHA, axis=0)
        print(f"| {name} | {' | '.join(f'{rate:.0%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
