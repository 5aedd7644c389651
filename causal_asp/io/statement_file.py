"""The reader of the statement file: CSV, optionally gzipped.

    x,y,given,intervened,relation,weight
    smoking,cancer,,,dependent,41.250
    smoking,cancer,tar|age,,independent,hard

A backslash escapes `|` or itself in the names of `given` and `intervened`.
"""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from operator import itemgetter
from pathlib import Path

import numpy as np

from causal_asp.core.bitmasks import permute_mask_bits
from causal_asp.core.errors import InputError
from causal_asp.core.names import normalize_name
from causal_asp.core.statements import MAX_TOTAL_WEIGHT, MAX_VARIABLES, SCALE, Statements
from causal_asp.io.asp_facts import FACT_PATTERN, parse_facts
from causal_asp.io.limits import MAX_STATEMENT_BYTES, MAX_STATEMENTS
from causal_asp.io.text import DELIMITERS, read_text, unescape_formula

COLUMNS = ("x", "y", "given", "intervened", "relation", "weight")
RELATIONS = ("independent", "dependent")
HARD_WEIGHT = -1  # the sentinel for the weight `hard`
_MAX_LINES_BEFORE_HEADER = 50
_EMPTY_SET = re.compile(r"(?i)n/?a|nan|null|none|-|\[]|{}|\(\)|∅")  # as R and others write it
_NAME_IN_SET = re.compile(r"(?:\\[\\|]|[^|])+")


def read_statements(path: Path) -> Statements:
    """Return the statements in `path`, which holds CSV or `indep/6` and `dep/6` facts.

    In CSV, variables are indexed in order of their first occurrence as x or y. A file that is
    malformed, has no statements or exceeds a limit raises InputError.
    """
    text = read_text(path, MAX_STATEMENT_BYTES)
    if text.count("\n") > MAX_STATEMENTS + _MAX_LINES_BEFORE_HEADER:
        raise InputError(
            f"{path} has more than {MAX_STATEMENTS:,} statements. "
            "Make fewer with `causal-asp tests --max-given`."
        )
    lines = text.split("\n", _MAX_LINES_BEFORE_HEADER)[:_MAX_LINES_BEFORE_HEADER]
    header_separators = (s for line in lines for s in DELIMITERS if _parse_header(line.split(s)))
    if separator := next(header_separators, ""):
        statements = _parse_csv(text, separator, path)
    elif FACT_PATTERN.search(text):
        statements = parse_facts(text, path)
    else:
        raise InputError(
            f"{path} is not a statement file: it has no header {','.join(COLUMNS)}. "
            "For a table of data, use `causal-asp learn`."
        )
    if len(statements) == 0:
        raise InputError(f"{path} has no statements.")
    if statements.weight.sum(dtype=float) > MAX_TOTAL_WEIGHT:
        raise InputError(
            f"The weights in {path} add up to more than {MAX_TOTAL_WEIGHT // SCALE:,}. "
            "Scale them down, or write `hard` for those that must hold."
        )
    _check_similar_names(statements, path)
    return statements


def _check_similar_names(statements: Statements, path: Path) -> None:
    """Raise an InputError that names `path` if two variables differ only in case or spacing, such
    as `Age` and `age`, unless one of `statements` has them as its x and y."""
    for (x, first), (y, second) in combinations(enumerate(statements.variables), 2):
        if (
            normalize_name(first) == normalize_name(second)
            and not ((statements.x == x) & (statements.y == y)).any()
        ):
            raise InputError(
                f"{path} has both '{first}' and '{second}'. Spell them alike if they are one "
                "variable, or else rename one."
            )


def _parse_header(cells: list[str]) -> list[str]:
    """Return `cells` as lower-case column names if they include x, y and relation, or else []."""
    headings = [cell.strip(' "\xa0').lower() for cell in cells]
    return headings if {"x", "y", "relation"} <= set(headings) else []


def _iter_records(rows: Iterator[list[str]]) -> Iterator[tuple[str, ...]]:
    """Yield the cells of each non-blank one of `rows` below the header, in the order of `COLUMNS`.

    The column `intervened` is optional, and defaults to "". An invalid header, or a row with the
    wrong number of cells, raises InputError.
    """
    headings = next(filter(None, map(_parse_header, rows)), [])
    for column in COLUMNS:
        if headings.count(column) != 1 and (column != "intervened" or column in headings):
            raise InputError(f"the header needs exactly one column '{column}'.")
    width = len(headings)
    unknown_columns = set(headings) - {*COLUMNS, ""}
    if unknown_columns and "intervened" not in headings:  # it may be that column, misspelt
        raise InputError(f"the column '{min(unknown_columns)}' is not one of {', '.join(COLUMNS)}.")
    select_cells = itemgetter(*(headings.index(c) if c in headings else -1 for c in COLUMNS))
    min_width = 1 + max(headings.index(c) for c in COLUMNS if c in headings)
    for cells in rows:
        if "".join(cells).strip():
            if len(cells) < min_width or "".join(cells[width:]).strip():
                raise InputError(f"there are {len(cells)} cells, but the header has {width}.")
            yield select_cells([*cells, ""])


def _parse_csv(text: str, separator: str, path: Path) -> Statements:
    """Return the statements in the CSV `text`, whose delimiter is `separator`.

    Variables that occur as x or y are indexed first, then those that occur only in sets. Among the
    latter, a marker such as `NA` denotes the empty set. Errors name `path` and the line.
    """
    indices: dict[str, int] = {}

    def register_variable(name: str) -> int:
        """Return the index of the variable `name`, which gets the next index if it is new."""
        if not name:
            raise InputError("a variable's name is empty.")
        if indices.setdefault(name, len(indices)) >= MAX_VARIABLES:
            raise InputError(f"'{name}' exceeds the limit of {MAX_VARIABLES} variables.")
        return indices[name]

    parse_variable = cache(lambda cell: register_variable(unescape_formula(cell.strip())))

    @cache
    def parse_set(cell: str) -> int:
        """Return the bit mask of the variables in `cell`, which are separated by `|`."""
        escaped_names = _NAME_IN_SET.findall(unescape_formula(cell.strip()))
        names = (re.sub(r"\\([\\|])", r"\1", name.strip()) for name in escaped_names)
        return sum({1 << register_variable(name) for name in names})

    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for x, y, given, intervened, relation, weight in _iter_records(reader):
            x_index, y_index, given_mask = parse_variable(x), parse_variable(y), parse_set(given)
            if x_index == y_index:
                raise InputError(f"x and y are both '{x}'.")
            if given_mask & (1 << x_index | 1 << y_index):
                raise InputError(f"'{x if given_mask >> x_index & 1 else y}' is also in `given`.")
            if (keyword := relation.strip().lower()) not in RELATIONS:
                raise InputError(f"the relation is '{relation}', not {' or '.join(RELATIONS)}.")
            outcome = RELATIONS.index(keyword), _parse_weight(weight, separator)
            rows.append((x_index, y_index, given_mask, parse_set(intervened), *outcome))
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    xs, ys, given_masks, target_masks, dependent, weights = (
        np.array(rows, np.int64).reshape(-1, 6).T
    )
    names, tested = list(indices), dict.fromkeys(np.c_[xs, ys].ravel().tolist())
    only_in_sets = [index for index in indices.values() if index not in tested]
    for index in only_in_sets:
        _check_single_name(names[index], [names[other] for other in tested], path)
    empty_markers = [index for index in only_in_sets if _EMPTY_SET.fullmatch(names[index])]
    order = [*tested, *(index for index in only_in_sets if index not in empty_markers)]
    new_indices = np.argsort([*order, *empty_markers])
    variable_mask = ~sum(1 << index for index in empty_markers)
    xs, ys = np.sort([new_indices[xs], new_indices[ys]], axis=0)
    return Statements(
        variables=tuple(names[index] for index in order),
        x=xs,
        y=ys,
        given=permute_mask_bits(given_masks & variable_mask, new_indices),
        intervened=permute_mask_bits(target_masks & variable_mask, new_indices),
        dependent=dependent > 0,
        weight=np.maximum(weights, 0),
        hard=weights == HARD_WEIGHT,
    )


def _check_single_name(name: str, tested_names: list[str], path: Path) -> None:
    """Raise an InputError that names `path` if `name`, which occurs only in sets, looks like a
    list of `tested_names` with the wrong separator, such as `B,C`."""
    words = re.split(r"""[\s,;+&/()\[\]{}'"]+""", name)
    parts = [part.strip(" ()[]{}'\"") for part in re.split("[,;]", name)]
    if any(part in tested_names for part in parts) or sum(w in tested_names for w in words) > 1:
        raise InputError(
            f"{path} has the set '{name}'. Separate the names in `given` and `intervened` by "
            "'|' alone, as in B|C."
        )


def _parse_weight(cell: str, separator: str) -> int:
    """Return the weight in `cell` in thousandths, or `HARD_WEIGHT` for `hard`.

    A decimal comma is accepted unless the CSV `separator` is a comma. Anything but a number from 0
    to the maximum weight raises InputError.
    """
    if cell.strip().lower() == "hard":
        return HARD_WEIGHT
    try:
        weight = float(cell if separator == "," else cell.replace(",", ".")) * SCALE
    except ValueError:
        weight = np.nan
    if not 0 <= weight <= MAX_TOTAL_WEIGHT:
        raise InputError(
            f"the weight is '{cell}', but must be 'hard' or a number such as 1234.5, "
            f"from 0 to {MAX_TOTAL_WEIGHT // SCALE:,}."
        )
    return round(weight)
