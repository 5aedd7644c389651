"""The writer of the JSON result, which docs/formats.md describes."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from causal_asp.core.result_data import ResultData
from causal_asp.io.result_json import FORMAT_VERSION


def render_json(result: ResultData) -> str:
    """Return `result` as JSON that `read_result_data` reads back without loss.

    Each top-level field has one line, except that a list of objects has one line per object.
    """
    # Infinity and NaN, which JSON lacks, become strings.
    values = json.loads(
        json.dumps(result, default=_to_builtin), parse_constant=lambda name: str(float(name))
    )
    document = {"format": FORMAT_VERSION, **values}
    if result.graph:
        del document["graph"]["variables"]
    lines = (f'  "{key}": {_format_field_value(value)}' for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _to_builtin(value: Any) -> Any:
    """Return the dataclass, mapping or NumPy scalar `value` as a type that `json.dumps` accepts.

    Dataclass fields with `repr=False` are omitted.
    """
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    return value.item() if isinstance(value, np.generic) else dict(value)


def _format_field_value(value: Any) -> str:
    """Return `value` as JSON on one line or, for a list of objects, with one line per object."""
    if value and isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"
    return json.dumps(value)
