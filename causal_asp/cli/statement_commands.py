"""The commands that work on weighted statements."""

import math
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from causal_asp.api.arguments import SolveArguments, VerifyArguments
from causal_asp.cli.execution import run_search_command
from causal_asp.cli.flags import (
    JSON_FLAG,
    OUTPUT_FLAGS,
    QUIET_FLAG,
    create_flag,
    derive_flags,
    with_options,
)
from causal_asp.cli.output import ExitStatus, print_to_stderr
from causal_asp.cli.signals import enable_keyboard_interrupt
from causal_asp.cli.table_commands import GraphFile
from causal_asp.core.errors import InputError
from causal_asp.core.names import escape_control_characters
from causal_asp.io.file_access import write_atomically
from causal_asp.io.limits import MAX_FORMULA_BYTES
from causal_asp.io.text import read_text
lazy from asp.maxsat import Formula, SolverOutput
lazy from causal_asp.api import problem_setup, scoring, solving, verification
lazy from causal_asp.comparison import summary
lazy from causal_asp.comparison.benchmark import run_benchmark
lazy from causal_asp.comparison.runs import Outcome, RunConfig, cross_check_result
lazy from causal_asp.comparison.solvers import parse_solver
lazy from causal_asp.core.statements import SCALE
lazy from causal_asp.report.exports.tetrad import format_tetrad_graph
lazy from causal_asp.solver.grounding import lp_export, wcnf_export
lazy from causal_asp.solver.grounding.wcnf_decoding import decode_cost, decode_graph

_SOLVER_HELP = (
    "auto, usc, bb, hitting-set, hitting-set:no-TECHNIQUE, rc2, uwrmaxsat, clingo, or "
    "NAME=COMMAND, with {} for a MaxSAT solver's input file or {lp} for an ASP solver's."
)
_EXPORT_FLAGS = [
    *derive_flags(SolveArguments, "model", "separation", "knowledge", "rules", "encodings"),
    create_flag("clingo_options", list[str], "OPTION", "A constant, as in --const=k=3.", ()),
    create_flag(
        "old_format", bool, "", "Write WCNF in the format before 2022, with a p line.", False
    ),
]
StatementFiles = Annotated[list[Path], Argument(help="Statement files, as `tests` writes.")]
StatementFile = Annotated[Path, Argument(help="Weighted statements, as `tests` writes.")]


@with_options(*OUTPUT_FLAGS, QUIET_FLAG, *derive_flags(SolveArguments))
def solve(statements: StatementFile, **options: Any) -> None:
    """Find an optimal graph for weighted (in)dependence statements."""
    run_search_command(lambda: partial(solving.solve, statements), **options)


@with_options(JSON_FLAG, *derive_flags(SolveArguments, "separation"))
def score(graph: GraphFile, statements: StatementFile, *, as_json: bool, **options: Any) -> None:
    """Print the cost of your own graph or PAG, and the statements that it violates."""
    result = scoring.score_graph(graph, statements, **options)
    print(result.to_json() if as_json else escape_control_characters(str(result)))
    raise Exit(ExitStatus.SUCCESS if result.feasible else ExitStatus.REFUTED)


@with_options(*derive_flags(VerifyArguments))
def verify(
    proof: Annotated[Path, Argument(help="A certificate, as --proof writes.")],
    statements: StatementFile,
    **options: Any,
) -> None:
    """Check a certificate for a problem, independently of the search."""
    outcome = verification.verify(proof, statements, **options)
    print(escape_control_characters(outcome.message))
    raise Exit(ExitStatus.SUCCESS if outcome.is_valid else ExitStatus.REFUTED)


@with_options(
    create_flag("output", Path, "FILE", "A .wcnf or .lp file to write.", ...),
    create_flag("patterns", bool, "", "Add the core patterns to the exported problem.", False),
    *_EXPORT_FLAGS,
)
def export(
    statements: StatementFile, *, output: Path, patterns: bool, old_format: bool, **options: Any
) -> None:
    """Write the problem for a MaxSAT solver, or as one program for plain clingo."""
    suffix, knowledge = output.suffix.lower(), options.pop("knowledge")
    if suffix not in (".wcnf", ".lp"):
        raise InputError(f"Cannot export to {output}: its name must end in .wcnf or .lp.")
    if old_format and suffix != ".wcnf":
        raise InputError("--old-format is for .wcnf files.")
    problem = problem_setup.read_problem(
        statements, knowledge, problem_setup.build_settings(**options)
    )
    if suffix == ".lp":
        text = lp_export.render_logic_program(problem, include_patterns=patterns)
    else:
        text = wcnf_export.build_wcnf_formula(problem, include_patterns=patterns).to_wcnf(
            old_format=old_format
        )
    write_atomically(output, text.encode())
    print_to_stderr(f"Wrote {output}. Its costs are in thousandths.")


def decode(
    problem: Annotated[Path, Argument(help="A .wcnf file, as `export` writes.")],
    answer: Annotated[Path, Argument(help="What a MaxSAT solver printed for it.")],
) -> None:
    """Print the graph in a MaxSAT solver's model, in Tetrad's format."""
    text, output = read_text(problem, MAX_FORMULA_BYTES), read_text(answer, MAX_FORMULA_BYTES)
    try:
        formula = Formula.from_wcnf(text)
        parsed = SolverOutput.from_text(output, formula.variable_count)
        graph = decode_graph(formula, (true_variables := parsed.true_variables) or set())
    except ValueError as error:
        raise InputError(f"{problem} is not a .wcnf file that `export` wrote.") from error
    if true_variables is None and parsed.status == "UNSATISFIABLE":
        print_to_stderr(
            "The solver reports that no graph satisfies the hard constraints. This is unverified."
        )
        raise Exit(ExitStatus.REFUTED)
    if true_variables is None:
        raise InputError(f"{answer} has no model. Ask the solver to print its `v` line.")
    if (cost := formula.compute_cost(true_variables)) is None:
        raise InputError(f"The model in {answer} violates a hard clause of {problem}.")
    print(format_tetrad_graph(graph), end="")
    print_to_stderr(f"This graph costs {decode_cost(formula, cost) / SCALE:.3f}.")


@with_options(
    create_flag("solver", list[str], "NAME", _SOLVER_HELP, ("auto", "hitting-set", "usc")),
    create_flag(
        "output", Path, "DIR", "Output directory. Finished runs are reused.", Path("comparison")
    ),
    create_flag("time_limit", float, "SECONDS", "Time limit of each run.", 60),
    create_flag("memory_limit", int, "MB", "Address-space limit of each run.", 8000),
    create_flag("patterns", bool, "", "Add the core patterns to the exported problems.", True),
    *_EXPORT_FLAGS,
)
def compare(statements: StatementFiles, *, output: Path, time_limit: float, **options: Any) -> None:
    """Benchmark strategies, MaxSAT and ASP solvers, and verify every answer."""
    if not 0 < time_limit < math.inf:
        raise InputError(f"--time-limit must be > 0 seconds and finite, got {time_limit:g}.")
    if not find_spec("resource"):
        raise InputError(
            "compare limits each solver's memory and stops its processes, which needs Linux or "
            "macOS. On Windows, run it under WSL."
        )
    solvers = [parse_solver(name) for name in options.pop("solver")]
    fields = [options.pop(name) for name in ("memory_limit", "knowledge", "patterns", "old_format")]
    config = RunConfig(problem_setup.build_settings(**options), time_limit, *fields)
    runs = []
    try:
        enable_keyboard_interrupt()  # so that the running solver is killed first
        for run in run_benchmark(statements, solvers, config, output):
            runs.append(run)
            print_to_stderr(
                f"{run.instance}, {run.solver}: {run.outcome} in {run.seconds:.1f} s {run.remark}"
            )
    except KeyboardInterrupt:
        print_to_stderr("Interrupted. Run the same command again to resume.")
        raise Exit(ExitStatus.INTERRUPTED) from None
    runs = [cross_check_result(run, runs) for run in runs]
    print(summary.write_summary(runs, time_limit, output), end="")
    print_to_stderr(f"Wrote the table, runs.csv and the plots to {output}.")
    if any(run.outcome == Outcome.WRONG for run in runs):
        raise Exit(ExitStatus.REFUTED)
