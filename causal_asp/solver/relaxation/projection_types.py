"""The types of k-variable projection, and their columns.

A *projection* restricts the relaxation to the statements among k nodes, with one fixed set of other
nodes added to every conditioning set. Each of its columns is one 0/1 variable. The encodings call a
projection a face, and `encodings/faces.lp` defines the meaning of each column.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from causal_asp.core.statements import Ints, list_mask_members


class AtomType(IntEnum):
    """What a column states about its nodes x and y and its set."""

    SEPARATED = 0  # x < y are separated by the set
    ANCESTOR_OF_SET = 1  # x (equal to y) is an ancestor of the set
    HAS_PARENT_OUTSIDE_SET = 2  # x (equal to y) has a parent outside the set
    PARENT = 3  # x → y

    @property
    def predicate(self) -> str:
        """The name of the predicate for this atom type in `encodings/faces.lp`."""
        return ("separated", "above", "open", "parent")[self]


class ProjectionColumn(NamedTuple):
    """One column of a projection, over the nodes 0 to k − 1.

    `regime` is 1 for the second regime of a coupled projection, and 0 otherwise.
    """

    atom: AtomType
    regime: int
    x: int
    y: int
    set_mask: int

    def permute_nodes(self, permutation: tuple[int, ...]) -> ProjectionColumn:
        """Return this column with each node i replaced by `permutation[i]`."""
        x, y = permutation[self.x], permutation[self.y]
        if self.atom == AtomType.SEPARATED:
            x, y = sorted((x, y))
        set_mask = sum(1 << permutation[member] for member in list_mask_members(self.set_mask))
        return ProjectionColumn(self.atom, self.regime, x, y, set_mask)


@dataclass(frozen=True)
class ProjectionType:
    """The columns of a projection on `size` nodes.

    `has_ancestry` adds whether each node is an ancestor of each set. A type that `is_coupled` spans
    two regimes, the second with node 0 also intervened on. `has_parents` adds the parent columns
    that distinguish DAGs. `str()` gives the name used by `--without` and in `tables.npz`.
    """

    size: int
    has_ancestry: bool = False
    is_coupled: bool = False
    has_parents: bool = False

    def __str__(self) -> str:
        suffix = "coupled" if self.is_coupled else "parents" if self.has_parents else "lifted"
        return f"{self.size}-{suffix if self.has_ancestry else 'plain'}"

    @cached_property
    def columns(self) -> list[ProjectionColumn]:
        """The columns, in the order used by the projection tables."""
        nodes = range(self.size)
        atoms = [(AtomType.SEPARATED, x, y) for x, y in combinations(nodes, 2)]
        atoms += [(AtomType.ANCESTOR_OF_SET, z, z) for z in nodes if self.has_ancestry]
        atoms += [(AtomType.HAS_PARENT_OUTSIDE_SET, z, z) for z in nodes if self.has_parents]
        return [
            ProjectionColumn(atom, regime, x, y, set_mask)
            for regime in range(1 + self.is_coupled)
            for atom, x, y in atoms
            for set_mask in range(1 << self.size)
            if not set_mask & (1 << x | 1 << y)
        ] + [
            ProjectionColumn(AtomType.PARENT, 0, x, y, 0)
            for x, y in permutations(nodes, 2)
            if self.has_parents
        ]

    @cached_property
    def column_indices(self) -> dict[ProjectionColumn, int]:
        """The index of each column in `columns`."""
        return {column: index for index, column in enumerate(self.columns)}

    @cached_property
    def symmetries(self) -> Ints:
        """The index of each column's image under each node permutation, shape (permutation_count,
        column_count). For a coupled type, node 0 stays fixed.
        """
        node_permutations = [
            permutation
            for permutation in permutations(range(self.size))
            if not (self.is_coupled and permutation[0])
        ]
        return np.array(
            [
                [self.column_indices[column.permute_nodes(permutation)] for column in self.columns]
                for permutation in node_permutations
            ]
        )


PLAIN_3, PLAIN_4, PLAIN_5 = ProjectionType(3), ProjectionType(4), ProjectionType(5)
LIFTED_3, LIFTED_4, LIFTED_5 = (ProjectionType(size, has_ancestry=True) for size in (3, 4, 5))
COUPLED_3 = ProjectionType(3, has_ancestry=True, is_coupled=True)
PARENTS_3 = ProjectionType(3, has_ancestry=True, has_parents=True)
PROJECTION_TYPES = (PLAIN_3, LIFTED_3, COUPLED_3, PARENTS_3, PLAIN_4, LIFTED_4, PLAIN_5, LIFTED_5)
