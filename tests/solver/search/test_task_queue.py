"""Work sharing between threads."""

import threading

import pytest

from causal_asp.solver.search.task_queue import TaskQueue


def test_an_idle_thread_takes_tasks_and_results_keep_their_order():
    queue, barrier = TaskQueue(), threading.Barrier(2)
    helper = threading.Thread(target=queue.run_pending_tasks)

    def square_in_parallel(number):
        if number == 3:  # the first task to start
            helper.start()
        barrier.wait(timeout=60)
        return number**2

    assert queue.map_tasks(square_in_parallel, range(4)) == [0, 1, 4, 9]


def test_an_exception_in_a_task_reaches_its_owner():
    with pytest.raises(IndexError):
        TaskQueue().map_tasks([].pop, [0])
