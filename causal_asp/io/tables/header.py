"""Location of the header row and of the first data row.

The first row of full width is the header, unless its cells have the types of the cells below.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from causal_asp.core.errors import InputError, NoteCallback
from causal_asp.io.tables.missing_values import MISSING_MARKERS
from causal_asp.io.tables.numbers import parse_number

SAMPLE_ROW_COUNT = 200  # the rows from which the layout is inferred
COMMENT_PREFIXES = ("#", "//")
_MAX_EXTRA_HEADER_ROWS = 4
_DATE = r"\d+[-/.]\d+[-/.]\d+"


class Row(NamedTuple):
    """The `cells` of a record that spans `first_line` to `last_line`, counted from 1."""

    first_line: int
    last_line: int
    cells: list[str]

    @property
    def nonempty_indices(self) -> set[int]:
        """The indices of the cells that are not blank."""
        return {index for index, cell in enumerate(self.cells) if cell.strip()}


def find_header(
    rows: Sequence[Row], header_line: int | None, source: str, note: NoteCallback
) -> tuple[Row | None, int]:
    """Return the header among the nonempty `rows`, or None, and the last line before the data.

    `header_line` is the value of `--header`. Skipped rows below the header are reported to `note`.
    """
    if not rows:
        raise InputError(f"{source} is empty.")
    lines, index = [row.first_line for row in rows], _find_first_full_row(rows)
    if header_line:
        if header_line not in lines:
            raise InputError(
                f"header={header_line} (--header): line {header_line} of {source} is empty or past "
                "its end."
            )
        index = lines.index(header_line)
    elif header_line == 0 or _is_data_row(rows, index):
        min_cells = max(2, len(rows[index].nonempty_indices) / 2)
        while index and _is_data_row(rows, index - 1):
            index -= 1
        if header_line == 0 or not index or len(rows[index - 1].nonempty_indices) < min_cells:
            if header_line is None:
                note(
                    f"Found no header in {source}, so its columns are named X1, X2, and so on. "
                    f"If line {lines[index]} holds the names, set --header {lines[index]}."
                )
            return None, lines[index] - 1
        index -= 1  # a header with empty cells
    elif 2 * len(_parse_row_numbers(rows[index])) > len(rows[index].cells):
        note(
            f"Read line {lines[index]} of {source} as the header, although it holds numbers. "
            "If it is data, set --header 0."
        )
    while not header_line and _is_title_row(rows, index):
        index += 1
    last = index
    while last - index < _MAX_EXTRA_HEADER_ROWS and _is_text_over_numbers(rows, last + 1):
        last += 1
    if last > index:
        note(
            f"Read line {lines[index]} of {source} as the header, and skipped further header "
            f"lines: {', '.join(map(str, lines[index + 1 : last + 1]))}. --header selects another."
        )
    if last + 1 == len(rows):
        raise InputError(f"{source} has no rows of data.")
    return rows[index], rows[last].last_line


def _find_first_full_row(rows: Sequence[Row]) -> int:
    """Return the index of the first of `rows` with a cell in each column that is mostly nonempty.

    The first column is exempt, because row labels need no header cell.
    """
    counts = Counter(*row.nonempty_indices for row in rows)
    common = {column for column, count in counts.items() if 2 * count > len(rows)}
    max_width = max(len(row.cells) for row in rows[len(rows) // 2 :])
    full_rows = (
        index
        for index, row in enumerate(rows)
        if len(filled := row.nonempty_indices) >= max(2, len(common) - 1)
        and (common - {min(counts)} <= filled or len(row.cells) == len(filled) == max_width - 1)
    )
    return next(full_rows, 0)


def _is_title_row(rows: Sequence[Row], index: int) -> bool:
    """Return whether `rows[index]` is a title or comment above the header, despite its width."""
    row, below = rows[index], rows[min(index + 1, len(rows) - 1)]
    is_detached = below.first_line > row.last_line + 1 or row.cells[0].startswith(COMMENT_PREFIXES)
    min_cells = len(row.nonempty_indices) + (0 if is_detached else 1)
    return len(below.nonempty_indices) >= min_cells and _is_text_over_numbers(rows, index + 1)


def _is_text_over_numbers(rows: Sequence[Row], index: int) -> bool:
    """Return whether `rows[index]` has text in numeric columns and no cell that could be data."""
    counts = _classify_cells(rows, index) if index + 1 < len(rows) else Counter()
    return counts["text"] > 0 and not counts["match"] and not _parse_row_numbers(rows[index])


def _is_data_row(rows: Sequence[Row], index: int) -> bool:
    """Return whether `rows[index]` resembles the rows below it more than a header."""
    numbers, counts = _parse_row_numbers(rows[index]), _classify_cells(rows, index)
    steps = {after - before for before, after in pairwise(numbers)}
    is_years = len(steps - {0}) == len(steps) == 1 and all(n in range(1800, 2200) for n in numbers)
    is_enumeration = (
        steps == {1} and numbers[0] in (0, 1) and len(rows[index].cells) <= len(numbers) + 1
    )
    is_similar = counts["match"] > counts["mismatch"] or 0 in steps
    has_names = counts["text"] and 2 * counts["text"] >= sum(n % 1 > 0 for n in numbers)
    return is_similar and not (has_names or is_years or is_enumeration)


def _parse_row_numbers(row: Row) -> list[float]:
    """Return the values of the numeric cells of `row`."""
    return [number for number in map(parse_number, row.cells) if number is not None]


def _classify_cells(rows: Sequence[Row], index: int) -> Counter[str]:
    """Count the results of `_classify_cell` over the first 200 cells of `rows[index]`."""
    below = [row.cells[:200] for row in rows[index + 1 :] if row.cells != rows[index].cells]
    return Counter(
        _classify_cell(
            cell.strip(), [c for c in map(str.strip, column) if c not in MISSING_MARKERS]
        )
        for cell, column in zip(rows[index].cells, zip_longest(*below, fillvalue=""), strict=False)
        if cell.strip() not in MISSING_MARKERS
    )


def _classify_cell(cell: str, column: list[str]) -> str:
    """Compare `cell` with `column`, the non-missing cells below it.

    Returns "text" for text above numbers, "match" or "mismatch" for the range or the levels of
    `column`, and "unknown" if `column` has neither.
    """
    numbers = [value for value in map(parse_number, column) if value is not None]
    if 2 * len(numbers) <= len(column):
        is_match = cell in column or all(re.match(_DATE, text) for text in (cell, *column[-1:]))
        return (
            "match"
            if is_match
            else "mismatch"
            if 0 < 5 * len({*column}) <= len(column)
            else "unknown"
        )
    if (number := parse_number(cell)) is None:
        return "text"
    is_outside = abs(2 * number - min(numbers) - max(numbers)) > 3 * (max(numbers) - min(numbers))
    is_only_integer = cell.isdigit() and not any(map(str.isdigit, column))
    return "mismatch" if len(numbers) >= 10 and (is_outside or is_only_integer) else "match"
