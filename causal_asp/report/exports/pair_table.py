"""The table of pairs, with one row per pair of variables. docs/results.md lists its columns."""

from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from causal_asp.core.diagram import (
    FeatureIndex,
    build_diagram,
    get_evidence_source,
    has_probabilities,
)
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.result_data import Feature, ResultData
from causal_asp.io.text import escape_formula
from causal_asp.report.findings import is_reported_finding
from causal_asp.report.formatting import format_claim

_FEATURE_COLUMNS = ["linked", "x_causes_y", "y_causes_x", "hidden_cause"]
_STRENGTH_COLUMNS = ["partial_correlation", "effect_of_x_on_y"]


def build_pair_table(result: ResultData) -> pd.DataFrame:
    """Return one row per pair of variables in `result`, by descending link probability.

    Without probabilities, the cells hold verdicts and the rows are in variable order. Raise
    InputError if `result` has no features.
    """
    if not build_diagram(result).is_summary:
        raise InputError("A table of pairs needs a summary of graphs: add --features.")
    table = pd.DataFrame(_iter_rows(result))
    if not has_probabilities(result):
        return table.drop(columns=[*_STRENGTH_COLUMNS, "finding", "rests_on", "contested"])
    table = table.astype(dict.fromkeys(_STRENGTH_COLUMNS, float))
    return table.sort_values("linked", ascending=False, kind="stable", ignore_index=True)


def render_pair_table(result: ResultData, separator: str) -> str:
    """Return the table of pairs of `result` as text whose cells are delimited by `separator`.

    Cells that a spreadsheet would evaluate as formulas are escaped.
    """
    table = build_pair_table(result)
    for column in table.columns.intersection(["x", "y", "link", "finding"]):
        table[column] = table[column].map(escape_formula)
    return table.to_csv(sep=separator, index=False, lineterminator="\n")


def _iter_rows(result: ResultData) -> Iterator[dict[str, object]]:
    """Yield the cells, by column name, for each pair of variables in `result`.

    A pair is oriented like its link or, if it has none, with the more probable cause as x.
    """
    get_feature = FeatureIndex(result)
    links = {frozenset((link.x, link.y)): link for link in build_diagram(result).links}
    for x, y in combinations(result.variables, 2):
        forward, reverse = get_feature(Kind.ANCESTOR, x, y), get_feature(Kind.ANCESTOR, y, x)
        link = links.get(frozenset((x, y)))
        if link.x == y if link else (reverse.probability or 0) > (forward.probability or 0):
            x, y, forward, reverse = y, x, reverse, forward
        linked, confounder = get_feature(Kind.LINKED, x, y), get_feature(Kind.CONFOUNDER, x, y)
        features = dict(zip(_FEATURE_COLUMNS, (linked, forward, reverse, confounder), strict=True))
        findings = [f for f in (forward, reverse, confounder) if is_reported_finding(f, result)]
        yield {
            "x": x,
            "y": y,
            "link": f"x {link.symbol} y" if link and link.solid else "",
            **{column: _get_cell_value(feature) for column, feature in features.items()},
            **dict(zip(_STRENGTH_COLUMNS, (linked.strength, forward.strength), strict=True)),
            "finding": "; ".join(format_claim(Claim(f.kind, f.x, f.y)) for f in findings),
            "rests_on": "; ".join(filter(None, map(get_evidence_source, findings))),
            "contested": "; ".join(column for column in features if features[column].contested),
        }


def _get_cell_value(feature: Feature) -> float | str:
    """Return the probability of `feature`, or its verdict if it has no probability."""
    return feature.verdict.value if feature.probability is None else feature.probability
