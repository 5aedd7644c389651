"""The commands for users who edit the ASP encodings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from asp.deadline import Deadline
from causal_asp.cli.output import ExitStatus, print_to_stderr
from causal_asp.core.errors import InputError
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.io.file_access import write_atomically
lazy from causal_asp.io.encoding_files import ENCODING_FILES, FACETS_FILE, NOTATION_FILE
lazy from causal_asp.solver.grounding import pattern_check
lazy from causal_asp.stats.effects import adjustment_solver

PatternFile = Annotated[Path | None, Argument(help="An .lp file. [default: the built-in patterns]")]


def copy_encodings(directory: Annotated[Path, Argument(help="The directory to create.")]) -> None:
    """Copy the ASP encodings, to edit them and use them with --encodings."""
    try:
        directory.mkdir(parents=True)
        (directory / FACETS_FILE).parent.mkdir()
    except OSError as error:
        raise InputError(f"Cannot create {directory}: {error.strerror}.") from error
    for name in [
        *(f"{name}.lp" for name in ENCODING_FILES),
        NOTATION_FILE,
        *adjustment_solver.ENCODING_FILES,
    ]:
        write_atomically(directory / name, (ENCODINGS_DIRECTORY / name).read_bytes())
    print_to_stderr(f"Copied the encodings. Edit them, then add --encodings {directory}")


def check_patterns(file: PatternFile = None) -> None:
    """Check that core patterns are sound and minimal, or show a counter-example."""
    results = pattern_check.check_patterns(file or ENCODINGS_DIRECTORY / "patterns.lp", Deadline())
    for result in results:
        location = result.source_location
        if graph := result.counterexample:
            edges = [f"{x} --> {y}" for x, y in graph.directed]
            edges += [f"{x} <-> {y}" for x, y in graph.bidirected]
            print(f"{location}: UNSOUND. In the graph {', '.join(edges) or 'with no edges'}:")
        elif result.redundant_statements:
            print(f"{location}: sound, but not minimal. No graph has all of:")
        else:
            print(f"{location}: sound and minimal." if result.statements else f"{location}: sound.")
            continue
        for statement in result.statements:
            suffix = "  (not needed)" if statement in result.redundant_statements else ""
            print(f"    {statement}{suffix}")
    if any(result.counterexample for result in results):
        raise Exit(ExitStatus.REFUTED)
