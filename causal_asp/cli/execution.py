"""What the search commands share: the deadline, the progress display and the exit status."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from typer import Exit

from asp.deadline import DeadlineExceededError
from causal_asp.cli.output import ExitStatus, print_to_stderr, write_outputs
from causal_asp.cli.signals import enable_keyboard_interrupt
from causal_asp.core.options import validate_time_limit
from causal_asp.core.settings import Settings
lazy from causal_asp.api.result import Result
lazy from causal_asp.api.solving import shutdown_timeout
lazy from causal_asp.cli.progress import ProgressDisplay, show_progress

SHUTDOWN_TIMEOUT_SECONDS = 0.5  # the process ends with the command, and the search with it
_EXIT_STATUSES = {"infeasible": ExitStatus.REFUTED, "unknown": ExitStatus.TIMEOUT}


def create_display(time_limit: float | None) -> ProgressDisplay:
    """Return a progress display whose deadline expires `time_limit` seconds from now.

    Call this before the library is imported, since the import time counts towards the limit.
    """
    time_limit = Settings.time_limit if time_limit is None else time_limit
    return ProgressDisplay(validate_time_limit("time_limit", time_limit))


def run_with_progress[Value](
    function: Callable[..., Value], display: ProgressDisplay, quiet: bool, **options: Any
) -> Value:
    """Return `function(**options)`, showing its progress on `display` unless `quiet`.

    From here on, a signal raises KeyboardInterrupt, so that partial results can be saved.
    """
    try:
        enable_keyboard_interrupt()
        with (
            shutdown_timeout.set(SHUTDOWN_TIMEOUT_SECONDS),
            nullcontext() if quiet else show_progress(display) as listener,
        ):
            return function(listener=listener, **options)
    except KeyboardInterrupt:
        print_to_stderr("Interrupted before there was a result.")
        raise Exit(ExitStatus.INTERRUPTED) from None
    except DeadlineExceededError:
        print_to_stderr("Time ran out before there was a result. Raise --time-limit.")
        raise Exit(ExitStatus.TIMEOUT) from None


def run_search_command(
    load_function: Callable[[], Callable[..., Result]], as_json: bool, **options: Any
) -> None:
    """Run `learn` or `solve` with `options`, write the outputs, and exit with its status.

    `load_function` imports and returns that function. It is called once the deadline has started.
    """
    display, outputs = create_display(options["time_limit"]), options.pop("outputs")
    result = run_with_progress(load_function(), display, deadline=display.deadline, **options)
    write_outputs(result, outputs, as_json, display.displayed_notes)
    raise Exit(
        ExitStatus.INTERRUPTED if result.interrupted else _EXIT_STATUSES.get(result.status, 0)
    )
