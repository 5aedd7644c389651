"""Causal graphs (directed mixed graphs), and claims about the relations between their nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations, permutations
from typing import Self

Pair = tuple[str, str]


@dataclass(frozen=True)
class Graph:
    """A causal graph that may have cycles and latent confounders (a directed mixed graph).

    Attributes
    ----------
    variables : tuple of str
        The names of the nodes.
    directed : tuple of (str, str)
        The directed edges, each as (cause, effect). They may form cycles.
    bidirected : tuple of (str, str)
        The pairs of variables that share a latent confounder.
    """

    variables: tuple[str, ...]
    directed: tuple[Pair, ...] = ()
    bidirected: tuple[Pair, ...] = ()

    @property
    def edge_count(self) -> int:
        """The number of directed and bidirected edges."""
        return len(self.directed) + len(self.bidirected)

    @classmethod
    def from_indices(
        cls,
        variables: Sequence[str],
        directed: Iterable[tuple[int, int]],
        bidirected: Iterable[tuple[int, int]],
    ) -> Self:
        """Return the graph whose `directed` and `bidirected` edges are pairs of indices into
        `variables`. Edges are deduplicated and sorted, so that equal graphs compare equal."""
        confounded = {(min(pair), max(pair)) for pair in bidirected}
        index_pairs = sorted(set(directed)), sorted(confounded)
        edges = (tuple((variables[x], variables[y]) for x, y in pairs) for pairs in index_pairs)
        return cls(tuple(variables), *edges)


class Kind(StrEnum):
    """The type of a relation between two variables x and y of a graph.

    Attributes
    ----------
    ANCESTOR
        x causes y, directly or indirectly: there is a directed path from x to y.
    EDGE
        x is a direct cause of y: x → y.
    CONFOUNDER
        x and y share a latent confounder: x ↔ y.
    LINKED
        No set of the other variables separates x and y. They need not share an edge.
    """

    ANCESTOR = "ancestor"
    EDGE = "edge"
    CONFOUNDER = "confounder"
    LINKED = "linked"

    @property
    def is_symmetric(self) -> bool:
        """Whether the relation is the same with x and y exchanged."""
        return self in (Kind.CONFOUNDER, Kind.LINKED)


@dataclass(frozen=True)
class Claim:
    """The assertion that a relation between two variables is present or absent in a graph.

    Attributes
    ----------
    kind : Kind
        The type of the relation.
    x, y : str
        The variables. For `ancestor` and `edge`, `x` is the cause.
    holds : bool, default True
        True if the relation is asserted to be present, and False if absent.
    """

    kind: Kind
    x: str
    y: str
    holds: bool = True

    @property
    def negation(self) -> Claim:
        """The same claim with `holds` inverted."""
        return Claim(self.kind, self.x, self.y, not self.holds)


def list_all_claims(variables: tuple[str, ...], kinds: Iterable[Kind] = tuple(Kind)) -> list[Claim]:
    """Return a positive claim for each of `kinds` and each ordered pair of `variables`.

    A symmetric kind is listed once per unordered pair.
    """
    return [
        Claim(kind, x, y)
        for kind in kinds
        for x, y in (combinations if kind.is_symmetric else permutations)(variables, 2)
    ]
