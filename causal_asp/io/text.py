"""Decoding of users' text files, and escaping of CSV cells."""

import csv
import gzip
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

lazy import chardet

from causal_asp.core.errors import InputError, NoteCallback
from causal_asp.io.file_access import translate_read_errors
from causal_asp.io.limits import MAX_TEXT_BYTES, check_byte_count

type RowsByLocation = dict[str, list[str]]  # keyed by source location, such as "line 3"

DELIMITERS = ("\t", ";", ",", "|")
_DETECTED_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
)
_BLOCK_SIZE = 1 << 22
_FORMULA_PREFIX = re.compile(r"'*[=+\-@\t\r]")


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Return the text of the plain or gzipped file `path`, with normalized line endings."""
    return "".join(iter_text_blocks(path, max_bytes))


def iter_text_blocks(
    path: Path, max_bytes: int, encoding: str | None = None, note: NoteCallback | None = None
) -> Iterator[str]:
    """Yield the NFC-normalized text of `path` in blocks that end at a line boundary.

    If `encoding` is None, chardet selects a Unicode encoding or Windows-1252. Callers that accept
    `--encoding` pass `note`, which reports Windows-1252. Raises InputError if the file is binary,
    cannot be decoded, or exceeds `max_bytes` after decompression.
    """
    remedy = "Set encoding (--encoding), or save it as UTF-8." if note else "Save it as UTF-8."
    decode_error = InputError(f"{path} is not text in {encoding or 'UTF-8'}. {remedy}")
    with (
        translate_read_errors(path),
        (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file,
    ):
        check_byte_count(path.stat().st_size, max_bytes, path)
        buffer = io.BufferedReader(file, _BLOCK_SIZE)
        if not encoding:
            detection = chardet.detect(
                buffer.peek(), max_bytes=_BLOCK_SIZE, include_encodings=_DETECTED_ENCODINGS
            )
            # Text after an ASCII first block is decoded as UTF-8, its superset.
            encoding = (detection["encoding"] or "ascii").replace("ascii", "utf-8")
            if note and not encoding.lower().startswith("utf"):
                note(
                    f"{path} is not UTF-8, so it was decoded as {encoding}. If names are garbled, "
                    "set --encoding, for example to gbk, shift-jis or cp1251."
                )
        try:
            stream, size = io.TextIOWrapper(buffer, encoding), 0
            while block := stream.read(_BLOCK_SIZE) + stream.readline(_BLOCK_SIZE):
                if "\0" in block:
                    raise decode_error
                check_byte_count(size := size + len(block), max_bytes, path)
                yield unicodedata.normalize("NFC", block.removeprefix("\ufeff"))
        except UnicodeError:
            raise decode_error from None
        except LookupError:
            raise InputError(
                f"encoding (--encoding) must name a text encoding, got '{encoding}'."
            ) from None


def find_delimiter(line: str) -> str:
    """Return the first of `DELIMITERS` that occurs in `line`, or a space if none does."""
    return next((delimiter for delimiter in DELIMITERS if delimiter in line), " ")


def parse_nonempty_rows(text: str, source: object) -> RowsByLocation:
    """Parse the small delimited table `text`, omitting empty rows and empty columns.

    `source` names the file in error messages.
    """
    lines = [line.strip(" ") for line in text.split("\n")]
    delimiter = find_delimiter(next(filter(str.strip, lines), ""))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    with translate_read_errors(source):
        cells = [[unescape_formula(cell.strip()) for cell in row] for row in reader]
    rows = {f"line {number}": row for number, row in enumerate(cells, 1) if any(row)}
    if len({len(row) for row in rows.values()}) > 1:
        return rows
    nonempty_mask = [any(column) for column in zip(*rows.values(), strict=True)]
    return {location: list(compress(row, nonempty_mask)) for location, row in rows.items()}


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{text}" if _FORMULA_PREFIX.match(text) else text


def unescape_formula(cell: str) -> str:
    """Remove from `cell` the apostrophe that `escape_formula` adds."""
    return cell.removeprefix("'") if _FORMULA_PREFIX.match(cell) else cell
