"""Missing-value markers, nonresponse labels, numeric sentinels and the `--missing` option."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from causal_asp.core.data_options import as_texts
from causal_asp.core.errors import InputError
from causal_asp.core.statements import Floats
from causal_asp.io.tables.numbers import parse_number
from causal_asp.io.tables.table import Column, Table, is_numeric, resolve_columns, to_strings

MISSING_MARKERS = frozenset(
    spelling
    for marker in ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "*", "?", ".")
    for spelling in (marker, marker.lower(), marker.upper())
)
# A marker may be a category if all other categories match its pattern: region codes, words in the
# same letter case (the genotypes "null" and "present"), or stars.
_CATEGORY_PATTERNS = {
    "NA": r"(?!(YES|NO|TRUE|FALSE)$)[A-Z]{2,5}",
    "NULL": r"(?!(YES|NO|TRUE|FALSE)$)[A-Z]{2}.*",
    "null": r"(?!(yes|no|true|false)$)[a-z]{2}.*",
    "*": r"\*+",
}
NONRESPONSE_LABEL = re.compile(
    r"[\W\d]*(refus(ed|al)|(do ?n.?t|do(es)? not) know|dk|no (answer|response)|missing|skipped"
    r"|unknown|not (applicable|asked|answered|ascertained|stated)|inap(plicable)?"
    r"|can.?t (say|choose)|(prefer not|declined?) to (say|answer|state))\W*((/|,|or |to ).*)?",
    re.IGNORECASE,
)
# The magnitudes of conventional sentinels: 95 to 99, 66, 77, 88, 99.9, 999, and so on.
_LONG_SENTINELS = [
    float(text)
    for width in range(1, 10)
    for text in (
        *("9" * width + suffix for suffix in ("5", "6", "7", "8", "9", "9.9", "9.99")),
        *(digit * (width + 1) for digit in "678"),
    )
]
_CANDIDATE_MAGNITUDES = {*range(1, 10), *_LONG_SENTINELS}
MAX_SCALE_LEVELS = 12
_NEIGHBOUR_COUNT = 10


def parse_missing_option(missing: object, tables: Sequence[Table]) -> dict[str, list[str]]:
    """Return the lowercase sentinels that `missing` declares for each column of `tables`.

    Each item of `missing` is `VALUES` or `COLUMNS=VALUES`. `COLUMNS=` declares the empty string,
    which turns off the detection of sentinels in these columns. Raises InputError if a value does
    not occur.
    """
    sentinels = {str(name): list[str]() for table in tables for name in table.frame.columns}
    for item in as_texts(missing):
        selector, _, text = item.rpartition("=")
        names = resolve_columns(selector, [*sentinels], "missing (--missing)") or [*sentinels]
        is_single_value = "," in text and _contains_value(tables, names, text.strip().lower())
        for value in map(str.strip, [text] if is_single_value else text.split(",")):
            if not _contains_value(tables, names, value.lower()):
                raise InputError(
                    f"missing (--missing): no cell of {selector or 'the table'} contains "
                    f"'{value}'. Expected values that denote a missing value, such as -99."
                )
            sentinels |= {name: [*sentinels[name], value.lower()] for name in names}
    for name, labels in (*table.value_labels.items() for table in tables):
        declared = sentinels.get(name, [])
        declared += [str(value) for value, label in labels.items() if label.lower() in declared]
    return sentinels


def match_sentinels(column: Column, sentinels: Sequence[str]) -> Column:
    """Return the mask of cells in `column` that equal one of the lowercase `sentinels`."""
    is_match = column.isin({_parse_sentinel(sentinel) for sentinel in sentinels} - {None})
    return (
        is_match
        if is_numeric(column)
        else is_match | to_strings(column).str.lower().isin(sentinels)
    )


def _parse_sentinel(text: str) -> float | None:
    """Return the number or infinity that `text` denotes, or None."""
    return float(text) if re.fullmatch("[-+]?inf(inity)?", text) else parse_number(text)


def _contains_value(tables: Sequence[Table], names: Sequence[str], value: str) -> bool:
    """Return whether the lowercase `value` is a marker, or a cell or label of columns `names`."""
    number = None if "," in value else _parse_sentinel(value)
    for table in tables:
        for name, column in table.frame.filter([*names]).items():
            strings = [] if is_numeric(column) else [*to_strings(column).dropna().unique()]
            labels = table.value_labels.get(str(name), {}).values()
            has_number = number is not None and (
                column.eq(number).any() or number in map(parse_number, strings)
            )
            if has_number or value in map(str.lower, (*strings, *labels, *MISSING_MARKERS)):
                return True
    return False


def find_category_markers(strings: Column) -> list[str]:
    """Return the missing-value markers in `strings` that have the form of its other categories."""
    is_marker = strings.isin(MISSING_MARKERS) | strings.isna()
    return [
        marker
        for marker, pattern in _CATEGORY_PATTERNS.items()
        if strings.eq(marker).any()
        and not is_marker.all()
        and all(re.fullmatch(pattern, value) for value in strings[~is_marker].unique())
    ]


def find_sentinels(column: Column, column_count: int) -> tuple[list[float], list[float]]:
    """Return the unmistakable and the ambiguous sentinels of the float64 `column`.

    Sentinels such as -99 are unmistakable if no other value is negative. Any other conventional
    sentinel is ambiguous if it is isolated from the remaining values. The significance level is
    0.001, with a Bonferroni correction if `column_count` exceeds 40.
    """
    if all(abs(end) not in _CANDIDATE_MAGNITUDES for end in (column.min(), column.max())):
        return [], []  # sentinels lie in the tails, so most columns need no sorting
    significance_level = 0.04 / max(40, column_count)
    values, frequencies = np.unique(column.dropna(), return_counts=True)
    is_long, is_negative = np.isin(np.abs(values), _LONG_SENTINELS), values < 0
    is_unmistakable = is_negative & is_long[is_negative].all()
    is_low = is_long | np.isin(values, range(-9, 0))
    is_low = is_low if is_low[is_negative].all() else is_long
    has_8_or_9 = values[~is_long].max(initial=0) in (8, 9)
    is_high = is_long | (np.isin(values, (6, 7, 8, 9)) & has_8_or_9)
    counts = pd.Series(frequencies, values)
    high = _find_isolated_tail(counts[~(is_negative & is_low)], values[is_high], significance_level)
    counts = counts[~is_unmistakable & ~np.isin(values, high)]
    low = _find_isolated_tail(counts[::-1], values[is_low & is_negative], significance_level)
    return values[is_unmistakable].tolist(), sorted(low + high)


def _find_isolated_tail(
    counts: Column, candidates: Floats, significance_level: float
) -> list[float]:
    """Return the longest suffix of `counts.index` that is isolated and has only `candidates`.

    `counts` holds the frequency of each value, sorted towards the tail. A suffix is isolated if it
    is many ranges away, or if the empty interval before it is significant for a decreasing tail.
    """
    values, frequencies = counts.index.to_numpy(), counts.to_numpy()
    first_candidate = np.flatnonzero(~np.isin(values, candidates)).max(initial=1) + 1
    for start in range(first_candidate, len(values)):
        body, tail = values[:start], values[start:]
        steps, distance = np.abs(np.diff(body[-_NEIGHBOUR_COUNT:])), abs(tail[0] - body[-1])
        is_scale = (np.abs(np.diff(body)) == 1).all() and np.abs(body).min() <= 1
        is_dense = is_scale or len(body) > MAX_SCALE_LEVELS
        if abs(tail[0]) > 9 and distance > (3 if is_dense else 10) * np.ptp(body):
            return [*map(float, tail)]
        # A negative digit is compared in unit steps, unless it continues the steps of the body.
        step = min(steps.max(), 1) if -9 <= tail[0] < 0 and distance != steps.max() else steps.max()
        min_distance = max(2 * step, np.ptp(body) / 10 if tail[0] > 9 else 0)
        if not is_dense or distance < min_distance or {*-tail} == {*body}:
            continue
        # Binomial: no tail observation fell into the interval. Poisson: the body did not go on.
        binomial_p = (len(tail) / (len(tail) + distance / step - 1)) ** frequencies[start:].sum()
        previous, last = frequencies[start - 2 : start]
        poisson_p = np.exp(-last * min(1, last / previous) / 2)
        if min(binomial_p, poisson_p) < significance_level:
            return [*map(float, tail)]
    return []
