"""Rendering of the report's prose from the Jinja templates `templates/*.jinja`.

A line that starts with `%` is a Jinja statement. Each `% call add_row(label)` block gives one row
of text, whose line breaks and indentation do not count. Enums compare equal to their values.
"""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined

from causal_asp.core import diagram, errors, result_data
from causal_asp.report import formatting

type Row = tuple[str, str]  # a label or a number, and its text

_TEMPLATES = Environment(
    loader=PackageLoader("causal_asp.report"), undefined=StrictUndefined, line_statement_prefix="%"
)
_TEMPLATES.globals.update(diagram=diagram, result_data=result_data, formatting=formatting)
_TEMPLATES.filters.update(
    join_with_and=formatting.join_with_and,
    format_cost=formatting.format_cost,
    format_count=formatting.format_count,
    format_list=errors.format_list,
    format_percentage=formatting.format_percentage,
    format_probability=formatting.format_probability,
    format_to_precision=formatting.format_to_precision,
    format_number=format,
)


def render_rows(template_name: str, **variables: object) -> list[Row]:
    """Return the non-empty rows of the template `template_name`, rendered with `variables`."""
    rows = list[Row]()

    def add_row(label: str = "", *, caller: Callable[[], str]) -> str:
        if text := formatting.collapse_whitespace(caller()).strip():
            rows.append((label, text))
        return ""

    _TEMPLATES.get_template(f"{template_name}.jinja").render(variables, add_row=add_row)
    return rows
