"""User-facing exceptions and warnings, and helpers that format their messages."""

import difflib
import shlex
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence

from causal_asp.core.names import normalize_name

NoteCallback = Callable[[str], None]  # receives an informational message for the user
TIMEOUT_REASON = "time ran out"


class InputError(ValueError):
    """Invalid input or usage. The message names the cause and, where there is one, the fix."""


class NoGraphError(InputError):
    """A graph was requested from a result that has none."""


class NoProbabilityError(Exception):
    """A run cannot give posterior probabilities. The message is a clause to follow "because"."""


class FormatWarning(UserWarning):
    """An output format cannot represent part of a result. The message says which part."""


class Ambiguities:
    """Collects the ambiguous columns of a run, so that one error reports all of them."""

    def __init__(self) -> None:
        self._entries: list[str] = []

    def add(
        self, column_names: Sequence[str], problem: str, flags: Mapping[str, Mapping[str, object]]
    ) -> None:
        """Record that `column_names` are ambiguous, for the reason in the sentence `problem`.

        `flags` maps each interpretation to the `DataOptions` keywords that select it, as in
        `{"If it is missing": {"missing": "q1=8"}, "If it is a value": {"keep_codes": True}}`.
        """
        lines = [f"- {', '.join(map(repr, column_names))}: {problem}"]
        for interpretation, keywords in flags.items():
            command_line = " ".join(format_flag(*keyword) for keyword in keywords.items())
            python = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
            lines.append(f"    {interpretation}: {command_line}  (Python: {python})")
        self._entries.append("\n".join(lines))

    def raise_if_any(self) -> None:
        """Raise one InputError that lists every recorded entry, if there is any."""
        if self._entries:
            heading = "The data are ambiguous. Add one of the listed options for each entry."
            raise InputError("\n".join([heading, *dict.fromkeys(self._entries)]))


def format_flag(name: str, value: object = True) -> str:
    """Return the command-line form of the Python keyword `name=value`, such as `--max-given 2`.

    `value` is quoted for the shell where necessary, and omitted if it is True.
    """
    flag = f"--{name.replace('_', '-')}"
    return flag if value is True else f"{flag} {shlex.quote(str(value))}"


def warn_format_loss(message: str) -> None:
    """Issue a FormatWarning with `message`, attributed to the caller."""
    warnings.warn(message, FormatWarning, stacklevel=2)


def format_unknown_name(name: str, known_names: Sequence[str], noun: str) -> str:
    """Return the error message for a `name` that is not among `known_names`.

    It suggests the closest known name, or else lists them. `noun` says what is named: "column".
    """
    by_normalized_name = {normalize_name(known): known for known in known_names}
    matches = difflib.get_close_matches(normalize_name(name), by_normalized_name, n=1)
    choices = f"Choose from: {format_list(known_names, 20)}."
    hint = f"Did you mean '{by_normalized_name[matches[0]]}'?" if matches else choices
    return f"There is no {noun} '{name}'. {hint}"


def check_known_names(
    names: Iterable[str], known_names: Sequence[str], noun: str, location: str = ""
) -> None:
    """Raise InputError for the first of `names` that is not among `known_names`.

    `noun` says what is named. `location`, such as a flag or a file and line, opens the message.
    """
    if unknown_names := [name for name in names if name not in known_names]:
        message = format_unknown_name(unknown_names[0], known_names, noun)
        raise InputError(f"{location}: {message}" if location else message)


def format_list(items: Sequence[str], max_items: int = 5) -> str:
    """Return the first `max_items` of `items` joined by commas, and a count of any others."""
    text = ", ".join(items[:max_items])
    return f"{text}, and {len(items) - max_items:,} more" if len(items) > max_items else text
