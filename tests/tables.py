"""Small simulated tables for the tests, and conversions of their statements to plain values."""

from pathlib import Path

import numpy as np
import pandas as pd

from causal_asp import run_tests
from causal_asp.stats.preprocessing.simulation import simulate

EXAMPLES = Path(__file__).parent.parent / "examples"


def make_gaussian_table(size=4, rows=200, seed=0):
    """Return a linear Gaussian table with `size` columns and `rows` rows."""
    return simulate(size, rows, seed=seed).data.round(4)


def make_categorical_table(size=4, rows=2000, seed=0):
    """Return a table with `size` columns of three levels each, and `rows` rows."""
    return make_gaussian_table(size, rows, seed).apply(
        lambda column: np.digitize(column, [-0.5, 0.5])
    )


def make_mixed_table(rows=300):
    """Return a table with `rows` rows of the nominal column X1 and three continuous columns."""
    table = make_gaussian_table(4, rows)
    return table.assign(X1=pd.cut(table.X1, [-99, -0.5, 0.5, 99], labels=list("abc")).astype(str))


def list_statements(statements):
    """Return `statements` as a list of `Statement` objects."""
    return [statements[row] for row in range(len(statements))]


def list_tested_statements(statements):
    """Return the `statements` that have a p-value, which excludes the imputed ones."""
    return [s for s in list_statements(statements) if s.p_value is not None]


def to_signed_weights(statements):
    """Return the weights of `statements`, positive for independence, keyed by the frozensets (pair,
    conditioning set, intervention targets).
    """
    return {
        (frozenset((s.x, s.y)), frozenset(s.given), frozenset(s.intervened)): (
            (np.inf if s.weight is None else s.weight) * (-1 if s.dependent else 1)
        )
        for s in list_statements(statements)
    }


def compute_signed_weights(table, **options):
    """Run the tests on `table` with `options`, and return the signed weight of each query."""
    return to_signed_weights(run_tests(table, **options))


def collect_notes(table, **options):
    """Run the tests on `table` with `options`, and return their notes, one per line."""
    messages = []
    run_tests(table, note=messages.append, **options)
    return "\n".join(messages)
