"""Reading of one sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from pathlib import Path

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from causal_asp.core.data_options import DataOptions
from causal_asp.core.errors import InputError, NoteCallback, format_unknown_name
from causal_asp.io.limits import MAX_TABLE_BYTES, check_byte_count, check_table_shape
from causal_asp.io.tables.header import SAMPLE_ROW_COUNT, Row, find_header
from causal_asp.io.tables.table import set_column_names


def read_sheet(path: Path, source: str, options: DataOptions, note: NoteCallback) -> pd.DataFrame:
    """Return `options.sheet` of the workbook `path`, or its first visible sheet with a table.

    Each cell keeps the type that the workbook declares. The index holds row numbers.
    """
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_byte_count(
                sum(part.file_size for part in archive.infolist()), MAX_TABLE_BYTES, path
            )
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    names = workbook.sheet_names
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    by_key = {str(number): name for number, name in enumerate(names, 1)} | {n: n for n in names}
    if options.sheet is not None and str(options.sheet) not in by_key:
        raise InputError(
            f"sheet (--sheet): {format_unknown_name(str(options.sheet), names, 'sheet')}"
        )
    candidates = visible or names if options.sheet is None else [by_key[str(options.sheet)]]
    for name in [*candidates, candidates[0]]:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        check_table_shape(sheet.height, sheet.width, source)
        records = enumerate(sheet.to_python(False, SAMPLE_ROW_COUNT + (options.header or 0)), 1)
        rows = (Row(n, n, [str(_narrow_to_int(c)) for c in cells]) for n, cells in records)
        sample = [row for row in rows if row.nonempty_indices]
        if sum(len(row.nonempty_indices) > 1 for row in sample) > 2:
            break
    if options.sheet is None and len(names) > 1:
        others = ", ".join(other for other in names if other != name)
        note(f"Read the sheet '{name}' of {source}. --sheet selects another: {others}.")
    header, skip_count = find_header(sample, options.header, f"{source} [{name}]", note)
    data = [list(map(_narrow_to_int, cells)) for cells in sheet.to_python(False)[skip_count:]]
    index = pd.RangeIndex(skip_count + 1, skip_count + len(data) + 1, name="row")
    frame = pd.DataFrame(data, index, dtype=object)
    frame = frame if header else frame.loc[:, frame.ne("").any().cummax()]
    return set_column_names(frame.infer_objects(), header.cells if header else [], source)


def _narrow_to_int(cell: object) -> object:
    """Return an integral float `cell` as an int, so that a name or level reads "3", not "3.0"."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
