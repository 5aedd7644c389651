"""Conversion of every accepted form of background knowledge to premises. See docs/knowledge.md.

The forms are knowledge files, tiers, claims as text, bnlearn's blacklists and whitelists, and
causal-learn's BackgroundKnowledge.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

lazy from causallearn.graph.GraphNode import GraphNode
lazy from clingo import String

from causal_asp.core.errors import InputError, NoteCallback, format_unknown_name
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.knowledge import Knowledge, Premise, build_pairwise_claims, knowledge_of
from causal_asp.io.bnlearn_graph import Arcs, parse_arc_list
from causal_asp.io.claims import CLAIM_SYNTAX, convert_to_claim
from causal_asp.io.knowledge_file import read_knowledge
from causal_asp.io.text import parse_nonempty_rows, read_text
lazy from causal_asp.io.tables.table import resolve_columns

TiersArgument = str | Sequence[str | Sequence[str]]
RelationsArgument = Any  # a claim as text, a pair, a path or a DataFrame, or a list of those


@dataclass(frozen=True)
class KnowledgeArguments:
    """The keyword arguments that give background knowledge, before the variables are known."""

    knowledge: object = None
    tiers: TiersArgument = ()
    forbid: RelationsArgument = ()
    require: RelationsArgument = ()


def resolve_knowledge(
    knowledge: object, variables: Sequence[str], note: NoteCallback = lambda _: None
) -> Knowledge:
    """Return the premises on `variables` that `knowledge` specifies.

    `knowledge` is None, the path of a knowledge file, one or more premises, causal-learn's
    BackgroundKnowledge, or `KnowledgeArguments`; anything else raises InputError. `note` receives
    warnings for the user.
    """
    if isinstance(knowledge, KnowledgeArguments):
        return (
            *resolve_knowledge(knowledge.knowledge, variables),
            *_resolve_tiers(knowledge.tiers, variables),
            *_resolve_relations(knowledge, variables, note),
        )
    if isinstance(knowledge, str | os.PathLike):
        if "\n" in str(knowledge):
            raise InputError("knowledge must be the path of a file, got text with several lines.")
        return read_knowledge(Path(knowledge), variables)
    if hasattr(knowledge, "tier_value_map"):
        return tuple(_convert_causal_learn_knowledge(knowledge, variables))
    premises = tuple(_to_iterable(knowledge))
    if invalid_items := [item for item in premises if not isinstance(item, Premise)]:
        raise InputError(
            "knowledge must be the path of a knowledge file, Premises or causal-learn's "
            f"BackgroundKnowledge, got {type(invalid_items[0]).__name__}. "
            "Pass arcs to forbid or require."
        )
    return premises


def _resolve_tiers(tiers: TiersArgument, variables: Sequence[str]) -> Knowledge:
    """Return the premises for `tiers`, a text such as `age,sex < dose` or a list of tiers.

    Names, wildcards and ranges are matched against `variables`. A single tier raises InputError.
    """
    resolved_tiers = [
        resolve_columns(tier, variables, "--tiers")
        for part in ([tiers] if isinstance(tiers, str) else tiers or ())
        for tier in (_split_tiers(part, variables) if isinstance(part, str) else [part])
    ]
    if tiers and len([tier for tier in resolved_tiers if tier]) < 2:
        raise InputError(
            "--tiers needs two tiers or more, the earliest first, as in 'age,sex < dose'; "
            f"got {tiers!r}."
        )
    return knowledge_of(tiers=resolved_tiers)


def _split_tiers(text: str, variables: Sequence[str]) -> list[str]:
    """Return `text` split at each `<`, `;` or `|` that is not part of a name in `variables`."""
    protected_names = sorted(
        (name for name in variables if re.search("[<;|]", name)), key=len, reverse=True
    )
    return re.findall(f"(?:{'|'.join([*map(re.escape, protected_names), '[^<;|]'])})+", text)


def _resolve_relations(
    arguments: KnowledgeArguments, variables: Sequence[str], note: NoteCallback
) -> Iterator[Premise]:
    """Yield the premises on `variables` for `arguments.forbid` and `arguments.require`.

    Each item is a claim as text, a pair of names, or a list of arcs as a DataFrame or a file.
    `note` receives warnings for the user.
    """
    arcs: dict[str, Arcs] = {"--forbid": {}, "--require": {}}
    for flag, relations in zip(arcs, (arguments.forbid, arguments.require), strict=True):
        for item in _to_iterable(relations):
            if hasattr(item, "columns"):
                rows = [item if "from" in item else ["from", "to"], *item.dropna(how="all").values]
                cells = {f"row {index}": [*map(str, row)] for index, row in enumerate(rows)}
                arcs[flag] |= parse_arc_list(cells, flag, variables)
            elif isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.isfile(item)):
                path = Path(item)
                arcs[flag] |= parse_arc_list(
                    parse_nonempty_rows(read_text(path), path), path.name, variables
                )
            else:
                yield _parse_relation(item, flag, variables)
    yield from _convert_arc_lists(arcs["--forbid"], arcs["--require"], note)


def _convert_arc_lists(blacklist: Arcs, whitelist: Arcs, note: NoteCallback) -> Iterator[Premise]:
    """Yield the premises for `blacklist` and `whitelist`, with bnlearn's semantics.

    The whitelist overrides the blacklist. An arc that is whitelisted in one direction is forbidden
    in the other, and one that is whitelisted in both needs an edge in either. `note` receives a
    warning if a pair is blacklisted in both directions, since it may still be confounded.
    """
    blacklist = {arc: source for arc, source in blacklist.items() if arc not in whitelist}
    if two_way_pairs := [f"{x} and {y}" for x, y in blacklist if x < y and (y, x) in blacklist]:
        note(
            f"Unlike in bnlearn, a pair that is blacklisted both ways, such as {two_way_pairs[0]}, "
            "may share a latent confounder. To exclude that, use --forbid 'A -- B' or --model dag."
        )
    for (x, y), source in blacklist.items():
        yield Premise(source, (Claim(Kind.EDGE, x, y, holds=False),))
    for (x, y), source in whitelist.items():
        if (y, x) not in whitelist:
            yield Premise(source, (Claim(Kind.EDGE, x, y), Claim(Kind.EDGE, y, x, holds=False)))
        elif x < y:
            rule = f":- not edge({String(x)},{String(y)}), not edge({String(y)},{String(x)})."
            yield Premise(source, (Claim(Kind.LINKED, x, y),), rules=rule)


def _to_iterable(value: Any) -> Iterable[Any]:
    """Return `value` as an iterable of items: None has none, and a string, a DataFrame or a
    non-iterable object is a single item."""
    if value is None:
        return []
    is_single_item = (
        isinstance(value, str) or hasattr(value, "columns") or not isinstance(value, Iterable)
    )
    return [value] if is_single_item else value


def _parse_relation(item: object, flag: str, variables: Sequence[str]) -> Premise:
    """Return the premise for `item`, a claim as text or a (cause, effect) pair for an edge.

    `flag` is "--require" or "--forbid". Either side may be a list or a pattern of `variables`.
    """
    if (claim := convert_to_claim(item)) is None:
        raise InputError(f"{flag} {item!r} is neither a file nor one of {CLAIM_SYNTAX}.")
    text = item if isinstance(item, str) else f"{claim.x} -> {claim.y}"
    sources, targets = (resolve_columns(names, variables, flag) for names in (claim.x, claim.y))
    claims = build_pairwise_claims(claim.kind, sources, targets, holds=flag == "--require")
    if not claims:
        raise InputError(f"{flag} {text!r} needs two different variables.")
    return Premise(f"{flag} '{text}'", claims)


def _convert_causal_learn_knowledge(knowledge: Any, variables: Sequence[str]) -> Iterator[Premise]:
    """Yield the premises for the tiers and edge rules of `knowledge`, a BackgroundKnowledge.

    Its nodes are named either like `variables` or, by position, X1, X2 and so on, as in
    causal-learn. Any other node name raises InputError.
    """
    rules = [*knowledge.forbidden_rules_specs, *knowledge.required_rules_specs]
    node_names = {node.get_name() for nodes in (knowledge.tier_value_map, *rules) for node in nodes}
    pairs = [*knowledge.forbidden_pattern_rules_specs, *knowledge.required_pattern_rules_specs]
    positional_names = [f"X{index + 1}" for index in range(len(variables))]

    def find_unknown_names(names: Sequence[str]) -> list[str]:
        """Return the node names and the patterns in `knowledge` that match none of `names`."""
        unmatched = [p for pair in pairs for p in pair if not any(re.match(p, n) for n in names)]
        return sorted([*node_names.difference(names), *unmatched])

    unknown_names = find_unknown_names(variables)
    if unknown_names and (
        find_unknown_names(positional_names) or set(variables) & set(positional_names)
    ):
        raise InputError(
            f"BackgroundKnowledge: {format_unknown_name(unknown_names[0], variables, 'variable')}"
        )
    labels = positional_names if unknown_names else variables
    nodes = dict(zip(variables, map(GraphNode, labels), strict=True))
    tier = {name: knowledge.tier_value_map.get(node) for name, node in nodes.items()}
    tier_numbers = sorted(set(tier.values()) - {None})
    yield from knowledge_of(
        tiers=[[name for name in tier if tier[name] == number] for number in tier_numbers]
    )
    for x, y in permutations(variables, 2):
        if knowledge.is_required(nodes[x], nodes[y]):
            yield from knowledge_of(Claim(Kind.EDGE, x, y))
        is_in_later_tier = tier[x] in tier_numbers and tier[y] in tier_numbers and tier[x] > tier[y]
        if knowledge.is_forbidden(nodes[x], nodes[y]) and not is_in_later_tier:
            yield from knowledge_of(Claim(Kind.EDGE, x, y, holds=False))
