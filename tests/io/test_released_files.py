"""Files written by each release load without loss in the current version.

`released/` has one directory per release, named by its commit. `result.json` and `statements.csv`
come from one run on three columns of examples/health.csv. `instruments.json` has an effect that
is estimated by an instrument, and `selection.json` a run with `--around`. `encodings/` is the
output of `copy-encodings`. Never regenerate or edit these files.
"""

import json
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pytest

from causal_asp import load, solve
from causal_asp.core.result_data import ResultData
from causal_asp.io.result_json_writer import render_json
from tests.oracles import make_random_statements

RELEASES_DIRECTORY = Path(__file__).parent / "released"
RELEASES = ["639fb82", "c5de6b8", "68a3b88"]
RESULT_FILES = [
    *(f"{release}/result.json" for release in RELEASES),
    "68a3b88/instruments.json",
    "68a3b88/selection.json",
]


def contains_all_fields(actual, expected):
    """Return whether the JSON value `actual` equals `expected`, but for extra keys at any depth."""
    if isinstance(expected, dict):
        return all(contains_all_fields(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return all(contains_all_fields(*pair) for pair in zip(actual, expected, strict=True))
    return actual == expected


@pytest.mark.parametrize("file_name", RESULT_FILES)
def test_stored_result_keeps_every_field_and_renders(file_name, tmp_path):
    path = RELEASES_DIRECTORY / file_name
    result = load(path)
    assert contains_all_fields(json.loads(render_json(result)), json.loads(path.read_text()))
    result.save(tmp_path / "report.html")
    for text in (str(result), (tmp_path / "report.html").read_text()):
        assert all(name in text for name in result.variables)


def test_stored_instrumental_variable_estimate_is_loaded():
    [effect] = load(RELEASES_DIRECTORY / "68a3b88/instruments.json").effects
    assert (effect.instruments, effect.regression.first_stage) == (("park_km",), 297.9)


def test_stored_column_selection_is_loaded():
    selection = load(RELEASES_DIRECTORY / "68a3b88/selection.json").selection
    assert [decision.column for decision in selection.taken] == ["stress", "sleep", "workload"]
    assert [decision.column for decision in selection.nearly] == ["noise33"]


@pytest.mark.parametrize("release", RELEASES)
def test_stored_statements_give_the_stored_cost(release):
    result = solve(RELEASES_DIRECTORY / release / "statements.csv", threads=1, strategy="usc")
    assert (result.input.statements, result.variables) == (6, ("workload", "stress", "sleep"))
    assert result.cost == load(RELEASES_DIRECTORY / release / "result.json").cost


@pytest.mark.parametrize("release", ["639fb82", "68a3b88"])
def test_stored_encodings_count_as_unedited_and_give_the_same_cost(release):
    statements = make_random_statements(np.random.default_rng(0), 4)
    result = solve(statements, encodings=RELEASES_DIRECTORY / release / "encodings", threads=1)
    assert (result.status, result.edits) == ("optimal", ())
    assert result.cost == solve(statements, threads=1, strategy="usc").cost > 0


def test_field_of_a_future_version_is_written_and_ignored_on_load(tmp_path):
    @dataclass(frozen=True)
    class FutureResultData(ResultData):
        added: tuple = (np.int64(1), np.bool_(True), np.float64("nan"))

    result = load(RELEASES_DIRECTORY / "639fb82/result.json")
    values = {field.name: getattr(result, field.name) for field in fields(ResultData)}
    (tmp_path / "future.json").write_text(text := render_json(FutureResultData(**values)))
    assert json.loads(text)["added"] == [1, True, "nan"]
    assert load(tmp_path / "future.json") == result
