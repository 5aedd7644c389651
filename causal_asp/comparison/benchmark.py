"""Running every solver on every instance, sequentially, and verifying and caching each answer."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.metadata import distributions
from pathlib import Path

import clingo
from pydantic import TypeAdapter

import asp
import causal_asp
from asp.deadline import Deadline
from asp.maxsat import Formula, SolverOutput
from asp.syntax import STRING
from causal_asp.api.problem_setup import read_problem
from causal_asp.comparison.runs import Outcome, RunConfig, RunResult
from causal_asp.comparison.solvers import ProcessResult, Solver
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Graph, Kind
from causal_asp.core.result_data import Event
from causal_asp.core.statements import SCALE
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.io.file_access import write_atomically
from causal_asp.kernels.d_separation import compute_connections
from causal_asp.solver.grounding import lp_export, wcnf_export
from causal_asp.solver.grounding.causal_solver import AnswerSet, CausalSolver
from causal_asp.solver.grounding.wcnf_decoding import decode_cost, decode_graph

_RUN_ADAPTER = TypeAdapter(RunResult)
_OUTCOMES = {
    "optimal": Outcome.OPTIMAL,
    "OPTIMUM FOUND": Outcome.OPTIMAL,
    "infeasible": Outcome.INFEASIBLE,
    "UNSATISFIABLE": Outcome.INFEASIBLE,
}


def run_benchmark(
    paths: Sequence[Path], solvers: Sequence[Solver], config: RunConfig, output_directory: Path
) -> Iterator[RunResult]:
    """Yield the result of each of `solvers` on each statement file in `paths`, under `config`.

    Results are cached in `output_directory`, keyed by `config`, the command, and the contents of
    the input files, the executable and this package.
    """
    names, runs_directory = (
        [Path(path.name.removesuffix(".gz")).stem for path in paths],
        output_directory / "runs",
    )
    for kind, kind_names in (("files", names), ("solvers", [solver.name for solver in solvers])):
        if repeated := [name for name in kind_names if kind_names.count(name) > 1]:
            raise InputError(f"Two {kind} are called {repeated[0]}. Give each its own name.")
    instances = [_Instance(*each, config) for each in zip(names, paths, strict=True)]
    if (
        output_directory.is_dir()
        and any(output_directory.iterdir())
        and not runs_directory.is_dir()
    ):
        raise InputError(f"{output_directory} contains other files. Give a new directory with -o.")
    try:
        runs_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {runs_directory}: {error.strerror}.") from error
    while instances:
        instance = instances.pop(0)  # release each instance's large formula after use
        for solver in solvers:
            executable, *arguments = solver.command
            files = [instance.path, config.knowledge, shutil.which(executable), *arguments]
            inputs = (instance.name, solver, config, instance.rule_texts, _get_code_version())
            key = hashlib.sha256(repr((*inputs, *map(_hash_file, files))).encode())
            yield _load_or_run(instance, solver, runs_directory / f"{key.hexdigest()[:16]}.json")


def _hash_file(path: Path | str | None) -> str | None:
    """Return the SHA-256 hash of the file at `path`, or None if that is no readable file."""
    with suppress(OSError, ValueError):
        if path and Path(path).is_file():
            return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    return None


@cache
def _get_code_version() -> str:
    """Return the hashes of this package's code, tables and encodings, and all library versions."""
    directories = *map(Path, (*causal_asp.__path__, *asp.__path__)), ENCODINGS_DIRECTORY
    paths = (path for directory in directories for path in sorted(directory.rglob("*")))
    hashes = [_hash_file(path) for path in paths if path.suffix in (".py", ".lp", ".npz", ".json")]
    return repr((hashes, sorted(f"{each.name} {each.version}" for each in distributions())))


def _load_or_run(instance: _Instance, solver: Solver, path: Path) -> RunResult:
    """Return the result cached at `path`, unless it failed; otherwise run `solver` and cache it."""
    with suppress(OSError, ValueError):
        if (run := _RUN_ADAPTER.validate_json(path.read_bytes())).outcome != Outcome.FAILED:
            return run
    write_atomically(path, _RUN_ADAPTER.dump_json(run := instance.run_solver(solver)))
    return run


@dataclass(frozen=True)
class _SolverAnswer:
    """A solver's unverified answer. Costs are in weight units."""

    status: str | None = None
    graph: Graph | None = None
    cost: float | None = None
    lower_bound: float | None = None
    trace: tuple[Event, ...] = ()

    @property
    def outcome(self) -> Outcome:
        """The outcome that the solver claims."""
        return _OUTCOMES.get(self.status or "", Outcome.UNPROVED)

    def find_error(self, cost: float | None) -> str:
        """Return what is wrong with this answer, or "". `cost` is recomputed from its graph, and is
        None if that violates a hard constraint."""
        claims_optimum = self.outcome == Outcome.OPTIMAL
        if self.graph is None:
            return "claims an optimum but prints no model" if claims_optimum else ""
        if cost is None:
            return "returns a graph that violates a hard constraint"
        # Under rules with choices, a graph may also have answer sets that cost more.
        is_correct = self.cost in (None, cost) or (not claims_optimum and (self.cost or 0) > cost)
        return "" if is_correct else f"says that its graph costs {self.cost}, not {cost}"


class _Instance:
    """One benchmark problem, read from the statement file at `path`."""

    def __init__(self, name: str, path: Path, config: RunConfig) -> None:
        self.name, self.path, self._config = name, path, config
        self._problem = problem = read_problem(path, config.knowledge, config.settings)
        solver = CausalSolver(problem, Deadline())  # raises if one of the user's rules is invalid
        if priorities := sorted(solver.cost_terms.keys() - {0}):
            raise InputError(
                f"compare ranks graphs by one cost, but the rules use the priorities {priorities}. "
                "Give all weak constraints the priority 0."
            )
        program = solver.program
        self.rule_texts = [
            sorted(program.builtin_rule_keys),
            program.patterns + program.unproved_patterns,
            [*map(str, program.rules + program.preferences)],
        ]
        self._has_patterns = config.patterns and bool(program.core_pattern_texts)
        self._preserves_semantics = program.preserves_semantics

    def run_solver(self, solver: Solver) -> RunResult:
        """Run `solver` on this instance, and check its answer by recomputing the graph's cost."""
        try:
            process = self._run_process(solver)
        except InputError as error:
            return RunResult(self.name, solver.name, Outcome.FAILED, 0.0, remark=str(error))
        parsers = {"wcnf": self._parse_maxsat_output, "lp": self._parse_asp_output}
        answer = parsers.get(solver.export_format, _parse_result_json)(process.output)
        patterns = "with" if self._has_patterns else "without"
        encoding = f"the .{solver.export_format} export, {patterns} the core patterns"
        timed_out = process.seconds >= self._config.time_limit
        cost = None if answer.graph is None else self._compute_cost(answer.graph)
        run = RunResult(
            self.name,
            solver.name,
            Outcome.UNPROVED if timed_out else answer.outcome,
            process.seconds,
            cost,
            lower_bound=cost if answer.outcome == Outcome.OPTIMAL else answer.lower_bound,
            cpu_seconds=process.cpu_seconds,
            encoding=encoding if solver.export_format else "the statement file",
            trace=answer.trace,
        )
        if answer.status is None and answer.graph is None and not timed_out:
            return replace(run, outcome=Outcome.FAILED, remark=process.stderr_summary)
        may_be_truncated = timed_out and solver.export_format  # in the middle of a line
        remark = "" if may_be_truncated else answer.find_error(cost)
        return replace(run, outcome=Outcome.WRONG, remark=remark) if remark else run

    @cached_property
    def _formula(self) -> Formula:
        return wcnf_export.build_wcnf_formula(self._problem, include_patterns=self._config.patterns)

    def _run_process(self, solver: Solver) -> ProcessResult:
        """Run `solver` on the statement file, or on a temporary export in its format."""
        if not solver.export_format:
            return solver.run_process(self.path, self._config)
        text = (
            self._formula.to_wcnf(old_format=self._config.old_format)
            if solver.export_format == "wcnf"
            else lp_export.render_logic_program(self._problem, include_patterns=self._has_patterns)
        )
        with tempfile.TemporaryDirectory() as directory:
            (path := Path(directory) / f"problem.{solver.export_format}").write_text(text, "utf-8")
            return solver.run_process(path, self._config)

    def _parse_asp_output(self, output: str) -> _SolverAnswer:
        """Return the last answer in `output`, which is in clingo's text format."""
        status = re.search(r"^(OPTIMUM FOUND|(UN)?SATISFIABLE|UNKNOWN)$", output, re.MULTILINE)
        answers = re.findall(r"^Answer.*\n(.*)\n(?:Optimization: (-?\d+)\n)?", output, re.MULTILINE)
        if not answers:
            return _SolverAnswer(status and status[1])
        (atoms, cost), names = answers[-1], self._problem.variables
        indices = {str(clingo.String(name)): index for index, name in enumerate(names)}
        edges = (
            [
                (indices[x], indices[y])
                for x, y in re.findall(rf"(?<!\S){kind}\(({STRING}),({STRING})\)", atoms)
                if x in indices and y in indices
            ]
            for kind in (Kind.EDGE, Kind.CONFOUNDER)
        )
        graph = Graph.from_indices(names, *edges)
        return _SolverAnswer(status and status[1], graph, int(cost) / SCALE if cost else None)

    def _parse_maxsat_output(self, output: str) -> _SolverAnswer:
        """Return the answer in a MaxSAT solver's `output`, with its model decoded to a graph."""
        parsed = SolverOutput.from_text(output)
        return _SolverAnswer(
            parsed.status,
            None
            if parsed.true_variables is None
            else decode_graph(self._formula, parsed.true_variables),
            None if parsed.cost is None else decode_cost(self._formula, parsed.cost) / SCALE,
        )

    def _compute_cost(self, graph: Graph) -> float | None:
        """Return the cost of `graph` in weight units, or None if it violates a hard constraint."""
        problem = self._problem
        solver = CausalSolver(problem, Deadline(), ground_objective=not self._preserves_semantics)
        answer_set = solver.find_optimum([*solver.get_graph_assumptions(graph)])
        if not isinstance(answer_set, AnswerSet) or problem.conflicting_hard_rows:
            return None
        if not self._preserves_semantics:
            return (problem.offset + answer_set.objective_value) / SCALE
        connected = compute_connections(graph, problem.merged, problem.settings.separation)
        if problem.merged.hard[connected != problem.merged.dependent].any():
            return None
        return (problem.compute_cost(connected) + answer_set.objective_value) / SCALE


def _parse_result_json(output: str) -> _SolverAnswer:
    """Return the answer in the `output` of `solve --json`, or an empty one if it is not JSON."""
    try:
        result = json.loads(output)
    except ValueError:
        return _SolverAnswer()
    if result["graph"]:
        result["graph"]["variables"] = result["variables"]
    return TypeAdapter(_SolverAnswer).validate_python(result)
