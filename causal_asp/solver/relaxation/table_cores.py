"""Unsatisfiable cores from the projection tables, for an integral LP solution.

The cuts are only some of the facets of a table, so an integral solution can have a projection that
is no row of the table. Looking it up takes a fraction of the time that clingo needs for a core.
"""

import numpy as np

from causal_asp.core.statements import Bools, Ints
from causal_asp.solver.relaxation.node import Node
from causal_asp.solver.relaxation.projection_tables import expand_table

MAX_PROJECTIONS = 10  # that are turned into cores, in each regime


def find_table_cores(node: Node, pattern: Bools, row_mask: Bools) -> list[Ints]:
    """Return sets of the merged rows in `row_mask` whose connections in `pattern` no graph has.

    `pattern` is the rounded LP solution of `node`. The encodings must have their builtin meaning.
    Each core is a greedy set cover: every row of the table differs from it in some column.
    """
    variables = node.relaxation.variable_index.statement_variables
    row_of_variable, is_separated = np.full(len(node.domain), -1), node.lp_solution >= 0.5
    row_of_variable[variables[row_mask]] = np.flatnonzero(row_mask)
    is_separated[variables] = ~pattern
    separators = [s for s in node.relaxation.separators if not s.projection_type.has_ancestry]
    cores: set[tuple[int, ...]] = set()
    for separator in separators[-1:]:
        table = expand_table(separator.projection_type, separator.graph_class)
        for projections, offsets in separator.projection_groups:
            is_listed = np.isin(_hash_rows(is_separated[projections + offsets]), _hash_rows(table))
            for columns in projections[~is_listed][:MAX_PROJECTIONS] + offsets:
                rows, core = row_of_variable[columns], []
                differs = (table != is_separated[columns]) & (rows >= 0)
                while differs.any():
                    core.append(column := differs.sum(axis=0).argmax())
                    differs = differs[~differs[:, column]]
                if not len(differs):
                    cores.add(tuple(np.sort(rows[core]).tolist()))
    return [np.array(core) for core in sorted(cores)]


def _hash_rows(rows: Bools) -> Ints:
    """Return a hash of each of `rows`. A collision can only hide a core."""
    row_bytes = np.packbits(rows, axis=1)
    return np.asarray(
        row_bytes @ np.random.default_rng(0).integers(1 << 50, size=row_bytes.shape[1])
    )
