"""Time each feature through the command line and the library, on a small and a large table.

python benchmarks/features.py [features | small | large] [rows] [columns] [limits]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import causal_asp
from causal_asp import Claim, Kind
from causal_asp.api.problem_setup import read_problem
from causal_asp.core.settings import Settings
from causal_asp.solver.grounding import lp_export as logic_program
from causal_asp.solver.grounding import wcnf_export as wcnf

SIZES = {"small": (6, 500), "large": (10, 10_000)}
SEED = 4100
KNOWLEDGE = "/knowledge\naddtemporal\n1 X1 X2\n2 X3 X4 X5\n3 X6\n"
SUFFIXES = ("json", "html", "svg", "png", "pdf", "dot", "txt", "dagitty", "csv", "tsv")
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], capture_output=True).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
TRIAL = {"condition": "experiment", "targets": {"1": ["X1"], "2": ["X2"]}}


def time_command(arguments):
    """Run the CLI with `arguments`, and return its seconds and peak memory in megabytes.

    A small launcher process measures it, since a direct child would inherit this process's peak.
    """
    launch = [
        sys.executable,
        "-c",
        LAUNCHER,
        sys.executable,
        "-m",
        "causal_asp",
        *arguments.split(),
    ]
    status, seconds, kilobytes = map(float, subprocess.check_output(launch).split())
    if status == 2:
        raise causal_asp.InputError(arguments)
    assert status in (0, 3), arguments
    return seconds, kilobytes / 1024


def time_call(function):
    """Return the seconds that `function()` takes."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def write_tables(variable_count, row_count):
    """Write the input files of `iter_cases`, with `variable_count` columns and `row_count` rows."""
    time_command(
        f"simulate --variables {variable_count} --rows {row_count} --seed {SEED} -o table.csv"
    )
    table, rng = (
        causal_asp.simulate(variable_count, row_count, seed=SEED).data,
        np.random.default_rng(SEED),
    )
    table.to_parquet("table.parquet")
    table.to_excel("table.xlsx", index=False)
    levels = table.apply(np.digitize, bins=[-0.5, 0.5])
    levels.to_csv("discrete.csv", index=False)
    table.assign(X1=levels.X1, X2=levels.X2).to_csv("mixed.csv", index=False)
    others = {f"Z{n}": rng.normal(size=row_count) for n in range(9 * variable_count)}
    table.assign(**others).to_csv("wide.csv", index=False, float_format="%.6g")
    table.iloc[:, : variable_count // 2].ewm(alpha=0.5).mean().to_csv("series.csv", index=False)
    trial = causal_asp.simulate(
        variable_count, row_count, seed=SEED, experiments=[["X1"], ["X2"]]
    ).data
    trial.to_csv("trial.csv", index=False)
    Path("knowledge.txt").write_text(KNOWLEDGE)
    Path("rules.lp").write_text(":- edge(X,Y), edge(Y,X).")
    # This also loads the libraries, whose imports are the command's cost and not the call's.
    result = causal_asp.learn("table.csv", save_statements="statements.csv", effect="X1->X2")
    result.save("result.json")
    result.save("out.html")


def iter_cases():
    """Yield the arguments of each command, with the equivalent library call."""
    for file in ("table.csv", "table.xlsx", "table.parquet"):
        yield f"tests {file} -o out.csv", partial(causal_asp.run_tests, file)
    tests = {"fisher-z": "table", "rank": "table", "bdeu": "discrete", "g2": "discrete"}
    for test, file in (tests | {"mixed": "mixed"}).items():
        function = partial(causal_asp.run_tests, f"{file}.csv", test=test)
        yield f"tests {file}.csv --test {test} -o out.csv", function
    yield "solve statements.csv", partial(causal_asp.solve, "statements.csv")
    for arguments, options in (
        ("table.csv", {}),
        ("table.csv --model dag", {"model": "dag"}),
        ("table.csv --separation sigma", {"separation": "sigma"}),
        ("table.csv --knowledge knowledge.txt", {"knowledge": "knowledge.txt"}),
        ("table.csv --rules rules.lp", {"rules": ["rules.lp"]}),
        ("table.csv --why X1->X2", {"why": [Claim(Kind.EDGE, "X1", "X2")]}),
        ("table.csv --confidence", {"confidence": True}),
        ("table.csv --effect X1->X2", {"effect": "X1->X2"}),
        ("table.csv --bootstrap 20", {"bootstrap": 20}),
        ("wide.csv --around X1", {"around": "X1"}),
        ("series.csv --lags 1", {"lags": 1}),
        ("trial.csv --condition experiment --targets 1=X1 --targets 2=X2", TRIAL),
    ):
        yield f"learn {arguments}", partial(causal_asp.learn, arguments.split()[0], **options)
    check = partial(causal_asp.check_graph, "table.graph.txt", "table.csv", effect="X1->X2")
    yield "check-graph table.graph.txt table.csv --effect X1->X2", check
    function = partial(causal_asp.evaluate, "result.json", "table.graph.txt")
    yield "evaluate result.json --truth table.graph.txt", function
    save = causal_asp.load("result.json").save
    for suffix in SUFFIXES:
        yield f"show result.json -o out.{suffix}", partial(save, f"out.{suffix}")
    for suffix in ("lp", "wcnf"):
        yield f"export statements.csv -o out.{suffix}", partial(export_problem, suffix)


def export_problem(suffix):
    problem = read_problem("statements.csv", None, Settings())
    if suffix == "lp":
        return logic_program.render_logic_program(problem, include_patterns=False)
    return wcnf.build_wcnf_formula(problem, include_patterns=False).to_wcnf(old_format=False)


def benchmark_features(names=tuple(SIZES)):
    """Print the time of every case, for each table size in `names`."""
    cells = {}
    for name in names:
        write_tables(*SIZES[name])
        for arguments, function in iter_cases():
            try:
                row = [f"{time_command(arguments)[0]:.1f}", f"{time_call(function):.2f}"]
            except causal_asp.InputError:
                row = ["refused"] * 2
            cells.setdefault(f"`{arguments}`", []).extend(row)
            print(name, arguments, *row, file=sys.stderr)
    print_table(
        ["command", *(f"{n}: {interface}" for n in names for interface in ("command", "library"))],
        cells,
    )


def benchmark_rows():
    """Print the time and memory of `tests` as the row count grows."""
    cells = {}
    for count in (10_000, 100_000, 1_000_000):
        data = causal_asp.simulate(10, count, seed=SEED).data
        for kind in (data, data.apply(np.digitize, bins=[-0.5, 0.5])):
            kind.to_csv("table.csv", index=False, float_format="%.6g")
            seconds, megabytes = time_command("tests table.csv -o out.csv")
            cells.setdefault(f"{count:,}", []).extend([f"{seconds:.1f}", f"{megabytes:.0f}"])
    print_table(["rows", "Gaussian: seconds", "MB", "discrete: seconds", "MB"], cells)


def benchmark_columns():
    """Print the time, memory and optimality gap of `learn` as the column count grows."""
    cells = {}
    for count in (12, 16, 20, 30, 40):
        causal_asp.simulate(count, 1000, seed=SEED).data.to_csv("table.csv", index=False)
        seconds, megabytes = time_command("learn table.csv -o result.json")
        result = causal_asp.load("result.json")
        gap = 1 - result.lower_bound / result.cost if result.cost else 0
        cells[str(count)] = [f"{seconds:.1f}", f"{megabytes:.0f}", f"{gap:.1%}"]
    print_table(["variables", "seconds", "MB", "gap"], cells)


def benchmark_limits():
    """Print by how many seconds each run exceeds its time limit."""
    causal_asp.simulate(30, 1000, seed=SEED).data.to_csv("wide.csv", index=False)
    levels = causal_asp.simulate(20, 100_000, seed=SEED).data.apply(np.digitize, bins=[-0.5, 0.5])
    levels.to_csv("tall.csv", index=False)
    causal_asp.simulate(11, 500, seed=SEED).data.to_csv("table.csv", index=False)
    cells = {}
    for arguments in (
        "wide.csv",
        "wide.csv --confidence -o out.html",
        "tall.csv",
        "table.csv --strategy usc",
        "table.csv --strategy hitting-set",
        "table.csv --bootstrap 100",
    ):
        overruns = (
            time_command(f"learn {arguments} --time-limit {limit}")[0] - limit
            for limit in (1, 3, 8)
        )
        cells[f"`{arguments}`"] = [f"{seconds:+.1f}" for seconds in overruns]
    print_table(["`learn`", "1 s", "3 s", "8 s"], cells)
    print(f"\n--help: {min(time_command('--help')[0] for _ in range(3)):.2f} s")


def print_table(headers, cells):
    """Print a Markdown table with `headers`. `cells` maps each row's label to its cells."""
    lines = [headers, ["---"] * len(headers), *([label, *row] for label, row in cells.items())]
    print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", causal_asp.FormatWarning)
    sections = {
        "features": benchmark_features,
        "rows": benchmark_rows,
        "columns": benchmark_columns,
        "limits": benchmark_limits,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=sections)
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name in parser.parse_args().sections or sections:
            sections.get(name, partial(benchmark_features, [name]))()
