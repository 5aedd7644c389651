"""A reader for the ASP facts of Hyttinen et al. (2014) and of the tools derived from that work.

In `indep(X,Y,C,J,M,W).` and `dep(X,Y,C,J,M,W).`, C, J and M are bit masks of the conditioned,
intervened and marginalised variables, and W is the weight in thousandths.
"""

import re
from pathlib import Path

import numpy as np

from causal_asp.core.errors import InputError
from causal_asp.core.statements import MAX_TOTAL_WEIGHT, MAX_VARIABLES, Statements

_COMMENT = re.compile(r"%\*.*?\*%|%[^\n]*", re.DOTALL)
FACT_PATTERN = re.compile(r"(?:^|(?<=\.))[ \t]*(in)?dep\s*\(([^)]*)\)?", re.MULTILINE)
_ARGUMENTS = re.compile(r"(\s*\d{1,2}\s*,){2}(\s*\d{1,18}\s*,){3}\s*\d{1,18}\s*")


def parse_facts(text: str, path: Path) -> Statements:
    """Return the `indep/6` and `dep/6` facts in `text` as statements, ignoring other predicates.

    Variables are named by their node numbers, which may start at 0 or at 1. A malformed fact
    raises an InputError that names `path` and the line.
    """
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    rows, index_bases, variable_count = [], set(), 0
    for fact in FACT_PATTERN.finditer(text):
        try:
            if not _ARGUMENTS.fullmatch(fact[2]):
                raise InputError("needs six non-negative integers.")
            x, y, given, intervened, marginalised, weight = map(int, fact[2].split(","))
            index_bases.add(base := _infer_index_base(x, y, given | marginalised))
            if len(index_bases) > 1:
                raise InputError(f"counts nodes from {base}, unlike the facts before it.")
            x, y = sorted((x - base, y - base))
            variable_count = max(
                variable_count, y + 1, (given | intervened | marginalised).bit_length()
            )
            if variable_count > MAX_VARIABLES or weight > MAX_TOTAL_WEIGHT:
                raise InputError(
                    f"exceeds the limit of {MAX_VARIABLES} variables, or the maximum weight of "
                    f"{MAX_TOTAL_WEIGHT:,}."
                )
        except InputError as error:
            line_number = text.count("\n", 0, fact.start()) + 1
            raise InputError(
                f"{path}, line {line_number}: {fact[0].strip()[:60]} {error}"
            ) from None
        rows.append((x, y, given, intervened, not fact[1], weight))
    xs, ys, given_masks, target_masks, dependent, weights = (
        np.array(rows, int).reshape(-1, 6).T.copy()
    )
    variables = tuple(str(min(index_bases, default=0) + node) for node in range(variable_count))
    hard = np.zeros(len(rows), np.bool_)
    return Statements(variables, xs, ys, given_masks, target_masks, dependent > 0, weights, hard)


def _infer_index_base(x: int, y: int, others_mask: int) -> int:
    """Return the number of the first node, 0 or 1, for a fact on the nodes `x` and `y`.

    `others_mask` is the union of the fact's masks C and M, so the bits of `x` and `y` must be
    exactly the two that it lacks. Raise InputError if neither base achieves that.
    """
    for base in (0, 1):
        if x != y and min(x, y) >= base:
            pair_mask = 1 << x - base | 1 << y - base
            all_mask = pair_mask | others_mask
            if not pair_mask & others_mask and all_mask + 1 == 1 << all_mask.bit_length():
                return base
    raise InputError("must have every variable but X and Y in one of its masks C and M.")
