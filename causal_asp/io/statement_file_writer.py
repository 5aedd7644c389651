"""The writer of the statement file, whose format `statement_file.py` describes."""

import csv
import gzip
import io
import re
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from causal_asp.core.statements import SCALE, Statements
from causal_asp.io.file_access import write_atomically
from causal_asp.io.statement_file import COLUMNS, HARD_WEIGHT, RELATIONS
from causal_asp.io.text import escape_formula


def write_statements(statements: Statements, path: Path) -> None:
    """Write `statements` atomically to `path` as CSV, gzipped if the name ends in `.gz`."""

    @cache
    def format_set(mask: int) -> str:
        """Return the cell for the bit mask `mask`: its escaped names, separated by `|`."""
        escaped = (re.sub(r"[\\|]", r"\\\g<0>", name) for name in statements.get_names(mask))
        return escape_formula("|".join(escaped))

    names = [escape_formula(name) for name in statements.variables]
    weights = np.where(statements.hard, HARD_WEIGHT, statements.weight).tolist()
    columns = (
        map(names.__getitem__, statements.x.tolist()),
        map(names.__getitem__, statements.y.tolist()),
        map(format_set, statements.given.tolist()),
        map(format_set, statements.intervened.tolist()),
        map(RELATIONS.__getitem__, statements.dependent.tolist()),
        ("hard" if w == HARD_WEIGHT else f"{w // SCALE}.{w % SCALE:03}" for w in weights),
    )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(chain([COLUMNS], zip(*columns, strict=True)))
    content = text.getvalue().encode()
    is_gzipped = path.suffix.lower() == ".gz"
    write_atomically(
        path, gzip.compress(content, compresslevel=6, mtime=0) if is_gzipped else content
    )
