"""The client's side of a proof on a Dask cluster: a best-first queue of cubes.

A cube leaves the proof only when its task's summary arrives. Dask repeats the tasks of a lost
worker, so a loss costs time, and never a cube.
"""

import heapq
import os
import time
from collections import Counter
from contextlib import suppress
from copy import copy
from dataclasses import replace
from operator import attrgetter
from typing import Any

from asp.deadline import Deadline
from causal_asp.core.callbacks import Callbacks
from causal_asp.core.incumbent import INFINITE_COST, Incumbent
from causal_asp.solver.search.bound_tree import Cube
from causal_asp.solver.search.cubes import CubeJob, compute_fingerprint, solve_cube
from causal_asp.solver.search.optimiser import BoundOptimiser

LP_NODES_PER_TASK = 8  # unless a worker is idle; a task gets the best cost only when it starts
POLL_INTERVAL_SECONDS, FETCH_TIMEOUT_SECONDS = 0.02, 2


def minimise_cost_on_cluster(
    client: Any,
    optimiser: BoundOptimiser,
    incumbent: Incumbent,
    deadline: Deadline,
    statistics: Counter[str],
) -> None:
    """Close the gap of `incumbent` on the problem of `optimiser`, with the Dask `client`.

    The workers' work is added to `statistics`. Raise DeadlineExceededError at `deadline`.
    """
    job = client.submit(copy, _create_job(optimiser), pure=False)  # a task can be recomputed
    # Each entry has a lower bound, a cube, and the future of the result that listed the cube.
    queue: list[tuple[int, Cube, Any]] = [(incumbent.lower_bound, (), None)]
    running: dict[Any, tuple[int, Any]] = {}  # the bound and the result of each pending summary
    while not incumbent.is_gap_closed:
        deadline.raise_if_expired()
        thread_count = max(1, sum(client.nthreads().values()))
        while queue and queue[0][0] < incumbent.cost and len(running) < thread_count:
            bound, cube, parent = heapq.heappop(queue)
            best = incumbent.get_candidate() if incumbent.graph else None
            lp_limit = LP_NODES_PER_TASK if len(queue) >= thread_count else 1
            limits = lp_limit, deadline.remaining_seconds
            result = client.submit(solve_cube, job, cube, parent, best, *limits, pure=False)
            running[client.submit(attrgetter("summary"), result)] = bound, result
        time.sleep(POLL_INTERVAL_SECONDS)
        for future in [each for each in running if each.done()]:
            with suppress(TimeoutError):  # its worker was just lost, and Dask repeats the task
                summary = future.result(FETCH_TIMEOUT_SECONDS)
                bound, result = running.pop(future)
                if summary.best:
                    incumbent.submit_graph(*summary.best)
                statistics.update(summary.statistics, cubes=1)
                for cube, cube_bound in summary.open_cubes.items():
                    heapq.heappush(queue, (max(bound, cube_bound), cube, result))
        bounds = [entry[0] for entry in queue[:1]] + [bound for bound, _ in running.values()]
        incumbent.raise_lower_bound(min(bounds, default=INFINITE_COST))


def _create_job(optimiser: BoundOptimiser) -> CubeJob:
    """Return the job for the problem of `optimiser`, with one thread and absolute paths."""
    problem, settings = optimiser.problem, optimiser.problem.settings
    rules = tuple(map(os.path.abspath, settings.rules))
    encodings = settings.encodings and os.path.abspath(settings.encodings)
    problem = replace(
        problem,
        settings=replace(settings, threads=1, rules=rules, encodings=encodings),
        callbacks=Callbacks(None, problem.callbacks.propagator_templates),
    )
    return CubeJob(problem, optimiser.patterns, compute_fingerprint(optimiser))
