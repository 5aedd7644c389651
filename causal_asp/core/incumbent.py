"""The incumbent (the best graph so far) and the lower bound of a search.

Costs are integers, in thousandths of a weight unit.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

from asp.deadline import Deadline
from causal_asp.core.graph import Claim, Graph
from causal_asp.core.result_data import Event, Status
from causal_asp.core.schedule import Listener
from causal_asp.core.statements import SCALE, Bools

INFINITE_COST = 2**60  # the cost while there is no graph; as a lower bound, it proves infeasibility


class ShownAtomsAndCosts(NamedTuple):
    """The atoms of an answer set that `#show` selects, and its weak-constraint costs."""

    shown: tuple[str, ...]
    costs: dict[int, int]  # by priority


class Candidate(NamedTuple):
    """A graph that satisfies every hard constraint, with its cost.

    `connected` says, for each row of `Problem.merged`, whether the graph connects the pair.
    `relations` are the true claims of its answer set, if the encodings redefine them.
    """

    graph: Graph
    connected: Bools
    cost: int
    relations: frozenset[Claim] | None = None


class Incumbent:
    """The best graph and the best lower bound so far, which any thread may update.

    Search strategies report every improvement here, so that a run can stop at any time. Only
    graphs that cost less than `cutoff` are accepted. Each change of a bound is appended to `trace`,
    with the time elapsed on `deadline`, and sent to `listener`. Each new graph is passed to
    `on_improvement`, if that is set.
    """

    def __init__(
        self, deadline: Deadline, listener: Listener | None = None, cutoff: int = INFINITE_COST
    ) -> None:
        self.graph: Graph | None = None
        self.connected: Bools | None = None  # as in `Candidate`
        self.cost = cutoff
        self.relations: frozenset[Claim] | None = None
        self.on_improvement: Callable[[Candidate], None] | None = None
        self.details: ShownAtomsAndCosts | None = None
        self.lower_bound = -INFINITE_COST  # weak constraints can make a cost negative
        self.trace: list[Event] = []
        self._deadline = deadline
        self._listener = listener or Listener()
        self.lock = threading.RLock()

    @property
    def is_gap_closed(self) -> bool:
        """Whether the lower bound has reached the incumbent's cost, or the cutoff."""
        return self.lower_bound >= self.cost

    @property
    def status(self) -> Status:
        """The status that a result would have if the search stopped now."""
        if self.graph is None:
            return Status.INFEASIBLE if self.is_gap_closed else Status.UNKNOWN
        return Status.OPTIMAL if self.is_gap_closed else Status.FEASIBLE

    def get_candidate(self) -> Candidate:
        """Return the incumbent, which must exist."""
        assert self.graph is not None and self.connected is not None
        return Candidate(self.graph, self.connected, self.cost, self.relations)

    def submit_graph(
        self, graph: Graph, connected: Bools, cost: int, relations: frozenset[Claim] | None = None
    ) -> bool:
        """Make `graph` the incumbent if `cost` is the lowest so far, and return whether it is.

        `graph` must satisfy every hard constraint. The other arguments are as in `Candidate`.
        """
        with self.lock:
            if is_cheaper := cost < self.cost:
                self.replace_graph(Candidate(graph, connected, cost, relations))
            return is_cheaper

    def replace_graph(self, candidate: Candidate) -> None:
        """Make `candidate` the incumbent, whether or not it is cheaper.

        A costlier one must be better at a higher priority.
        """
        with self.lock:
            if candidate.cost < self.lower_bound:
                raise AssertionError(
                    f"cost={candidate.cost} is below lower_bound={self.lower_bound}."
                )
            previous_cost = self.cost
            self.graph, self.connected, self.cost, self.relations = candidate
            if self.cost != previous_cost:
                self._record_event()
            if self.on_improvement:
                self.on_improvement(candidate)

    def raise_lower_bound(self, bound: int) -> None:
        """Raise the lower bound to `bound`, capped at the incumbent's cost, if that improves it.

        The caller must have proved `bound` for all graphs that cost less than the incumbent.
        """
        with self.lock:
            if min(bound, self.cost) > self.lower_bound:
                self.lower_bound = min(bound, self.cost)
                self._record_event()

    def record_hardening(self, hardened_count: int) -> None:
        """Add a trace event: the bounds have just fixed `hardened_count` statements or edges."""
        with self.lock:
            self._record_event(hardened_count)

    def _record_event(self, hardened_count: int = 0) -> None:
        """Append the current bounds and `hardened_count` to `trace`, and notify the listener.

        Nothing is recorded while the lower bound is infinite.
        """
        if abs(self.lower_bound) != INFINITE_COST:
            cost = None if self.graph is None else self.cost / SCALE
            seconds = round(self._deadline.elapsed_seconds, 3)
            self.trace.append(Event(seconds, self.lower_bound / SCALE, cost, hardened_count))
            self._listener.bounds(self.trace[-1])
