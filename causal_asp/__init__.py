"""Learn the provably best causal graph from data.

import causal_asp

result = causal_asp.learn(table)
print(result)
result.save("graph.svg")
"""

lazy from asp.deadline import Deadline
lazy from causal_asp.api.checking import GraphCheck, check_graph
lazy from causal_asp.api.conversion import GraphArgument, knowledge_of
lazy from causal_asp.api.evaluation import evaluate
lazy from causal_asp.api.independence import run_tests
lazy from causal_asp.api.learning import learn
lazy from causal_asp.api.result import Result, load
lazy from causal_asp.api.scoring import GraphScore, score_graph
lazy from causal_asp.api.solving import solve
lazy from causal_asp.api.verification import Verification, verify
lazy from causal_asp.core.annotated_graph import AnnotatedGraph
lazy from causal_asp.core.data_options import (
    Codes,
    CustomTest,
    DataOptions,
    Method,
    Names,
    Rows,
    Weighting,
)
lazy from causal_asp.core.diagram import Diagram, Link, Mark
lazy from causal_asp.core.errors import FormatWarning, InputError, NoteCallback
lazy from causal_asp.core.graph import Claim, Graph, Kind
lazy from causal_asp.core.knowledge import Knowledge, Premise
lazy from causal_asp.core.options import FilePath
lazy from causal_asp.core.result_data import (
    Basis,
    Effect,
    Estimate,
    Event,
    Explanation,
    Feature,
    Score,
    Solution,
    Status,
    Verdict,
)
lazy from causal_asp.core.schedule import Listener
lazy from causal_asp.core.settings import Model, Separation, Settings, Strategy
lazy from causal_asp.core.statements import Statement, Statements
lazy from causal_asp.io.claims import EffectsArgument
lazy from causal_asp.io.graph_file import read_graph
lazy from causal_asp.io.knowledge_sources import RelationsArgument, TiersArgument
lazy from causal_asp.io.tables.sources import Sources
lazy from causal_asp.stats.preprocessing.simulation import Simulation, simulate
lazy from causal_asp.stats.validation.evaluation import Evaluation

__all__ = [
    "AnnotatedGraph",
    "Basis",
    "Claim",
    "Codes",
    "CustomTest",
    "DataOptions",
    "Deadline",
    "Diagram",
    "Effect",
    "EffectsArgument",
    "Estimate",
    "Evaluation",
    "Event",
    "Explanation",
    "Feature",
    "FilePath",
    "FormatWarning",
    "Graph",
    "GraphArgument",
    "GraphCheck",
    "GraphScore",
    "InputError",
    "Kind",
    "Knowledge",
    "Link",
    "Listener",
    "Mark",
    "Method",
    "Model",
    "Names",
    "NoteCallback",
    "Premise",
    "RelationsArgument",
    "Result",
    "Rows",
    "Score",
    "Separation",
    "Settings",
    "Simulation",
    "Solution",
    "Sources",
    "Statement",
    "Statements",
    "Status",
    "Strategy",
    "TiersArgument",
    "Verdict",
    "Verification",
    "Weighting",
    "check_graph",
    "evaluate",
    "knowledge_of",
    "learn",
    "load",
    "read_graph",
    "run_tests",
    "score_graph",
    "simulate",
    "solve",
    "verify",
]
