"""Stata and SPSS files, with their value labels, dates and declared missing values."""

import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
lazy import pyreadstat

from causal_asp.core.errors import InputError
from causal_asp.io.file_access import translate_read_errors
from causal_asp.io.limits import check_table_shape
from causal_asp.io.tables.table import Column, Table, convert_frame, is_numeric

_VALUE_PREFIX = re.compile(r"^\s*[(\[]?-?\d+\s*[.):=\]]\s*(?=[^\W\d])")  # as in "3. Manager"
_DEGREE_WORD = re.compile(
    r"\d|\b(very|strongly|somewhat|slightly|fairly|quite|extremely|completely|not at all|neither"
    r"|neutral|none|little|some|much|lot|more|less|most|least|(low|high|small|larg)(e|er|est)?"
    r"|middle|medium|moderate(ly)?|mild|severe|poor|bad|fair|good|excellent|better|worse|never"
    r"|rarely|seldom|sometimes|often|usually|always|daily|weekly|monthly|(dis)?(agree|satisfied))\b",
    re.IGNORECASE,
)
_STATA_DATE_FORMAT = re.compile("%t[cdwmqhy]|%d")
_SPSS_DATE_FORMAT = re.compile("[AEJS]?DATE(?!TIME)|MOYR|QYR|WKYR")


def read_labelled(path: Path, source: str, encoding: str | None) -> Table:
    """Read the Stata or SPSS file `path`. `encoding` overrides the one that the file declares."""
    read_file = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    with translate_read_errors(path, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        try:
            _, metadata = read_file(path, metadataonly=True, encoding=encoding)
            check_table_shape(metadata.number_rows or 0, metadata.number_columns or 0, source)
            formats = metadata.original_variable_types
            date_formats = list(filter(_SPSS_DATE_FORMAT.match, map(str, formats.values())))
            frame, metadata = read_file(path, encoding=encoding, extra_date_formats=date_formats)
        except UnicodeError:
            raise InputError(
                f"Cannot decode {path}. Set encoding (--encoding), such as latin1."
            ) from None
    # pyreadstat leaves Stata's weeks, months, quarters, half-years and years as numbers.
    if dates := [name for name in formats if _STATA_DATE_FORMAT.match(str(formats[name]))]:
        with warnings.catch_warnings(action="ignore"):
            converted = pd.read_stata(path, convert_categoricals=False)
        frame[dates] = converted.set_axis(frame.columns, axis="columns")[dates]
    labels = {
        name: {value: _VALUE_PREFIX.sub("", label) for value, label in column_labels.items()}
        for name, column_labels in metadata.variable_value_labels.items()
    }
    table = convert_frame(frame, source)
    return replace(table, value_labels=labels, measurement_levels=metadata.variable_measure)


def is_degree_scale(labels: Collection[str]) -> bool:
    """Return whether at least half of `labels` express a degree, such as "low" or "often"."""
    return 2 * sum(bool(_DEGREE_WORD.search(label)) for label in labels) >= len(labels)


def apply_value_labels(column: Column, table: Table) -> Column:
    """Return `column` as a Categorical of its labels in `table`, or unchanged if it is a quantity.

    Stata does not declare whether labels are ordered, so they are if they express degrees. An
    ordered scale with uneven steps or unlabelled values stays numeric.
    """
    labels = table.value_labels[str(column.name)]
    level = table.measurement_levels[str(column.name)]
    values = sorted(column.dropna().unique())
    names = {value: labels.get(value, str(value).removesuffix(".0")) for value in values}
    labelled_count, levels = len(labels.keys() & values), pd.Index(names.values()).unique()
    is_ordinal = is_numeric(column) and (
        level == "ordinal" or (level != "nominal" and is_degree_scale(names.values()))
    )
    # SPSS declares every numeric column as "scale" by default.
    is_quantity = (
        labelled_count < len(values) if level == "scale" else 2 * labelled_count <= len(values)
    )
    if is_quantity or (
        is_ordinal
        and not (labelled_count == len(levels) == len(values) and (np.diff(values) == 1).all())
    ):
        return column
    return column.map(names).astype(pd.CategoricalDtype(levels, ordered=is_ordinal))
