"""Work sharing between threads that already exist."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any


class TaskQueue:
    """Tasks that any idle thread may run. Their owner runs the rest, so it never waits for help."""

    def __init__(self) -> None:
        self._pending: deque[tuple[Future[Any], Callable[[], Any]]] = deque()

    def map_tasks[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Return `function` of each of `items`, in order. The last item starts first."""
        tasks = [(Future[R](), partial(function, item)) for item in items]
        self._pending += tasks
        self.run_pending_tasks()
        return [future.result() for future, _ in tasks]

    def run_pending_tasks(self) -> None:
        """Run tasks until none is pending. An exception is raised in the task's owner."""
        with suppress(IndexError):
            while True:
                future, task = self._pending.pop()
                try:
                    future.set_result(task())
                except BaseException as error:
                    future.set_exception(error)
