"""The options that control how a table becomes statements. Importing this module is cheap."""
# ruff: noqa: RUF009 (`declare_option` returns a field)

import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

lazy import pandas as pd

from causal_asp.core.errors import InputError
from causal_asp.core.options import declare_option, format_option, validate_integer
from causal_asp.core.settings import parse_choice

DEFAULT_ALPHA = 0.1
MIN_ROWS = 10
CustomTest = Callable[["pd.DataFrame", str, str, tuple[str, ...]], float | None]
Names = str | Sequence[str]
Codes = str | float | Sequence[str | float]
_DELIMITER_NAMES: dict[object, str] = {"tab": "\t", r"\t": "\t", "space": " "}
_CAUSAL_LEARN_NAMES: dict[object, str] = {
    "fisherz": "fisher-z",
    "mv_fisherz": "fisher-z",
    "chisq": "pearson",
    "gsq": "g2",
    "d_separation": "oracle",
}


class Method(StrEnum):
    """The built-in conditional-independence tests: the values of the option `test`."""

    AUTO = "auto"
    BASIS = "basis"
    BIC = "bic"
    PEARSON = "pearson"
    BDEU = "bdeu"
    MIXED = "mixed"
    RANK = "rank"
    FISHER_Z = "fisher-z"
    G2 = "g2"
    ORACLE = "oracle"

    @classmethod
    def _missing_(cls, value: object) -> Method | None:
        """Return the test that causal-learn calls `value`, or None."""
        return cls(_CAUSAL_LEARN_NAMES[value]) if value in _CAUSAL_LEARN_NAMES else None


GAUSSIAN = (Method.BIC, Method.FISHER_Z)
CATEGORICAL = (Method.PEARSON, Method.BDEU, Method.G2)
SCORES = (Method.BASIS, Method.BIC, Method.PEARSON, Method.BDEU, Method.MIXED, Method.RANK)


class Weighting(StrEnum):
    """The schemes that turn test results into weights: the values of the option `weights`.

    The last three are those of Hyttinen, Eberhardt and Järvisalo (UAI 2014).
    """

    AUTO = "auto"
    ADAPTIVE = "adaptive"
    LOG_ODDS = "log-odds"
    CONSTANT = "constant"
    HARD_DEPENDENCES = "hard-dependences"


class Rows(StrEnum):
    """Whether rows are independent or a time series: the values of the option `rows`."""

    AUTO = "auto"
    INDEPENDENT = "independent"
    SERIES = "series"


def _declare_columns(description: str) -> Any:
    """Return the field of an option that takes column names, and whose flag may repeat."""
    return declare_option((), description, "A,B,...", list[str])


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """The options for reading and testing a table.

    Each field is a keyword of `learn`, `run_tests` and `check_graph`, which document it.
    """

    columns: Names = _declare_columns("Use only these columns.")
    exclude: Names = _declare_columns("Exclude these columns.")
    around: Names = _declare_columns("Analyse these columns and their neighbours in a wide table.")
    discrete: Names = _declare_columns("Treat these columns as categorical.")
    continuous: Names = _declare_columns("Treat these columns as continuous.")
    missing: Codes = declare_option(
        (), "A code for missing values, in all columns or as A,B=CODE.", "[A,B=]CODE", list[str]
    )
    keep_codes: bool = declare_option(
        False, "Keep values such as -99 that look like missing-value codes.", flag_type=bool
    )
    keep_outliers: bool = declare_option(
        False, "Accept a single value that holds most of a treatment's variance.", flag_type=bool
    )
    header: int | None = declare_option(
        None, "Line number of the header, from 1; 0 for none.", "LINE", int, default_text="detected"
    )
    encoding: str | None = declare_option(
        None, "Character encoding of a text, Stata or SPSS file, such as gbk.", "NAME"
    )
    delimiter: str | None = declare_option(
        None, "Field delimiter: a character, tab or space.", "CHAR", default_text="detected"
    )
    decimal: str | None = declare_option(
        None, "Decimal mark, '.' or ','. The other one groups thousands.", ".|,"
    )
    sheet: str | int | None = declare_option(
        None, "Name of a workbook's sheet, or its number from 1.", "NAME"
    )
    sample_size: int | None = declare_option(
        None, "Read the table as a covariance matrix with this sample size.", "N", int
    )
    condition: str | None = declare_option(
        None, "The column that identifies each row's experimental condition.", "COLUMN"
    )
    targets: Mapping[Any, Names] = declare_option(
        (),
        "The intervention targets of a file or condition.",
        "NAME=A,B",
        list[str],
        python_details="Takes a mapping from condition to column names.",
    )
    context: Names = _declare_columns("Columns that indicate interventions with unknown targets.")
    randomised: Names = _declare_columns("Columns whose values were assigned at random.")
    randomized: Names = _declare_columns("The same as `randomised`.")
    subject: str | None = declare_option(
        None, "The column that identifies the subject of repeated measurements.", "COLUMN"
    )
    time_column: str | None = declare_option(
        None, "The column that orders the rows in time.", "COLUMN"
    )
    frequency_column: str | None = declare_option(
        None, "The column that gives the number of observations in each row.", "COLUMN"
    )
    rows: Rows | str = declare_option(
        Rows.AUTO, "Whether the rows are independent or a time series.", f"[{'|'.join(Rows)}]"
    )
    lags: int = declare_option(
        0, "Treat the rows as time steps, and learn effects up to this lag.", "K", int
    )
    test: Method | str | CustomTest = declare_option(
        Method.AUTO,
        "Conditional-independence test. auto is basis, which detects linear and nonlinear "
        "dependence.",
        f"[{'|'.join(Method)}]",
        python_details="Also takes a function (data, x, y, given) that returns a p-value or None.",
    )
    weights: Weighting | str = declare_option(
        Weighting.AUTO,
        "Weighting scheme. auto is adaptive, unless `prior` is set.",
        f"[{'|'.join(Weighting)}]",
    )
    prior: float | None = declare_option(
        None,
        "Prior probability of independence.",
        "P",
        float,
        default_text="estimated from the data",
    )
    alpha: float | None = declare_option(
        None, "Significance level of fisher-z and g2.", "P", float, default_text=str(DEFAULT_ALPHA)
    )
    max_given: int | None = declare_option(
        None,
        "Maximum size of a conditioning set.",
        "K",
        int,
        default_text="as large as is practical",
    )

    def __post_init__(self) -> None:
        """Normalise the values, and raise an InputError for one that is invalid."""
        vars(self).update(  # the dataclass is frozen
            targets=_parse_targets(self.targets),
            test=self.test if callable(self.test) else parse_choice(Method, self.test, "test"),
            weights=parse_choice(Weighting, self.weights, "weights"),
            rows=parse_choice(Rows, self.rows, "rows"),
            delimiter=_DELIMITER_NAMES.get(self.delimiter, self.delimiter),
        )
        for name, probability in (("prior", self.prior), ("alpha", self.alpha)):
            if probability is not None and not 0 < probability < 1:
                raise InputError(
                    f"{format_option(name)} must be between 0 and 1, got {probability}."
                )
        for name, minimum in {"max_given": 0, "sample_size": 1, "header": 0, "lags": 0}.items():
            if (value := getattr(self, name)) is not None:
                vars(self)[name] = validate_integer(name, value, minimum)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal (--decimal) must be '.' or ',', got {self.decimal!r}.")
        if self.delimiter not in {None, *string.punctuation, " ", "\t"} - {'"'}:
            raise InputError(
                "delimiter (--delimiter) must be a punctuation character, tab or space, "
                f"got {self.delimiter!r}."
            )
        self._resolve_test_options()

    def _resolve_test_options(self) -> None:
        """Resolve `weights="auto"`, and raise an InputError for options that conflict."""
        test_name = getattr(self.test, "__name__", self.test)
        if self.lags and self.rows == Rows.INDEPENDENT:
            raise InputError(
                f"lags={self.lags} (--lags) treats the rows as a time series, "
                "so leave out --rows independent."
            )
        if self.subject and not self.lags and self.test not in (Method.AUTO, Method.BASIS):
            raise InputError(
                f"subject={self.subject!r} (--subject) requires the default test, "
                f"but test (--test) is '{test_name}'."
            )
        is_score = self.test in (Method.AUTO, *SCORES)
        if self.alpha is not None and is_score:
            raise InputError(
                f"alpha={self.alpha} (--alpha) applies to the tests fisher-z and g2. "
                f"The test '{test_name}' takes prior (--prior)."
            )
        if self.prior is not None and not is_score:
            raise InputError(
                f"prior={self.prior} (--prior) does not apply to the test '{test_name}'. "
                "Use alpha (--alpha)."
            )
        can_adapt = is_score and self.prior is None
        if self.weights == Weighting.AUTO:
            vars(self)["weights"] = Weighting.ADAPTIVE if can_adapt else Weighting.LOG_ODDS
        if self.weights == Weighting.ADAPTIVE and not can_adapt:
            raise InputError(
                "weights='adaptive' (--weights) requires that prior is unset and that test is one "
                f"of {', '.join(SCORES)}, got prior={self.prior} and test='{test_name}'."
            )

    @property
    def allows_missing_values(self) -> bool:
        """Whether the test handles missing values itself. Other tests get complete rows only."""
        return self.test in (Method.AUTO, Method.BASIS, Method.PEARSON)


def as_texts(values: Any) -> list[str]:
    """Return `values`, which is one value or an iterable of them, as a list of strings."""
    is_collection = isinstance(values, Iterable) and not isinstance(values, str)
    return [str(value) for value in (values if is_collection else [values])]


def _parse_targets(value: object) -> Mapping[Any, Names]:
    """Return the targets of each condition. `value` is that mapping, or texts like `NAME=A,B`."""
    if isinstance(value, Mapping):
        return value
    targets: dict[str, list[str]] = {}
    for text in as_texts(value or ()):
        condition, equals, names = text.rpartition("=")
        if not equals:
            raise InputError(
                f"targets (--targets) is '{text}'. Write FILE={text} or CONDITION={text}."
            )
        targets.setdefault(condition.strip(), []).append(names)
    return targets
