"""Render docs/api.md from the docstrings of the exported names.

python -m tests.api.reference
"""

import inspect
import re
import textwrap
from enum import Enum
from pathlib import Path

import causal_asp

PAGE = Path(__file__).parents[2] / "docs" / "api.md"
MAIN_FUNCTIONS = ["learn", "solve", "run_tests", "check_graph"]
TYPE_ALIASES = {
    "Codes": "One missing-value code, a string or a number, or a list of them.",
    "CustomTest": "A function `(data, x, y, given)` that returns a p-value, or None to skip.",
    "EffectsArgument": "`'X -> Y'`, or a list of such strings or of `(X, Y)` pairs.",
    "FilePath": "A `str` or an `os.PathLike`.",
    "GraphArgument": (
        "A `Graph`, or a networkx `DiGraph` or `MultiDiGraph`. An edge with the key `<->` is "
        "bidirected. The node attributes `latent`, `selected`, `exposure` and `outcome` assign "
        "those roles."
    ),
    "Knowledge": "A tuple of `Premise`.",
    "Names": "Column names, as a list or as one comma-separated string.",
    "NoteCallback": "A function that takes one message.",
    "RelationsArgument": "A feature as text, a path, a DataFrame, or a list of those or of pairs.",
    "Sources": "A path, a DataFrame or an array, or a list or mapping of those.",
    "TiersArgument": "`'A,B < C'`, or a list of lists of names.",
}
INTRODUCTION = """\
<!-- Generated from the docstrings by `python -m tests.api.reference`. -->
# Python API reference

Every name here is imported from `causal_asp`. Options are keyword-only, and most are also a
[flag](cli.md) of the same name. Invalid input raises `InputError`."""


def render_docstring(docstring, documented_in=None, name=None):
    """Return a numpydoc `docstring` as Markdown.

    `documented_in` maps each parameter entry to the function that first listed it. An entry that
    it has is replaced by a reference, and a new one is recorded under `name`.
    """
    summary, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", docstring)
    blocks = [summary]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        if heading in ("Examples", "Notes"):
            blocks.append(textwrap.indent(body, "    ") if heading == "Examples" else body)
            continue
        items, repeated = [], {}
        for entry in re.findall(r"^\S.*(?:\n .*)*", body, re.MULTILINE):
            header, _, description = entry.partition("\n")
            label, _, type_text = header.partition(" : ")
            is_shared = documented_in is not None and heading == "Parameters"
            if is_shared and documented_in.setdefault(entry, name) != name:
                repeated.setdefault(documented_in[entry], []).append(f"`{label}`")
                continue
            title = f"`{label}` (`{type_text}`)" if type_text else f"`{label}`"
            items.append(f"- {title}: {' '.join(description.split())}")
        items += (f"- As in `{other}`: {', '.join(labels)}." for other, labels in repeated.items())
        blocks += f"**{heading}**", "\n".join(items)
    return "\n\n".join(blocks)


def render_class(class_):
    """Return the docstring of `class_` as Markdown, with its inherited attributes and methods."""
    blocks = [render_docstring(inspect.getdoc(class_))]
    if issubclass(class_, Enum):
        return "\n\n".join([*blocks, f"Values: {', '.join(f'`{each}`' for each in class_)}."])
    if class_ in (causal_asp.Result, causal_asp.GraphCheck):  # their base classes are not exported
        blocks.append(render_docstring(inspect.getdoc(class_.__base__)).partition("\n\n")[2])
    items = []
    for name, member in inspect.getmembers(class_):
        is_callable = inspect.isfunction(member) or inspect.ismethod(member)
        if not name.startswith("_") and (is_callable or isinstance(member, property)):
            if is_callable:
                parameters = (p for p in inspect.signature(member).parameters if p != "self")
                name += f"({', '.join(parameters)})"
            if docstring := inspect.getdoc(member):
                items.append(f"- `{name}`: {' '.join(docstring.split('\n\n')[0].split())}")
    if items:
        blocks += "**Methods and properties**", "\n".join(items)
    return "\n\n".join(blocks)


def list_functions():
    """Return the names of the exported functions, the main ones first."""
    names = [name for name in causal_asp.__all__ if inspect.isfunction(getattr(causal_asp, name))]
    return list(dict.fromkeys([*MAIN_FUNCTIONS, *names]))


def render_reference():
    """Return the text of docs/api.md."""
    blocks, documented_in = [INTRODUCTION, "## Functions"], {}
    for name in list_functions():
        docstring = inspect.getdoc(getattr(causal_asp, name))
        blocks += f"### `{name}`", render_docstring(docstring, documented_in, name)
    blocks.append("## Classes")
    for name in sorted({*causal_asp.__all__} - {*list_functions(), *TYPE_ALIASES}):
        blocks += f"### `{name}`", render_class(getattr(causal_asp, name))
    blocks += "## Type aliases", "\n".join(f"- `{k}`: {text}" for k, text in TYPE_ALIASES.items())
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render_reference(), encoding="utf-8")
