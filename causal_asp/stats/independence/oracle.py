"""The oracle test: x and y are independent given S exactly if S separates them in a known graph.

It assumes the Markov property and faithfulness. Its log odds are infinite, so its statements are
hard. Choose it to see what is identifiable without sampling error.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.annotated_graph import AnnotatedGraph
from causal_asp.core.data_options import DataOptions
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Graph
from causal_asp.core.settings import Separation
from causal_asp.core.statements import MAX_VARIABLES
from causal_asp.io.graph_file import read_graph
from causal_asp.io.tables.sources import Sources
from causal_asp.io.tables.table import resolve_columns
from causal_asp.kernels.d_separation import compute_connections
from causal_asp.stats.independence.queries import CITestResults, Queries, QueryEvaluator
from causal_asp.stats.preprocessing.experiments import assign_targets, iter_design_premises
from causal_asp.stats.preprocessing.roles import check_width, choose_columns
from causal_asp.stats.preprocessing.sample import Dataset, Sample


def resolve_oracle_graph(source: Sources | Graph) -> Graph:
    """Return the graph that `source` is or names by its path. Raise an InputError otherwise."""
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    if isinstance(source, str | os.PathLike):
        source = read_graph(Path(source))
    if not isinstance(source, Graph) or len(source.variables) > MAX_VARIABLES:
        raise InputError(
            f"test='oracle' (--test oracle) needs one graph, of at most {MAX_VARIABLES} variables."
        )
    return source


def build_oracle_dataset(graph: Graph, options: DataOptions) -> Dataset:
    """Return a data set with no rows over the observed variables of `graph`.

    It has one observational sample, and one for each distinct target set in `options.targets`.
    """
    annotated = AnnotatedGraph.from_graph(graph)
    columns = [
        name for name in graph.variables if name not in annotated.latent + annotated.selected
    ]
    context = resolve_columns(options.context, columns, "--context")
    names = tuple(choose_columns(columns, options, context, []))
    check_width(len(names))
    if options.around:
        raise InputError(
            f"around={options.around!r} (--around) needs a table, not a graph. Use --columns."
        )
    if len(names) < 2:
        raise InputError(f"At least 2 variables are needed, got {len(names)}.")
    targets = assign_targets(options.targets, [str(key) for key in options.targets], list(names))
    empty_data = np.zeros(len(names), np.bool_), np.empty((0, len(names)))
    designs = dict.fromkeys([(), *(tuple(sorted(target_set)) for target_set in targets.values())])
    samples = tuple(Sample("the graph", names, *empty_data, target_set) for target_set in designs)
    types = dict.fromkeys(names, "node")
    return Dataset(graph.variables, types, samples, tuple(iter_design_premises(names, context)))


def create_oracle_test(
    graph: Graph, separation: Separation, sample: Sample, options: DataOptions, deadline: Deadline
) -> QueryEvaluator:
    """Return an evaluator of `separation` in `graph`, under the interventions of `sample`.

    The selection variables of `graph` are added to every conditioning set.
    """
    selected_mask = sum(
        1 << graph.variables.index(name) for name in AnnotatedGraph.from_graph(graph).selected
    )

    def evaluate_queries(queries: Queries, deadline: Deadline) -> CITestResults:
        deadline.raise_if_expired()
        statements = queries.as_statements(sample, graph.variables)
        connected = compute_connections(
            graph, replace(statements, given=statements.given | selected_mask), separation
        )
        return CITestResults.from_log_odds(
            np.where(connected, -np.inf, np.inf), np.ones_like(queries.x), 0
        )

    return evaluate_queries
