from unittest.mock import Mock

from rich.console import Console

from asp.deadline import STOPWATCH
from causal_asp import Event
from causal_asp.cli.progress import ProgressDisplay, log_progress


def render_display(display):
    console = Console(width=100, color_system=None)
    with console.capture() as capture:
        console.print(display)
    return capture.get()


def test_the_display_shows_both_bounds_and_the_gap():
    display = ProgressDisplay(60)
    display.phase("[search]")
    display.bounds(Event(0, 5, None))
    assert "of 60 s] [search]: no graph yet, lower bound 5.000" in render_display(display)
    display.bounds(Event(0, 150, 200))
    assert "cost 200.000, lower bound 150.000, optimality gap 25.00%" in render_display(display)
    display.bounds(Event(0, 199.999, 200))
    assert "gap under 0.01%" in render_display(display)


def test_the_bootstrap_has_a_progress_bar():
    display = ProgressDisplay(60)
    display.replicates(5, 20)
    assert "bootstrap: 5 of 20" in render_display(display)
    assert render_display(display).count("━") == 10


def test_a_log_repeats_no_line_while_compilation_pauses_the_deadline(capsys):
    display, phases = ProgressDisplay(60), ["tests"] * 3 + ["search"] * 3

    def wait_for_next_line(timeout):
        if not phases:
            return True
        display.phase(phases.pop(0))
        return False

    STOPWATCH.pause()
    try:
        log_progress(display, Mock(wait=wait_for_next_line))
    finally:
        STOPWATCH.resume()
    assert [line.split()[-1] for line in capsys.readouterr().err.splitlines()] == [
        "tests",
        "search",
    ]
