"""Selection of the links (summary-graph edges) that the terminal and the pictures display."""

from dataclasses import replace

from causal_asp.core.annotated_graph import TIME_ORDER, parse_lagged_name
from causal_asp.core.diagram import Diagram, FeatureIndex, Link, Mark, build_diagram
from causal_asp.core.graph import Kind
from causal_asp.core.result_data import ResultData, Verdict

MIN_LINK_LIMIT = 12  # dashed links are displayed until there are this many links in total
MIN_SOLID_LINK_LIMIT = 20  # the limit is two solid links per variable if that is larger
# Ranking values for links without a strength: those of a categorical variable, and those whose
# linear component is negligible.
_DEFAULT_CATEGORICAL_STRENGTH, _DEFAULT_STRENGTH = 0.2, 0.05


def get_variable_lag(result: ResultData, name: str) -> int:
    """Return the lag of the variable `name` in time steps, or 0 if the run did not use lags."""
    return parse_lagged_name(name)[1] if TIME_ORDER in result.input.knowledge else 0


def is_past_pair(result: ResultData, x: str, y: str) -> bool:
    """Return whether `x` and `y` include a time-varying variable, and each such one is lagged.

    A relation between such variables repeats one at a later time step, or is an artefact of the
    unobserved earlier steps, so it is not displayed.
    """
    time_varying = [
        name
        for name in (x, y)
        if get_variable_lag(result, name) or f"{name}_lag1" in result.variables
    ]
    return bool(time_varying) and all(get_variable_lag(result, name) for name in time_varying)


def get_outcomes(result: ResultData) -> set[str]:
    """Return the variables that the user named in `--around` or as the outcome of an effect."""
    targets = result.selection.around if result.selection else ()
    return {*targets, *(effect.y for effect in result.effects)}


def select_displayed_links(result: ResultData) -> tuple[Diagram, int]:
    """Return the diagram of `result` limited to a legible size, and the number of links omitted.

    First priority goes to each variable's strongest solid link and to high-probability links of
    exposures and outcomes. Next come solid links with a known cause, the other solid links by
    strength, and the dashed links. Links between past time steps are dropped and not counted.
    """
    diagram, get_feature = build_diagram(result), FeatureIndex(result)
    links = [link for link in diagram.links if not is_past_pair(result, link.x, link.y)]
    queried = get_outcomes(result) | {effect.x for effect in result.effects}
    categorical = {
        name
        for name, column_type in result.input.column_types.items()
        if column_type.startswith("discrete") and column_type != "discrete, 2 levels"
    }

    def get_sort_key(link: Link) -> tuple[bool, float, bool, bool]:
        """Order solid links first, by probability times strength; dashed links by probability."""
        is_categorical = link.x in categorical or link.y in categorical
        default = _DEFAULT_CATEGORICAL_STRENGTH if is_categorical else _DEFAULT_STRENGTH
        strength = abs(get_feature(Kind.LINKED, link.x, link.y).strength or default)
        weight = (link.probability or 0) * (strength if link.solid else 1)
        return not link.solid, -weight, not link.in_best, link.verdict == Verdict.UNKNOWN

    ranked = sorted(links, key=get_sort_key)
    solid = [link for link in ranked if link.solid]
    strongest = {name: link for link in reversed(solid) for name in (link.x, link.y)}
    required = set(strongest.values()) | {
        link for link in solid if len(queried & {link.x, link.y}) >= (1 if link.is_sure else 2)
    }
    ranked.sort(
        key=lambda link: (link not in required, not (link.solid and link.at_x == Mark.TAIL))
    )
    max_solid = max(MIN_SOLID_LINK_LIMIT, 2 * len(result.variables))
    solid_count = min(len(solid), max_solid) if diagram.has_probabilities else len(solid)
    displayed = set(ranked[: max(MIN_LINK_LIMIT, solid_count)])
    displayed_links = tuple(link for link in links if link in displayed)
    return replace(diagram, links=displayed_links), len(links) - len(displayed)
