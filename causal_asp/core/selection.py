"""The columns selected from a wide table, and the reason for each. See docs/wide.md."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from causal_asp.core.errors import format_list
from causal_asp.core.graph import Claim, Kind, Pair
from causal_asp.core.knowledge import Knowledge


@dataclass(frozen=True)
class ColumnRequirements:
    """The options of a run that name columns, which the selection must take into account.

    `effects` are the requested (cause, outcome) pairs, and `why` the claims to explain.
    `knowledge` takes the column names and returns the user's background knowledge.
    `covariates` selects the columns that the effects are adjusted for.
    """

    effects: Sequence[Pair] = ()
    why: Sequence[Claim] = ()
    knowledge: Callable[[Sequence[str]], Knowledge] = lambda columns: ()
    covariates: str | Sequence[str] = ()


class SelectionReason(StrEnum):
    """Why a column was selected or rejected.

    Each value is a phrase that the names in `ColumnDecision.others` complete. The values are
    stored in JSON results, so they must not change.
    """

    NAMED = "named by you"
    CONFOUNDER = "related to both"
    BLANKET = "related to"
    NEIGHBOUR = "related in turn to"
    FILLER = "only as a second variable, since nothing beyond chance is related to"
    OVER_LIMIT = "less related than those taken to"
    MISSING_VALUES = "with too many gaps, though related to"
    DETERMINED = "adding nothing to"
    NOT_SIGNIFICANT = "perhaps only by chance related to"


# The text for users, where it differs from the stored value.
_REASON_TEXTS = {
    SelectionReason.FILLER: "only as a second variable, as no column is significantly related to",
    SelectionReason.OVER_LIMIT: "over the limit on variables, though related to",
    SelectionReason.MISSING_VALUES: "with too many missing values, though related to",
    SelectionReason.DETERMINED: "redundant given",
    SelectionReason.NOT_SIGNIFICANT: "not significantly related to",
}


@dataclass(frozen=True)
class ColumnDecision:
    """The reason for selecting or rejecting one column.

    Attributes
    ----------
    column : str
        The name of the column.
    reason : SelectionReason
        Why it was selected or rejected.
    others : tuple of str
        The columns to which `reason` refers.
    p_value : float or None
        The p-value of its association with `others` at the time of the decision, if it was tested.
    """

    column: str
    reason: SelectionReason
    others: tuple[str, ...] = ()
    p_value: float | None = None


@dataclass(frozen=True)
class Selection:
    """The subset of a wide table's columns that a run analysed.

    Attributes
    ----------
    around : tuple of str
        The target columns, whose Markov blankets were selected.
    columns : int
        The number of columns from which the selection was made.
    taken : tuple of ColumnDecision
        The selected columns.
    nearly : tuple of ColumnDecision
        The candidates that were rejected.
    rim : tuple of str
        The boundary: the selected columns that depend on an unselected one, given all the others
        that were selected.
    """

    around: tuple[str, ...]
    columns: int
    taken: tuple[ColumnDecision, ...]
    nearly: tuple[ColumnDecision, ...]
    rim: tuple[str, ...]

    def is_at_boundary(self, kind: Kind, x: str, y: str) -> bool:
        """Return whether an unselected column may explain the relation `kind` between `x` and `y`.

        That needs both on the boundary. Ancestral relations do not depend on the selection, and
        the links of a target column were tested given its whole Markov blanket.
        """
        is_invariant = kind == Kind.ANCESTOR or (kind == Kind.LINKED and {x, y} & {*self.around})
        return not is_invariant and x in self.rim and y in self.rim

    def iter_notes(self) -> Iterator[str]:
        """Yield sentences that name the selected, the rejected and the boundary columns."""
        yield (
            f"Selected {len(self.taken)} of {self.columns:,} columns: "
            f"{_format_decisions(self.taken, 40)}."
        )
        if self.nearly:
            yield f"Rejected candidates: {_format_decisions(self.nearly, 8)}."
        if len(boundary := [name for name in self.rim if name not in self.around]) > 1:
            yield (
                f"A link or latent confounder between two of {', '.join(boundary)} may be due to "
                "a column that was left out, so it is not reported as a finding."
            )


def _format_decisions(decisions: Sequence[ColumnDecision], max_names: int) -> str:
    """Return the columns of `decisions` grouped by reason, with up to `max_names` per group."""
    groups: dict[str, list[str]] = {}
    for decision in decisions:
        phrase = _REASON_TEXTS.get(decision.reason, decision.reason)
        label = f"{phrase} {' and '.join(decision.others)}".strip()
        groups.setdefault(label, []).append(decision.column)
    return "; ".join(
        f"{format_list(names, max_names)} ({label})" for label, names in groups.items()
    )
