"""JIT warm-up: on the first run, a subprocess compiles the sampler's kernels in parallel.

numba compiles under a global lock, so a thread would not help. The machine code reaches this
process through numba's disk cache.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from subprocess import DEVNULL, Popen

from asp.deadline import STOPWATCH, Deadline
from causal_asp.core.schedule import Listener
from causal_asp.kernels.compilation import announce_compilation, needs_compilation

POLL_INTERVAL_SECONDS = 0.05
_WARM_UP_SCRIPT = """
import os, causal_asp

class ExitAtSearch(causal_asp.Listener):
    def phase(self, name):
        if name == "search":
            os._exit(0)

table = causal_asp.simulate(3, seed=0).data
causal_asp.learn(table, test="bic", threads=1, listener=ExitAtSearch())
"""
_compiler_processes: list[Popen[bytes]] = []


@contextmanager
def precompile_sampler(listener: Listener) -> Iterator[None]:
    """Compile the sampler in a subprocess during the block, unless its kernels are cached.

    `listener` is notified of the compilation. The subprocess is killed when the block ends.
    """
    import_module("causal_asp.stats.posterior.sampling")
    if (
        _compiler_processes
        or not sys.executable
        or not needs_compilation("causal_asp.stats.posterior")
    ):
        yield
        return
    announce_compilation(listener.note)
    command = sys.executable, "-P", "-c", _WARM_UP_SCRIPT
    with Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL) as process:
        _compiler_processes.append(process)
        try:
            yield
        finally:
            _compiler_processes.remove(process)
            process.kill()


def wait_for_precompilation(deadline: Deadline) -> None:
    """Wait for the subprocess of `precompile_sampler`, with all deadlines paused.

    Raise DeadlineExceededError if `deadline` is cancelled. If the subprocess fails, the sampler is
    compiled in this process on first use.
    """
    for process in list(_compiler_processes):
        STOPWATCH.pause()
        try:
            while process.poll() is None:
                deadline.raise_if_expired()
                time.sleep(POLL_INTERVAL_SECONDS)
        finally:
            STOPWATCH.resume()
