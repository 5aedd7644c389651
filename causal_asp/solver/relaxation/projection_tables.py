"""The feasible 0/1 assignments of each projection type, for each graph class.

Assignments that differ only by a permutation of the nodes form an *orbit*, and `tables.npz` stores
one representative per orbit. clingo derives them from `encodings/faces.lp`. To regenerate the file:

    python -m causal_asp.solver.relaxation.projection_tables
"""

from functools import cache
from pathlib import Path

import clingo
import numpy as np
from numpy.typing import NDArray

from causal_asp.core.settings import Model, Separation
from causal_asp.core.statements import Bools
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY
from causal_asp.solver.relaxation.projection_types import (
    LIFTED_5,
    PROJECTION_TYPES,
    AtomType,
    ProjectionColumn,
    ProjectionType,
)

TABLES_PATH = Path(__file__).with_name("tables.npz")


def select_table_class(
    projection_type: ProjectionType, model: Model, separation: Separation
) -> str:
    """Return the graph class whose table for `projection_type` is valid under `model` and
    `separation`.

    A projection marginalises the other nodes, so a DAG can appear confounded, and uses the acyclic
    table unless the type has parent columns.
    """
    is_sigma = model == Model.CYCLIC and separation == Separation.SIGMA
    if projection_type.has_parents:
        return "dag"
    # The cyclic table is a superset, of about the same size.
    if projection_type == LIFTED_5 and is_sigma:
        return "cyclic"
    if is_sigma and projection_type.has_ancestry:
        return "sigma"
    # σ-separation yields the same independence models as acyclic graphs.
    return (
        "cyclic"
        if projection_type.is_coupled or (model == Model.CYCLIC and not is_sigma)
        else "acyclic"
    )


def list_tables() -> list[tuple[ProjectionType, str]]:
    """Return the (projection type, graph class) pair of every stored table."""
    cases = (
        (projection_type, select_table_class(projection_type, model, separation))
        for projection_type in PROJECTION_TYPES
        for model in Model
        for separation in Separation
    )
    return list(dict.fromkeys(cases))


@cache
def load_orbits(projection_type: ProjectionType, graph_class: str) -> Bools:
    """Return the stored orbit representatives of `projection_type` for `graph_class`, shape
    (orbit_count, column_count).
    """
    with np.load(TABLES_PATH) as tables:
        return _unpack_rows(tables[f"{projection_type} {graph_class}"], projection_type)


@cache
def load_orbit_matrix(projection_type: ProjectionType, graph_class: str) -> NDArray[np.float32]:
    """Return the transpose of `load_orbits` as float32, shape (column_count, orbit_count)."""
    # Sums of small integers are exact in float32, whose matrix products are much faster.
    return load_orbits(projection_type, graph_class).T.astype(np.float32)


@cache
def expand_table(projection_type: ProjectionType, graph_class: str) -> Bools:
    """Return all feasible assignments of `projection_type` for `graph_class`, one per row: the
    distinct node permutations of the stored representatives.
    """
    return _unpack_rows(
        np.unique(_pack_permuted_rows(load_orbits(projection_type, graph_class), projection_type)),
        projection_type,
    )


def derive_orbits(projection_type: ProjectionType, graph_class: str) -> Bools:
    """Enumerate the assignments of `projection_type` for `graph_class` with clingo, and return the
    lexicographically smallest of each orbit, shape (orbit_count, column_count).
    """
    type_constants = (
        f"-clifted={projection_type.has_ancestry:d}",
        f"-ccoupled={projection_type.is_coupled:d}",
    )
    constants = (
        f"-ck={projection_type.size}",
        f"-cclass={graph_class}",
        *type_constants,
        "-csorted=1",
    )
    control = clingo.Control(["-n0", "--project=show", *constants])
    control.load(str(ENCODINGS_DIRECTORY / "faces.lp"))
    control.ground([("base", [])])
    column_indices = {
        _to_symbol(column): index for column, index in projection_type.column_indices.items()
    }
    rows = []
    with control.solve(yield_=True) as models:
        for model in models:
            rows.append(np.zeros(len(column_indices), np.bool_))
            rows[-1][[column_indices[symbol] for symbol in model.symbols(shown=True)]] = True
    representatives = np.sort(_pack_permuted_rows(np.array(rows), projection_type), axis=0)[0]
    return _unpack_rows(np.unique(representatives), projection_type)


def _pack_permuted_rows(assignments: Bools, projection_type: ProjectionType) -> NDArray[np.void]:
    """Return each row of `assignments` under each node permutation of `projection_type`, packed
    into one sortable scalar, shape (permutation_count, row_count).
    """
    packed = np.stack(
        [
            np.packbits(assignments.take(permutation, axis=1), axis=1)
            for permutation in projection_type.symmetries
        ]
    )
    return packed.view(f"V{packed.shape[2]}")[:, :, 0]


def _unpack_rows(packed: NDArray[np.void | np.uint8], projection_type: ProjectionType) -> Bools:
    """Return the bit-packed rows `packed` as a Boolean matrix with the columns of
    `projection_type`.
    """
    rows = packed.view(np.uint8).reshape(len(packed), -1)
    return np.unpackbits(rows, axis=1, count=len(projection_type.columns)).view(np.bool_)


def _to_symbol(column: ProjectionColumn) -> clingo.Symbol:
    """Return the atom that represents `column` in `encodings/faces.lp`."""
    return clingo.Function(AtomType(column.atom).predicate, [*map(clingo.Number, column[1:])])


if __name__ == "__main__":
    packed = {f"{s} {c}": np.packbits(derive_orbits(s, c), axis=1) for s, c in list_tables()}
    np.savez_compressed(TABLES_PATH, allow_pickle=False, **packed)
