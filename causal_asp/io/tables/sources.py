"""Dispatch from paths, DataFrames and arrays to the reader of their format."""

import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from python_calamine import CalamineError
lazy import pyarrow.parquet

from causal_asp.core.data_options import DataOptions
from causal_asp.core.errors import InputError, NoteCallback
from causal_asp.io.file_access import translate_read_errors
from causal_asp.io.limits import MAX_TABLE_BYTES, check_byte_count, check_table_shape
from causal_asp.io.tables.covariance import parse_covariance
from causal_asp.io.tables.delimited import parse_delimited
from causal_asp.io.tables.labelled import read_labelled
from causal_asp.io.tables.spreadsheet import read_sheet
from causal_asp.io.tables.table import Table, convert_frame
from causal_asp.io.text import iter_text_blocks

Source = str | os.PathLike[str] | pd.DataFrame | NDArray[Any]
Sources = Source | Sequence[Source] | Mapping[Any, Source]

_FORMAT_BY_SUFFIX = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".dta", ".sav", ".zsav"), "Stata or SPSS"),
    # These are not supported, and are listed so that the error names them.
    **dict.fromkeys((".zip", ".7z", ".tar", ".bz2", ".xz", ".zst"), "compressed archive"),
    **dict.fromkeys((".feather", ".arrow"), "Feather"),
    **dict.fromkeys((".npy", ".npz"), "NumPy"),
    **dict.fromkeys((".xpt", ".sas7bdat"), "SAS"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "R data"),
    **dict.fromkeys((".pkl", ".pickle"), "pickle"),
    **dict.fromkeys((".h5", ".hdf5"), "HDF5"),
    ".mat": "MATLAB",
}
_FORMATS_BY_OPTION = {
    "sheet": ["workbook"],
    "encoding": ["text", "Stata or SPSS"],
    "delimiter": ["text"],
    "header": ["text", "workbook"],
}


def read_tables(sources: Sources, options: DataOptions, note: NoteCallback) -> list[Table]:
    """Read each of `sources` as a Table, named by its mapping key, its path, or its index."""
    if isinstance(sources, Mapping):
        named = [(str(key), source) for key, source in sources.items()]
    elif isinstance(sources, Sequence) and not isinstance(sources, str):
        named = [(_get_path(source) or str(index), source) for index, source in enumerate(sources)]
    else:
        named = [(_get_path(sources) or "the table", sources)]
    if not 0 < len(named) == len(dict(named)):
        raise InputError("Expected at least one table, and none of them twice.")
    formats = {_get_format(path) for _, source in named if (path := _get_path(source))}
    for option, supported in _FORMATS_BY_OPTION.items():
        if getattr(options, option) is not None and formats.isdisjoint(supported):
            raise InputError(f"{option} (--{option}) is only for a {' or '.join(supported)} file.")
    return [_read_table(source, name, options, note) for name, source in named]


def _get_path(source: Source) -> str | None:
    """Return the path of `source`, or None if it is held in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def _get_format(path: str | Path) -> str:
    """Return the name of the format that the suffix of `path` denotes."""
    return _FORMAT_BY_SUFFIX.get(Path(path).suffix.lower(), "text")


def _read_table(source: Source, name: str, options: DataOptions, note: NoteCallback) -> Table:
    """Read `source` as the Table `name`."""
    if isinstance(source, np.ndarray) and source.ndim == 2:
        source = pd.DataFrame(source).rename(columns=lambda index: f"X{index + 1}")
    if isinstance(source, pd.DataFrame):
        return convert_frame(source, name)
    if not isinstance(source, str | os.PathLike):
        raise InputError("A table must be a path, a pandas DataFrame or a two-dimensional array.")
    with translate_read_errors(
        path := Path(source), CalamineError, zipfile.BadZipFile, pa.ArrowException
    ):
        check_byte_count(path.stat().st_size, MAX_TABLE_BYTES, path)
        match _get_format(path):
            case "workbook":
                return Table(name, read_sheet(path, name, options, note))
            case "Parquet":
                return _read_parquet(path, name)
            case "Stata or SPSS":
                return read_labelled(path, name, options.encoding)
            case "text":
                blocks = iter_text_blocks(path, MAX_TABLE_BYTES, options.encoding, note)
                first = next(blocks, "")
                matrix = parse_covariance(first, name, note) if options.header is None else None
                return matrix or Table(name, parse_delimited(first, blocks, name, options, note))
        raise InputError(
            f"Cannot read {path}: the {_get_format(path)} format ({path.suffix}) is not supported. "
            "Save the table as CSV, Parquet, Excel, Stata or SPSS."
        )


def _read_parquet(path: Path, name: str) -> Table:
    """Read the Parquet file or directory `path`, after checking the size in its metadata."""
    parts = [part.metadata for part in pyarrow.parquet.ParquetDataset(path).fragments]
    groups = [part.row_group(n) for part in parts for n in range(part.num_row_groups)]
    width = max((group.num_columns for group in groups), default=0)
    check_table_shape(sum(group.num_rows for group in groups), width, name)
    check_byte_count(sum(group.total_byte_size for group in groups), MAX_TABLE_BYTES, path)
    return convert_frame(pd.read_parquet(path), name)
