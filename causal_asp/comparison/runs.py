"""The configuration and result of a benchmark run, and cross-checking between solvers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from causal_asp.core.result_data import Event
from causal_asp.core.settings import Settings


@dataclass(frozen=True)
class RunConfig:
    """The problem options and the limits of every run. `patterns` and `old_format` affect the
    exported files.
    """

    settings: Settings
    time_limit: float  # seconds
    memory_limit: int  # megabytes
    knowledge: Path | None
    patterns: bool
    old_format: bool


class Outcome(StrEnum):
    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    UNPROVED = "unproved"  # timed out, with or without a graph
    FAILED = "failed"  # a crash, a refusal, or out of memory
    WRONG = "wrong"  # the answer failed verification


@dataclass(frozen=True)
class RunResult:
    """The result of one solver on one instance: a row of runs.csv.

    `cost` is recomputed from the returned graph. `lower_bound` is as the solver reported it.
    `seconds` is wall-clock time, and `encoding` describes the file that the solver was given.
    """

    instance: str
    solver: str
    outcome: Outcome
    seconds: float
    cost: float | None = None
    lower_bound: float | None = None
    remark: str = ""
    cpu_seconds: float = 0.0
    encoding: str = ""
    trace: tuple[Event, ...] = ()


def cross_check_result(run: RunResult, runs: Sequence[RunResult]) -> RunResult:
    """Return `run`, marked wrong if a graph in `runs` refutes its lower bound or infeasibility."""
    solutions = [
        (r.cost, r.solver) for r in runs if r.instance == run.instance and r.cost is not None
    ]
    cost, solver = min(solutions, default=(math.inf, ""))
    bound = math.inf if run.outcome == Outcome.INFEASIBLE else run.lower_bound
    if bound is None or bound <= cost or run.outcome == Outcome.WRONG:
        return run
    claim = "no graph exists" if bound == math.inf else f"no graph costs less than {bound:.3f}"
    remark = f"says that {claim}, but {solver} found a graph of cost {cost:.3f}"
    return replace(run, outcome=Outcome.WRONG, remark=remark)


def get_proof_times(runs: Sequence[RunResult]) -> dict[str, list[float]]:
    """Return, for each solver in `runs`, the sorted seconds of its runs that ended in a proof."""
    proofs = [r for r in runs if r.outcome in (Outcome.OPTIMAL, Outcome.INFEASIBLE)]
    return {run.solver: sorted(r.seconds for r in proofs if r.solver == run.solver) for run in runs}
