"""Parsing the output of MaxSAT solvers."""

import pytest

from asp.maxsat import SolverOutput


@pytest.mark.parametrize(
    "output",
    [
        "o 9\nv 1001\no 7\nv 0110\ns OPTIMUM FOUND",
        "v 1001\no 9\nv 01\nv 10\no 7",
        "v 1001\nv 0110",
        "v 1 -2 -3 4\nv -1 2\nc more\nv 3 -4",
        "v 1 4 0\r\nv 2 3 0\r\n",
    ],
)
def test_the_last_of_several_models_is_parsed(output):
    assert SolverOutput.from_text(output, variable_count=4).true_variables == {2, 3}
