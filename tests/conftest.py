"""Settings for the whole test run."""

import os
import subprocess
import sys
from importlib import import_module

import pytest

from causal_asp.kernels.compilation import needs_compilation


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile the main kernels before parallel workers start, which would each compile them."""
    import_module("causal_asp.api.solving")  # registers the solver's kernels
    has_workers = getattr(session.config.option, "numprocesses", None)
    if has_workers and needs_compilation("causal_asp.solver"):
        script = "import causal_asp as c; c.learn(c.simulate(5, seed=0).data, threads=2)"
        subprocess.run([sys.executable, "-c", script], check=True)


@pytest.fixture(scope="session", autouse=True)
def default_to_one_thread():
    """Make `threads` default to 1, since pytest's workers already use every core. The tests of
    parallel code ask for their threads."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "process_cpu_count", lambda: 1)
        patch.setenv("PYTHON_CPU_COUNT", "1")
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # subprocesses start faster
        yield


@pytest.fixture
def write_rules(tmp_path):
    """Return a function that writes its text to a rule file and returns the path."""

    def write_file(text):
        (tmp_path / "rules.lp").write_text(text, "utf-8")
        return str(tmp_path / "rules.lp")

    return write_file
