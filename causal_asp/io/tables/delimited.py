"""Parsing of delimited text tables."""

import csv
import io
import re
from collections.abc import Iterable, Set
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from statistics import mode

import pandas as pd
import pyarrow as pa
from pyarrow.csv import ConvertOptions, InvalidRow, ParseOptions, ReadOptions, read_csv

from causal_asp.core.data_options import DataOptions
from causal_asp.core.errors import InputError, NoteCallback, format_list
from causal_asp.io.limits import MAX_COLUMNS, check_table_shape
from causal_asp.io.tables.header import COMMENT_PREFIXES, SAMPLE_ROW_COUNT, Row, find_header
from causal_asp.io.tables.missing_values import MISSING_MARKERS
from causal_asp.io.tables.numbers import has_decimal_point, parse_number
from causal_asp.io.tables.table import set_column_names
from causal_asp.io.text import DELIMITERS

_MAX_SKIPPED_LINES = 100_000  # empty lines above the data, or comments within it
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:\\"|[^"\n])*+"(?![^\s,;|])')
_MULTILINE_CELL = re.compile(r'"(?<![^\s,;|]")(?:[^"]++|"")*+"(?![^\s,;|])')
_FOOTNOTE = re.compile(r'"?[^\d\s,;|]+ +[^\W\d]|[*(]|\w+:')


def parse_delimited(
    first_block: str,
    other_blocks: Iterable[str],
    source: str,
    options: DataOptions,
    note: NoteCallback,
) -> pd.DataFrame:
    """Parse the text in `first_block` and `other_blocks`, each of which ends at a line boundary.

    Columns of numbers with decimal points become float64, and all others strings. The index holds
    line numbers.
    """
    first_block = _normalize_quotes(first_block)
    check_table_shape(1, max(map(first_block.partition("\n")[0].count, DELIMITERS)) + 1, source)
    delimiter = options.delimiter or _sniff_delimiter(first_block)
    sample = _read_sample(first_block, delimiter, SAMPLE_ROW_COUNT + (options.header or 0))
    header, skip_count = find_header(sample, options.header, source, note)
    body = [row.cells for row in sample if row.first_line > skip_count]
    width = mode(map(len, body))
    if width == 1 and not options.delimiter:
        raise InputError(f"Found only one column in {source}. Set delimiter (--delimiter).")
    names = _get_header_cells(header, body, width, source) if header else []
    content, line_count = bytearray(), 0
    for block in chain([first_block], map(_normalize_quotes, other_blocks)):
        check_table_shape((line_count := line_count + block.count("\n")) - 1, width, source)
        content += (_collapse_whitespace(block) if delimiter == " " else block).encode()
    # Strings would take several times the memory of float64.
    columns = enumerate(zip(*(row for row in body if len(row) == width), strict=True))
    float_indices = {index for index, cells in columns if any(map(has_decimal_point, cells))}
    read_rows = partial(_read_rows, content, delimiter, skip_count, width)
    try:
        frame, invalid_rows = read_rows(float_indices if options.decimal != "," else set())
    except pa.ArrowInvalid:  # a cell below the sample is not a plain number
        frame, invalid_rows = read_rows(set())
    if delimiter != " " and line_count > skip_count + len(frame) + len(invalid_rows):
        _check_quotes(frame, delimiter, source)
    _check_invalid_rows(invalid_rows, frame, delimiter, source, note)
    if header and len(names) == width - 1 and any(row[-1].strip() for row in body):
        is_quoted = first_block.split("\n", skip_count + 1)[skip_count].startswith('"')
        has_decimals = any(re.match(r"-?\d*[.,]\d", row[0]) for row in body)
        if not frame.iloc[:, 0].is_unique or (has_decimals and not is_quoted):
            raise InputError(
                f"{source}, line {header.first_line}: the header has one cell too few."
            )
        names.insert(0, "")  # R writes no header cell for row labels
    return set_column_names(frame, names, source)


def _normalize_quotes(text: str) -> str:
    """Replace backslash-escaped quotes in `text`, as R writes them, by doubled quotes."""
    return _QUOTED_CELL.sub(lambda m: m[0].replace('\\"', '""'), text) if '\\"' in text else text


def _collapse_whitespace(text: str) -> str:
    """Strip each line of `text`, and replace each run of whitespace by one space."""
    return "\n".join(" ".join(line.split()) for line in text.split("\n"))


def _sniff_delimiter(text: str) -> str:
    """Return the delimiter that `csv.Sniffer` finds in `text`, or a space for whitespace."""
    # Quoted cells are masked first, since they may contain line breaks.
    records = io.StringIO(_MULTILINE_CELL.sub("x", text))
    nonempty_lines = islice(filter(str.strip, records), SAMPLE_ROW_COUNT)
    lines = [re.sub(r'"[^"]*"|["\']', "x", line.rstrip("\n")) for line in nonempty_lines] or [""]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    with suppress(csv.Error):
        # The sniffer needs 95% of regular lines, so a typical line is repeated to outweigh titles.
        typical = sorted(lines, key=lambda line: sum(map(line.count, DELIMITERS)))[len(lines) // 2]
        sample = "\n".join(lines + [typical] * SAMPLE_ROW_COUNT * 2)
        delimiter = sniffer.sniff(sample, "".join(DELIMITERS)).delimiter
        # Whitespace also splits a header without that delimiter, as above decimal commas.
        is_regular = len({len(line.split()) for line in lines}) == 1 < len(lines[0].split())
        if delimiter in lines[0] or not (is_regular and any(map(parse_number, lines[1].split()))):
            return delimiter
    return " "


def _read_sample(text: str, delimiter: str, row_count: int) -> list[Row]:
    """Return the first `row_count` nonempty rows of `text`, split at `delimiter`."""
    lines = islice(io.StringIO(text), row_count + _MAX_SKIPPED_LINES)
    normalized = map(_collapse_whitespace, lines) if delimiter == " " else lines
    reader = csv.reader(normalized, delimiter=delimiter, skipinitialspace=True)
    rows, last_line = list[Row](), 0
    with suppress(csv.Error):  # an unclosed quote is reported with its line later
        while len(rows) < row_count and (cells := next(reader, None)) is not None:
            if "".join(cells).strip():
                rows.append(Row(last_line + 1, reader.line_num, cells[: MAX_COLUMNS + 1]))
            last_line = reader.line_num
    return rows


def _get_header_cells(header: Row, body: list[list[str]], width: int, source: str) -> list[str]:
    """Return the cells of `header` without numpy's comment prefix, and check them for `width`."""
    cells = (
        header.cells[1:] if header.cells[0] == "#" and len(header.cells) > width else header.cells
    )
    if re.fullmatch(r"# \S+", cells[0]) and None not in map(parse_number, body[0]):
        cells = [cells[0].removeprefix("# "), *cells[1:]]
    if "".join(cells[width:]).strip() or not width - 1 <= len(cells) <= 2 * width:
        raise InputError(
            f"{source}, line {header.first_line}: the header has {len(cells)} cells, but the rows "
            f"have {width}. Quote cells that contain the delimiter, or set delimiter "
            "(--delimiter) or header (--header)."
        )
    return list(cells)


def _read_rows(
    content: bytearray,
    delimiter: str,
    skip_count: int,
    width: int,
    float_indices: Set[int],
) -> tuple[pd.DataFrame, list[InvalidRow]]:
    """Return the rows of `content` that have `width` cells, and the rows that do not.

    The first `skip_count` lines are skipped. The columns at `float_indices` are parsed as float64.
    """
    invalid_rows: list[InvalidRow] = []

    def record_invalid_row(row: InvalidRow) -> str:
        invalid_rows.append(row)
        return "skip" if len(invalid_rows) < _MAX_SKIPPED_LINES else "error"

    types = {
        str(n): pa.float64() if n in float_indices else pa.large_string() for n in range(width)
    }
    rows = read_csv(
        pa.BufferReader(pa.py_buffer(content)),
        ReadOptions(
            use_threads=False, block_size=1 << 23, skip_rows=skip_count, column_names=[*types]
        ),
        ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=record_invalid_row,
        ),
        ConvertOptions(column_types=types, null_values=[*MISSING_MARKERS]),
    )
    frame = rows.to_pandas(split_blocks=True, self_destruct=True, use_threads=False)
    pa.default_memory_pool().release_unused()
    lines = pd.RangeIndex(len(frame) + len(invalid_rows)) + skip_count + 1
    frame.index = lines.difference([row.number for row in invalid_rows]).rename("line")
    return frame, invalid_rows


def _check_invalid_rows(
    invalid_rows: list[InvalidRow],
    frame: pd.DataFrame,
    delimiter: str,
    source: str,
    note: NoteCallback,
) -> None:
    """Raise InputError unless each of `invalid_rows` is empty, a comment, or a footnote."""
    last_line = frame.tail(SAMPLE_ROW_COUNT).replace("", None).last_valid_index() or 0
    nonempty_rows = [row for row in invalid_rows if row.text.strip(f' \t"{delimiter}')]
    for row in nonempty_rows:
        is_footnote = row.number > last_line and _FOOTNOTE.match(row.text)
        if not is_footnote and not row.text.startswith(COMMENT_PREFIXES):
            raise InputError(
                f"{source}, line {row.number}: expected {row.expected_columns} cells, as in the "
                f"other rows, but found {row.actual_columns}. Correct the line, or set "
                "delimiter (--delimiter)."
            )
    if lines := [str(row.number) for row in nonempty_rows]:
        note(f"Skipped comment or footnote lines of {source}: {format_list(lines)}.")


def _check_quotes(frame: pd.DataFrame, delimiter: str, source: str) -> None:
    """Raise InputError if a cell of `frame` contains an entire row, as after an unclosed quote."""
    cell = f"[^\n{re.escape(delimiter)}]*"
    row = f"\n{cell}(?:[{re.escape(delimiter)}]{cell}){{{min(frame.shape[1] - 1, 999)}}}\n"
    for name in frame.columns[frame.dtypes != "float64"]:
        if (contains_row := frame[name].str.contains(row)).any():
            raise InputError(f"{source}, line {contains_row.idxmax()}: a quote is not closed.")
