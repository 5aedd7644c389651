"""The commands that read or simulate a table."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from causal_asp.api.arguments import CheckGraphArguments, LearnArguments, RunTestsArguments
from causal_asp.cli.execution import create_display, run_search_command, run_with_progress
from causal_asp.cli.flags import (
    JSON_FLAG,
    OUTPUT_FLAGS,
    QUIET_FLAG,
    create_flag,
    derive_flags,
    with_options,
)
from causal_asp.cli.output import ExitStatus, print_to_stderr, write_outputs
from causal_asp.core.errors import InputError
from causal_asp.io.file_access import check_writable, write_atomically
lazy from causal_asp.api import checking, learning
lazy from causal_asp.api.independence import run_tests
lazy from causal_asp.io.statement_file_writer import write_statements
lazy from causal_asp.report.exports.tetrad import format_tetrad_graph
lazy from causal_asp.stats.preprocessing import simulation

GraphFile = Annotated[Path, Argument(help="A dagitty, Tetrad, bnlearn, DOT, GML or JSON file.")]
Tables = Annotated[
    list[Path],
    Argument(help="CSV, Excel, Parquet, Stata, SPSS or a covariance matrix; one per experiment."),
]


@with_options(*OUTPUT_FLAGS, QUIET_FLAG, *derive_flags(LearnArguments))
def learn(data: Tables, **options: Any) -> None:
    """Learn an optimal graph from a table, and say what the data determine."""
    run_search_command(lambda: partial(learning.learn, data), **options)


@with_options(JSON_FLAG, QUIET_FLAG, *derive_flags(CheckGraphArguments))
def check_graph(graph: GraphFile, data: Tables, *, as_json: bool, **options: Any) -> None:
    """Test your own graph against a table, and estimate effects under it."""
    display = create_display(options["time_limit"])
    check = run_with_progress(partial(checking.check_graph, graph, data), display, **options)
    write_outputs(check, [], as_json, display.displayed_notes)
    raise Exit(ExitStatus.INTERRUPTED if check.interrupted else 0)


@with_options(
    create_flag("output", Path, "FILE", "A .csv or .csv.gz file to write.", ...),
    *derive_flags(RunTestsArguments),
)
def tests(data: Tables, *, output: Path, **options: Any) -> None:
    """Test a table for independences, and write the weighted statements."""
    statements = run_tests(data, note=print_to_stderr, **options)
    write_statements(statements, output)
    print_to_stderr(f"Wrote {len(statements):,} statements to {output}.")


@with_options(
    create_flag(
        "output", Path, "FILE.csv", "The data file. The graph goes to FILE.graph.txt.", ...
    ),
    create_flag("variables", int, "N", "Number of variables, named X1, X2, ...", 6),
    create_flag("rows", int, "M", "Number of observational rows, and of rows per experiment.", 500),
    create_flag("seed", int, "K", "Seed of the model and the data.", 0),
    *derive_flags(LearnArguments, "model"),
    create_flag("density", float, "P", "Probability of each edge. [default: 1/(N-1)]"),
    create_flag("experiment", list[str], "X1,X2", "Add an experiment on these targets.", ()),
)
def simulate(*, output: Path, experiment: list[str], **options: Any) -> None:
    """Write data from a random linear Gaussian model, with its true graph beside it."""
    if output.suffix.lower() != ".csv":
        raise InputError(f"The data are written as CSV, so {output} must end in .csv.")
    graph_path = output.with_suffix(".graph.txt")
    check_writable([graph_path])
    experiments = [[name.strip() for name in text.split(",")] for text in experiment]
    simulated = simulation.simulate(experiments=experiments, **options)
    write_atomically(output, simulated.data.to_csv(index=False, float_format="%.8g").encode())
    write_atomically(graph_path, format_tetrad_graph(simulated.graph).encode())
    print_to_stderr(
        f"Wrote {len(simulated.data):,} rows to {output} and their graph to {graph_path}."
    )
    if hints := [f"--targets {k}={','.join(v)}" for k, v in simulated.targets.items() if v]:
        print_to_stderr(
            f"Learn from them with --condition {simulation.CONDITION} {' '.join(hints)}"
        )
