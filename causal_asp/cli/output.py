"""The output of a command: messages, the printed result, result files and the exit status."""

import os
import sys
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from pathlib import Path
from typing import cast

from typer import Exit

from causal_asp.cli.signals import INTERRUPTED_STATUS
from causal_asp.core.errors import InputError, NoGraphError
from causal_asp.core.names import escape_control_characters
from causal_asp.io.file_access import defer_signals
lazy from causal_asp.api.checking import GraphCheck
lazy from causal_asp.api.result import Result


class ExitStatus(IntEnum):
    """The exit statuses of the command."""

    SUCCESS = 0
    REFUTED = 1  # infeasible hard constraints, or a wrong answer, pattern or certificate
    BAD_INPUT = 2
    TIMEOUT = 3
    BUG = 70  # not Python's 1, which would read as "infeasible"
    INTERRUPTED = INTERRUPTED_STATUS


def print_to_stderr(message: str) -> None:
    """Print `message` to standard error. A write error is ignored, so that the run continues."""
    with suppress(OSError):
        print(escape_control_characters(message), file=sys.stderr, flush=True)


def open_closed_streams() -> None:
    """Open closed standard streams on the null device, so that no file gets their descriptors."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, errors="replace"))  # noqa: SIM115


def write_outputs(
    result: Result | GraphCheck,
    outputs: Sequence[Path],
    as_json: bool,
    displayed_notes: Container[str] = (),
) -> None:
    """Save `result` to each path in `outputs`, and print it as text or, if `as_json`, as JSON.

    Every output is attempted before failures are raised as one InputError. The text omits
    `displayed_notes`, which are already on the terminal.
    """
    failures: list[str] = []
    try:
        try:
            with defer_signals():
                failures += _save_files(cast("Result", result), outputs)
        finally:
            failures += _print_result(result, as_json, displayed_notes)
    except KeyboardInterrupt:
        if not failures:
            raise Exit(ExitStatus.INTERRUPTED) from None
    if failures:
        raise InputError(" ".join(failures))


def _save_files(result: Result, outputs: Sequence[Path]) -> Iterator[str]:
    """Save `result` to each path in `outputs`, and yield an error message for each failure."""
    for path in outputs:
        try:
            result.save(path)
        except NoGraphError as error:
            print_to_stderr(f"{path} was not written. {error}")
        except InputError as error:
            yield str(error)


def _print_result(
    result: Result | GraphCheck, as_json: bool, displayed_notes: Container[str]
) -> Iterator[str]:
    """Print `result` as `write_outputs` describes, and yield an error message if that fails."""
    notes = tuple(note for note in result.notes if note not in displayed_notes)
    try:
        print(result.to_json() if as_json else replace(result, notes=notes), flush=True)
    except BrokenPipeError:
        pass  # a reader such as `head` has closed the pipe
    except OSError as error:
        yield f"Cannot write to standard output: {error.strerror}."
