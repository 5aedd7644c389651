"""The phases of a run, their time budgets, and the listener that receives progress events."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from enum import StrEnum

from asp.deadline import Deadline
from causal_asp.core.graph import Claim
from causal_asp.core.result_data import Event
from causal_asp.core.settings import Settings


class Listener:
    """Callbacks for the progress of a run. Each does nothing until a subclass overrides it.

    They may be called from any thread.
    """

    def phase(self, name: str) -> None:
        """Handle the start of a phase.

        Parameters
        ----------
        name : str
            The phase, such as "tests", "search" or "verdicts".
        """

    def note(self, text: str) -> None:
        """Handle an informational message or a warning.

        Parameters
        ----------
        text : str
            A sentence for the user, such as the size of the problem.
        """

    def bounds(self, event: Event) -> None:
        """Handle a change of the lower bound or of the best cost.

        Parameters
        ----------
        event : Event
            Both bounds, and the elapsed time.
        """

    def replicates(self, finished: int, requested: int) -> None:
        """Handle the completion of a bootstrap replicate.

        Parameters
        ----------
        finished : int
            The number of replicates completed so far.
        requested : int
            The total number of replicates.
        """


class Phase(StrEnum):
    """A phase of a run. The values are the keys of `timings` in the JSON result."""

    READING = "reading"
    TESTS = "tests"
    PROBABILITIES = "probabilities"
    SEARCH = "search"
    ENUMERATION = "enumeration"
    CONFLICT = "conflict"
    WHY = "why"
    VERDICTS = "verdicts"
    WEAK_MARKS = "weak marks"
    CONFIDENCE = "confidence"
    EFFECTS = "effects"
    BOOTSTRAP = "bootstrap"


# Fractions of the time that remains when a phase starts. An unlisted phase may use all of it.
PHASE_TIME_FRACTIONS = {
    Phase.TESTS: 0.5,
    Phase.CONFLICT: 0.25,  # a small conflict found early is more useful than a minimal one late
    Phase.WHY: 0.5,
    Phase.VERDICTS: 0.9,
    Phase.WEAK_MARKS: 0.15,  # small, because this phase often does not finish
}
# If one of these phases is requested, the fraction for all the phases before it together.
TIME_FRACTIONS_BEFORE_PHASE = {Phase.EFFECTS: 0.8, Phase.BOOTSTRAP: 0.3}
# If user rules change the semantics: the fraction of the search time for finding a first graph,
# and the fraction of the remainder for proving which core patterns are still valid.
INITIAL_GRAPH_TIME_FRACTION = 0.15
LEMMA_TIME_FRACTION = 0.6
TIME_FRACTION_BEFORE_SHOWN_ATOMS = 0.95  # leaves time to compute the atoms of a user's `#show`
MIN_SEARCH_TIME_FRACTION, MAX_SEARCH_TIME_FRACTION = 0.5, 0.85
PAIRS_PER_SECOND = 200  # the worst-case rate at which verdicts are computed

# Early termination. The gap and the improvement are relative to the incumbent's cost.
MIN_TIME_FRACTION_BEFORE_TERMINATION = 0.15
MIN_RELATIVE_GAP, MAX_RELATIVE_IMPROVEMENT = 0.02, 0.01
EXTRAPOLATION_TIME_FACTOR = 8
TIME_FRACTION_AFTER_TERMINATION = 0.5  # of the time that the search took, for the later phases


def should_terminate_early(
    trace: Sequence[Event], start_time: float, elapsed: float, remaining: float
) -> bool:
    """Return whether a search is unlikely both to prove optimality and to improve its incumbent.

    `trace` is the history of its bounds. It started at `start_time`, has run for `elapsed` seconds
    and has `remaining` seconds left. The lower bound of branch and bound rises by about the same
    amount with each doubling of time. So its rise in the second half of `elapsed` is extrapolated
    to `EXTRAPOLATION_TIME_FACTOR` times the whole budget, and compared with the optimality gap.
    The bound is a step function, which can be flat for a whole doubling. So the gap must also
    exceed `MIN_RELATIVE_GAP` for each doubling that remains.
    """
    halfway_index = bisect(trace, start_time + elapsed / 2, key=lambda event: event.seconds)
    if halfway_index == 0 or elapsed < MIN_TIME_FRACTION_BEFORE_TERMINATION * (elapsed + remaining):
        return False
    halfway, latest = trace[halfway_index - 1], trace[-1]
    if halfway.cost is None or latest.cost is None or halfway.lower_bound == trace[0].lower_bound:
        return False  # a large problem is slow to give its first bound
    if halfway.cost - latest.cost > MAX_RELATIVE_IMPROVEMENT * abs(latest.cost):
        return False
    doubling_count = math.log2((elapsed + remaining) / elapsed)
    rise = latest.lower_bound - halfway.lower_bound
    return latest.cost - latest.lower_bound > max(
        MIN_RELATIVE_GAP * abs(latest.cost) * max(1, doubling_count),
        rise * (doubling_count + math.log2(EXTRAPOLATION_TIME_FACTOR)),
    )


class Schedule:
    """Divides the `deadline` of one run among its phases, and collects their timings and notes.

    If `uses_full_time_limit` is false, the search may terminate early when a proof is unlikely.
    `deadline` is never reassigned, since several threads read it.
    """

    def __init__(
        self,
        deadline: Deadline,
        listener: Listener | None = None,
        *,
        uses_full_time_limit: bool = True,
    ) -> None:
        self.deadline, self.uses_full_time_limit = deadline, uses_full_time_limit
        self.listener = listener or Listener()
        self.notes: list[str] = []
        self.timings: dict[str, float] = {}

    def add_note(self, text: str) -> None:
        """Send the message `text` to the listener, and keep it for the notes of the result."""
        self.notes.append(text)
        self.listener.note(text)

    @contextmanager
    def enter_phase(self, phase: Phase, time_fraction: float | None = None) -> Iterator[Deadline]:
        """Announce `phase`, yield its deadline, and add the block's duration to `timings`.

        The phase gets `time_fraction` of the remaining time, by default its entry in
        `PHASE_TIME_FRACTIONS`.
        """
        self.listener.phase(phase.value)
        start_time = self.deadline.elapsed_seconds - self.timings.get(phase, 0)
        try:
            yield self.deadline.allocate_fraction(
                PHASE_TIME_FRACTIONS.get(phase, 1) if time_fraction is None else time_fraction
            )
        finally:
            self.timings[phase.value] = round(self.deadline.elapsed_seconds - start_time, 3)

    def with_deadline(self, deadline: Deadline) -> Schedule:
        """Return a schedule for `deadline` that shares this one's listener, notes and timings."""
        schedule = copy(self)
        schedule.deadline = deadline
        return schedule

    def compute_search_time_fraction(
        self, variable_count: int, settings: Settings, why: Sequence[Claim]
    ) -> float:
        """Return the fraction of the remaining time that the search for the optimum may use.

        The rest is reserved for what `settings` requests (verdicts on `variable_count` variables,
        confidence scores, shown atoms) and for explaining the claims `why`.
        """
        if settings.top:
            return MIN_SEARCH_TIME_FRACTION
        if not (settings.features or why):
            return TIME_FRACTION_BEFORE_SHOWN_ATOMS if settings.rules or settings.encodings else 1
        verdict_seconds = variable_count**2 / PAIRS_PER_SECOND
        verdict_fraction = verdict_seconds / max(self.deadline.remaining_seconds, verdict_seconds)
        fraction = 0 if settings.confidence else 1 - verdict_fraction
        return min(max(fraction, MIN_SEARCH_TIME_FRACTION), MAX_SEARCH_TIME_FRACTION)
