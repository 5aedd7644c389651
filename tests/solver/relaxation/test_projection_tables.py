import numpy as np
import pytest

from causal_asp.solver.relaxation import projection_cuts, projection_types
from causal_asp.solver.relaxation.projection_tables import (
    derive_orbits,
    expand_table,
    list_tables,
    load_orbits,
)
from tests.solver.relaxation.test_relaxation import load_builtin_patterns


def make_table_param(projection_type, graph_class):
    """Return the pytest parameter for one table, marked as slow if it has 5 nodes."""
    marks = [pytest.mark.slow] if projection_type.size == 5 else []
    return pytest.param(
        projection_type, graph_class, id=f"{projection_type} {graph_class}", marks=marks
    )


@pytest.mark.parametrize(
    ("projection_type", "graph_class"),
    [make_table_param(*table_key) for table_key in list_tables()],
)
def test_stored_tables_equal_regenerated_tables(projection_type, graph_class):
    assert np.array_equal(
        load_orbits(projection_type, graph_class), derive_orbits(projection_type, graph_class)
    )


@pytest.mark.parametrize(
    ("projection_type", "expected_row_count"),
    [
        (projection_types.PLAIN_3, 11),
        (projection_types.PLAIN_4, 257),
        (projection_types.PLAIN_5, 26_016),
        (projection_types.LIFTED_3, 161),
        (projection_types.LIFTED_4, 6_624),
        (projection_types.LIFTED_5, 780_936),
    ],
    ids=str,
)
def test_tables_have_the_known_sizes(projection_type, expected_row_count):
    assert len(expand_table(projection_type, "cyclic")) == expected_row_count


def test_inequality_violated_by_a_table_row_is_not_used():
    patterns = load_builtin_patterns()
    too_strong = [
        pattern._replace(rhs=pattern.rhs + 1, verified_classes=()) for pattern in patterns
    ]
    assert (
        len(projection_cuts.expand_patterns(patterns, projection_types.PLAIN_4, "acyclic").rhs) > 0
    )
    assert (
        len(projection_cuts.expand_patterns(too_strong, projection_types.PLAIN_4, "acyclic").rhs)
        == 0
    )
