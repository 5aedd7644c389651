"""`solve`: an optimal graph for weighted statements, within a time limit."""

import math
import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from asp.deadline import Deadline
from causal_asp.api.arguments import SearchOptions, SolveArguments
from causal_asp.api.cluster import connect_scheduler
from causal_asp.api.conversion import parse_claims
from causal_asp.api.problem_setup import (
    build_settings,
    get_knowledge_arguments,
    read_problem,
    validate_claims,
)
from causal_asp.api.result import Result
from causal_asp.api.signatures import expose_arguments
from causal_asp.api.solver_run import SolverRun
from causal_asp.core.callbacks import Callbacks
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Claim
from causal_asp.core.options import FilePath, format_option, select_options
from causal_asp.core.problem import Problem
from causal_asp.core.schedule import Phase, Schedule
from causal_asp.core.settings import (
    Settings,
    SolverOptions,
    Strategy,
)
from causal_asp.io.file_access import check_writable, collect_input_paths
from causal_asp.solver.consequences.state import OptimalGraphs

POLL_INTERVAL_SECONDS = 0.05
FIRST_SOLUTION_TIMEOUT_SECONDS = 3  # how long a search with no graph may continue after Ctrl-C
# How long to wait for the search thread after cancelling it, since clingo cannot always be
# interrupted at once. Only a process that is about to exit may set a timeout.
shutdown_timeout: ContextVar[float | None] = ContextVar("shutdown_timeout", default=None)


@expose_arguments(SolveArguments)
def solve(arguments: SolveArguments) -> Result:
    """Find a graph that minimises the total weight of violated statements, and prove it optimal.

    At the time limit or on Ctrl-C, the result has the best graph found so far.

    Parameters
    ----------
    statements : Statements | FilePath
        Weighted conditional-independence statements, or the path of a statement file.

    Returns
    -------
    Result
        The graph, its cost and the proved lower bound. Its `status` says whether it is optimal.
    """
    settings = build_settings(**select_options(SolverOptions, arguments))
    scheduler = arguments.scheduler
    if scheduler and (arguments.proof or settings.strategy != Strategy.AUTO):
        raise InputError(
            f"scheduler={scheduler!r} (--scheduler) needs strategy='auto', "
            "and cannot write a certificate (--proof)."
        )
    why = parse_claims(arguments.why, format_option("why"))
    schedule = create_schedule(arguments, settings)
    knowledge = get_knowledge_arguments(arguments)
    with schedule.enter_phase(Phase.READING):
        problem = read_problem(arguments.statements, knowledge, settings)
    inputs = collect_input_paths(
        arguments.statements, vars(knowledge), settings.rules, settings.encodings
    )
    check_writable(filter(None, [arguments.proof]), inputs)
    problem = replace(problem, callbacks=Callbacks(arguments.on_model, arguments.propagators))
    with connect_scheduler(scheduler) if scheduler else nullcontext() as client:
        result, _ = solve_problem(problem, why, schedule, proof_path=arguments.proof, client=client)
    return replace(result, inputs=inputs)


def solve_problem(
    problem: Problem,
    why: Sequence[Claim],
    schedule: Schedule,
    time_fraction: float = 1,
    *,
    interrupted: bool = False,
    proof_path: FilePath | None = None,
    client: Any = None,
) -> tuple[Result, OptimalGraphs]:
    """Solve `problem` and explain the claims `why`, in `time_fraction` of the remaining time.

    Return the result, and the set of optimal graphs for further queries. If the user has already
    `interrupted` the run, the search stops at its first graph. A certificate is written to
    `proof_path`, if that is given. With a Dask `client`, its cluster proves the optimum.
    """
    validate_claims(why, problem)
    deadline = schedule.deadline.allocate_fraction(time_fraction)
    run = SolverRun(problem, tuple(why), schedule.with_deadline(deadline), proof_path, client)
    interrupted = _supervise_run(run, deadline, interrupted)
    return run.build_result(interrupted), run.get_optimal_graphs()


def create_schedule(options: SearchOptions, settings: Settings) -> Schedule:
    """Start the schedule of a run. An explicit `options.time_limit` disables early termination."""
    deadline = options.deadline or Deadline(settings.time_limit or math.inf)
    return Schedule(deadline, options.listener, uses_full_time_limit=options.time_limit is not None)


def _supervise_run(run: SolverRun, deadline: Deadline, interrupted: bool) -> bool:
    """Execute `run` in a thread until it finishes, `deadline` expires or the user interrupts it.

    Return whether it was interrupted, which `interrupted` says of the time before this call.
    An exception in the thread is raised here.
    """
    errors: list[BaseException] = []
    finished = threading.Event()

    def execute_run() -> None:
        try:
            run.execute_phases()
        except BaseException as error:
            errors.append(error)
        finally:
            finished.set()

    def is_running_after_wait() -> bool:
        return not (finished.wait(POLL_INTERVAL_SECONDS) or deadline.is_expired)

    try:
        threading.Thread(target=execute_run, name="causal-asp search").start()
        while not interrupted and is_running_after_wait():
            run.check_early_termination()
    except KeyboardInterrupt:
        interrupted = True
    with suppress(KeyboardInterrupt):  # a second Ctrl-C must not lose the result
        end_time = time.monotonic() + FIRST_SOLUTION_TIMEOUT_SECONDS
        while interrupted and not run.has_graph and time.monotonic() < end_time:
            if not is_running_after_wait():
                break
    deadline.cancel()
    with suppress(KeyboardInterrupt):
        finished.wait(shutdown_timeout.get())
    if errors:
        raise errors[0]
    return interrupted
