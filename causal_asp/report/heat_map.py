"""The HTML report's heat map of ancestor relations, by posterior probability, score or verdict."""

import math
from typing import NamedTuple

from causal_asp.core.diagram import (
    FeatureIndex,
    get_bootstrap_frequency,
    get_finding,
    is_prior_driven,
)
from causal_asp.core.graph import Kind
from causal_asp.core.result_data import Feature, ResultData, Score, Verdict
from causal_asp.report.formatting import format_probability
from causal_asp.report.sections import format_score

FULL_COLOUR_SCORE = 100.0  # the score magnitude at which a cell's colour saturates
_VERDICT_CELLS = {  # text, strength
    Verdict.ALWAYS: ("yes", 0.6),
    Verdict.NEVER: ("no", -0.6),
    Verdict.SOMETIMES: ("some", 0.0),
    Verdict.UNKNOWN: ("?", 0.0),
}


class HeatMapCell(NamedTuple):
    """One cell. `strength` sets its colour, from -1 (not an ancestor) to 1 (an ancestor)."""

    text: str
    strength: float
    tooltip: str


def build_heat_map(result: ResultData) -> list[list[HeatMapCell | None]]:
    """Return the matrix whose cell [i][j] shows whether variable i is an ancestor of variable j.

    The diagonal is None.
    """
    get_feature, names = FeatureIndex(result), result.variables
    return [
        [None if x == y else _build_cell(get_feature(Kind.ANCESTOR, x, y)) for y in names]
        for x in names
    ]


def _build_cell(feature: Feature) -> HeatMapCell:
    """Return the cell of an ancestor `feature`: its probability, else its score or verdict."""
    if feature.probability is not None:
        text = format_probability(feature.probability)
        strength = (2 * feature.probability - 1) * (0.3 if get_finding(feature) is None else 0.7)
        tooltip = f"Posterior probability that {feature.x} causes {feature.y}: {text}"
        flags = ("*" if is_prior_driven(feature) else "") + ("!" if feature.contested else "")
        return HeatMapCell(text + flags, strength, tooltip)
    text, strength = _VERDICT_CELLS[feature.verdict]
    tooltip = f"{feature.x} causes {feature.y}: {feature.verdict}"
    if feature.weak:
        text, strength, tooltip = f"{text}*", strength / 3, f"{tooltip}, low margin"
    if feature.score:
        bound = max(feature.score.low, 0) + min(feature.score.high, 0)  # the value nearest to 0
        saturation = min(1.0, math.log1p(abs(bound)) / math.log1p(FULL_COLOUR_SCORE))
        text, strength = _abbreviate_score(feature.score, bound), math.copysign(saturation, bound)
        tooltip += f", score {format_score(feature.score)}"
    if (frequency := get_bootstrap_frequency(feature, feature.verdict)) is not None:
        tooltip += f", the same in {frequency:.0%} of bootstrap replicates"
    return HeatMapCell(text, strength, tooltip)


def _abbreviate_score(score: Score, bound: float) -> str:
    """Return `score` in a few characters: its value, a bound such as "≥2.0", or "?".

    `bound` is the value nearest to 0 in the interval of `score`.
    """
    decimals = 0 if abs(bound) >= 10 or not bound else 1 if abs(bound) >= 0.1 else 3
    if score.low == score.high:
        text = f"{bound:.{decimals}f}"
    elif bound:  # truncated towards 0, so that it remains a valid bound
        text = f"{'≥' if bound > 0 else '≤'}{int(bound * 10**decimals) / 10**decimals:.{decimals}f}"
    else:
        text = "?"
    return text.replace("inf", "∞").replace("-", "−")
