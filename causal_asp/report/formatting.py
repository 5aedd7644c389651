"""Formatting of numbers, claims and titles, shared by the terminal, pictures and HTML report."""

import math
import re
import textwrap
from collections.abc import Sequence

from causal_asp.core.diagram import has_probabilities
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.result_data import Basis, Effect, ResultData, Status
from causal_asp.core.statements import Statement

LOW_MARGIN_DEFINITION = "contradicted by a graph that costs at most 1 more than the best"

# For each relation type, the sentence that asserts it and the sentence that negates it.
_CLAIM_TEMPLATES = {
    Kind.ANCESTOR: ("{} causes {}", "{} does not cause {}"),
    Kind.EDGE: ("{} directly causes {}", "{} does not directly cause {}"),
    Kind.CONFOUNDER: (
        "{} and {} share a latent confounder",
        "{} and {} share no latent confounder",
    ),
    Kind.LINKED: ("{} and {} are adjacent", "{} and {} are not adjacent"),
}


def format_cost(value: float) -> str:
    """Return a cost or weight with thousands separators and three decimals."""
    return f"{value:,.3f}"


def format_probability(probability: float) -> str:
    """Return `probability` with two decimals, rounded towards 0.5.

    Rounding towards 0.5 keeps 0.897 from appearing to reach a threshold of 0.90. Only exact
    values print as "0" and "1"; other extreme values print as "<0.01" and ">0.99".
    """
    if probability in (0, 1):
        return f"{probability:.0f}"
    if not 0.01 <= probability <= 0.99:
        return ">0.99" if probability > 0.5 else "<0.01"
    round_towards_half = math.floor if probability > 0.5 else math.ceil
    return f"{round_towards_half(round(100 * probability, 6)) / 100:.2f}"


def format_p_value(p_value: float) -> str:
    """Return text such as "p = 0.012", or "p < 1e-300" if `p_value` is close to underflow."""
    return f"p = {p_value:.2g}" if p_value > 1e-300 else "p < 1e-300"


def format_statement(statement: Statement) -> str:
    """Return `statement` as a sentence, with its p-value and partial correlation if it has them."""
    statistics = [] if statement.p_value is None else [format_p_value(statement.p_value)]
    statistics += [] if statement.correlation is None else [f"r = {statement.correlation:+z.2f}"]
    return f"{statement} ({', '.join(statistics)})" if statistics else str(statement)


def collapse_whitespace(text: str) -> str:
    """Replace each run of spaces and ASCII control characters in `text` with one space.

    Variable names come from spreadsheet headers, which may contain line breaks.
    """
    return re.sub(r"[\x00-\x20\x7f]+", " ", text)


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, with a plural "s" unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_with_and(items: Sequence[str]) -> str:
    """Join the non-empty sequence `items` as an English list: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def wrap_legend(entries: Sequence[str], width: int) -> list[str]:
    """Join `entries` with semicolons into lines of at most `width` characters.

    Lines break only between entries, so no entry should be longer than `width`.
    """
    text = ";  ".join(entry.replace(" ", "\0") for entry in entries)
    return [line.replace("\0", " ") for line in textwrap.wrap(text, width, break_on_hyphens=False)]


def format_claim(claim: Claim) -> str:
    """Return `claim` as a sentence without a full stop, such as "A does not cause B"."""
    affirmative, negative = _CLAIM_TEMPLATES[claim.kind]
    return (affirmative if claim.holds else negative).format(claim.x, claim.y)


def format_bounds(cost: float | None, lower_bound: float) -> str:
    """Return the best `cost` (None if no graph is known), `lower_bound` and the optimality gap.

    The gap is relative to `cost`. If `lower_bound` is negative, as weak constraints with negative
    weights allow, a relative gap is meaningless and the absolute gap is given instead.
    """
    incumbent = "no graph yet" if cost is None else f"cost {format_cost(cost)}"
    if lower_bound == -math.inf:
        return f"{incumbent}, no lower bound yet"
    bounds = f"{incumbent}, lower bound {format_cost(lower_bound)}"
    if cost is None:
        return bounds
    if lower_bound < 0:
        return f"{bounds}, optimality gap {format_cost(cost - lower_bound)}"
    gap = (cost - lower_bound) / cost if cost else 0
    return f"{bounds}, optimality gap {'under 0.01%' if 0 < gap < 0.0001 else f'{gap:.2%}'}"


def format_shown_atoms(result: ResultData) -> str:
    """Return, on one line, the atoms that the user's `#show` selects in the best graph."""
    return collapse_whitespace(" ".join(result.shown))


def get_diagram_title(result: ResultData) -> str:
    """Return the title that says which graph, or summary of graphs, the diagram of `result` is."""
    if not result.features:
        return "One optimal graph" if result.status == Status.OPTIMAL else "The best graph found"
    if has_probabilities(result):
        return "Partial ancestral graph, from the posterior probabilities"
    if covers_all_optima(result):
        return "Partial ancestral graph of all optimal graphs"
    return (
        "Partial ancestral graph of the graphs that satisfy the same constraints as the best found"
    )


def covers_all_optima(result: ResultData) -> bool:
    """Return whether the optimum is proved and the verdicts range over every optimal graph."""
    return result.status == Status.OPTIMAL and result.basis != Basis.BEST_FIT


def describe_verdict_scope(result: ResultData) -> str:
    """Return a plural noun phrase for the graphs that the verdicts of `result` range over."""
    return "optimal graphs" if covers_all_optima(result) else "best-fitting graphs found"


def describe_sign_levels(result: ResultData) -> list[str]:
    """Return a phrase that names the level which a positive strength in `result` refers to, for
    each text column that has a strength. The list is empty if there is no such column.
    """
    signed_names = {name for f in result.features if f.strength for name in (f.x, f.y)}
    phrases = [
        f"{name} = {labels[-1]} versus {labels[0]}"
        for name, labels in result.input.levels.items()
        if name in signed_names
    ]
    return [f"signs compare {join_with_and(phrases)}"] if phrases else []


def is_significant(effect: Effect) -> bool:
    """Return whether `effect` is identified, with a confidence interval that excludes 0."""
    return effect.adjusted_for is not None and (effect.low or 0) * (effect.high or 0) > 0


def format_percentage(fraction: float) -> str:
    """Return `fraction` as a percentage, with one decimal if it is under 9.5%."""
    if fraction < 0.001:
        return "under 0.1%"
    return f"{fraction:.0%}" if fraction >= 0.095 else f"{fraction:.1%}"


def format_to_precision(values: Sequence[float], width: float) -> list[str]:
    """Format `values` with as many decimals as show two significant digits of `width`."""
    decimals = max(0, 1 - math.floor(math.log10(width))) if width > 0 else 0
    return [f"{value:z,.{decimals}f}" for value in values]
