"""The size limits of input files, as docs/data.md states them."""

from causal_asp.core.errors import InputError

MEGABYTE = 10**6
MAX_TABLE_BYTES = 2000 * MEGABYTE
MAX_STATEMENT_BYTES = MAX_FORMULA_BYTES = 500 * MEGABYTE
MAX_PROOF_BYTES = 1000 * MEGABYTE
MAX_PROOF_TERMS = 100_000_000  # in the rows that a certificate refers to
MAX_TEXT_BYTES = 20 * MEGABYTE  # knowledge files, graphs and results
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 200_000_000
MAX_NESTING_DEPTH = 100
MAX_GRAPH_ELEMENTS = 1_000_000  # tokens or edges of a graph file, and nodes of a certificate
MAX_STATEMENTS = 2_000_000


def check_byte_count(byte_count: int, max_bytes: int, source: object) -> None:
    """Raise an InputError that names `source` if `byte_count` exceeds `max_bytes`."""
    if byte_count > max_bytes:
        raise InputError(
            f"{source} exceeds the limit of {max_bytes // MEGABYTE:,} MB (uncompressed) for this "
            "type of file."
        )


def check_table_shape(row_count: int, column_count: int, source: object) -> None:
    """Raise an InputError that names `source` if `row_count`, `column_count` or their product
    exceeds its limit."""
    for noun, count, limit in (
        ("rows", row_count, MAX_ROWS),
        ("columns", column_count, MAX_COLUMNS),
        ("cells", row_count * column_count, MAX_CELLS),
    ):
        if count > limit:
            raise InputError(f"{source} exceeds the limit of {limit:,} {noun}. Save a part of it.")
