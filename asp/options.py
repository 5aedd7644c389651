"""Checking and merging clingo's command-line options."""

import re
from collections.abc import Sequence
from typing import Any

import clingo

# They change which answer sets exist or are searched, and are not part of the configuration.
_UNSAFE_GROUNDER_OPTIONS = "single-shot", "text", "output", "rewrite-minimize"
_CONSTANT = re.compile(r"(?:--const?|-c)[= ]?(.+)", re.DOTALL)


def join_option_values(arguments: Sequence[str]) -> list[str]:
    """Return `arguments` with one item for each option.

    >>> join_option_values(["--const", "k=3", "-t", "2", "--opt-strategy=bb"])
    ['--const=k=3', '-t2', '--opt-strategy=bb']
    """
    options: list[str] = []
    for argument in arguments:
        if argument.startswith("-") or not options:
            options.append(argument)
        else:
            options[-1] += f"={argument}" if options[-1].startswith("--") else argument
    return options


def check_option(option: str) -> None:
    """Raise ValueError if clingo rejects `option`, or if it would void a proof of optimality.

    That holds for limits, enumeration modes and other semantics. They are recognised by their
    effect on clingo's configuration, so that abbreviations are too.
    """
    name = _get_name(option)
    try:
        is_unsafe = any(f"--{each}".startswith(name) for each in _UNSAFE_GROUNDER_OPTIONS)
        is_unsafe = is_unsafe or _read_critical_settings([option]) != _read_critical_settings([])
    except RuntimeError as error:
        raise ValueError(f"clingo rejects it: {error}") from None
    if is_unsafe or "--models".startswith(name) or name == "-n":
        raise ValueError(
            "it changes which answer sets are searched, or how many, so it would void the proof."
        )


def format_constants(options: Sequence[str]) -> str:
    """Return the `--const` options among `options` as directives that override any default."""
    matches = filter(None, map(_CONSTANT.fullmatch, options))
    return "".join(f"#const {match[1]}. [override]\n" for match in matches)


def merge_options(*groups: Sequence[str]) -> list[str]:
    """Return the options in `groups`, except `--const`. A later one replaces an earlier one.

    >>> merge_options(["--seed=1", "--opt-strategy=usc"], ["--opt-strat=bb", "-ck=3"])
    ['--seed=1', '--opt-strat=bb']
    """
    merged: list[str] = []
    for option in (option for group in groups for option in group):
        if not _CONSTANT.fullmatch(option):
            merged = [*(x for x in merged if not x.startswith(_get_name(option))), option]
    return merged


def _get_name(option: str) -> str:
    """Return the name of `option` with its dashes, as it was abbreviated."""
    return option.partition("=")[0] if option.startswith("--") else option[:2]


def _read_critical_settings(options: list[str]) -> list[str]:
    """Return the values, under `options`, of the settings that the solver must control."""
    control = clingo.Control(options, logger=lambda *_: None)
    configuration: Any = control.configuration
    solve_settings = [getattr(configuration.solve, key) for key in configuration.solve.keys]
    return [*solve_settings, configuration.asp.supp_models]
