"""Public functions whose parameters are the fields of a dataclass (see `core/options.py`)."""

import inspect
import textwrap
from annotationlib import Format, get_annotations
from collections import ChainMap
from collections.abc import Callable
from dataclasses import Field
from functools import wraps
from typing import Any

from causal_asp.core.options import get_option_fields

_RETURNS_HEADING = "\n\nReturns\n-------"


def expose_arguments[**Parameters, Arguments, Value](
    arguments_type: Callable[Parameters, Arguments],
) -> Callable[[Callable[[Arguments], Value]], Callable[Parameters, Value]]:
    """Return a decorator that gives a function the parameters of the dataclass `arguments_type`.

    The decorated function receives them as one instance. Type checkers and editors see them
    through the `ParamSpec`, and `help()` through `__signature__`. The options' descriptions are
    inserted before the Returns section of the function's numpydoc docstring.
    """
    dataclass_type: Any = arguments_type
    annotations = ChainMap(
        *(get_annotations(base, format=Format.STRING) for base in dataclass_type.__mro__)
    )
    options = get_option_fields(dataclass_type)
    parameters = [
        parameter.replace(annotation=annotations[name])
        for name, parameter in inspect.signature(
            dataclass_type, annotation_format=Format.STRING
        ).parameters.items()
        if name in options or parameter.default is parameter.empty
    ]
    entries = "".join(_format_entry(option, annotations[name]) for name, option in options.items())

    def wrap_function(function: Callable[[Arguments], Value]) -> Callable[Parameters, Value]:
        @wraps(function)
        def call_function(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Value:
            return function(arguments_type(*args, **kwargs))

        # The TypeError for an unknown or missing argument then names the public function.
        dataclass_type.__init__.__qualname__ = function.__name__
        return_type = get_annotations(function, format=Format.STRING)["return"]
        call_function.__signature__ = inspect.Signature(parameters, return_annotation=return_type)  # type: ignore[attr-defined]
        call_function.__doc__ = (function.__doc__ or "").replace(
            _RETURNS_HEADING, entries + _RETURNS_HEADING
        )
        return call_function

    return wrap_function


def _format_entry(option: Field[Any], annotation: str) -> str:
    """Return the numpydoc entry of `option`, whose type is spelled `annotation`."""
    info, default = option.metadata["option"], getattr(option.default, "value", option.default)
    default_sentence = info.default_text and f"Default: {info.default_text}."
    text = " ".join(filter(None, [info.description, info.python_details, default_sentence]))
    lines = textwrap.indent(textwrap.fill(text, 92, break_on_hyphens=False), "    ")
    return f"\n{option.name} : {annotation}, default {default!r}\n{lines}"
