"""The parameters of `solve`, `learn`, `run_tests` and `check_graph`, and so of their commands.

To add an option, declare one field: in `DataOptions` if it concerns the data or the tests, in
`SolverOptions` if the solver reads it from `Settings`, and otherwise here.
"""
# ruff: noqa: RUF009 (`declare_option` returns a field)

# Annotations stay unevaluated, so that `--help` need not import their types.
from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

lazy import clingo

from causal_asp.core.data_options import DataOptions, Names
from causal_asp.core.options import FilePath, declare_option, reuse_option
from causal_asp.core.settings import (
    DEFAULT_CONFIDENCE_LEVEL,
    Model,
    Separation,
    SolverOptions,
)
from causal_asp.io.claims import CLAIM_SYNTAX, EffectsArgument
lazy from causal_asp.core.result_data import Solution

if TYPE_CHECKING:  # `dataclass` would resolve lazy imports, and these load numpy and pandas
    from asp.deadline import Deadline
    from causal_asp.api.conversion import GraphArgument
    from causal_asp.core.errors import NoteCallback
    from causal_asp.core.graph import Claim
    from causal_asp.core.knowledge import Knowledge
    from causal_asp.core.schedule import Listener
    from causal_asp.core.statements import Statements
    from causal_asp.io.knowledge_sources import RelationsArgument, TiersArgument
    from causal_asp.io.tables.sources import Sources

_RELATION_FORMS = "Also takes a list, in which a pair is an edge and a DataFrame is a bnlearn list."


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options of every function that searches: background knowledge, and the listener."""

    knowledge: Knowledge | FilePath | None = declare_option(
        None,
        "Background knowledge, as a file in Tetrad's format.",
        "FILE",
        Path,
        python_details="Also takes the result of `knowledge_of`, or causal-learn's "
        "`BackgroundKnowledge`.",
    )
    tiers: TiersArgument = declare_option(
        (),
        "Temporal order: no variable causes one in an earlier tier.",
        "'A,B < C < D'",
        list[str],
        python_details="Takes 'A,B < C' or [['A', 'B'], ['C']].",
    )
    forbid: RelationsArgument = declare_option(
        (),
        "Forbid a feature, such as 'A -> B', or the arcs of a bnlearn blacklist.",
        "FEATURE|FILE",
        list[str],
        python_details=_RELATION_FORMS,
    )
    require: RelationsArgument = declare_option(
        (),
        "Require a feature, such as 'A -> B', or the arcs of a bnlearn whitelist.",
        "FEATURE|FILE",
        list[str],
        python_details=_RELATION_FORMS,
    )
    listener: Listener | None = declare_option(None, "Receives progress reports.", flag_type=None)


@dataclass(frozen=True, kw_only=True)
class SearchOptions(RunOptions, SolverOptions):
    """The options that `solve` and `learn` share."""

    why: str | Claim | Sequence[str | Claim] = declare_option(
        (), f"Explain the presence or absence of {CLAIM_SYNTAX}.", "FEATURE", list[str]
    )
    proof: FilePath | None = declare_option(
        None,
        "Write a certificate of the optimum, of infeasibility or of the lower bound to this file.",
        "FILE",
        Path,
    )
    on_model: Callable[[Solution], object] | None = declare_option(
        None,
        "Called with each better graph. Returning False stops the search.",
        flag_type=None,
    )
    propagators: Sequence[clingo.Propagator] = declare_option(
        (),
        "clingo propagators that every graph must satisfy. The search gets these objects, and "
        "each auxiliary Control a deep copy.",
        flag_type=None,
    )
    deadline: Deadline | None = declare_option(
        None, "Replaces `time_limit`. Another thread can cancel it to stop the run.", flag_type=None
    )


@dataclass(frozen=True, kw_only=True)
class EffectOptions:
    """The options for estimating causal effects."""

    effect: EffectsArgument = declare_option(
        (),
        "Identify and estimate the total effect of X on Y.",
        "'X -> Y'",
        list[str],
        python_details="Takes 'X -> Y', or a list of such strings or of (X, Y) pairs.",
    )
    level: float = declare_option(
        DEFAULT_CONFIDENCE_LEVEL, "Confidence level of the effects' intervals.", "P", float
    )
    adjust_for: Names | None = declare_option(
        None,
        "Adjust the effects for exactly these columns; '' for none.",
        "A,B,...",
        list[str],
        default_text="the earlier tiers, and what the graphs require",
    )
    reference: str | float | None = declare_option(
        None,
        "Level of a categorical treatment that its other levels are compared with.",
        "LEVEL",
        default_text="control or placebo, or else the first",
    )


@dataclass(frozen=True, kw_only=True)
class SolveArguments(SearchOptions):
    """The parameters of `solve`."""

    statements: Statements | FilePath = field(kw_only=False)
    scheduler: str | None = declare_option(
        None, "Address of a Dask scheduler, whose workers share the proof.", "ADDRESS"
    )


@dataclass(frozen=True, kw_only=True)
class VerifyArguments(RunOptions):
    """The parameters of `verify`."""

    proof: FilePath = field(kw_only=False)
    statements: Statements | FilePath = field(kw_only=False)
    listener: None = field(default=None, init=False)
    model: Model | str = reuse_option(SolverOptions, "model")
    separation: Separation | str | None = reuse_option(SolverOptions, "separation")
    rules: FilePath | Sequence[FilePath] = reuse_option(SolverOptions, "rules")
    clingo_options: str | Sequence[str] = reuse_option(SolverOptions, "clingo_options")


@dataclass(frozen=True, kw_only=True)
class _InferenceOptions(EffectOptions, SearchOptions):
    """The options of `learn` other than the data options, which follow them in its signature."""

    features: bool = reuse_option(SolverOptions, "features", default=True)
    probabilities: bool = declare_option(
        True, "Estimate the probability of each feature by MCMC.", flag_type=bool
    )
    save_statements: FilePath | None = declare_option(
        None, "Write the weighted statements to this file.", "FILE", Path
    )
    bootstrap: int = declare_option(
        0, "Number of bootstrap replicates over which each verdict is counted.", "N", int
    )
    replicate_time_limit: float | None = declare_option(
        None,
        "Time limit of each bootstrap replicate in seconds; 0 for none.",
        "SECONDS",
        float,
        default_text="an equal part of the remaining time",
    )
    scheduler: str | None = declare_option(
        None, "Address of the Dask scheduler that runs the bootstrap replicates.", "ADDRESS"
    )


@dataclass(frozen=True, kw_only=True)
class LearnArguments(DataOptions, _InferenceOptions):
    """The parameters of `learn`."""

    table: Sources | GraphArgument = field(kw_only=False)


@dataclass(frozen=True, kw_only=True)
class RunTestsArguments(DataOptions):
    """The parameters of `run_tests`."""

    table: Sources | GraphArgument = field(kw_only=False)
    separation: Separation | str | None = declare_option(
        None,
        "Separation criterion that the oracle test applies to its graph.",
        "",
        Separation,
        default_text="d",
    )
    note: NoteCallback | None = declare_option(
        None, "Called with each message about the data and the tests.", flag_type=None
    )


@dataclass(frozen=True, kw_only=True)
class _CheckOptions(EffectOptions, RunOptions):
    """The options of `check_graph` other than the data options."""

    search: bool = declare_option(
        True,
        "Also compute the optimal cost and, for a rejected graph, edits that repair it.",
        flag_type=bool,
    )
    time_limit: float = declare_option(  # short, since the optimum is only a reference
        20.0, "Time limit of the search in seconds; 0 for none.", "SECONDS", float
    )
    model: Model | str = reuse_option(SolverOptions, "model")
    separation: Separation | str | None = reuse_option(SolverOptions, "separation")
    threads: int | None = reuse_option(SolverOptions, "threads")
    seed: int = reuse_option(SolverOptions, "seed")
    encodings: FilePath | None = reuse_option(SolverOptions, "encodings")


@dataclass(frozen=True, kw_only=True)
class CheckGraphArguments(DataOptions, _CheckOptions):
    """The parameters of `check_graph`."""

    graph: GraphArgument | FilePath = field(kw_only=False)
    table: Sources = field(kw_only=False)
