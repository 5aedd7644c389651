"""Covariance and correlation matrices, in Tetrad's format or as a square table."""

import io
import re
from itertools import islice, takewhile

import numpy as np
import pandas as pd

from causal_asp.core.errors import InputError, NoteCallback
from causal_asp.core.statements import Floats
from causal_asp.io.limits import check_table_shape
from causal_asp.io.tables.table import Table, set_column_names
from causal_asp.io.text import find_delimiter, parse_nonempty_rows

_COMMENT = re.compile(r"//|#(?!\w)|(/covariance)?[\s,;]*$", re.IGNORECASE)
_SAMPLE_SIZE = re.compile(r"(\d{1,12})[\s,;]*")


def parse_covariance(text: str, source: str, note: NoteCallback) -> Table | None:
    """Parse `text` as a sample size, names, and a lower triangle or square matrix.

    Returns None if `text` has another format. A final `/knowledge` section is reported to `note`.
    """
    numbered = enumerate(map(str.strip, io.StringIO(text)), 1)
    matrix_lines = takewhile(lambda item: item[1].lower() != "/knowledge", numbered)
    lines = ((number, line) for number, line in matrix_lines if not _COMMENT.match(line))
    preamble = [line for _, line in islice(lines, 2)]
    if len(preamble) < 2 or not (sample_size := _SAMPLE_SIZE.fullmatch(preamble[0])):
        return None
    names = next(iter(parse_nonempty_rows(preamble[1], source).values()))
    check_table_shape(len(names), len(names), source)
    rows = {
        number: line.replace(find_delimiter(preamble[1]), " ").replace('"', "").split()
        for number, line in islice(lines, len(names) + 1)
    }
    if len(rows) > len(names) and [len(cells) for cells in rows.values()][:3] != [1, 2, 3]:
        return None  # a table below a title such as 2024, or with missing values in its first row
    if len(rows) != len(names):
        raise InputError(
            f"{source} starts like a covariance matrix, with a sample size and {len(names)} "
            f"names, but {'more' if len(rows) > len(names) else len(rows)} rows follow."
        )
    for index, (number, cells) in enumerate(rows.items()):
        if len(cells) not in (index + 1, len(names)):
            raise InputError(f"{source}, line {number}: expected {index + 1} numbers.")
    if any(line for _, line in numbered):
        note(f"The /knowledge section of {source} is not applied unless given with --knowledge.")
    square = [cells + [""] * (len(names) - len(cells)) for cells in rows.values()]
    frame = pd.DataFrame(square, pd.Index(list(rows), name="line"))
    return Table(source, set_column_names(frame, names, source), int(sample_size[1]))


def extract_symmetric_matrix(frame: pd.DataFrame) -> pd.DataFrame | None:
    """Return the symmetric matrix in the numeric columns of `frame`, or None if there is none.

    The matrix may be given as a square or as a triangle.
    """
    numbers = frame.select_dtypes("number").dropna(axis="columns", how="all").dropna(how="all")
    if not 0 < len(numbers) == numbers.shape[1]:
        return None
    matrix = np.where(numbers.isna(), numbers.to_numpy().T, numbers)
    if not np.allclose(matrix, matrix.T, atol=0) or (matrix.diagonal() < 0).any():
        return None
    return pd.DataFrame(matrix, numbers.columns, numbers.columns)


def synthesise_rows(matrix: Floats, source: str) -> Floats:
    """Return centred rows whose covariance is proportional to `matrix`, for Gaussian tests.

    Raises InputError, naming `source`, if `matrix` has a negative eigenvalue.
    """
    scale = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    eigenvalues, eigenvectors = np.linalg.eigh(matrix / np.outer(scale, scale))
    if eigenvalues[0] < -1e-9:
        raise InputError(
            f"{source} is not positive definite, so no data have this covariance. "
            "Check for a typing error, or give more decimals."
        )
    factor = (eigenvectors * np.sqrt(eigenvalues.clip(0))).T * np.sqrt(matrix.diagonal())
    return np.concatenate([factor, -factor])
