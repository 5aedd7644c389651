"""A reader for Tetrad's knowledge file, extended with more headings. See docs/knowledge.md.

/knowledge
addtemporal
1* age sex
2 dose pain

forbidancestor
pain dose
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from causal_asp.core.errors import InputError, format_unknown_name
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.knowledge import Knowledge, Premise, build_pairwise_claims
from causal_asp.core.names import matches_wildcard, resolve_r_name
from causal_asp.io.text import read_text

_KIND_BY_SUFFIX = {
    "direct": Kind.EDGE,
    "ancestor": Kind.ANCESTOR,
    "confounder": Kind.CONFOUNDER,
    "adjacent": Kind.LINKED,
}
# The `kind` and `holds` of the claims under each heading.
_PAIR_HEADINGS = {
    verb + suffix: (kind, verb == "require")
    for suffix, kind in _KIND_BY_SUFFIX.items()
    for verb in ("forbid", "require")
}
_GROUP_HEADINGS = {"forbiddengroup": False, "requiredgroup": True}
_TIER_HEADINGS = ("addtemporal", "tierstructure")
_HEADINGS = (*_TIER_HEADINGS, "maxdegree", *_PAIR_HEADINGS, *_GROUP_HEADINGS)
_COMMENT_PREFIXES = ("//", "#", "%")
_TOKEN = re.compile(r'"((?:[^"]|"")+)"|(\S+)')
_UNQUOTED_COMMA = re.compile(r',(?=(?:[^"]*"[^"]*")*[^"]*$)')
_TIER_LINE = re.compile(r"(\d{1,9})([*-]{0,2})(?:[\s,;:]+|$)(.*)")


@dataclass(frozen=True)
class _Line:
    """A line of the file: `source` cites it in messages, and `text` is the part left to parse."""

    source: str
    text: str
    variables: Sequence[str]

    def create_error(self, message: str) -> InputError:
        """Return an InputError that cites this line before `message`."""
        return InputError(f"{self.source}: {message}")

    def resolve_names(self) -> list[list[str]]:
        """Return, for each token of the line, the variables that it matches."""
        return [self._match_token(token) for token in _iter_tokens(self.text, self.variables)]

    def _match_token(self, token: str) -> list[str]:
        """Return the variables that `token` matches, by name, in R's spelling or as a wildcard
        pattern. Raise InputError if there are none."""
        variables = self.variables
        if (name := resolve_r_name(token, variables)) in variables:
            return [name]
        if matches := [name for name in variables if matches_wildcard(name, token)]:
            return matches
        unquoted = [name for name in variables if token in name.split() and name in self.text]
        hint = f' Put quotes around "{unquoted[0]}".' if unquoted else ""
        raise self.create_error(format_unknown_name(token, variables, "variable") + hint)


def read_knowledge(path: Path, variables: Sequence[str]) -> Knowledge:
    """Return the premises in the knowledge file `path`, whose names must match `variables`.

    Each line gives one premise, whose `source` has the file name, the line number and the text.
    """
    sections = _read_sections(path, variables)
    premises = [
        *_parse_tiers(sections[name]) for name in sections if name.startswith(_TIER_HEADINGS)
    ]
    for heading, (kind, holds) in _PAIR_HEADINGS.items():
        premises += (_parse_pair(line, kind, holds) for line in sections[heading])
    for heading, holds in _GROUP_HEADINGS.items():
        premises += _parse_groups(sections[heading], holds)
    # As in Tetrad, a required edge overrides a claim that forbids it.
    overridden = {c.negation for p in premises for c in p.claims if c.holds and c.kind == Kind.EDGE}
    premises = [
        replace(premise, claims=tuple(c for c in premise.claims if c not in overridden))
        for premise in premises
    ]
    return (*premises, *map(_parse_max_degree, sections["maxdegree"]))


def format_knowledge_line(claim: Claim, to_all: bool = False) -> str:
    """Return `claim` as a self-contained line of a knowledge file, such as `forbiddirect A B`.

    If `to_all` is true, `claim.y` is replaced by `*`, which matches every other variable.
    """
    [heading] = (name for name, key in _PAIR_HEADINGS.items() if key == (claim.kind, claim.holds))
    names = claim.x.replace('"', '""'), "*" if to_all else claim.y.replace('"', '""')
    return " ".join([heading, *(f'"{n}"' if re.search(r'[\s",;]', n) else n for n in names)])


def _read_sections(path: Path, variables: Sequence[str]) -> dict[str, list[_Line]]:
    """Return the lines of the knowledge file `path` by heading, without comments and blank lines.

    Each `tierstructure` is a section of its own. Text before `/knowledge` is a title, and is
    ignored. `variables` serve to tell names from headings and comments.
    """
    sections: dict[str, list[_Line]] = {heading: [] for heading in _HEADINGS}
    heading, title_lines, is_comma_delimited = None, list[_Line](), False
    if not (content := read_text(path)).strip():
        raise InputError(f"{path} is empty.")
    for line_number, raw_text in enumerate(content.split("\n"), 1):
        text = raw_text.strip().rstrip(",;")
        source = f"{path.name}, line {line_number}: {' '.join(text.split())}"
        line = _Line(
            source, _UNQUOTED_COMMA.sub("\t", text) if is_comma_delimited else text, variables
        )
        keyword, *rest = re.split(r"[\s:]+", text.lower(), maxsplit=1)
        if not text or _is_comment(text, variables):
            continue
        if keyword == "/knowledge":
            title_lines, is_comma_delimited = [], "comma" in text.lower()
        elif keyword == "tierstructure":
            sections[heading := f"{keyword} {line_number}"] = []
        elif keyword in _HEADINGS and (keyword == "maxdegree" or not any(rest)):
            heading = keyword
            sections[heading] += [replace(line, text=value) for value in rest if value]
        elif keyword in _PAIR_HEADINGS and next(_iter_tokens(text, variables)) not in variables:
            sections[keyword].append(replace(line, text=line.text[len(keyword) :].lstrip(": \t")))
        elif heading is None and "from to" in " ".join(re.findall(r"\w+", text.lower())):
            raise line.create_error("give a list of arcs to --forbid or --require.")
        elif heading is None:
            title_lines.append(line)
        elif keyword.startswith(("forbid", "require")) and not any(rest):
            raise line.create_error(format_unknown_name(text, _HEADINGS, "heading"))
        else:
            sections[heading].append(line)
    if title_lines:
        raise title_lines[0].create_error(
            format_unknown_name(title_lines[0].text, _HEADINGS, "heading")
        )
    return sections


def _is_comment(text: str, variables: Sequence[str]) -> bool:
    """Return whether the line `text` is a comment.

    It is not if it starts with one of `variables`, such as `%fat`, or with a pattern for one.
    """
    token = next(_iter_tokens(text, variables), "")
    return text.startswith(_COMMENT_PREFIXES) and not any(
        re.match(rf"{re.escape(name)}(?![^\s,;])", text, re.IGNORECASE)
        or (re.search(r"\w", token) and matches_wildcard(name, token))
        for name in variables
    )


def _iter_tokens(text: str, variables: Sequence[str]) -> Iterator[str]:
    """Yield the unquoted tokens of `text`. Tabs separate them, and so do spaces, commas and
    semicolons that are neither in quotes nor part of one of `variables`."""
    for field in text.split("\t"):
        if field.strip() in variables:
            yield field.strip()
            continue
        for quoted, bare in _TOKEN.findall(field):
            if quoted or bare in variables:
                yield quoted.replace('""', '"') or bare
            else:
                yield from filter(None, re.split("[,;]", bare))


def _parse_tiers(lines: list[_Line]) -> Iterator[Premise]:
    """Yield a premise for each non-empty tier in `lines`: its variables cause no earlier ones.

    A `*` after the tier number also forbids edges within the tier. A `-` forbids edges from it
    into any later tier but the next.
    """
    parsed: list[tuple[_Line, int, str, list[str]]] = []
    assignments: dict[str, tuple[int, _Line]] = {}
    for line in lines:
        if not (match := _TIER_LINE.fullmatch(line.text)):
            raise line.create_error("a tier must start with its number, as in '1 age sex'.")
        tier = int(match[1])
        members = [*names for names in replace(line, text=match[3]).resolve_names()]
        for name in members:
            if assignments.setdefault(name, (tier, line))[0] != tier:
                raise line.create_error(
                    f"'{name}' is already in another tier ({assignments[name][1].source})."
                )
        parsed.append((line, tier, match[2], members))
    for line, tier, modifiers, members in parsed:
        earlier = [name for name, (other, _) in assignments.items() if other < tier]
        same_tier = [name for name, (other, _) in assignments.items() if other == tier]
        next_tier = min((other for _, other, _, _ in parsed if other > tier), default=tier)
        after_next = [name for name, (other, _) in assignments.items() if other > next_tier]
        forbidden_children = [
            *(same_tier if "*" in modifiers else []),
            *(after_next if "-" in modifiers else []),
        ]
        claims = build_pairwise_claims(Kind.ANCESTOR, members, earlier, holds=False)
        claims += build_pairwise_claims(Kind.EDGE, same_tier, forbidden_children, holds=False)
        if members:
            yield Premise(line.source, claims)


def _parse_pair(line: _Line, kind: Kind, holds: bool) -> Premise:
    """Return the premise that the relation `kind` is present (`holds`) or absent between the two
    names or wildcard patterns on `line`."""
    ends = line.resolve_names()
    claims = build_pairwise_claims(kind, ends[0], ends[1], holds=holds) if len(ends) == 2 else ()
    if not claims:
        raise line.create_error("expected two different names, 'from to'.")
    return Premise(line.source, claims)


def _parse_groups(lines: list[_Line], holds: bool) -> Iterator[Premise]:
    """Yield a premise for each two consecutive `lines`: every edge from a variable on the first to
    one on the second is required (`holds`) or forbidden."""
    if len(lines) % 2:
        raise lines[-1].create_error("a line of sources needs a line of targets below it.")
    for pair in zip(lines[::2], lines[1::2], strict=True):
        sources, targets = ([*names for names in line.resolve_names()] for line in pair)
        source = "; ".join(line.source for line in pair)
        yield Premise(source, build_pairwise_claims(Kind.EDGE, sources, targets, holds=holds))


def _parse_max_degree(line: _Line) -> Premise:
    """Return the premise that limits every variable's degree to the integer on `line`."""
    if not re.fullmatch("[0-9]{1,9}", line.text):
        raise line.create_error("expected a non-negative integer, as in 'maxdegree 3'.")
    return Premise(line.source, max_degree=int(line.text))
