"""The typer application. Commands import the library lazily, so that `--help` is fast."""

import sys
import traceback
import warnings
from pathlib import Path
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperCommand

from causal_asp.cli.encoding_commands import check_patterns, copy_encodings
from causal_asp.cli.output import ExitStatus, open_closed_streams, print_to_stderr
from causal_asp.cli.result_commands import evaluate, show
from causal_asp.cli.statement_commands import compare, decode, export, score, solve, verify
from causal_asp.cli.table_commands import check_graph, learn, simulate, tests
from causal_asp.core.errors import FormatWarning, InputError
from causal_asp.io.file_access import check_writable, collect_input_paths
lazy from causal_asp.report.exports.renderers import get_renderer

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


class _OutputCheckingCommand(TyperCommand):
    """A command that first checks that its output paths are writable and are not inputs."""

    def invoke(self, ctx: Any) -> Any:
        values = dict(ctx.params)
        result_paths = values.pop("outputs", None) or ()
        other_paths = [values.pop(name, None) for name in ("output", "save_statements", "proof")]
        check_writable(filter(None, [*other_paths, *result_paths]), collect_input_paths(values))
        for path in result_paths:
            get_renderer(Path(path))
        return super().invoke(ctx)


_DATA_COMMANDS: list[Any] = [learn, check_graph, tests, solve, score, simulate, show, evaluate]
for _command in (*_DATA_COMMANDS, copy_encodings, check_patterns, export, decode):
    app.command(cls=_OutputCheckingCommand)(_command)
app.command()(verify)  # its proof is an input
app.command()(compare)  # its output is a directory, which it checks itself


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"causal-asp {version('causal-asp')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Show the version.")


@app.callback()
def _declare_global_options(version: Annotated[bool, _VERSION] = False) -> None:
    """Learn the provably best causal graph from data, with feedback and latent confounders."""


def run_cli(arguments: list[str]) -> int:
    """Run the command line `arguments`, and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", FormatWarning)
            warnings.showwarning = lambda message, *_, **__: print_to_stderr(f"Warning: {message}")
            typer.main.get_command(app).main(arguments, "causal-asp")
    except InputError as error:
        print_to_stderr(f"Error: {error}")
        return ExitStatus.BAD_INPUT
    except SystemExit as exit_request:
        return int(exit_request.code or 0)
    return ExitStatus.SUCCESS


def run_process() -> int:
    """Set up the standard streams, run `sys.argv`, and return the exit status, even for a bug."""
    open_closed_streams()
    # Variable names may have characters that the encoding of the console or pipe lacks.
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    try:
        return run_cli(sys.argv[1:])
    except Exception:
        print_to_stderr(f"{traceback.format_exc()}This is a bug in causal-asp, not in your input.")
        return ExitStatus.BUG
