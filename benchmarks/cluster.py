"""Predict the speedup of `solve --scheduler` from the measured time of each cube.

    python benchmarks/cluster.py [SECONDS]

One thread searches the first 12 columns of scikit-learn's breast cancer data for SECONDS, with one
LP node per cube. The same cubes are then scheduled on more workers, each once its parent has ended.
The prediction leaves out the transfer of LPs, and the time at which each better graph is found.
"""

import heapq
import sys
import time
from collections import defaultdict
from concurrent.futures import Future
from contextlib import nullcontext
from unittest.mock import patch

from sklearn.datasets import load_breast_cancer

from causal_asp import run_tests, solve
from causal_asp.solver.search import cluster

COLUMN_COUNT = 12
WORKER_COUNTS = 2, 16, 64


class RecordingClient:
    """A stand-in for a Dask client with one thread, which records the tasks that solve cubes."""

    def __init__(self):
        self.tasks_by_parent = defaultdict(list)  # task index → (child task index, seconds)
        self._task_count = 0

    def nthreads(self):
        return {"local": 1}

    def submit(self, function, *arguments, pure=True):
        future, start = Future(), time.process_time()
        future.set_result(
            function(*(x.result() if isinstance(x, Future) else x for x in arguments))
        )
        if function is cluster.solve_cube:
            future.index = self._task_count = self._task_count + 1
            parent_index = getattr(arguments[2], "index", 0)
            self.tasks_by_parent[parent_index].append((future.index, time.process_time() - start))
        return future


def compute_makespan(tasks_by_parent, worker_count):
    """Return the seconds that `worker_count` workers need, taking ready tasks in recorded order."""
    ready, running, now = sorted(tasks_by_parent[0]), [], 0.0
    while ready or running:
        while ready and len(running) < worker_count:
            index, seconds = heapq.heappop(ready)
            heapq.heappush(running, (now + seconds, index))
        now, index = heapq.heappop(running)
        for task in tasks_by_parent[index]:
            heapq.heappush(ready, task)
    return now


if __name__ == "__main__":
    table, client = load_breast_cancer().data[:, :COLUMN_COUNT], RecordingClient()
    statements = run_tests(table, test="bic", prior=0.1, keep_codes=True)
    with (
        patch("causal_asp.api.solving.connect_scheduler", return_value=nullcontext(client)),
        patch.object(cluster, "LP_NODES_PER_TASK", 1),
    ):
        time_limit = float(sys.argv[1]) if sys.argv[1:] else 150
        result = solve(statements, scheduler="inline", separation="sigma", time_limit=time_limit)
    total = compute_makespan(client.tasks_by_parent, 1)
    print(f"{result.status}: cost {result.cost}, lower bound {result.lower_bound}")
    print(f"{result.statistics['cubes']} cubes in {total:.0f} s")
    for count in WORKER_COUNTS:
        print(f"{count} workers: {total / compute_makespan(client.tasks_by_parent, count):.1f}×")
