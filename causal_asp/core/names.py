"""Normalising, matching and escaping the variable names that users type."""

import re
import unicodedata
from collections.abc import Sequence


def normalize_name(text: str) -> str:
    """Return `text` in a form for comparison: NFKC-normalised and case-folded, with single spaces
    between words and no trailing periods."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def escape_control_characters(text: str) -> str:
    """Return `text` with backslash escapes for terminal control characters and Unicode
    bidirectional controls. Tabs and newlines are kept."""
    controls = r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda match: ascii(match[0])[1:-1], text)


def matches_wildcard(name: str, pattern: str) -> bool:
    """Return whether all of `name` matches `pattern`, in which `*` matches any text."""
    return bool(re.fullmatch(".*".join(map(re.escape, re.split(r"\*+", pattern))), name))


def resolve_r_name(name: str, known_names: Sequence[str]) -> str:
    """Return the one of `known_names` that R or Tetrad would write as `name`.

    They write `a.b` for `a b`, and R writes `X1a` for `1a`. `name` is returned unchanged if it is
    known, or if there is no unique match.
    """
    if name in known_names:
        return name
    r_names = {known: re.sub(r"\W", ".", known) for known in known_names}
    matches = [
        known
        for known, r_name in r_names.items()
        if name in (r_name, re.sub(r"^(?=\d)", "X", r_name))
    ]
    return matches[0] if len(matches) == 1 else name
