import math
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from causal_asp import Score, Status
from causal_asp.report.heat_map import build_heat_map
from causal_asp.report.html import render_html_report
from tests.results import (
    SPECIAL_CHARACTER_NAMES,
    add_optional_outputs,
    make_result_with_all_marks,
    make_result_without_graph,
)


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.urls, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.urls += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_report_is_complete_self_contained_and_escapes_names():
    page = ParsedPage(
        render_html_report(
            add_optional_outputs(make_result_with_all_marks(SPECIAL_CHARACTER_NAMES))
        )
    )
    headings = {
        "Confidence scores",
        "Bootstrap stability",
        "Violated independence constraints",
        "Bounds over time",
    }
    assert {*headings, "Settings and input", *SPECIAL_CHARACTER_NAMES} <= set(page.texts)
    assert [url[:10] for url in page.urls] == ["data:image"] * 2
    assert not page.tags & {"b", "script", "link"}


@pytest.mark.parametrize("render", [render_html_report, lambda result: result._repr_html_()])
def test_infeasible_result_shows_its_conflict_once(render):
    page = ParsedPage(
        render(make_result_without_graph(Status.INFEASIBLE, conflict=("line 3: A <b> B",)))
    )
    assert page.texts.count("line 3: A <b> B") == 1
    assert "img" not in page.tags


def test_notebook_html_has_the_picture_and_no_style_sheet():
    page = ParsedPage(make_result_with_all_marks()._repr_html_())
    assert "img" in page.tags
    assert "style" not in page.tags


def test_heat_map_row_is_the_ancestor():
    cells = build_heat_map(make_result_with_all_marks())
    assert (cells[2][3].text, cells[3][2].text, cells[0][2].text) == ("yes", "no", "some")
    assert cells[2][3].strength > 0 > cells[3][2].strength


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [(-3.21, -3.21, "−3.2"), (2, math.inf, "≥2.0"), (12.7, 30, "≥12"), (-1, 5, "?"), (0, 0, "0")],
)
def test_heat_map_shows_only_proved_score_bounds(low, high, text):
    result = make_result_with_all_marks()
    scored = tuple(replace(feature, score=Score(low, high)) for feature in result.features)
    assert build_heat_map(replace(result, features=scored))[0][1].text == text
