"""Time the search alone, in one process with compiled kernels, on held-out instances.

python benchmarks/search.py [sizes] [real] [ablation] [classes] [experiments] [threads]
"""

import argparse
import time

from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from statsmodels import datasets

from causal_asp import run_tests, simulate, solve
from causal_asp.stats.preprocessing.simulation import CONDITION

SEEDS = range(800, 810)
ABLATIONS = (
    [],
    ["5-lifted"],
    ["5-plain"],
    ["4-lifted", "5-lifted"],
    ["guidance"],
    ["hardening"],
)


def iter_simulated_instances(variable_count, experiments=0, seeds=SEEDS, prior=0.1):
    """Yield the statements of a simulated table for each of `seeds`, with `experiments` arms."""
    for seed in seeds:
        model = simulate(
            variable_count, seed=seed, experiments=[[f"X{i + 1}"] for i in range(experiments)]
        )
        options = {"condition": CONDITION, "targets": model.targets} if experiments else {}
        yield run_tests(model.data, test="bic", prior=prior, **options)


def iter_real_instances(variable_count):
    """Yield statements on the first `variable_count` columns of scikit-learn's and statsmodels'
    data sets.
    """
    tables = [load(as_frame=True).frame for load in (load_diabetes, load_wine, load_breast_cancer)]
    tables += [getattr(datasets, name).load_pandas().data for name in ("anes96", "randhie")]
    for table in tables:
        if table.shape[1] >= variable_count:
            yield run_tests(
                table.to_numpy(float)[:, :variable_count], test="bic", prior=0.1, keep_codes=True
            )


def print_timing_row(label, instances, time_limit, threads=1, **options):
    """Solve each of `instances` within `time_limit` seconds, and print one Markdown row."""
    seconds, optimality_gaps = [], []
    for statements in instances:
        start = time.perf_counter()
        result = solve(statements, time_limit=time_limit, threads=threads, **options)
        seconds.append(time.perf_counter() - start)
        if result.status != "optimal":
            optimality_gaps.append(f"{1 - result.lower_bound / result.cost:.1%}")
    proved = f"{len(seconds) - len(optimality_gaps)} of {len(seconds)}"
    cells = label, proved, f"{sum(seconds):.1f}", f"{max(seconds):.1f}", ", ".join(optimality_gaps)
    print("|", " | ".join(cells), "|", flush=True)


def benchmark_sizes():
    for variable_count in (8, 9, 10, 11, 12):
        print_timing_row(
            f"{variable_count} variables", iter_simulated_instances(variable_count), 30
        )


def benchmark_real():
    for variable_count in (9, 10, 11):
        print_timing_row(f"{variable_count} columns", iter_real_instances(variable_count), 30)


def benchmark_ablation():
    instances = [*iter_real_instances(9), *iter_real_instances(10), *iter_simulated_instances(10)]
    for without in ABLATIONS:
        print_timing_row(
            f"without {', '.join(without) or 'nothing'}", instances, 10, without=without
        )


def benchmark_classes():
    def print_ablation_rows(label, instances, ablations, **options):
        instances = list(instances)
        for without in ([], *ablations):
            name = f"{label}, without {', '.join(without) or 'nothing'}"
            print_timing_row(name, instances, 10, without=without, **options)

    print_ablation_rows(
        "7 variables, 3 experiments", iter_simulated_instances(7, 3), [["edges"], ["3-coupled"]]
    )
    print_ablation_rows(
        "8 variables, dag", iter_simulated_instances(8), [["3-parents"]], model="dag"
    )


def benchmark_experiments():
    for separation in ("d", "sigma"):
        instances = iter_simulated_instances(7, 3, seeds=[*range(500, 510), *SEEDS])
        print_timing_row(f"7 variables, {separation}", instances, 60, separation=separation)


def benchmark_threads():
    for index, statements in enumerate(iter_simulated_instances(12, seeds=SEEDS[:6])):
        for count in (1, 2):
            print_timing_row(f"problem {index}, {count} threads", [statements], 30, threads=count)


if __name__ == "__main__":
    sections = {
        "sizes": benchmark_sizes,
        "real": benchmark_real,
        "ablation": benchmark_ablation,
        "classes": benchmark_classes,
        "experiments": benchmark_experiments,
        "threads": benchmark_threads,
    }
    solve(next(iter_simulated_instances(8)), threads=1)  # loads the kernels
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=sections)
    for name in parser.parse_args().sections or sections:
        print(f"\n| {name} | proved | total seconds | longest | gaps left |\n{'| --- ' * 5}|")
        sections[name]()
