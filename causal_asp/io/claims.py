"""A parser for claims such as `A causes B`, as `--why`, `--forbid` and `--effect` take them."""

import re
from collections.abc import Sequence

from causal_asp.core.errors import InputError
from causal_asp.core.graph import Claim, Kind, Pair

EffectsArgument = str | Sequence[str | Pair]

RELATIONS = {"causes": Kind.ANCESTOR, "->": Kind.EDGE, "<->": Kind.CONFOUNDER, "--": Kind.LINKED}
CLAIM_SYNTAX = "'A causes B', 'A -> B' (direct cause), 'A <-> B' (confounder) or 'A -- B' (link)"

_RELATION = r"<--?>|--?>|<--?|--|(?<=\s)causes(?=\s)"
_NAME = rf'"(?:[^"]|"")+"|(?!["\s])(?:(?!{_RELATION}).)+?'
CLAIM_PATTERN = re.compile(rf"\s*({_NAME})\s*({_RELATION})\s*({_NAME})\s*")


def parse_claim(text: str, flag: str = "--why") -> Claim:
    """Return the claim in `text`, such as `A causes B`, `A -> B`, `A <-> B` or `A -- B`.

    Names may be in double quotes. Any other text raises an InputError that names the option `flag`.
    """
    if not (match := CLAIM_PATTERN.fullmatch(text)):
        raise InputError(
            f"Cannot read {flag} {text!r}. Write {CLAIM_SYNTAX}. "
            "Put a name in double quotes if it contains one of these symbols or the word 'causes'."
        )
    x, relation, y = match.groups()
    if relation in ("<-", "<--"):
        x, relation, y = y, "->", x
    relation = relation.replace("-->", "->")  # the notation of Tetrad and of our own reports
    return Claim(RELATIONS[relation], _unquote_name(x), _unquote_name(y))


def parse_effects(effects: EffectsArgument) -> tuple[Pair, ...]:
    """Return the distinct (cause, outcome) pairs in `effects`, in order.

    `effects` is a text such as `X -> Y`, or a sequence of such texts and of pairs of names.
    Anything else raises InputError.
    """
    pairs = []
    for effect in [effects] if isinstance(effects, str) else effects:
        claim = convert_to_claim(effect)
        if claim is None or claim.kind.is_symmetric:
            raise InputError(f"Cannot read --effect {effect!r}. Write 'X -> Y', in quotes.")
        pairs.append((claim.x, claim.y))
    return tuple(dict.fromkeys(pairs))


def convert_to_claim(item: object) -> Claim | None:
    """Return the claim in the text `item`, or the edge if it is a pair of names, or else None."""
    if isinstance(item, tuple | list) and len(item) == 2:
        return Claim(Kind.EDGE, str(item[0]), str(item[1]))
    return parse_claim(item) if isinstance(item, str) and CLAIM_PATTERN.fullmatch(item) else None


def _unquote_name(name: str) -> str:
    """Return `name` without its enclosing double quotes, if any, inside which `""` is one quote."""
    return name[1:-1].replace('""', '"') if name.startswith('"') else name
