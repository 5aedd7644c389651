"""Matplotlib charts: SVG rendering, and the plot of the best cost and lower bound over time."""

import io
import math
import warnings
from collections.abc import Callable, Sequence

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causal_asp.core.result_data import Event

COST_COLOUR, BOUND_COLOUR = "#c2570c", "#1f5fa8"


def render_svg(build_figure: Callable[[], Figure]) -> bytes:
    """Call `build_figure` and return the figure as reproducible SVG.

    The user's matplotlib settings are ignored, and labels stay plain text: `$` starts no formula.
    """
    style = {"font.size": 9, "text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": ""}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG viewer renders the text
        build_figure().savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return buffer.getvalue()


def build_trace_figure(trace: Sequence[Event]) -> Figure:
    """Return a figure of the best cost and the lower bound at each event of `trace`."""
    figure = Figure(figsize=(7.5, 2.8), layout="constrained")
    draw_trace(figure.add_subplot(), trace)
    return figure


def draw_trace(axes: Axes, trace: Sequence[Event], until: float = 0.0) -> None:
    """Plot the best cost, the lower bound and the hardening events of `trace` on `axes`.

    The lines extend to the last event or to `until` seconds, whichever is later. The legend is
    outside `axes`, so the figure needs a constrained layout.
    """
    if not trace:
        axes.text(0.5, 0.5, "No bound was reached", ha="center", transform=axes.transAxes)
        return
    end_seconds = max(until, trace[-1].seconds)
    costs = [(event.seconds, event.cost) for event in trace if event.cost is not None]
    bounded = [event for event in trace if math.isfinite(event.lower_bound)]
    bounds = [(event.seconds, event.lower_bound) for event in bounded]
    for steps, label, colour, style in (
        (costs, "best cost", COST_COLOUR, "-"),
        (bounds, "lower bound", BOUND_COLOUR, "--"),
    ):
        if steps:
            seconds, values = zip(*steps, (end_seconds, steps[-1][1]), strict=True)
            axes.step(
                seconds, values, style, where="post", color=colour, label=label,
                marker="o", markersize=4, markevery=[-1],
            )  # fmt: skip
    if hardenings := [(event.seconds, event.lower_bound) for event in bounded if event.hardened]:
        axes.plot(*zip(*hardenings, strict=True), "k|", markersize=9, label="hardening")
    # Clip the y axis: the first graphs may cost 100 times the best, which would flatten the plot.
    y_min = min([0, *(bound for _, bound in bounds)])  # negative if some weights are
    if costs and 0 < 3 * (span := costs[-1][1] - y_min) < costs[0][1] - y_min:
        axes.set_ylim(y_min - 0.05 * span, y_min + 2 * span)
    axes.set(xlabel="seconds", ylabel="cost")
    axes.spines[["top", "right"]].set_visible(False)
    if axes.lines:
        axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
