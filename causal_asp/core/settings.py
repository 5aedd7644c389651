"""The solver settings of a run: graph class, separation criterion, strategy and limits."""
# ruff: noqa: RUF009 (`declare_option` returns a field)

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from causal_asp.core.errors import InputError
from causal_asp.core.options import FilePath, declare_option, format_option

DEFAULT_CONFIDENCE_LEVEL = 0.9


class Model(StrEnum):
    """The class of graphs to search.

    Attributes
    ----------
    CYCLIC
        Cycles and latent confounders are allowed.
    ACYCLIC
        Latent confounders are allowed, but no cycles.
    DAG
        Neither is allowed.
    """

    CYCLIC = "cyclic"
    ACYCLIC = "acyclic"
    DAG = "dag"


class Separation(StrEnum):
    """The criterion by which a graph implies independences. The two agree on acyclic graphs.

    Attributes
    ----------
    D
        d-separation, which is valid for linear feedback.
    SIGMA
        σ-separation, which is valid for nonlinear feedback too.
    """

    D = "d"
    SIGMA = "sigma"


class Strategy(StrEnum):
    """The optimisation algorithm. It affects the running time, but not the optimal cost.

    Attributes
    ----------
    AUTO
        The default: clingo's core-guided optimisation, with an LP bound as a propagator.
    USC
        clingo's core-guided optimisation alone.
    BB
        clingo's model-guided branch and bound.
    HITTING_SET
        The implicit hitting set algorithm.
    """

    AUTO = "auto"
    USC = "usc"
    BB = "bb"
    HITTING_SET = "hitting-set"

    @property
    def is_native(self) -> bool:
        """Whether clingo searches without the LP bound."""
        return self in (Strategy.USC, Strategy.BB)


@dataclass(frozen=True, kw_only=True)
class SolverOptions:
    """The solver's options as a user may give them to `solve` and `learn`.

    A new field here is also a keyword, a flag, a field of `Settings` and a key of the JSON result.
    `Settings` redeclares only the fields whose values `build_settings` converts.
    """

    model: Model | str = declare_option(
        Model.CYCLIC,
        "Graph class: cyclic allows cycles and latent confounders, acyclic only confounders, and "
        "dag neither.",
        flag_type=Model,
    )
    separation: Separation | str | None = declare_option(
        None,
        "Separation criterion: d is valid for linear feedback, and sigma for any feedback.",
        flag_type=Separation,
        default_text="d; for a table, sigma unless the test is linear Gaussian",
    )
    strategy: Strategy | str = declare_option(
        Strategy.AUTO,
        "Search algorithm: auto is clingo with an LP bound, usc and bb are clingo's core-guided "
        "and model-guided optimisation alone, and hitting-set is the algorithm of Dseptor.",
        flag_type=Strategy,
    )
    time_limit: float | None = declare_option(
        None,
        "Time limit of the whole run in seconds; 0 for none.",
        "SECONDS",
        float,
        default_text="60, or less if a proof is unlikely",
    )
    threads: int | None = declare_option(
        None, "Number of threads.", "N", int, default_text="all cores"
    )
    seed: int = declare_option(0, "Seed of every random choice.", "K", int)
    rules: FilePath | Sequence[FilePath] = declare_option(
        (),
        "A file of your own ASP rules.",
        "FILE.lp",
        list[Path],
        python_details="Also takes a list.",
    )
    encodings: FilePath | None = declare_option(
        None, "A directory with an edited copy of the ASP encodings.", "DIR", Path
    )
    features: bool = declare_option(
        False,
        "Compute whether each feature holds in all, some or no optimal graphs.",
        flag_type=bool,
    )
    confidence: bool = declare_option(
        False, "Also compute a confidence score for each ancestor relation.", flag_type=bool
    )
    without: str | Sequence[str] = declare_option(
        (), "Disable the solver technique with this name.", "NAME", list[str]
    )
    clingo_options: str | Sequence[str] = declare_option(
        (),
        "Pass this option to clingo, as in --clingo-option=--const=k=3.",
        "OPTION",
        list[str],
        python_details="Takes a list, such as ['--const=k=3'].",
    )
    top: int = declare_option(
        0, "List one graph from each of the K cheapest equivalence classes.", "K", int
    )


@dataclass(frozen=True)
class Settings(SolverOptions):
    """The solver options with which a result was computed.

    Attributes
    ----------
    model : Model
        The class of graphs.
    separation : Separation
        The separation criterion.
    strategy : Strategy
        The optimisation algorithm.
    time_limit : float
        The time limit in seconds, or 0 for none.
    threads : int
        The number of threads.
    seed : int
        The random seed.
    rules : tuple of str
        The paths of the user's ASP rule files.
    encodings : str or None
        The directory of edited encodings, or None for the built-in ones.
    features : bool
        Whether a verdict is computed for every feature.
    confidence : bool
        Whether confidence scores are computed for the ancestral features.
    without : tuple of str
        The names of the solver techniques that are disabled.
    clingo_options : tuple of str
        The user's options for clingo.
    top : int
        The number of equivalence classes to list.
    """

    model: Model = Model.CYCLIC
    separation: Separation = Separation.D
    strategy: Strategy = Strategy.AUTO
    time_limit: float = 60.0
    threads: int = 1
    rules: tuple[str, ...] = ()
    encodings: str | None = None
    without: tuple[str, ...] = ()
    clingo_options: tuple[str, ...] = ()


def parse_choice[Choice: StrEnum](choices: type[Choice], value: str, option_name: str) -> Choice:
    """Return the member of the enum `choices` whose value is `value`, ignoring letter case.

    If there is none, raise an InputError that names `option_name` and lists the choices.
    """
    try:
        return choices(str(value).lower())
    except ValueError:
        raise InputError(
            f"{format_option(option_name)} is '{value}', but must be one of {', '.join(choices)}."
        ) from None
