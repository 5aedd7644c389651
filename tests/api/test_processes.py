"""Threads, worker processes and the kernel cache: cleanup, and recovery from failures."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import causal_asp
from asp.deadline import Deadline, DeadlineExceededError
from asp.solver import Solver
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from tests import oracles

KERNEL_SOURCE = """
from causal_asp.kernels.compilation import jit_kernel

@jit_kernel
def twice(x):
    return 2 * x

print(twice(21))
"""


@pytest.mark.parametrize("strategy", ["auto", "usc", "bb", "hitting-set"])
def test_no_thread_outlives_the_time_limit(strategy):
    statements = oracles.make_random_statements(np.random.default_rng(0), 7, noise=0.5)
    before, options = set(threading.enumerate()), {"time_limit": 0.3, "threads": 2}
    result = causal_asp.solve(statements, strategy=strategy, **options)
    assert result.status != "infeasible"
    for thread in set(threading.enumerate()) - before:
        thread.join(2)  # it may still be returning
        assert not thread.is_alive()


def test_grounding_stops_at_its_deadline():
    with pytest.raises(DeadlineExceededError):
        Solver().ground_base("{ p(X,Y) } :- X = 1..100000, Y = 1..100000.", deadline=Deadline(0.05))


def test_an_undefined_atom_is_false_despite_auxiliary_atoms():
    solver = Solver()
    solver.ground_base("{ p(1..9) }. :- #count { X : p(X) } != 4.")
    missing = [solver.get_literal(f"q({n})") for n in range(40)]
    assert solver.solve([], lambda model: [*filter(model.is_true, missing)], Deadline()) == []


def test_a_graph_outside_its_class_is_never_returned(monkeypatch):
    def return_invalid_graph(optimiser, best, deadline):
        best.graph = causal_asp.Graph(best.graph.variables, (), (("A", "B"),))

    monkeypatch.setattr("causal_asp.solver.search.search.minimise_edge_count", return_invalid_graph)
    with pytest.raises(AssertionError, match="confounder is not allowed"):
        causal_asp.solve(oracles.make_random_statements(np.random.default_rng(0), 3), model="dag")


def run_kernel(directory, **environment):
    if not (directory / "twice.py").exists():
        (directory / "twice.py").write_text(KERNEL_SOURCE)
    inherited = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    command = [sys.executable, directory / "twice.py"]
    return subprocess.run(
        command, capture_output=True, text=True, env=inherited | environment
    ).stdout


def test_a_cache_is_rebuilt_if_it_is_corrupt_or_a_callee_changes(tmp_path):
    (tmp_path / "twice.py").write_text(
        "from other import factor" + KERNEL_SOURCE.replace("2 *", "factor() *")
    )
    other = KERNEL_SOURCE.partition("def")[0] + "def factor():\n    return {}"
    for factor in (2, 30):
        (tmp_path / "other.py").write_text(other.format(factor))
        assert run_kernel(tmp_path) == f"{21 * factor}\n"
    [index] = tmp_path.glob("__pycache__/twice.*.nbi")
    index.write_bytes(index.read_bytes()[:20])
    assert run_kernel(tmp_path) == "630\n"
    assert len(index.read_bytes()) > 20


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.write_text("a file instead of the directory, which blocks even root")
    assert run_kernel(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "42\n"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except FileNotFoundError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_sigterm_keeps_the_result_and_leaves_no_worker(tmp_path):
    code = "from causal_asp.cli import main, progress; progress.SECONDS_BETWEEN_LOG_LINES = 0.1"
    flags = ["--bootstrap=5000", "--threads=2", "--time-limit=0", "--no-probabilities"]
    flags += "--strategy=usc", f"--output={tmp_path / 'r.json'}"
    table = ENCODINGS_DIRECTORY.parent / "examples" / "health.csv"
    command = [
        sys.executable,
        "-c",
        f"{code}; main()",
        "learn",
        table,
        "--columns",
        "stress,sleep,weight",
    ]
    with subprocess.Popen(
        [*command, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        assert any(
            "bootstrap" in line and "bootstrap: 0" not in line and " of 5000" in line
            for line in process.stderr
        )
        child_lists = Path(f"/proc/{process.pid}/task").glob("*/children")
        workers = [pid for path in child_lists for pid in path.read_text().split()]
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert process.returncode == 130
    assert causal_asp.load(tmp_path / "r.json").bootstrap.finished > 0
    timeout = Deadline(60)
    while any(map(is_running, workers)) and not timeout.is_expired:
        time.sleep(0.05)
    assert workers and not any(map(is_running, workers))
