"""A sweep's points on a Dask cluster."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from ..errors import InputError
from ..notes import Note, Option
from ..study.file import Document
from .sweep import Found, Point, evaluate_point

_CONNECT_SECONDS = 10
_WORKERLESS_SECONDS = 30  # time for a worker to restart, or for an adaptive cluster to start one
_LOOK_SECONDS = 1  # how soon workers that come or go are noticed
_POINTS_PER_THREAD = 4  # enough that no thread waits for the network
_MOST_LOST_IN_A_ROW = 20  # one point may kill its worker; this many mean that the cluster is at fault


def on_dask(document: Document, points: Sequence[Point], address: str) -> Iterator[Found]:
    """The points' findings as they finish. A point that the cluster loses is left out, and ends in an InputError."""
    try:
        import distributed
    except ImportError:
        words = "{option} needs Dask; install kbandit with its dask extra"
        raise InputError(Note("no-dask", words, option=Option("scheduler"))) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error})") from None
    left, lost_in_a_row, cause = len(points), 0, ""
    try:
        with client:
            for future in _finished(client, document, points):
                try:
                    found = future.result()
                except Exception as error:  # the cluster's, since a point reports its own failures as findings
                    lost_in_a_row, cause = lost_in_a_row + 1, cause or _described(error)
                    if lost_in_a_row == _MOST_LOST_IN_A_ROW:
                        break
                else:
                    left, lost_in_a_row = left - 1, 0
                    yield found
    except Exception as error:  # Dask has no common class for a lost connection
        cause = _described(error)
    if left:
        raise InputError(
            f"the Dask cluster at {address} left {left:,} of {len(points):,} points undone ({cause}). Its scheduler "
            "and workers must be running, with this kbandit installed; then run the same command to go on"
        )


def _finished(client: Any, document: Document, points: Sequence[Point]) -> Iterator[Any]:
    """Each point's future once it is done. Only a few wait at a time, so that the scheduler is not flooded."""
    waiting, running, done, last_worker = deque(points), set[Any](), SimpleQueue[Any](), time.monotonic()
    while waiting or running:
        if threads := sum(client.nthreads().values()):
            last_worker = time.monotonic()
        elif time.monotonic() - last_worker > _WORKERLESS_SECONDS:
            raise InputError(f"it has had no workers for {_WORKERLESS_SECONDS} s")
        # Some are submitted even with no workers, since that is what makes an adaptive cluster grow.
        while waiting and len(running) < _POINTS_PER_THREAD * max(threads, 1):
            running.add(future := client.submit(evaluate_point, document, waiting.popleft(), pure=False))
            future.add_done_callback(done.put)
        finished = []
        with suppress(Empty):
            finished.append(done.get(timeout=_LOOK_SECONDS))
            while True:
                finished.append(done.get_nowait())
        running.difference_update(finished)
        yield from finished


def _described(error: Exception) -> str:
    words = " ".join(str(error).split())
    return words if isinstance(error, InputError) else f"{type(error).__name__}: {words}"
