"""The worker's side of a proof on a cluster: cube and conquer (Heule et al. 2011).

A *cube* assumes a value for some LP variables. A task runs the default search within one cube for
a few LP nodes, and returns the leaves that remain as new cubes.
"""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, NamedTuple

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.core.errors import InputError
from causal_asp.core.incumbent import Candidate, Incumbent
from causal_asp.core.problem import Problem
from causal_asp.solver.relaxation.patterns import Pattern
from causal_asp.solver.search.bound_tree import Cube
from causal_asp.solver.search.optimiser import BoundOptimiser

_thread_state = threading.local()  # the job and the optimiser of this thread's latest task


@dataclass(frozen=True, eq=False)
class CubeJob:
    """What all tasks of one proof share. `fingerprint` is that of the client's optimiser."""

    problem: Problem
    patterns: Sequence[Pattern]
    fingerprint: object


class CubeSummary(NamedTuple):
    """Each graph of a task's cube that is cheaper than `best` is in one of the `open_cubes`, which
    are mapped to their lower bounds."""

    best: Candidate | None
    open_cubes: dict[Cube, int]
    statistics: Counter[str]


class CubeResult(NamedTuple):
    """A `summary` for the client, and the LP of each open cube, which stays on the cluster."""

    summary: CubeSummary
    lp_fields: dict[Cube, dict[str, Any]]


class _CubeIncumbent(Incumbent):
    """An incumbent whose lower bound holds for one cube, while its graph may be in any."""

    def replace_graph(self, candidate: Candidate) -> None:
        self.lower_bound = min(self.lower_bound, candidate.cost)
        super().replace_graph(candidate)


def compute_fingerprint(optimiser: BoundOptimiser) -> object:
    """Return a value that differs between optimisers that read different rules, or that number
    their LP variables differently."""
    program = optimiser.model_check.solver.program
    rules = [str(rule) for rule in (*program.rules, *program.preferences)]
    return version("causal-asp"), program.builtin_rule_keys, rules, len(optimiser.relaxation.cost)


def solve_cube(
    job: CubeJob,
    cube: Cube,
    parent: CubeResult | None,
    best: Candidate | None,
    lp_limit: int,
    time_limit: float,
) -> CubeResult:
    """Search `cube` of `job` for a graph cheaper than `best`, within `lp_limit` LP nodes and
    `time_limit` seconds.

    `parent` is the result that listed `cube`. If its task was repeated after the loss of a worker,
    it may lack the cube, whose LP then starts afresh.
    """
    deadline = Deadline(time_limit)
    if getattr(_thread_state, "job", None) is not job:
        optimiser = BoundOptimiser(job.problem, Deadline(), Counter(), job.patterns, 0)
        if compute_fingerprint(optimiser) != job.fingerprint:
            raise InputError(
                "A worker of scheduler (--scheduler) has other rule files, encodings or another "
                "version of causal-asp than this machine."
            )
        _thread_state.job, _thread_state.optimiser = job, optimiser
        _thread_state.best = None
    optimiser, incumbent = _thread_state.optimiser, _CubeIncumbent(deadline)
    tree = optimiser.main_subproblem
    # An LP is valid only for the graphs that are cheaper than the incumbent that hardened it.
    for candidate in filter(None, [best, parent and parent.summary.best, _thread_state.best]):
        incumbent.submit_graph(*candidate)
    fields = parent.lp_fields.get(cube, {}) if parent else {}
    tree.restrict_to_cube(cube, replace(tree.initial_lp, **fields).copy(), lp_limit)
    with suppress(DeadlineExceededError):
        optimiser.minimise_cost(tree, incumbent, deadline)
    _thread_state.best = incumbent.get_candidate() if incumbent.graph else None
    leaves = {} if incumbent.is_gap_closed else dict(tree.iter_open_leaves(incumbent.cost))
    bounds = {each: max(lp.lower_bound, incumbent.lower_bound) for each, lp in leaves.items()}
    lp_fields = {
        each: {name: value for name, value in vars(lp).items() if name != "relaxation"}
        for each, lp in leaves.items()
    }
    return CubeResult(CubeSummary(_thread_state.best, bounds, tree.statistics.copy()), lp_fields)
