"""Early termination and interruption of a run, and the partial results that they keep."""

import _thread
import math
import signal
import time
from dataclasses import replace

import numpy as np
import pytest

from causal_asp import Deadline, Listener, learn, run_tests, simulate, solve
from causal_asp.api.problem_setup import build_settings, read_problem
from causal_asp.api.solving import solve_problem
from causal_asp.core.result_data import Event
from causal_asp.core.schedule import Schedule, should_terminate_early
from tests import oracles


class InterruptingListener(Listener):
    def __init__(self):
        self.has_interrupted = False

    def phase(self, name):
        if name == "search" and not self.has_interrupted:
            self.has_interrupted = True
            _thread.interrupt_main()


def test_ctrl_c_as_the_search_begins_keeps_the_probabilities_and_gives_a_graph(monkeypatch):
    monkeypatch.setattr("causal_asp.api.solving.FIRST_SOLUTION_TIMEOUT_SECONDS", math.inf)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    table = simulate(7, seed=0).data
    result = learn(table, threads=1, time_limit=0, listener=InterruptingListener())
    assert result.interrupted and result.graph and not result.no_probability
    assert any(feature.probability for feature in result.features)


@pytest.mark.parametrize("seed", range(5))
def test_multiple_priorities_do_not_make_clingo_loop_forever(seed, tmp_path):
    (tmp_path / "rules.lp").write_text(
        ':~ not not edge("C","B"). [691,h0,1..3]\n'
        ':- not ancestor("A",("C";"D")).\n'
        ":~ violated(X,Y,S,J,W), W != hard. [W@1,h2,X,Y,S,J]"
    )
    statements = oracles.make_random_statements(np.random.default_rng(seed), 4)
    statements = replace(statements, weight=0 * statements.weight + 1000)
    result = solve(statements, model="acyclic", rules=tmp_path / "rules.lp", threads=1)
    assert result.status == "optimal"


@pytest.mark.parametrize(
    ("bounds", "costs", "elapsed", "remaining", "expected"),
    [
        ((50, 52), (100, 100), 10, 40, True),
        ((50, 70), (100, 100), 10, 40, False),  # the bound rises fast
        ((50, 52), (110, 100), 10, 40, False),  # the graph still improves
        ((99, 99), (100, 100), 10, 40, False),  # one core may close the gap
        ((96, 96), (100, 100), 10, 40, False),  # a flat stretch, with two doublings left
        ((96, 96), (100, 100), 30, 20, True),
        ((0, 0), (100, 100), 10, 40, False),  # the first bound is still to come
        ((50, 52), (100, 100), 2, 48, False),
        ((50, 52), (100, 100), 10, math.inf, False),
        ((50, 52), (None, None), 10, 40, False),
    ],
)
def test_early_termination_criterion(bounds, costs, elapsed, remaining, expected):
    trace = [*map(Event, (7 + elapsed / 4, 7 + elapsed), bounds, costs, (0, 0), strict=True)]
    assert should_terminate_early([Event(7, 0, None, 0), *trace], 7, elapsed, remaining) == expected


class SlowListener(Listener):
    def bounds(self, event):
        time.sleep(0.03)


def test_only_a_run_without_an_explicit_time_limit_terminates_early(monkeypatch):
    monkeypatch.setattr(
        "causal_asp.api.solver_run.should_terminate_early", lambda trace, *_: len(trace) > 2
    )
    statements = run_tests(simulate(9, seed=4).data)
    default_run, explicit_run = (
        solve(statements, threads=1, time_limit=limit, listener=SlowListener())
        for limit in (None, 60)
    )
    assert (default_run.status, explicit_run.status, explicit_run.notes) == (
        "feasible",
        "optimal",
        (),
    )
    assert "--time-limit" in default_run.notes[0] and not default_run.interrupted


def test_early_termination_does_not_replace_the_callers_deadline(monkeypatch):
    monkeypatch.setattr(
        "causal_asp.api.solver_run.should_terminate_early", lambda trace, *_: len(trace) > 2
    )
    deadline, observed_deadlines = Deadline(60), set()

    class RecordingListener(SlowListener):
        def phase(self, name):
            observed_deadlines.add(schedule.deadline)

    schedule = Schedule(deadline, RecordingListener(), uses_full_time_limit=False)
    settings = build_settings(threads=1, features=True)
    problem = read_problem(run_tests(simulate(9, seed=4).data), None, settings)
    result, _ = solve_problem(problem, (), schedule)
    assert "stopped early" in result.notes[0] and "verdicts" in schedule.timings
    assert observed_deadlines == {deadline} and not deadline.is_expired
