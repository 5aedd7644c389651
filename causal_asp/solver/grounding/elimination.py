"""Encoding connection as CNF by eliminating one variable at a time.

The method is that of Hyttinen, Eberhardt and Järvisalo (UAI 2014). At each stage, a *link* stands
for a walk whose inner nodes are all eliminated. Eliminating Z joins two links that meet at Z:

    conditioning on Z     X --> Z <-- Y
    marginalising Z       X --- Z <-- Y,  X --- Z --- Y,  X --> Z --- Y,  X --> Z --- Z <-- Y
"""

from collections.abc import Collection, Iterable, Mapping
from functools import cache

from asp.ground_program import Completion
from causal_asp.core.errors import InputError
from causal_asp.core.problem import Query
from causal_asp.core.statements import list_mask_members

MAX_LINKS = 300_000  # pairs of variables, summed over the stages
TAIL, HEAD, ANY_MARK = range(3)

End = tuple[int, int]  # a variable index, and the mark of the link at that variable
Stage = tuple[int, int, int]  # bit masks of the remaining, conditioned and intervened variables


def encode_connections(
    queries: Collection[Query],
    variable_count: int,
    edge_literals: Mapping[tuple[int, End, End], int],
    completion: Completion,
) -> list[int]:
    """Return a CNF literal of `completion` for each of `queries`, true if its pair is connected.

    `edge_literals` maps (intervened mask, end, end) to the CNF literal of that edge. Raises
    `InputError` if the stages have more than `MAX_LINKS` links.
    """
    conjoin, disjoin = completion.encode_conjunction, completion.encode_disjunction
    final_stages = [(1 << x | 1 << y, given, intervened) for x, y, given, intervened in queries]
    last_eliminated = _plan_eliminations((mask for mask, _, _ in final_stages), variable_count)
    _check_size(final_stages, last_eliminated)

    @cache
    def encode_link(stage: Stage, first: End, second: End) -> int:
        """Return the literal of the link between the ends `first` and `second` at `stage`."""
        if first > second:
            return encode_link(stage, second, first)
        z = last_eliminated.get(stage[0])
        if z is None or stage[0].bit_count() > 2:  # the last step need not tell the marks apart
            for end, other in (first, second), (second, first):
                if end[1] == ANY_MARK:
                    return disjoin([encode_link(stage, (end[0], m), other) for m in (TAIL, HEAD)])
        if z is None:
            return edge_literals.get((stage[2], first, second)) or disjoin([])
        previous, head, tail = _get_previous_stage(stage, z), (z, HEAD), (z, TAIL)
        direct, onward = encode_link(previous, first, second), encode_link(previous, head, second)
        if stage[1] >> z & 1:
            return disjoin([direct, conjoin([encode_link(previous, first, head), onward])])
        after_loop = conjoin([encode_link(previous, tail, tail), onward])
        after_head = disjoin([encode_link(previous, tail, second), after_loop])
        after_tail = encode_link(previous, (z, ANY_MARK), second)
        via_head = conjoin([encode_link(previous, first, head), after_head])
        via_tail = conjoin([encode_link(previous, first, tail), after_tail])
        return disjoin([direct, via_head, via_tail])

    return [
        encode_link(stage, (query.x, ANY_MARK), (query.y, ANY_MARK))
        for stage, query in zip(final_stages, queries, strict=True)
    ]


def _get_previous_stage(stage: Stage, z: int) -> Stage:
    """Return the stage from which eliminating the variable `z` leads to `stage`."""
    return stage[0] | 1 << z, stage[1] & ~(1 << z), stage[2]


def _plan_eliminations(pair_masks: Iterable[int], variable_count: int) -> dict[int, int]:
    """Return a tree that leads from each of `pair_masks` to the set of all variables. It maps a bit
    mask of remaining variables to the variable that is eliminated last to reach it.

    Each level is a greedy covering design of the one below, so that queries share many stages.
    """
    last_eliminated: dict[int, int] = {}
    uncovered = set(pair_masks)
    while uncovered := uncovered - {(1 << variable_count) - 1}:
        mask = min(uncovered, key=lambda mask: (mask.bit_count(), mask))
        parents = (mask | 1 << z for z in range(variable_count) if not mask >> z & 1)
        coverings = (
            {child: z for z in list_mask_members(parent) if (child := parent ^ 1 << z) in uncovered}
            for parent in parents
        )
        last_eliminated |= (covered := max(coverings, key=len))
        uncovered = uncovered - covered.keys() | {mask | 1 << covered[mask]}
    return last_eliminated


def _check_size(stages: Collection[Stage], last_eliminated: Mapping[int, int]) -> None:
    """Raise `InputError` if the stages before `stages` have more than `MAX_LINKS` links."""
    link_count = 0
    while stages := {
        _get_previous_stage(stage, last_eliminated[stage[0]])
        for stage in stages
        if stage[0] in last_eliminated
    }:
        if (link_count := link_count + sum(s[0].bit_count() ** 2 for s in stages)) > MAX_LINKS:
            raise InputError(
                f"The WCNF file would be too large (more than {MAX_LINKS:,} elimination links). "
                "Lower max_given (--max-given) or select fewer columns (--columns)."
            )
