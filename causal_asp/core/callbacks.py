"""The user's Python objects that take part in a search."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from asp.deadline import Deadline
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Graph
from causal_asp.core.result_data import Solution
from causal_asp.core.statements import SCALE


class Callbacks:
    """The `on_model` function and the clingo `propagators` of one run."""

    def __init__(
        self, on_model: Callable[[Solution], object] | None = None, propagators: Sequence[Any] = ()
    ) -> None:
        self._on_model, self._originals = on_model, list(propagators)
        try:
            self.propagator_templates = deepcopy(self._originals)
        except TypeError as error:
            raise InputError(
                f"propagators must support copy.deepcopy, since each clingo Control of a run needs "
                f"its own: {error}."
            ) from None

    def take_propagators(self, is_search: bool) -> list[Any]:
        """Return propagators for a new Control: the user's own objects for the first one that
        `is_search`, and fresh copies for all others."""
        if is_search and self._originals:
            originals, self._originals = self._originals, []
            return originals
        return deepcopy(self.propagator_templates)

    def report_solution(self, graph: Graph, cost: int, deadline: Deadline) -> None:
        """Pass `graph` and its `cost` in thousandths to `on_model`. If that returns False, cancel
        `deadline` and raise DeadlineExceededError."""
        if self._on_model and self._on_model(Solution(graph, cost / SCALE)) is False:
            self._on_model = None
            deadline.cancel()
            deadline.raise_if_expired()
