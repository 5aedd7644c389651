import math
import re
from dataclasses import replace

import pytest

from causal_asp import (
    Basis,
    Claim,
    Effect,
    Explanation,
    Graph,
    Kind,
    Model,
    Score,
    Settings,
    Status,
    Verdict,
)
from causal_asp.report.sections import format_score
from tests.results import (
    SPECIAL_CHARACTER_NAMES,
    add_optional_outputs,
    make_result_with_all_marks,
    make_result_without_graph,
    make_summary_result,
    render_on_one_line,
)

RESULT = make_result_with_all_marks()


def test_effects_come_first_and_optimality_last():
    text = render_on_one_line(replace(RESULT, effects=(Effect("C", "D"),)))
    parts = ["Effect of C on D", "Findings", "A o-> C B <-> C", "Caveats", "Proved optimal"]
    assert [text.index(part) for part in parts] == sorted(map(text.index, parts))
    assert "C --> D E --- F G o-o H D <?> H adjacent in some graphs" in text
    assert "C causes D (direct)." in text
    assert "E causes F (direct). F causes E (direct)." in text
    assert "B and C share a latent confounder." in text
    assert "A causes C" not in text
    assert "no posterior probabilities, because constraints alone define no likelihood" in text
    assert "no graph fits the 24 conditional-independence constraints better" in text
    assert "than the best one, of cost 12.500" in text
    assert "cost is the total weight of the independence constraints it violates" in text


def test_strongly_connected_component_is_stated_once():
    cycle = Graph(tuple("ABC"), (("A", "B"), ("B", "C"), ("C", "A")))
    assert "indirect. A, B and C cause one another through feedback. Partial" in render_on_one_line(
        make_summary_result(cycle)
    )


def test_unproved_result_is_never_called_optimal():
    result = replace(RESULT, status=Status.FEASIBLE, lower_bound=10, basis=Basis.BEST_FIT)
    for text in (render_on_one_line(result), render_on_one_line(result.one_graph())):
        assert "Not proved optimal: cost 12.500, lower bound 10.000, optimality gap 20.00%" in text
        assert len(re.findall(r"\boptimal\b", text)) == 1


def test_single_graph_has_a_caveat_about_ties():
    text = render_on_one_line(RESULT.one_graph())
    assert "E --> F F --> E G --> H B <-> C" in text
    assert "arbitrary" in text


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (
            make_result_without_graph(Status.INFEASIBLE, conflict=("line 3: A B",)),
            "all hold line 3: A B",
        ),
        (make_result_without_graph(Status.UNKNOWN), "time limit was reached"),
        (make_result_without_graph(Status.UNKNOWN, interrupted=True), "interrupted"),
        (replace(RESULT, interrupted=True), "Interrupted"),
        (replace(RESULT, settings=Settings(Model.DAG)), "Assumes no latent confounders"),
    ],
)
def test_text_reports_termination_reason_and_assumptions(result, expected):
    assert expected in render_on_one_line(result)


def test_optional_sections_and_violated_constraints_are_listed():
    text = render_on_one_line(add_optional_outputs(RESULT))
    assert "0.400 E causes F" in text
    assert "E causes F (direct, low margin)" in text
    assert "Why B does not cause A These constraints" in text
    assert "together entail it, and none can be removed." in text
    assert "8 of 10 bootstrap replicates finished, 2 of them not proved" in text
    assert "violates 3. Those with the largest weights: 7.250 A and B are dependent" in text


@pytest.mark.parametrize(
    ("forced", "expected"), [(None, "Undecided"), (False, "Not entailed"), (True, "class")]
)
def test_explanation_without_statements_gives_the_reason(forced, expected):
    explanation = Explanation(Claim(Kind.EDGE, "A", "C"), forced)
    assert (
        expected
        in render_on_one_line(replace(RESULT, explanations=(explanation,))).split("Why A")[1]
    )


def test_unknown_verdicts_are_counted_and_never_asserted():
    unknown = tuple(replace(f, verdict=Verdict.UNKNOWN) for f in RESULT.features)
    text = render_on_one_line(replace(RESULT, features=unknown))
    assert "not the data, left 56 ancestor relations and 28 adjacency relations undecided." in text
    assert "C o-o D adjacency undecided" in text
    assert " causes " not in text


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (2, 2, "2.000"),
        (1, 2, "1.000 to 2.000"),
        (1, math.inf, "at least 1.000"),
        (-math.inf, -0.0, "at most 0.000"),
        (-math.inf, math.inf, "unknown"),
    ],
)
def test_unproved_score_is_formatted_as_an_interval(low, high, expected):
    assert format_score(Score(low, high)) == expected


def test_control_characters_in_names_are_escaped():
    assert not {"\x1b", "\x9b", "\u202e"} & set(
        str(make_result_with_all_marks(("\x1b[2J\x9b\u202e", *"BCDEFGH")))
    )


def test_special_characters_in_names_are_preserved():
    assert all(
        name in str(make_result_with_all_marks(SPECIAL_CHARACTER_NAMES))
        for name in SPECIAL_CHARACTER_NAMES
    )
