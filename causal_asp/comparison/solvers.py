"""The solvers that can be compared, each a process under a time limit and a memory limit."""

import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from causal_asp.comparison.bundled import PACKAGES
from causal_asp.comparison.runs import RunConfig
from causal_asp.core.errors import InputError, format_unknown_name
from causal_asp.core.settings import Strategy
from causal_asp.solver.grounding.lp_export import CLINGO_OPTIONS

FILE_PLACEHOLDER = "{}"
LP_PLACEHOLDER = "{lp}"
GRACE_SECONDS = 2.0  # between the stop signal and SIGKILL, to print the best answer


class ProcessResult(NamedTuple):
    output: str
    stderr_summary: str  # the exit status and the last line of standard error
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Solver:
    """A solver's `command`, in which `FILE_PLACEHOLDER` stands for the input file.

    That is the export with the suffix `export_format`, "wcnf" or "lp", or else a statement file.
    """

    name: str
    command: tuple[str, ...]
    export_format: str = ""

    def run_process(self, path: Path, config: RunConfig) -> ProcessResult:
        """Run the solver on the file at `path`, with the options and limits in `config`."""
        command = [
            argument.replace(FILE_PLACEHOLDER, str(path.absolute())) for argument in self.command
        ]
        if self.export_format:  # the MaxSAT Evaluation stops solvers with SIGTERM
            return _run_with_limits(command, config, signal.SIGTERM)
        flags = [
            ("model", config.settings.model),
            ("separation", config.settings.separation),
            ("time-limit", config.time_limit),
            ("knowledge", config.knowledge),
            ("encodings", config.settings.encodings),
            *(("rules", path) for path in config.settings.rules),
            *(("clingo-option", option) for option in config.settings.clingo_options),
        ]
        command += (f"--{name}={value}" for name, value in flags if value)
        return _run_with_limits(command, config, signal.SIGINT)  # ours then print their best graph


def _run_with_limits(command: list[str], config: RunConfig, stop_signal: int) -> ProcessResult:
    """Run `command` with the time and memory limits of `config`, and return its output.

    At the time limit its process group gets `stop_signal`, and SIGKILL after `GRACE_SECONDS`.
    """

    def send_signal(signal_number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal_number)

    # Files, unlike pipes, neither fill up nor stay open in an orphaned child.
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
    ):
        start, cpu_start = time.monotonic(), _get_child_cpu_seconds()
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
                preexec_fn=partial(
                    resource.setrlimit, resource.RLIMIT_AS, (config.memory_limit << 20,) * 2
                ),
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            )
        except (OSError, subprocess.SubprocessError) as error:
            return ProcessResult("", f"did not start: {error}", 0.0, 0.0)
        try:
            for timeout in config.time_limit, GRACE_SECONDS:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(timeout)
                    break
                send_signal(stop_signal)
        finally:
            elapsed = time.monotonic() - start
            send_signal(signal.SIGKILL)
            status = process.wait()
        output.seek(0)
        errors.seek(0)
        return ProcessResult(
            output.read(),
            ": ".join([f"exit status {status}", *errors.read().strip().splitlines()[-1:]]),
            round(elapsed, 3),
            round(_get_child_cpu_seconds() - cpu_start, 3),
        )


def _get_child_cpu_seconds() -> float:
    """Return the user and system time of all descendant processes that have been waited for."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def parse_solver(text: str) -> Solver:
    """Return the solver for a `--solver` value `text`: a strategy, a library or NAME=COMMAND."""
    if "=" in text:
        return _parse_external_solver(*text.split("=", 1))
    if text == "clingo":
        return Solver(text, (sys.executable, "-m", text, *CLINGO_OPTIONS, FILE_PLACEHOLDER), "lp")
    if text in PACKAGES:
        if find_spec(PACKAGES[text]) is None:
            raise InputError(f"{text} is not installed. Run: pip install 'causal-asp[maxsat]'")
        return Solver(
            text,
            (sys.executable, "-m", "causal_asp.comparison.bundled", text, FILE_PLACEHOLDER),
            "wcnf",
        )
    strategy, *switches = text.split(":")
    if strategy not in list(Strategy):
        raise InputError(format_unknown_name(strategy, [*Strategy, *PACKAGES, "clingo"], "solver"))
    if not all(switch.startswith("no-") for switch in switches):
        raise InputError(f"Cannot read {text}. Disable a technique as in hitting-set:no-hardening.")
    flags = ["--json", "--quiet", "--threads=1", f"--strategy={strategy}"]
    flags += (f"--without={switch.removeprefix('no-')}" for switch in switches)
    return Solver(text, (sys.executable, "-m", "causal_asp", "solve", FILE_PLACEHOLDER, *flags))


def _parse_external_solver(name: str, command: str) -> Solver:
    """Return the solver `name` that runs `command`, with the input file last by default.

    It is an ASP solver if `command` has `LP_PLACEHOLDER`, and otherwise a MaxSAT solver.
    """
    export_format = "lp" if LP_PLACEHOLDER in command else "wcnf"
    command = command.replace(LP_PLACEHOLDER, FILE_PLACEHOLDER)
    try:
        program, *arguments = shlex.split(command)
    except ValueError as error:
        raise InputError(f"Cannot read the command of {name}. Write NAME=COMMAND.") from error
    if shutil.which(program) is None:
        raise InputError(f"Cannot run {program}. Install it, or give the path of its executable.")
    if FILE_PLACEHOLDER not in command:
        arguments.append(FILE_PLACEHOLDER)
    return Solver(name or program, (program, *arguments), export_format)
