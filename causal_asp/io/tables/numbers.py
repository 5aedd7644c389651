"""Parsing of formatted numbers: decimal marks, digit grouping, units and accounting negatives."""

import contextlib
import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from causal_asp.core.errors import Ambiguities
from causal_asp.io.tables.table import Column

_UNITS = "%$€£¥"
_SPACE = " \xa0\u202f\u2009"
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER_PATTERNS = {  # by decimal mark
    mark: rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{2}})*[{group}][0-9]{{3}})+)"
    rf"(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    for mark, group in _OTHER_MARK.items()
}
_SUBSTITUTIONS = (
    (rf"[{_SPACE}]*[{_UNITS}][{_SPACE}]*", ""),
    (rf"[{_SPACE}'’]([0-9]{{3}})", r"\1"),
    ("[−–]", "-"),
    (r"^(?:\(([^-]+)\)|([^-]+)-)$", r"-\1\2"),
)


@lru_cache(maxsize=1 << 14)  # the header is found by several passes over the same cells
def parse_number(cell: str) -> float | None:
    """Return the value of `cell` under the first decimal mark that fits, or None."""
    for pattern, replacement in _SUBSTITUTIONS:
        cell = re.sub(pattern, replacement, cell.strip())
    for mark, pattern in _NUMBER_PATTERNS.items():
        if re.fullmatch(pattern, cell):
            return float(cell.replace(_OTHER_MARK[mark], "").replace(mark, "."))
    return None


def has_decimal_point(cell: str) -> bool:
    """Return whether `cell` is a number whose point cannot be a thousands separator."""
    return [mark for mark in ".," if re.fullmatch(_NUMBER_PATTERNS[mark], cell)] == ["."]


def infer_decimal_mark(
    columns: Mapping[str, Column], known_marks: set[str], ambiguities: Ambiguities
) -> str:
    """Return the decimal mark of the unambiguous cells in the string `columns`.

    `known_marks` holds the marks of columns that are already parsed. A column that has only cells
    such as 1,234 is added to `ambiguities`, unless the table uses exactly one mark.
    """
    examples, table_marks = {}, set(known_marks)
    for name, column in columns.items():
        if not (has_mark := column.str.contains("[.,]", na=False)).any():
            continue
        cells = _remove_formatting(column[has_mark])
        fits_point, fits_comma = _match_numbers(cells, "."), _match_numbers(cells, ",")
        if 2 * (fits_point | fits_comma).sum() <= len(cells):
            continue
        exclusive = {".": fits_point & ~fits_comma, ",": fits_comma & ~fits_point}
        table_marks |= (marks := {mark for mark, mask in exclusive.items() if mask.any()})
        # If every cell has a point, both readings differ only by a factor, which no test sees.
        has_short_integer = column.str.fullmatch(r"[1-9][0-9]{0,2}", na=False).any()
        example = "" if marks else cells[fits_point].iloc[0]
        if "," in example or (example and has_short_integer):
            examples[name] = example
    if examples and len(table_marks) != 1:
        ambiguities.add(
            list(examples),
            f"The mark in '{next(iter(examples.values()))}' could separate decimals or thousands.",
            {f"If the decimal mark is '{mark}'": {"decimal": mark} for mark in ".,"},
        )
    return "," if table_marks == {","} else "."


def parse_numbers(strings: Column, mark: str) -> Column:
    """Return `strings` as float64, with NaN for each cell that is not a number.

    `mark` is the decimal mark, unless more cells fit the other one. Cells whose unit differs from
    the most frequent one are not numbers, nor are nonzero cells without % among percentages.
    """
    if mark == ".":
        with contextlib.suppress(ValueError):
            return strings.astype("float64[pyarrow]").astype("float64")
    if not strings.str.contains("[0-9]").any():
        return pd.Series(np.nan, strings.index, name=strings.name)
    cells, other = _remove_formatting(strings), _OTHER_MARK[mark]
    if _match_numbers(cells, other).sum() > _match_numbers(cells, mark).sum():
        mark, other = other, mark
    cells = cells.where(_match_numbers(cells, mark))
    units = strings[cells.notna()].str.replace(f"[^{_UNITS}]", "", regex=True)
    is_compared = units.ne("") | (cells.dropna().str.contains("[1-9]") & bool(units.eq("%").any()))
    cells.loc[units.index[is_compared & ~units.isin(units[is_compared].mode()[:1])]] = None
    cells = cells.str.replace(other, "").str.replace(mark, ".")
    return cells.astype("float64[pyarrow]").astype("float64")


def _remove_formatting(strings: Column) -> Column:
    """Remove units and grouping spaces from `strings`, and normalize the minus sign."""
    for pattern, replacement in _SUBSTITUTIONS:
        strings = strings.str.replace(pattern, replacement, regex=True)
    return strings


def _match_numbers(strings: Column, mark: str) -> Column:
    """Return the mask of `strings` that are numbers with the decimal mark `mark`."""
    return strings.str.fullmatch(_NUMBER_PATTERNS[mark], na=False)
