"""`evaluate`: the accuracy of a result against a known graph."""

from causal_asp.api.conversion import GraphArgument, resolve_graph
from causal_asp.api.result import Result
from causal_asp.core.options import FilePath
from causal_asp.stats.validation import evaluation
from causal_asp.stats.validation.evaluation import Evaluation


def evaluate(result: Result | FilePath, truth: GraphArgument | FilePath) -> Evaluation:
    """Measure the precision and recall of a result's adjacencies and ancestor relations.

    Parameters
    ----------
    result : Result | FilePath
        A result, or the path of one that was saved as JSON.
    truth : GraphArgument | FilePath
        The true graph: a `Graph`, a networkx graph or the path of a graph file. Its variables
        that `result` lacks are treated as latent.

    Returns
    -------
    Evaluation
        The counts of correct, wrong and missed claims.
    """
    return evaluation.evaluate(result, resolve_graph(truth, "truth"))
