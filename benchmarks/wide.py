"""The accuracy, time and memory of `learn --around` on wide tables.

python -m benchmarks.wide accuracy
python -m benchmarks.wide noise
python -m benchmarks.wide size 2000 5000
"""

import argparse
import resource
import time

import networkx as nx
import numpy as np
import pandas as pd

from causal_asp import Kind, learn
from causal_asp.core.diagram import FINDING_THRESHOLD, MEDIAN_THRESHOLD


def simulate_linear_dag(
    node_count: int, rows: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, nx.DiGraph]:
    """Return `rows` rows of a random linear Gaussian DAG on `node_count` nodes, and the DAG.

    Each node has up to three parents and unit variance.
    """
    values, graph = rng.standard_normal((node_count, rows)), nx.empty_graph(node_count, nx.DiGraph)
    for node in range(3, node_count):
        for parent in rng.choice(node, rng.binomial(3, 0.45), replace=False):
            values[node] += values[parent] * rng.uniform(0.35, 0.9) * rng.choice([-1, 1])
            graph.add_edge(int(parent), node)
        values[node] /= values[node].std()
    return pd.DataFrame(values.T, copy=False).rename(columns=str), nx.relabel_nodes(graph, str)


def count_errors(result, graph: nx.DiGraph, observed: set[str], y: str) -> dict[str, int]:
    """Count the adjacency errors and the correct ancestor findings that `result` has for `y`.

    A pair is adjacent if its `observed` ancestors in `graph` do not separate it (Richardson and
    Spirtes).
    """

    def is_adjacent(x: str) -> bool:
        given = (nx.ancestors(graph, x) | nx.ancestors(graph, y)) & observed - {x, y}
        return not nx.is_d_separator(graph, {x}, {y}, given)

    features = [f for f in result.features if y in (f.x, f.y)]
    adjacent = {
        *(f.x, f.y) for f in features if f.kind == Kind.LINKED and f.probability > MEDIAN_THRESHOLD
    } - {y}
    findings = [
        f for f in features if f.kind == Kind.ANCESTOR and f.probability >= FINDING_THRESHOLD
    ]
    truly_adjacent = set(filter(is_adjacent, observed - {y}))
    correct_count = sum(nx.has_path(graph, f.x, f.y) for f in findings)
    return {
        "adjacencies": len(truly_adjacent),
        "adjacency errors": len(adjacent ^ truly_adjacent),
        "ancestor findings": len(findings),
        "correct": correct_count,
    }


def measure_accuracy(table_count: int) -> None:
    """Print the error counts over `table_count` tables of 100 observed and 20 latent variables."""
    counts = []
    for rng in np.random.default_rng(0).spawn(table_count):
        table, graph = simulate_linear_dag(120, 1000, rng)
        table = table.sample(100, axis="columns", random_state=rng)
        y = next(name for name in table if len({*graph.pred[name]} & {*table}) > 1)
        counts.append(count_errors(learn(table, around=y, threads=1), graph, {*table}, y))
    print(pd.DataFrame(counts).sum().to_string())


def measure_false_positives(table_count: int) -> None:
    """Print in how many of `table_count` tables a pure-noise target gives an adjacency finding."""
    false_positive_count = 0
    for rng in np.random.default_rng(0).spawn(table_count):
        table = simulate_linear_dag(2000, 500, rng)[0].assign(y=rng.standard_normal(500))
        features = learn(table, around="y", threads=1).features
        false_positive_count += any(
            f.kind == Kind.LINKED and f.probability >= FINDING_THRESHOLD for f in features
        )
    print(f"{false_positive_count} of {table_count} tables have an adjacency finding")


def measure_resources(columns: int, rows: int) -> None:
    """Print the status, CPU time and peak memory for one table of `columns` by `rows`."""
    table, graph = simulate_linear_dag(columns, rows, np.random.default_rng(0))
    learn(table.iloc[:100, :4], threads=1)  # loads the kernels
    y, start = next(node for node in graph if graph.in_degree(node) == 3), time.process_time()
    status = learn(table, around=y, threads=1, time_limit=0).status
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{columns:,} by {rows:,}: {status}, {time.process_time() - start:.1f} s, {peak:.1f} GB")


SUITES = {"accuracy": measure_accuracy, "noise": measure_false_positives, "size": measure_resources}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("numbers", type=int, nargs="*", help="tables, or columns and rows")
    arguments = parser.parse_args()
    SUITES[arguments.suite](*arguments.numbers or [20])
