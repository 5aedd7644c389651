"""The nonparametric bootstrap: the frequency of each verdict over resamples of the rows.

A replicate's rows depend only on the seed and its index, so they are the same on local cores and on
a Dask cluster.
"""

import math
import os
import signal
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np
lazy from joblib import effective_n_jobs, parallel_config
lazy from joblib.parallel import Parallel, delayed, get_active_backend

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.api.cluster import connect_scheduler
from causal_asp.api.result import Result
from causal_asp.api.solving import solve
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Kind
from causal_asp.core.knowledge import Knowledge
from causal_asp.core.result_data import BootstrapSummary, Feature, Status, Verdict
from causal_asp.core.schedule import Phase, Schedule
from causal_asp.core.settings import Settings, Strategy
from causal_asp.stats.independence.plan import CITestPlan

MAX_REPLICATES = 10_000
_MIN_REPLICATE_SECONDS = 2.0  # a replicate with less time would decide no verdict
_POLL_INTERVAL_SECONDS = 0.5
type Replicate = tuple[bool, dict[tuple[Kind, str, str], Verdict]]  # is optimal, verdicts


def validate_bootstrap(study: CITestPlan, replicate_count: int) -> None:
    """Raise an InputError if `replicate_count` is out of range or `study` has no rows."""
    if not 0 < replicate_count <= MAX_REPLICATES:
        raise InputError(
            f"bootstrap (--bootstrap) must be from 0 to {MAX_REPLICATES:,}, got {replicate_count}."
        )
    if any(sample.sample_size or not sample.rows for sample in study.dataset.samples):
        raise InputError(
            f"bootstrap={replicate_count} (--bootstrap) needs rows of data to resample. "
            "A covariance matrix or a graph has none."
        )


def run_replicate(
    study: CITestPlan, knowledge: Knowledge, settings: Settings, index: int, time_limit: float
) -> Replicate:
    """Resample the rows of `study` for replicate `index`, test them, and solve the statements under
    `knowledge` and `settings` within `time_limit` seconds.

    Return whether its graph was proved optimal, and the verdict of each feature.
    """
    rng, deadline = np.random.default_rng([settings.seed, index]), Deadline(time_limit)
    samples = tuple(sample.draw_resample(rng) for sample in study.dataset.samples)
    study = replace(study, dataset=replace(study.dataset, samples=samples))
    try:
        statements = study.compute_weights(deadline, deadline).statements
    except DeadlineExceededError:
        return False, {}
    if settings.strategy == Strategy.AUTO:  # neither technique changes a verdict
        settings = replace(settings, without=(*settings.without, "simplest", "weak-marks"))
    options = vars(replace(settings, threads=1, features=True, confidence=False))
    result = solve(statements, knowledge=knowledge, deadline=deadline, **options)
    if result.interrupted:  # with one core, replicates run in the caller's process
        raise KeyboardInterrupt
    return result.status == Status.OPTIMAL, {(f.kind, f.x, f.y): f.verdict for f in result.features}


def add_bootstrap_frequencies(
    result: Result,
    study: CITestPlan,
    knowledge: Knowledge,
    replicate_count: int,
    time_limit: float | None,
    schedule: Schedule,
) -> Result:
    """Run `replicate_count` replicates of `study` under `knowledge`, and return `result` with
    verdict frequencies.

    Each has `time_limit` seconds; None divides the remaining time equally, given the workers of
    `open_worker_pool`. After a timeout or Ctrl-C, the finished replicates are counted.
    """
    if time_limit is None:
        time_fraction = min(1, effective_n_jobs(None) / replicate_count)
        equal_seconds = schedule.deadline.remaining_seconds * time_fraction
        time_limit = min(max(equal_seconds, _MIN_REPLICATE_SECONDS), Settings.time_limit)
    task = partial(run_replicate, study, knowledge, result.settings)
    replicates: list[Replicate] = []
    try:
        with schedule.enter_phase(Phase.BOOTSTRAP) as deadline:
            schedule.listener.replicates(0, replicate_count)
            for replicate in _iter_replicates(
                task, replicate_count, time_limit or math.inf, deadline
            ):
                replicates.append(replicate)
                schedule.listener.replicates(len(replicates), replicate_count)
        if len(replicates) < replicate_count:
            schedule.add_note(
                "Time ran out during the bootstrap. A longer --time-limit finishes it."
            )
    except KeyboardInterrupt:
        result = replace(result, interrupted=True)

    def add_frequencies(f: Feature) -> Feature:
        counts = Counter(
            verdicts.get((f.kind, f.x, f.y), Verdict.UNKNOWN) for _, verdicts in replicates
        )
        return replace(f, frequencies={each: counts[each] / len(replicates) for each in Verdict})

    features = tuple(map(add_frequencies, result.features)) if replicates else result.features
    summary = BootstrapSummary(
        replicate_count, len(replicates), sum(not proved for proved, _ in replicates)
    )
    return replace(result, features=features, bootstrap=summary)


def _iter_replicates(
    task: Callable[[int, float], Replicate],
    replicate_count: int,
    time_limit: float,
    deadline: Deadline,
) -> Iterator[Replicate]:
    """Yield the results of `task` for each replicate in order of completion, until `deadline`.

    A task is created only when a worker is free, so its `time_limit` can be capped by the time that
    then remains.
    """
    tasks = (
        delayed(task)(index, min(time_limit, deadline.remaining_seconds))
        for index in range(replicate_count)
    )
    parallel = Parallel(return_as="generator_unordered", pre_dispatch="n_jobs", batch_size=1)
    with parallel, warnings.catch_warnings(action="ignore"):  # joblib warns if it is stopped early
        try:
            with closing(parallel(tasks)) as finished:
                yield from takewhile(lambda _: not deadline.is_expired, finished)
        finally:  # otherwise joblib keeps the workers alive for reuse
            get_active_backend()[0].abort_everything(ensure_ready=False)


def _initialize_worker(parent_pid: int) -> None:
    """Make this worker ignore SIGINT and SIGTERM, and exit when the process `parent_pid` does."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_IGN)

    def exit_when_orphaned() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_POLL_INTERVAL_SECONDS)
        os._exit(1)

    if os.name == "posix":  # elsewhere, an orphan keeps its parent's process ID
        threading.Thread(target=exit_when_orphaned, daemon=True).start()


@contextmanager
def open_worker_pool(scheduler: str | None, threads: int) -> Iterator[None]:
    """Make joblib run the replicates of the block on the Dask cluster at `scheduler` if given, and
    otherwise on `threads` local processes. With one thread, they run in this process.
    """
    if scheduler:
        with (
            connect_scheduler(scheduler) as client,
            parallel_config("dask", n_jobs=-1, client=client),
        ):
            yield
    elif threads == 1:
        with parallel_config("sequential"):
            yield
    else:
        with parallel_config(
            "loky",
            n_jobs=threads,
            max_nbytes=None,
            inner_max_num_threads=1,
            initializer=_initialize_worker,
            initargs=(os.getpid(),),
        ):
            yield
