"""The declaration of a user option as a dataclass field.

One declaration supplies the Python keyword with its type and default, its entry in the docstring
and the API reference (`api/signatures.py`), and its command-line flag (`cli/flags.py`).
"""

import math
import os
from dataclasses import Field, dataclass, field, fields
from numbers import Real
from typing import Any

from causal_asp.core.errors import InputError, format_flag

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class OptionInfo:
    """The documentation of an option, and the form of its flag.

    `description` serves Python and the command line, where a name in backticks is shown as a flag.
    `python_details` is added in Python only. `default_text` explains a default that is computed.
    The flag parses its argument, shown as `metavar`, as `flag_type`. A list type makes the flag
    repeatable, and None means that the option has no flag.
    """

    description: str
    metavar: str = ""
    flag_type: Any = str
    default_text: str = ""
    python_details: str = ""


def declare_option(default: Any, *info: Any, **named_info: Any) -> Any:
    """Return a dataclass field with `default`. The other arguments are those of `OptionInfo`."""
    return field(default=default, metadata={"option": OptionInfo(*info, **named_info)})


def reuse_option(source: type[Any], name: str, default: Any = ...) -> Any:
    """Return a copy of the option `name` of the dataclass `source`, with `default` if given."""
    option = get_option_fields(source)[name]
    return field(default=option.default if default is ... else default, metadata=option.metadata)


def get_option_fields(options_type: type[Any]) -> dict[str, Field[Any]]:
    """Return the fields of the dataclass `options_type` that are declared options, by name."""
    return {each.name: each for each in fields(options_type) if "option" in each.metadata}


def select_options(options_type: type[Any], arguments: object) -> dict[str, Any]:
    """Return the values that `arguments` has for the options that `options_type` declares."""
    return {
        name: value
        for name, value in vars(arguments).items()
        if name in get_option_fields(options_type)
    }


def format_option(name: str) -> str:
    """Return both spellings of the option `name` for an error message: `seed (--seed)`."""
    return f"{name} ({format_flag(name)})"


def validate_integer(name: str, value: Any, minimum: int) -> int:
    """Return `value` as an int. Raise an InputError for the option `name` unless it is an integer
    of at least `minimum`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or value % 1 or value < minimum:
        raise InputError(f"{format_option(name)} must be an integer >= {minimum}, got {value!r}.")
    return int(value)


def validate_time_limit(name: str, value: Any) -> float:
    """Return `value` as a float. Raise an InputError for the option `name` unless it is >= 0."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(
            f"{format_option(name)} must be >= 0 seconds (0 disables the limit), got {value!r}."
        )
    return float(value)
