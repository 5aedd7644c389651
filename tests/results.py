"""Results for rendering tests, built from the oracles and not by the solver."""

import functools
import itertools
import math
from dataclasses import replace

from causal_asp.api.result import Result
from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.result_data import (
    Basis,
    BootstrapSummary,
    Event,
    Explanation,
    Feature,
    InputSummary,
    SamplingDiagnostics,
    Score,
    Status,
    Verdict,
)
from causal_asp.core.settings import Settings
from causal_asp.core.statements import Statement
from tests import oracles

SPECIAL_CHARACTER_NAMES = (
    "systolic blood pressure at the first visit (mmHg)",
    "größe & gewicht",
    "年齢",
    "=SUM(A1)",
    'say "hi" <b>&lt;',
    "$x_1$ [bold]",
    "давление; пульс",
    "back\\slash\\",
)


def make_optimal_result(graph, **changes):
    """Return an optimal result for `graph` without verdicts, with the fields in `changes` set."""
    result = Result(
        Status.OPTIMAL, graph.variables, graph, 12.5, 12.5, Settings(), InputSummary(24)
    )
    return replace(result, **changes)


def make_summary_result(*graphs, **changes):
    """Return the result of a run whose optimal graphs are exactly `graphs`."""
    variables = graphs[0].variables
    features = tuple(
        Feature(kind, x, y, _get_verdict([oracles.has_feature(g, kind, x, y) for g in graphs]))
        for kind in Kind
        for x, y in (itertools.combinations if kind.is_symmetric else itertools.permutations)(
            variables, 2
        )
    )
    return make_optimal_result(
        graphs[0], **{"features": features, "basis": Basis.OPTIMAL, **changes}
    )


def _get_verdict(truth_values):
    """Return the verdict of a relation, given its truth value in each graph."""
    return (
        Verdict.ALWAYS
        if all(truth_values)
        else Verdict.SOMETIMES
        if any(truth_values)
        else Verdict.NEVER
    )


def rename_variables(graph, names):
    """Return `graph` with its variables renamed, in order, to `names`."""
    new_names = dict(zip(graph.variables, names, strict=False))
    edges = (
        tuple((new_names[x], new_names[y]) for x, y in e)
        for e in (graph.directed, graph.bidirected)
    )
    return Graph(tuple(new_names.values()), *edges)


@functools.cache
def make_result_with_all_marks(names=tuple("ABCDEFGH")):
    """Return a summary with A o-> C, B <-> C, C --> D, E --- F, G o-o H and a dashed D-H link."""
    shared = (("C", "D"), ("E", "F"), ("F", "E"))
    first = Graph(tuple("ABCDEFGH"), (("A", "C"), *shared, ("G", "H")), (("B", "C"),))
    second = Graph(first.variables, (("H", "G"), *shared), (("A", "C"), ("B", "C"), ("D", "H")))
    return make_summary_result(rename_variables(first, names), rename_variables(second, names))


def add_optional_outputs(result):
    """Return `result` with margins, scores, frequencies, an explanation, violations and a trace."""
    a, b, c, *_ = result.variables
    magnitudes = itertools.cycle([0.4, 3.25, 41.0, math.inf, 7.5])

    def annotate_feature(feature):
        frequencies = {Verdict.ALWAYS: 0.75, Verdict.NEVER: 0.25}
        if feature.kind != Kind.ANCESTOR:
            return replace(feature, frequencies=frequencies)
        sign = {Verdict.ALWAYS: 1, Verdict.NEVER: -1}.get(feature.verdict)
        score = sign * next(magnitudes) if sign else 0.0
        is_low_margin = abs(score) <= 1 if sign else None
        return replace(
            feature, weak=is_low_margin, score=Score(score, score), frequencies=frequencies
        )

    statements = (Statement(a, b, (c,), (), True, 7.25), Statement(a, c, (), (b,), False, None))
    claim = Claim(Kind.ANCESTOR, b, a, holds=False)
    return replace(
        result,
        features=tuple(map(annotate_feature, result.features)),
        explanations=(Explanation(claim, True, statements, ("line 3: tier 1",)),),
        bootstrap=BootstrapSummary(10, 8, 2),
        violated=statements[:1],
        violated_count=3,
        notes=(f"Left out a copy of {a}.",),
        input=InputSummary(24, ("line 3: tier 1",), 500, "bic", 0.1, None, {a: "continuous"}),
        timings={"search": 1.25},
        trace=(
            Event(0.1, 0, None),
            Event(0.2, 0, 30),
            Event(0.5, 9, 14, 3),
            Event(1.2, 12.5, 12.5),
        ),
    )


def add_probabilities(result, **probabilities):
    """Return `result` with posterior probabilities that agree with its verdicts.

    `probabilities` overrides individual ones by relation and pair, as in `ancestor_AC=0.95`.
    """
    defaults = {Verdict.ALWAYS: 0.97, Verdict.NEVER: 0.02}

    def annotate_feature(feature):
        probability = probabilities.get(f"{feature.kind}_{feature.x}{feature.y}")
        return replace(
            feature,
            probability=defaults.get(feature.verdict, 0.4) if probability is None else probability,
            strength={"D": -0.3, "H": None}.get(feature.y, 0.25),
        )

    sampling = SamplingDiagnostics(2000, True, 0.01, 0.0, True)
    return replace(
        result, features=tuple(map(annotate_feature, result.features)), sampling=sampling
    )


def make_result_without_graph(status, **changes):
    """Return a result over A and B with `status`, no graph, and the fields in `changes` set."""
    result = Result(status, ("A", "B"), None, None, 0.0, Settings(), InputSummary(2))
    return replace(result, **changes)


def render_on_one_line(result):
    """Return the terminal text of `result` with each run of whitespace replaced by one space."""
    return " ".join(str(result).split())
