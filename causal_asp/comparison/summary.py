"""The outputs of a benchmark: a table, a CSV file, a cactus plot and plots of the bounds."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from causal_asp.comparison.runs import Outcome, RunResult, get_proof_times
from causal_asp.io.file_access import write_atomically
from causal_asp.io.text import escape_formula
from causal_asp.report.charts import draw_trace, render_svg

_OUTCOME_LABELS = {Outcome.WRONG: "WRONG", Outcome.FAILED: "failed", Outcome.UNPROVED: "-"}


def write_summary(runs: Sequence[RunResult], time_limit: float, output_directory: Path) -> str:
    """Write the summaries of `runs` to `output_directory`, and return the Markdown table."""
    write_atomically(
        output_directory / "cactus.svg", render_svg(partial(_draw_cactus_plot, runs, time_limit))
    )
    for instance in dict.fromkeys(run.instance for run in runs if run.trace):
        traced = [run for run in runs if run.instance == instance and run.trace]
        write_atomically(
            output_directory / f"bounds-{instance}.svg", render_svg(partial(_draw_bounds, traced))
        )
    frame = pd.DataFrame(runs).drop(columns="trace")
    frame.update(frame[["instance", "solver", "remark"]].map(escape_formula))
    write_atomically(output_directory / "runs.csv", frame.to_csv(index=False).encode())
    write_atomically(
        output_directory / "table.md", (table := _format_table(runs, time_limit)).encode()
    )
    return table


def _format_table(runs: Sequence[RunResult], time_limit: float) -> str:
    """Return a Markdown table of proof times. A run with no proof counts as `time_limit`."""
    times, instances = get_proof_times(runs), list(dict.fromkeys(run.instance for run in runs))
    totals = (sum(each) + time_limit * (len(instances) - len(each)) for each in times.values())
    cpu_totals = (sum(run.cpu_seconds for run in runs if run.solver == name) for name in times)
    rows = [
        ["instance", "best cost", *times],
        *(_format_row([run for run in runs if run.instance == name]) for name in instances),
        ["proved", "", *(f"{len(each)} of {len(instances)}" for each in times.values())],
        ["total", "", *(f"{total:.1f}" for total in totals)],
        ["CPU time", "", *(f"{total:.1f}" for total in cpu_totals)],
    ]
    rows = [[text.replace("|", r"\|") for text in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [
        *(f"| {' | '.join(map(str.ljust, row, widths, strict=False))} |" for row in rows),
        "",
        f"Seconds to a proof. A run without one (-) counts {time_limit:g} in the total.",
        *dict.fromkeys(f"- {r.solver} was given {r.encoding}." for r in runs if r.encoding),
        *(f"- {r.instance}: {r.solver} {r.remark}." for r in runs if r.outcome == Outcome.WRONG),
    ]
    return "\n".join(lines) + "\n"


def _format_row(runs: Sequence[RunResult]) -> list[str]:
    """Return the table's cells for `runs` on one instance: its name, best cost and proof times."""
    costs = [run.cost for run in runs if run.cost is not None]
    cells = (_OUTCOME_LABELS.get(run.outcome, f"{run.seconds:.1f}") for run in runs)
    return [runs[0].instance, f"{min(costs):.3f}" if costs else "none", *cells]


def _draw_cactus_plot(runs: Sequence[RunResult], time_limit: float) -> Figure:
    """Return a plot of each solver's sorted proof times in `runs`, up to `time_limit` seconds."""
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes, times = figure.subplots(), get_proof_times(runs)
    for seconds, marker in zip(times.values(), cycle("osD^vPX")):
        axes.plot(range(1, len(seconds) + 1), seconds, marker=marker, markersize=4)
    instances = len({run.instance for run in runs})
    fastest = min([time_limit / 10, *(each[0] for each in times.values() if each)])
    axes.set(
        xlabel=f"instances proved, of {instances}",
        xlim=(0.5, instances + 0.5),
        ylabel="seconds for each",
        ylim=(max(fastest / 2, 1e-3), time_limit),
        yscale="log",
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=""
    )
    axes.grid(alpha=0.3)
    labels = [f"{solver} ({len(seconds)})" for solver, seconds in times.items()]
    figure.legend(list(axes.lines), labels, loc="outside right upper", frameon=False)
    return figure


def _draw_bounds(runs: Sequence[RunResult]) -> Figure:
    """Return a figure of the upper and lower bounds over time, with a panel for each of `runs`."""
    figure = Figure(figsize=(7.5, 3 * len(runs)), layout="constrained")
    for number, run in enumerate(runs, 1):
        axes = figure.add_subplot(len(runs), 1, number)
        draw_trace(axes, run.trace, until=run.seconds)
        axes.set_title(f"{run.solver} on {run.instance}: {run.outcome}")
    return figure
