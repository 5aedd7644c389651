"""Precision and recall of a result's adjacencies and ancestor relations against a true graph."""

import os
from collections import Counter
from dataclasses import asdict, dataclass, replace
from itertools import combinations, permutations
from pathlib import Path

from causal_asp.core.annotated_graph import AnnotatedGraph, compute_latent_projection
from causal_asp.core.diagram import MEDIAN_THRESHOLD, FeatureIndex, get_best_graph, get_finding
from causal_asp.core.errors import InputError, format_unknown_name
from causal_asp.core.graph import Graph, Kind
from causal_asp.core.result_data import ResultData, Status
from causal_asp.io.graph_file import read_graph
from causal_asp.io.result_json import read_result_data
from causal_asp.kernels.adjacency import compute_relation_matrices


@dataclass(frozen=True)
class ConfusionCounts:
    """True positives (`right`), false positives (`wrong`) and false negatives (`missed`)."""

    right: int
    wrong: int
    missed: int

    @property
    def precision(self) -> float | None:
        """The fraction of reported relations that are true, or None if none is reported."""
        return self.right / (self.right + self.wrong) if self.right + self.wrong else None

    @property
    def recall(self) -> float | None:
        """The fraction of true relations that are reported, or None if none is true."""
        return self.right / (self.right + self.missed) if self.right + self.missed else None


@dataclass(frozen=True)
class Evaluation:
    """The accuracy of a result against a true graph, as returned by `evaluate`.

    Attributes
    ----------
    links : ConfusionCounts
        Counts for adjacencies. One is reported if its posterior probability exceeds 0.5 or,
        without probabilities, if it holds in all best-fitting graphs.
    ancestors, non_ancestors : ConfusionCounts
        Counts for the findings that x is, or is not, an ancestor of y.
    of_summary : bool
        False if the result has no verdicts, so that its single best graph was evaluated.
    status : Status
        The solver status of the result.
    hidden : tuple of str
        The variables of the true graph that the result lacks. They are treated as latent.
    """

    links: ConfusionCounts
    ancestors: ConfusionCounts
    non_ancestors: ConfusionCounts
    of_summary: bool
    status: Status
    hidden: tuple[str, ...]

    @property
    def adjacency_errors(self) -> int:
        """The number of extra adjacencies plus the number of missing ones."""
        return self.links.wrong + self.links.missed

    def to_dict(self) -> dict[str, object]:
        """Return all attributes, with each precision and recall, as a JSON-serialisable dict."""
        document = {"adjacency_errors": self.adjacency_errors, **asdict(self)}
        for name, counts in self._get_confusion_counts().items():
            document[name] = asdict(counts) | {
                "precision": counts.precision,
                "recall": counts.recall,
            }
        return document

    def __str__(self) -> str:
        lines = [
            f"Adjacency errors: {self.adjacency_errors} "
            f"({self.links.wrong} extra, {self.links.missed} missing)",
            "",
            f"{'':14}{'right':>7}{'wrong':>7}{'missed':>8}{'precision':>11}{'recall':>8}",
        ]
        for name, counts in self._get_confusion_counts().items():
            precision, recall = (
                "-" if ratio is None else f"{ratio:.0%}"
                for ratio in (counts.precision, counts.recall)
            )
            cells = f"{counts.right:7}{counts.wrong:7}{counts.missed:8}"
            lines.append(f"{name.replace('_', '-'):14}{cells}{precision:>11}{recall:>8}")
        if not self.of_summary:
            lines.append("The result has no verdicts, so only its best graph is evaluated.")
        if self.status != Status.OPTIMAL:
            lines.append("The result was not proved optimal.")
        if self.hidden:
            lines.append(f"Not in the result, so treated as latent: {', '.join(self.hidden)}.")
        return "\n".join(lines)

    def _get_confusion_counts(self) -> dict[str, ConfusionCounts]:
        """Return the three `ConfusionCounts` attributes by name."""
        return {
            name: value for name, value in vars(self).items() if isinstance(value, ConfusionCounts)
        }


def evaluate(
    result: ResultData | str | os.PathLike[str], truth: Graph | str | os.PathLike[str]
) -> Evaluation:
    """Compare the adjacencies and ancestor relations of a result with those of a true graph.

    Parameters
    ----------
    result : Result, str or path-like
        A result, or the path of its JSON file.
    truth : Graph, str or path-like
        The true graph, or the path of a graph file. Its variables that `result` lacks are
        marginalised by latent projection.

    Returns
    -------
    Evaluation
        Confusion counts, precision and recall for each type of relation.

    Raises
    ------
    InputError
        If `result` has no graph, or has a variable that `truth` lacks.
    """
    result = result if isinstance(result, ResultData) else read_result_data(Path(result))
    truth = AnnotatedGraph.from_graph(truth) if isinstance(truth, Graph) else read_graph(truth)
    graph, get_feature = get_best_graph(result), FeatureIndex(result)
    observed = replace(truth, latent=()).match_columns(names := graph.variables)
    if unmatched := [name for name in names if name not in observed]:
        noun = "variable in the true graph called"
        raise InputError(format_unknown_name(unmatched[0], truth.variables, noun))
    true_relations = compute_relation_matrices(
        compute_latent_projection(truth, [*observed.values()], names), result.settings.separation
    )
    best_relations = compute_relation_matrices(graph, result.settings.separation)

    def get_prediction(kind: Kind, x: int, y: int) -> bool | None:
        """Return whether the result reports the relation between indices `x` and `y`, or None."""
        feature = get_feature(kind, names[x], names[y])
        if kind == Kind.LINKED and feature.probability is not None:
            return feature.probability > MEDIAN_THRESHOLD
        return get_finding(feature) if result.features else bool(best_relations[kind][x, y])

    def count_predictions(kind: Kind, holds: bool) -> ConfusionCounts:
        """Return the confusion counts for relations of `kind`, negated unless `holds`."""
        pairs = (combinations if kind.is_symmetric else permutations)(range(len(names)), 2)
        outcomes = Counter(
            (get_prediction(kind, x, y) is holds, true_relations[kind][x, y] == holds)
            for x, y in pairs
        )
        return ConfusionCounts(outcomes[True, True], outcomes[True, False], outcomes[False, True])

    counts = (
        count_predictions(Kind.LINKED, True),
        count_predictions(Kind.ANCESTOR, True),
        count_predictions(Kind.ANCESTOR, False),
    )
    latent = tuple(name for name in truth.variables if name not in observed.values())
    return Evaluation(*counts, bool(result.features), result.status, latent)
