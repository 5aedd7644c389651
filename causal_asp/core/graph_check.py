"""The result of testing a user-specified graph against data. Field names are JSON keys."""

from dataclasses import dataclass

from causal_asp.core.graph import Graph
from causal_asp.core.result_data import Effect, NameSet, Status

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class ImpliedIndependence:
    """A conditional independence that a graph implies, with the outcome of its test.

    Attributes
    ----------
    x, y : str
        The two variables.
    given : tuple of str
        The conditioning set.
    intervened : tuple of str
        The intervention targets of the condition in which it was tested.
    p_value : float
        The p-value of the test.
    adjusted_p_value : float
        The p-value after the Benjamini-Hochberg adjustment over all tests of the graph.
    """

    x: str
    y: str
    given: NameSet
    intervened: NameSet
    p_value: float
    adjusted_p_value: float


@dataclass(frozen=True)
class GraphEdit:
    """A suggested change of one edge, and the fit of the graph after it and all earlier edits.

    Attributes
    ----------
    change : str
        The edit, such as `add A -> B`.
    cost : float or None
        The cost of the edited graph, or None if it violates a hard statement.
    p_value : float
        The p-value of the edited graph as a whole.
    tests : int
        The number of independence tests behind `p_value`.
    alternatives : tuple of str
        Other edits that give the same cost.
    """

    change: str
    cost: float | None
    p_value: float
    tests: int
    alternatives: tuple[str, ...] = ()


@dataclass(frozen=True)
class GraphCheckData:
    """The outcome of testing the conditional independences that a graph implies.

    Attributes
    ----------
    graph : Graph
        The graph that was tested: the latent projection onto the columns and `selected`.
    p_value : float
        Simes's p-value for all of `implied` together, or 1 if nothing could be tested.
    violated : tuple of ImpliedIndependence
        The implied independences that the data reject.
    implied : tuple of ImpliedIndependence
        All implied independences that were tested.
    untested : int
        The number of implied independences that had too few rows for a test.
    test : str
        The name of the independence test.
    selected : tuple of str
        The selection nodes, which belong to every conditioning set.
    cost : float or None
        The total weight of the statements that `graph` violates. None if one of them is hard, or
        if no cost was computed.
    optimum : float or None
        The cost of `best`.
    status : Status
        Whether `optimum` is proved.
    best : Graph or None
        The graph of the lowest cost found.
    edits : tuple of GraphEdit
        Suggested changes to `graph`, to be applied in order.
    notes : tuple of str
        Messages for the user, such as which columns were left out.
    interrupted : bool
        Whether Ctrl-C ended the run.
    effects : tuple of Effect
        The requested effects, estimated under the user's graph.
    """

    graph: Graph
    p_value: float
    violated: tuple[ImpliedIndependence, ...]
    implied: tuple[ImpliedIndependence, ...]
    untested: int
    test: str
    selected: NameSet = ()
    cost: float | None = None
    optimum: float | None = None
    status: Status = Status.UNKNOWN
    best: Graph | None = None
    edits: tuple[GraphEdit, ...] = ()
    notes: tuple[str, ...] = ()
    interrupted: bool = False
    effects: tuple[Effect, ...] = ()

    @property
    def rejected(self) -> bool:
        """Whether `p_value` is below 0.05."""
        return self.p_value < SIGNIFICANCE_LEVEL
