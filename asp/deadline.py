"""Cancellable, nestable deadlines that the threads of one computation share."""

import math
import threading
import time


class DeadlineExceededError(Exception):
    """The deadline expired or was cancelled."""


class _Stopwatch:
    """The monotonic clock that all deadlines read. It can be paused, for example during JIT
    compilation, and runs again once every `pause` has been matched by a `resume`.
    """

    def __init__(self) -> None:
        self._lock, self._pause_count = threading.Lock(), 0
        self._state = 0.0, math.inf  # total paused seconds, start time of the current pause

    @property
    def seconds(self) -> float:
        """The monotonic time in seconds, excluding all paused intervals."""
        paused_seconds, pause_start = self._state
        return min(time.monotonic(), pause_start) - paused_seconds

    def pause(self, count_delta: int = 1) -> None:
        """Add `count_delta` to the number of active pauses. The clock runs only while it is 0."""
        with self._lock:
            self._pause_count += count_delta
            now = time.monotonic()
            self._state = now - self.seconds, now if self._pause_count else math.inf

    def resume(self) -> None:
        """End one pause."""
        self.pause(-1)


STOPWATCH = _Stopwatch()


class Deadline:
    """A time limit that expires after `seconds`, when it is cancelled, or when `parent` expires.
    `elapsed_seconds` is measured from the creation of the outermost parent.
    """

    def __init__(self, seconds: float = math.inf, parent: Deadline | None = None) -> None:
        self._start: float = parent._start if parent else STOPWATCH.seconds
        self._end = STOPWATCH.seconds + seconds
        self._parent = parent

    @property
    def elapsed_seconds(self) -> float:
        return STOPWATCH.seconds - self._start

    @property
    def remaining_seconds(self) -> float:
        """The seconds until this deadline or one of its parents expires; 0 if one already has."""
        own_remaining = max(0.0, self._end - STOPWATCH.seconds)
        return min(own_remaining, self._parent.remaining_seconds) if self._parent else own_remaining

    @property
    def is_expired(self) -> bool:
        return self.remaining_seconds == 0

    def cancel(self) -> None:
        """Expire this deadline and its children now. Its parent is unaffected."""
        self._end = -math.inf

    def raise_if_expired(self) -> None:
        """Raise `DeadlineExceededError` if the deadline has expired or was cancelled."""
        if self.is_expired:
            raise DeadlineExceededError

    def allocate_fraction(self, fraction: float) -> Deadline:
        """Return a child deadline that expires after `fraction` of the remaining time."""
        return Deadline(self.remaining_seconds * fraction, self)
