"""Command-line flags, as parameters of the signature from which typer builds a command."""

import re
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any, get_origin

from typer import Option

from causal_asp.core.errors import format_flag
from causal_asp.core.options import get_option_fields

_SPELLINGS = {
    "as_json": ["--json"],
    "features": ["--features/--no-features"],
    "output": ["--output", "-o"],
    "outputs": ["--output", "-o"],
    "clingo_options": ["--clingo-option"],
    "quiet": ["--quiet", "-q"],
}
_MINIMUMS = {"threads": 1, "seed": 0, "bootstrap": 0, "memory_limit": 1}


def create_flag(
    name: str, flag_type: Any, metavar: str, help_text: str, default: Any = None
) -> Parameter:
    """Return the typer parameter for the flag of `name`, whose argument is parsed as `flag_type`.

    A `default` of `...` makes the flag required. A boolean flag that is true by default gets a
    `--no-` form, and a flag of a list type can be repeated.
    """
    spellings = [] if default is True else [format_flag(name)]
    option = Option(
        default,
        *_SPELLINGS.get(name, spellings),
        metavar=metavar or None,
        help=f"{help_text} Repeatable." if get_origin(flag_type) is list else help_text,
        min=_MINIMUMS.get(name),
        show_default=default != (),
    )
    return Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=flag_type)


def derive_flags(options_type: type[Any], *names: str) -> list[Parameter]:
    """Return the flags of the options `names` of the dataclass `options_type`, by default all."""
    flags, options = [], get_option_fields(options_type)
    for name in names or options:
        info, default = options[name].metadata["option"], options[name].default
        help_text = re.sub(r"`(\w+)`", lambda match: format_flag(match[1]), info.description)
        if info.default_text:
            help_text += f" [default: {info.default_text}]"
        if info.flag_type:
            flags.append(create_flag(name, info.flag_type, info.metavar, help_text, default))
    return flags


_OUTPUT_HELP = (
    "Write .json, .html, .svg, .png, .pdf, .dot, .txt (Tetrad), .dagitty, .csv (pcalg), or .tsv "
    "or .pairs.csv (a table of pairs)."
)
JSON_FLAG = create_flag("as_json", bool, "", "Print JSON, and nothing else.", False)
OUTPUT_FLAGS = [create_flag("outputs", list[Path], "FILE", _OUTPUT_HELP, ()), JSON_FLAG]
QUIET_FLAG = create_flag("quiet", bool, "", "Do not show progress.", False)


def with_options[Command: Callable[..., Any]](*flags: Parameter) -> Callable[[Command], Command]:
    """Return a decorator that replaces a command's keyword parameters by `flags`, for typer."""

    def set_signature(command: Command) -> Command:
        positional = [p for p in signature(command).parameters.values() if p.kind < p.KEYWORD_ONLY]
        command.__signature__ = Signature([*positional, *flags])  # type: ignore[attr-defined]
        return command

    return set_signature
