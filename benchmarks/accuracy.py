"""Accuracy of `learn` with default options, compared with causal-learn's FCI at its best α.

python -m benchmarks.accuracy --plot docs/images/calibration.svg
python -m benchmarks.accuracy lines --variables 20 --models 5
python -m benchmarks.accuracy --table data.csv truth.txt
"""

import argparse
import contextlib
import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.FCI import fci
from matplotlib.figure import Figure

from benchmarks.scenarios import HELD_OUT_SCENARIOS, TUNING_SCENARIOS
from causal_asp import Graph, Kind, learn, read_graph
from causal_asp.core.diagram import FINDING_THRESHOLD, MEDIAN_THRESHOLD, get_finding
from causal_asp.kernels.adjacency import compute_relation_matrices
from causal_asp.report.charts import render_svg

ALPHAS = (0.01, 0.05, 0.2)
PANEL_TITLES = {Kind.ANCESTOR: "Ancestor relations", Kind.LINKED: "Adjacencies"}
PROBABILITY_BIN_EDGES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
COLUMN_HEADERS = (
    "tables",
    "adjacency errors",
    "FCI adjacency errors",
    "correct probable causes",
    "correct probable non-causes",
    "correct causal findings",
)


def collect_predictions(cases: Iterable[tuple[pd.DataFrame, Graph]]) -> pd.DataFrame:
    """Run `learn` and FCI on each (data, true graph) in `cases`, and return one row per relation.

    The columns are the relation's `kind`, its posterior probability `p`, whether it `is_finding`,
    whether it is `true`, and, for each of `ALPHAS`, whether FCI makes the pair adjacent.
    """
    rows = []
    for data, truth in cases:
        true_relations, get_index = compute_relation_matrices(truth), truth.variables.index
        with contextlib.redirect_stdout(io.StringIO()):
            values = data[list(truth.variables)].dropna().to_numpy()
            fci_graphs = {
                a: fci(values, "fisherz", a, show_progress=False)[0].graph for a in ALPHAS
            }
        for feature in learn(data, threads=1).features:
            pair = get_index(feature.x), get_index(feature.y)
            fci_adjacency = {alpha: marks[pair] != 0 for alpha, marks in fci_graphs.items()}
            rows.append(
                {
                    "kind": feature.kind,
                    "p": feature.probability,
                    "is_finding": bool(get_finding(feature)),
                    "true": true_relations[feature.kind][pair],
                    **fci_adjacency,
                }
            )
    return pd.DataFrame(rows)


def print_accuracy_row(label: str, suites: list[pd.DataFrame]) -> None:
    """Print a Markdown table row, headed `label`, that sums over the predictions in `suites`.

    FCI is given its best α separately for each suite.
    """
    adjacencies, ancestors = (
        [s[s.kind == kind] for s in suites] for kind in (Kind.LINKED, Kind.ANCESTOR)
    )
    error_count = sum(((rows.p > MEDIAN_THRESHOLD) != rows.true).sum() for rows in adjacencies)
    fci_error_count = sum(
        min((rows[alpha] != rows.true).sum() for alpha in ALPHAS) for rows in adjacencies
    )
    predictions = pd.concat(ancestors)
    is_correct = (
        predictions.true[predictions.p >= FINDING_THRESHOLD],
        ~predictions.true[(1 - predictions.p).round(9) >= FINDING_THRESHOLD],
        predictions.true[predictions.is_finding],
    )
    ratios = (f"{rows.sum():,} of {len(rows):,}" for rows in is_correct)
    print(
        "|", " | ".join([label, str(error_count), str(fci_error_count), *ratios]), "|", flush=True
    )


def plot_calibration(groups: dict[str, pd.DataFrame]) -> Figure:
    """Return a calibration plot with one line for each labelled prediction table in `groups`."""
    figure = Figure(figsize=(8, 4), layout="constrained")
    for axes, (kind, title) in zip(figure.subplots(1, 2), PANEL_TITLES.items(), strict=True):
        for label, predictions in groups.items():
            subset = predictions[predictions.kind == kind]
            points = subset.groupby(np.digitize(subset.p, PROBABILITY_BIN_EDGES))[
                ["p", "true"]
            ].mean()
            axes.plot(points.p, points.true, "o-", label=label)
        axes.axline((0, 0), (1, 1), color="grey", linewidth=0.8, zorder=0)
        axes.set(title=title, xlabel="posterior probability", ylabel="proportion that are true")
    axes.legend(frameon=False)
    return figure


def main() -> None:
    """Parse the command line, print the accuracy table and optionally write the plot."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_argument = parser.add_argument
    add_argument(
        "scenarios",
        nargs="*",
        default=[*TUNING_SCENARIOS, *HELD_OUT_SCENARIOS],
        help=", ".join([*TUNING_SCENARIOS, *HELD_OUT_SCENARIOS]),
    )
    add_argument("--variables", type=int, default=8)
    add_argument("--rows", type=int, default=1000)
    add_argument("--models", type=int, default=15, help="random models per scenario")
    add_argument(
        "--table",
        type=Path,
        nargs=2,
        metavar=("DATA", "TRUTH"),
        help="evaluate this table instead of simulated data",
    )
    add_argument("--plot", type=Path, help="SVG path for the calibration plot")
    arguments = parser.parse_args()
    print("|", " | ".join(COLUMN_HEADERS), "|\n" + "| --- " * len(COLUMN_HEADERS) + "|")
    if arguments.table:
        table, truth = pd.read_csv(arguments.table[0]), read_graph(arguments.table[1])
        print_accuracy_row(
            arguments.table[0].name, [collect_predictions([(table[list(truth.variables)], truth)])]
        )
        return
    groups = {}
    for label, scenarios in (
        ("Scenarios used in tuning", TUNING_SCENARIOS),
        ("Held-out scenarios", HELD_OUT_SCENARIOS),
    ):
        suites = []
        for index, name in enumerate(scenarios):
            if name in arguments.scenarios:
                seeds = range(1000 * index, 1000 * index + arguments.models)
                suites.append(
                    collect_predictions(
                        scenarios[name](arguments.variables, arguments.rows, s) for s in seeds
                    )
                )
                print_accuracy_row(name, suites[-1:])
        if suites:
            print_accuracy_row(f"**{label}**", suites)
            groups[label] = pd.concat(suites)
    if arguments.plot:
        arguments.plot.write_bytes(render_svg(lambda: plot_calibration(groups)))


if __name__ == "__main__":
    main()
