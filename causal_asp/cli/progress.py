"""Progress on standard error: redrawn in place on a terminal, and as plain lines in a log."""

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich.console import Console, Group, RenderableType
lazy from rich.live import Live
lazy from rich.progress_bar import ProgressBar
lazy from rich.text import Text

from asp.deadline import Deadline
from causal_asp.cli.output import print_to_stderr
from causal_asp.core.schedule import Listener
lazy from causal_asp.core.result_data import Event
lazy from causal_asp.report.formatting import format_bounds

SECONDS_BETWEEN_LOG_LINES = 5


class ProgressDisplay(Listener):
    """A listener that stores the latest progress. Another thread renders it, so nothing blocks."""

    def __init__(self, time_limit: float) -> None:
        self.deadline = Deadline(time_limit or math.inf)
        self._limit_text = f" of {time_limit:g}" if time_limit else ""
        self.displayed_notes: list[str] = []  # the notes already on the result's terminal
        self._phase = "starting"
        self._bounds_text = ""
        self._replicates: tuple[int, int] | None = None

    def phase(self, name: str) -> None:
        self._phase = name

    def note(self, text: str) -> None:
        if sys.stdout.isatty():
            self.displayed_notes.append(text)
        print_to_stderr(text)

    def bounds(self, event: Event) -> None:
        self._bounds_text = f": {format_bounds(event.cost, event.lower_bound)}"

    def replicates(self, finished: int, requested: int) -> None:
        self._replicates = finished, requested

    def format_line(self) -> str:
        """Return one line with the elapsed time, the phase, and the bounds or replicate count."""
        elapsed = f"{self.deadline.elapsed_seconds:.0f}"
        if self._replicates:  # each has its own time limit
            return f"[{elapsed} s] bootstrap: {self._replicates[0]} of {self._replicates[1]}"
        return f"[{elapsed}{self._limit_text} s] {self._phase}{self._bounds_text}"

    def __rich__(self) -> RenderableType:
        parts: list[RenderableType] = [Text(self.format_line())]
        if self._replicates:
            finished, requested = self._replicates
            parts += [ProgressBar(requested, finished, width=40), Text()]
        return Group(*parts, Text("Ctrl-C stops and keeps the best result so far.", "dim"))


@contextmanager
def show_progress(display: ProgressDisplay) -> Iterator[ProgressDisplay]:
    """Show `display` during the block: live on a terminal, and otherwise as periodic log lines."""
    if sys.stderr.isatty():
        with Live(display, console=Console(stderr=True), transient=True, redirect_stdout=False):
            yield display
    else:
        finished = threading.Event()
        threading.Thread(target=log_progress, args=(display, finished), daemon=True).start()
        try:
            yield display
        finally:
            finished.set()


def log_progress(display: ProgressDisplay, finished: threading.Event) -> None:
    """Print the line of `display` periodically, until `finished` is set.

    An unchanged line is not repeated. That occurs during compilation, which pauses the deadline.
    """
    previous_line = ""
    while not finished.wait(SECONDS_BETWEEN_LOG_LINES):
        if (line := display.format_line()) != previous_line:
            print_to_stderr(line)
        previous_line = line
