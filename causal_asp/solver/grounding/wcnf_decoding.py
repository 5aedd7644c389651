"""Decoding a MaxSAT model into a graph, using the comments that `wcnf_export.py` writes."""

import json
from collections.abc import Iterable, Set

from asp.maxsat import Formula
from causal_asp.core.graph import Graph, Kind


def decode_cost(formula: Formula, formula_cost: int) -> int:
    """Return the cost at priority 0, in thousandths, of a model that costs `formula_cost`."""
    for comment in formula.comments:
        if comment.startswith("cost "):
            divisor, modulus, shift = map(int, comment.split()[1:])
            return formula_cost // divisor % modulus + shift
    return formula_cost


def decode_graph(formula: Formula, true_variables: Set[int]) -> Graph:
    """Return the graph that the model `true_variables` of `formula` encodes. Raises `ValueError` if
    the comments of `formula` have no variable map.
    """
    entries = [comment.partition(" ")[::2] for comment in formula.comments]
    [names] = (json.loads(rest) for key, rest in entries if key == "variables")

    def iter_edges(kind: Kind) -> Iterable[tuple[int, int]]:
        """Yield the variable indices of each edge of `kind` that is true in the model."""
        for number, ends in (rest.split(" ", 1) for key, rest in entries if key == kind):
            if int(number) in true_variables:
                x, y = json.loads(ends)
                yield names.index(x), names.index(y)

    return Graph.from_indices(names, iter_edges(Kind.EDGE), iter_edges(Kind.CONFOUNDER))
