"""Background knowledge: hard constraints on the graph, and their restriction to some variables.

>>> len(knowledge_of(Claim(Kind.EDGE, "dose", "pain"), tiers=[["age"], ["dose", "pain"]]))
3
"""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

from causal_asp.core.errors import InputError, check_known_names
from causal_asp.core.graph import Claim, Kind


@dataclass(frozen=True)
class Premise:
    """One item of background knowledge, such as a line of a knowledge file. It is a hard
    constraint, and the unit in which conflicts and explanations are reported.

    Attributes
    ----------
    source : str
        The text that identifies the premise in messages and results.
    claims : tuple of Claim
        Claims that every graph must satisfy.
    max_degree : int or None
        The maximum number of other variables with which a variable may share an edge of any type.
    rules : str
        ASP source text, which is treated like a file of user rules.
    """

    source: str
    claims: tuple[Claim, ...] = ()
    max_degree: int | None = None
    rules: str = ""

    def restrict_to(self, variables: Container[str]) -> Premise:
        """Return a copy with only the claims between `variables`. If any claim is dropped, so are
        the `rules`, which may mention its variables."""
        claims = tuple(c for c in self.claims if c.x in variables and c.y in variables)
        rules = self.rules if len(claims) == len(self.claims) else ""
        return replace(self, claims=claims, rules=rules)


Knowledge = tuple[Premise, ...]


def knowledge_of(
    *claims: Claim, tiers: Sequence[Sequence[str]] = (), max_degree: int | None = None
) -> Knowledge:
    """Build background knowledge for the `knowledge` parameter of `learn` and `solve`.

    Parameters
    ----------
    *claims : Claim
        Claims that every graph must satisfy.
    tiers : sequence of sequences of str, optional
        Groups of variables in temporal order, the earliest first. No variable may be an ancestor
        of a variable in an earlier tier.
    max_degree : int, optional
        The maximum number of other variables with which a variable may share an edge.

    Returns
    -------
    tuple of Premise
        One premise for each claim, one for each tier, and one for `max_degree`.

    Raises
    ------
    InputError
        If a tier is a single string, or a variable is in two tiers.
    """
    premises = [
        Premise(f"{'require' if c.holds else 'forbid'} {c.kind} {c.x} {c.y}", (c,)) for c in claims
    ]
    for index, tier in enumerate(tiers):
        if isinstance(tier, str):
            raise InputError(
                f"tiers[{index}] must be a list of names, such as ['{tier}'], got '{tier}'."
            )
        earlier_names = [name for earlier_tier in tiers[:index] for name in earlier_tier]
        if repeated_names := set(tier) & set(earlier_names):
            raise InputError(f"tiers: '{min(repeated_names)}' is in two tiers.")
        source = f"tier {index + 1}: {', '.join(tier)}"
        premises.append(
            Premise(source, build_pairwise_claims(Kind.ANCESTOR, tier, earlier_names, holds=False))
        )
    if max_degree is not None:
        premises.append(Premise(f"maximum degree {max_degree}", max_degree=max_degree))
    return tuple(premises)


def build_pairwise_claims(
    kind: Kind, sources: Iterable[str], targets: Sequence[str], *, holds: bool
) -> tuple[Claim, ...]:
    """Return `Claim(kind, x, y, holds)` for each x in `sources` and each other y in `targets`."""
    return tuple(Claim(kind, x, y, holds) for x in sources for y in targets if x != y)


def restrict_knowledge(
    knowledge: Knowledge, variables: Sequence[str], columns: Sequence[str]
) -> tuple[Knowledge, list[str]]:
    """Return `knowledge` restricted to `variables`, and the other columns that it mentions.

    `columns` are all columns of the table. A claim about any other name raises InputError.
    """
    excluded_columns, known_columns = dict[str, None](), set(columns)
    for premise in knowledge:
        names = dict.fromkeys(name for claim in premise.claims for name in (claim.x, claim.y))
        check_known_names(sorted(names.keys() - known_columns), columns, "variable", premise.source)
        excluded_columns |= {name: None for name in names if name not in variables}
    return tuple(premise.restrict_to(variables) for premise in knowledge), list(excluded_columns)
