"""Threads for the kernels, with one flag that cancels them all."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .errors import Cancelled

Task = TypeVar("Task")
Value = TypeVar("Value")

_WORKER = "kbandit worker"


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def raise_if_set(cancelled: NDArray[np.uint8]) -> None:
    """For work that is handed the workers' flag alone."""
    if cancelled[0]:
        raise Cancelled


def _inside_task() -> bool:
    """A task that waited for tasks of its own could leave no thread to run them."""
    return threading.current_thread().name.startswith(_WORKER)


class Workers:
    """Runs tasks on `threads` threads (default: every core). Leaving the `with` block stops and joins them.

    >>> import kbandit
    >>> with kbandit.Workers(threads=2) as workers:
    ...     list(workers.map(len, ["split", "then", "commit"]))
    [5, 4, 6]
    """

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or available_cores()
        self.flag = np.zeros(1, np.uint8)  # kernels poll this byte without the GIL
        self._pool = ThreadPoolExecutor(self.threads, _WORKER) if self.threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def cancel(self) -> None:
        """Safe to call from any thread."""
        self.flag[0] = 1

    def check(self) -> None:
        raise_if_set(self.flag)

    def map(self, work: Callable[[Task], Value], tasks: Iterable[Task]) -> Iterator[Value]:
        """Results in the tasks' order, so that sums never depend on timing. Only a few tasks wait at a time."""

        def checked(task: Task) -> Value:
            self.check()
            value = work(task)
            self.check()  # a kernel that saw the flag returned rubbish
            return value

        if self._pool is None or _inside_task():
            yield from map(checked, tasks)
            return
        pending: deque[Future[Value]] = deque()
        for task in tasks:
            pending.append(self._pool.submit(checked, task))
            if len(pending) > 4 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def share(self, steps: Sequence[Callable[[], object]], worthwhile: bool = True) -> None:
        """Do the steps with one hand-over for each thread, as suits many short ones."""
        threads = min(self.threads, len(steps)) if worthwhile and not _inside_task() else 1

        def every_nth(first: int) -> None:
            for step in steps[first::threads]:
                self.check()
                step()

        others = [self._pool.submit(every_nth, first) for first in range(1, threads)] if self._pool else []
        every_nth(0)
        for other in others:
            other.result()
