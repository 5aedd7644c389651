"""Kernel compilation has no effect on a host program, and its cache is keyed by source content."""

import gc
import os
import subprocess
import sys
import time

import numba
import pytest
from numba.core import event

from asp.deadline import Deadline, DeadlineExceededError
from causal_asp.kernels import compilation

CALLER_SOURCE = """
from callee import get_factor
from causal_asp.kernels.compilation import jit_kernel, needs_compilation

@jit_kernel
def scale_value(value):
    return get_factor() * value

print(needs_compilation("__main__"), scale_value(21))
"""
CALLEE_SOURCE = """
from causal_asp.kernels.compilation import jit_kernel

@jit_kernel
def get_factor():
    return {factor}
"""


class StateRecorder(event.Listener):
    """Records (garbage collector enabled, deadlines running) at each compiler pass."""

    def __init__(self):
        self.states = set()

    def on_start(self, _):
        deadline = Deadline()
        time.sleep(0.001)
        self.states.add((gc.isenabled(), deadline.elapsed_seconds > 1e-4))

    def on_end(self, _):
        pass


def create_uncached_function():
    """Return a new function without a source file, which numba therefore cannot cache."""
    return eval("lambda value: value + 1", {"__name__": __name__})


def record_compilation_states(decorator):
    """Compile a new function with `decorator`, and return the states seen by a `StateRecorder`."""
    with event.install_listener("numba:run_pass", StateRecorder()) as recorder:
        assert decorator(create_uncached_function())(1) == 2
    return recorder.states


def create_cancelled_deadline():
    deadline = Deadline()
    deadline.cancel()
    return deadline


def test_host_compilation_pauses_neither_garbage_collector_nor_deadlines():
    assert record_compilation_states(numba.njit) == {(True, True)}


def test_kernel_compilation_pauses_garbage_collector_and_deadlines():
    assert record_compilation_states(compilation.jit_kernel) == {(False, False)}
    assert gc.isenabled()


def test_kernel_compilation_leaves_a_disabled_garbage_collector_disabled():
    gc.disable()
    try:
        record_compilation_states(compilation.jit_kernel)
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_monitor_reports_and_cancels_only_kernel_compilation(monkeypatch):
    monkeypatch.setattr(compilation, "_pending_messages", ["compiling"])
    messages = []
    with compilation.monitor_compilation(messages.append, create_cancelled_deadline()):
        assert numba.njit(create_uncached_function())(1) == 2
        assert messages == []
        with pytest.raises(DeadlineExceededError):
            compilation.jit_kernel(create_uncached_function())(1)
    assert messages == ["compiling"]
    assert record_compilation_states(numba.njit) == {(True, True)}


def run_caller(directory, factor, modification_time):
    """Write both modules to `directory` with `modification_time`, and return the output."""
    sources = {"caller.py": CALLER_SOURCE, "callee.py": CALLEE_SOURCE.format(factor=factor)}
    for name, source in sources.items():
        (directory / name).write_text(source)
        os.utime(directory / name, (modification_time, modification_time))
    # -B, because Python's own bytecode cache is keyed by modification time and size.
    command = [sys.executable, "-B", directory / "caller.py"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def test_cache_key_depends_on_source_content_and_not_on_modification_time(tmp_path):
    assert run_caller(tmp_path, factor=2, modification_time=1e9) == "True 42"
    assert run_caller(tmp_path, factor=2, modification_time=1.1e9) == "False 42"
    assert run_caller(tmp_path, factor=3, modification_time=1.1e9) == "True 63"
