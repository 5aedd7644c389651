"""The report states no more than the result supports."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from causal_asp import Claim, Explanation, Kind, Status, Verdict
from causal_asp.core.diagram import FeatureIndex
from causal_asp.core.result_data import (
    Effect,
    RuleEdit,
    RuleRole,
    SamplingDiagnostics,
    ViolationSummary,
)
from causal_asp.core.statements import Statement
from causal_asp.report import html, link_selection, picture
from causal_asp.report.formatting import format_bounds, format_probability
from causal_asp.report.heat_map import build_heat_map
from tests.results import (
    add_optional_outputs,
    add_probabilities,
    make_result_with_all_marks,
    render_on_one_line,
)

RESULT = make_result_with_all_marks()


def test_findings_show_their_evidence_source():
    result = add_probabilities(RESULT, ancestor_AC=0.95, ancestor_AD=0.897, ancestor_GH=1.0)
    text = render_on_one_line(result)
    assert "G causes H (from background knowledge)." in text
    assert "C causes D (0.97, direct, negative effect)." in text
    assert "A causes C (0.95*, positive effect)." in text
    assert "* marks a relation that the independence tests alone do not determine" in text
    assert "A --> C 0.97 +0.25 0.95* 0.02" in text
    assert build_heat_map(result)[0][2].text == "0.95*"


@pytest.mark.parametrize("seed", range(10))
def test_only_findings_are_asserted_regardless_of_verdicts_and_scores(seed):
    rng, pairs = np.random.default_rng(seed), list(itertools.permutations("CDEFGH", 2))
    probabilities = {
        f"ancestor_{x}{y}": rng.choice([0.03, 0.1, 0.11, 0.5, 0.899, 0.9]) for x, y in pairs
    }
    explanations = [
        Explanation(Claim(Kind.ANCESTOR, x, y, holds), True)
        for x, y in pairs
        for holds in (True, False)
    ]
    result = add_probabilities(add_optional_outputs(RESULT), **probabilities)
    text = render_on_one_line(replace(result, explanations=tuple(explanations)))
    for (x, y), probability in zip(pairs, probabilities.values(), strict=True):
        verdict = FeatureIndex(result)(Kind.ANCESTOR, x, y).verdict
        for claim, is_finding in (
            (f"{x} causes {y}", probability >= 0.9 and verdict != Verdict.NEVER),
            (f"{x} does not cause {y}", probability <= 0.1 and verdict != Verdict.ALWAYS),
        ):
            assert (text.count(claim) > text.count(f"hether {claim}")) == is_finding


def test_contested_relation_is_flagged_in_every_output():
    result = add_probabilities(RESULT, linked_AB=0.95, ancestor_CA=0.95)
    assert "0.95 whether C causes A: the graphs say no" in render_on_one_line(result)
    assert "A <-> B 0.95 +0.25 0.02 0.02 contested" in render_on_one_line(result)
    assert b"0.95 !" in picture.render_picture(result)
    assert build_heat_map(result)[2][0].text == "0.95!"
    assert set(result.to_frame().contested) == {"", "linked", "x_causes_y"}


def test_boundary_link_is_not_a_finding_in_any_output():
    result = add_probabilities(RESULT)
    features = (replace(f, at_rim=(f.kind, f.x) == (Kind.LINKED, "G")) for f in result.features)
    result = replace(result, features=tuple(features))
    assert [link.x for link in result.diagram().links if link.solid and not link.is_sure] == ["G"]
    assert "0.40 0.40 boundary" in render_on_one_line(result)
    assert b"due to a column that was not selected" in picture.render_picture(result)


def test_causes_of_an_outcome_are_listed_first():
    text = render_on_one_line(replace(RESULT, effects=(Effect("A", "F"),)))
    assert text.index("E causes F") < text.index("C causes D")


def test_effect_absent_from_best_graphs_reports_its_probability():
    effect = Effect("D", "C", Verdict.ALWAYS, ((),), 0.0, -0.1, 0.4, causes=Verdict.NEVER)
    text = render_on_one_line(
        add_probabilities(replace(RESULT, effects=(effect,)), ancestor_DC=0.3)
    )
    assert "D does not cause C" not in text
    assert "not established that D causes C. Its posterior probability is 0.30." in text


def test_link_limit_keeps_findings_and_isolates_no_variable(monkeypatch):
    monkeypatch.setattr(link_selection, "MIN_SOLID_LINK_LIMIT", 0)
    probabilities = {f"linked_{x}{y}": 0.99 for x, y in itertools.combinations("ABCDEFG", 2)}
    result = add_probabilities(RESULT, **probabilities, linked_GH=0.6)
    displayed = {link.x + link.y for link in link_selection.select_displayed_links(result)[0].links}
    assert len(displayed) == 16
    assert {"CD", "EF", "GH"} <= displayed


@pytest.mark.parametrize(
    ("probability", "text"),
    [(0.899, "0.89"), (0.9, "0.90"), (0.101, "0.11"), (0.57, "0.57"), (0.999, ">0.99"), (0, "0")],
)
def test_probability_is_rounded_towards_one_half(probability, text):
    assert format_probability(probability) == text


def test_convergence_and_goodness_of_fit_warnings_are_reported():
    strongest_dependence = Statement("A", "D", ("C",), (), False, 2.0, 3e-12, -0.21)
    result = replace(
        add_probabilities(RESULT),
        sampling=SamplingDiagnostics(80, False, 0.12, misfits=("A varies more.",)),
    )
    text = render_on_one_line(replace(result, fit=ViolationSummary(40, 3, 2, strongest_dependence)))
    assert "before its chains converged" in text
    assert "A varies more." in text
    assert "implies independence in 3 of the 40 tests" in text
    assert "A and D are dependent given C (p = 3e-12, r = -0.21)" in text
    assert "Edges may be missing" not in render_on_one_line(
        replace(result, fit=ViolationSummary(40, 0, 0))
    )


@pytest.mark.parametrize("role", RuleRole)
def test_assumptions_are_omitted_when_an_edit_changes_semantics(role):
    result = replace(RESULT, edits=(RuleEdit("mine.lp:1", role),))
    preserves_semantics = role not in (RuleRole.REDEFINITION, RuleRole.REMOVAL)
    for text in (render_on_one_line(result), html.render_html_report(result)):
        assert ("selection bias" in text) == ("linear feedback" in text) == preserves_semantics
    assert ("Your rules apply" in render_on_one_line(result)) == (role == RuleRole.RESTRICTION)


def test_shown_atoms_and_costs_at_other_priorities_are_reported():
    result = replace(RESULT, status=Status.FEASIBLE, shown=("root(a)",), other_costs={-1: 4, 2: -3})
    for text in (render_on_one_line(result), html.render_html_report(result)):
        assert "root(a)" in text
        assert "-3 at priority 2 and 4 at priority -1" in text
        assert "may be better at another priority" in text
        assert "gap" not in text.split("data:image")[0]


@pytest.mark.parametrize(
    ("cost", "bound", "ending"),
    [(-2, -5, "gap 3.000"), (0, -1, "gap 1.000"), (4, -math.inf, "no lower bound yet")],
)
def test_optimality_gap_is_absolute_for_negative_bounds(cost, bound, ending):
    assert format_bounds(cost, bound).endswith(ending)


def set_diagnostics(result, kind, **changes):
    """Return `result` with `changes` applied to its features of `kind`."""
    features = (replace(f, **changes) if f.kind == kind else f for f in result.features)
    return replace(result, features=tuple(features))


@pytest.mark.parametrize(
    ("r_hat", "mcse", "reason"),
    [
        (1.1, 0.035, None),
        (1.101, 0, "the MCMC chains did not"),
        (1, 0.036, "its Monte Carlo error"),
    ],
)
def test_a_finding_needs_its_own_convergence(r_hat, mcse, reason):
    result = set_diagnostics(add_probabilities(RESULT), Kind.ANCESTOR, r_hat=r_hat, mcse=mcse)
    text = render_on_one_line(result)
    assert ("C causes D (0.97" in text) == ("C --> D" in text) == (reason is None)
    assert (f"whether C causes D: {reason}" in text) == (reason is not None)
    assert text.startswith("Warning: the MCMC sampler") == (r_hat > 1.1)


def test_an_unconverged_adjacency_is_not_sure():
    result = set_diagnostics(add_probabilities(RESULT), Kind.LINKED, r_hat=math.inf, mcse=0.02)
    assert not any(link.is_sure for link in result.diagram().links)
    assert "unconverged: the MCMC chains" in render_on_one_line(result)
    assert "before its chains converged" in html.render_html_report(result)
