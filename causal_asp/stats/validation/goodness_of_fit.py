"""Goodness of fit: the significant dependences that a graph fails to imply."""

import numpy as np

from causal_asp.core.graph import Graph
from causal_asp.core.result_data import ViolationSummary
from causal_asp.core.settings import Separation
from causal_asp.core.statements import Statements
from causal_asp.kernels.d_separation import compute_connections

FAMILYWISE_ERROR_RATE = 0.001  # of the Bonferroni correction over all tests of a run


def compute_goodness_of_fit(
    graph: Graph, statements: Statements, separation: Separation
) -> ViolationSummary | None:
    """Count the significant dependences in `statements`, and those that `graph` separates.

    A dependence is significant at `FAMILYWISE_ERROR_RATE` after Bonferroni correction. Returns None
    if `statements` has no p-values.
    """
    p_values = statements.p_value
    if p_values is None or np.isnan(p_values).all():
        return None
    significant = np.flatnonzero(
        p_values < FAMILYWISE_ERROR_RATE / np.count_nonzero(~np.isnan(p_values))
    )
    violated = significant[
        ~compute_connections(graph, statements.select_rows(significant), separation)
    ]
    if not len(violated):
        return ViolationSummary(len(significant), 0, 0)
    pair_count = np.unique([statements.x[violated], statements.y[violated]], axis=1).shape[1]
    strongest_dependence = statements[violated[p_values[violated].argmin()]]
    return ViolationSummary(len(significant), len(violated), pair_count, strongest_dependence)
