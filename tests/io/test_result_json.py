"""Writing and reading the JSON result."""

import json
import math

import pytest

from causal_asp import InputError, Status, load
from causal_asp.io.result_json_writer import render_json
from tests.results import (
    SPECIAL_CHARACTER_NAMES,
    add_optional_outputs,
    make_result_with_all_marks,
    make_result_without_graph,
)

RESULT = add_optional_outputs(make_result_with_all_marks(SPECIAL_CHARACTER_NAMES))


@pytest.mark.parametrize(
    "result",
    [
        RESULT,
        RESULT.one_graph(),
        make_result_without_graph(Status.INFEASIBLE, lower_bound=math.inf),
    ],
)
def test_saved_result_survives_a_round_trip(result, tmp_path):
    result.save(tmp_path / "result.json")
    assert load(tmp_path / "result.json") == result


def test_the_document_is_strict_json_in_the_documented_shape():
    document = json.loads(
        render_json(add_optional_outputs(make_result_with_all_marks())), parse_constant=pytest.fail
    )
    assert (document["format"], document["status"], document["cost"]) == (1, "optimal", 12.5)
    assert document["graph"]["bidirected"] == [["B", "C"]]
    assert {"low": "-inf", "high": "-inf"} in [f["score"] for f in document["features"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_output_redirected_by_powershell_loads(encoding, tmp_path):
    (tmp_path / "result.json").write_text(render_json(RESULT), encoding)
    assert load(tmp_path / "result.json") == RESULT


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "format"),
        ('"status": "optimal"', '"status": "best"', "field status"),
        ('"cost": 12.5,', '"cost": 12.5', "line 7"),
        ('"cost": 12.5,', '"cost": null,', "cost"),
        ('[["B", "C"]]', '[["B", "Z"]]', "'Z'"),
        ('[["B", "C"]]', '[["B", "B"]]', "itself"),
    ],
)
def test_corrupt_result_error_names_the_cause(old, new, message, tmp_path):
    (tmp_path / "result.json").write_text(
        render_json(make_result_with_all_marks()).replace(old, new)
    )
    with pytest.raises(InputError, match=message):
        load(tmp_path / "result.json")
