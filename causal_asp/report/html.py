"""The self-contained HTML report, and its overview section for notebooks."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from causal_asp.core.diagram import build_diagram, has_probabilities
from causal_asp.core.result_data import ResultData
from causal_asp.report import caveats, findings, formatting, links, picture, sections
from causal_asp.report.charts import build_trace_figure, render_svg
from causal_asp.report.heat_map import build_heat_map

_TEMPLATES = Environment(
    loader=PackageLoader("causal_asp.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
# An SVG is embedded as an image, so that its styles and ids cannot conflict with the page's.
_TEMPLATES.filters["data_url"] = lambda svg: f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def render_html_report(result: ResultData) -> str:
    """Return `result` as a complete HTML document that loads no external resource."""
    return _TEMPLATES.get_template("report.html").render(
        **_build_overview_context(result),
        links=links,
        diagram=build_diagram(result) if result.graph else None,
        heat_map=build_heat_map(result) if result.features else None,
        has_probabilities=has_probabilities(result),
        violated=sections.build_violated_section(result),
        trace=render_svg(lambda: build_trace_figure(result.trace)) if result.trace else None,
        details=sections.format_run_details(result),
    )


def render_notebook_html(result: ResultData) -> str:
    """Return the overview of `result` as an HTML fragment without style sheets."""
    return _TEMPLATES.get_template("overview.html").render(_build_overview_context(result))


def _build_overview_context(result: ResultData) -> dict[str, object]:
    """Return the template variables of `overview.html` for `result`."""
    return {
        "result": result,
        "formatting": formatting,
        "leading_sections": [
            *sections.iter_answer_sections(result),
            *findings.iter_finding_sections(result),
        ],
        "picture": picture.render_picture(result) if result.graph else None,
        "trailing_sections": [
            *sections.iter_optional_sections(result),
            *caveats.iter_caveat_sections(result),
        ],
        "proof": caveats.describe_proof(result),
    }
