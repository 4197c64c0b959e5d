"""Running one generator at a time in a worker thread.

The thread only fills in its own job; a timer on the window's thread reads the current job and no other. So a stale
result has no way to arrive, and a fast producer cannot flood the event loop.
"""

import logging
import threading
import time
from collections.abc import Callable, Generator
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from ...errors import Cancelled, InputError
from ...generators import finish
from ...notes import Note
from ...workers import Workers, available_cores

Work = Callable[[Workers], Generator[Any, None, Any]]

_POLL_MS = 5
_SECONDS_BETWEEN_FRAMES = 0.07
_SECONDS_AFTER_FIRST = 0.12  # a frame takes the GIL from the job, which has often finished a plan by then
_LONGEST_PAUSE = 0.1  # seconds, in case the window is busy with something else


class _Job(threading.Thread):
    """It pauses while the window paints its news, as a frame takes twice as long if it must vie for the GIL."""

    def __init__(self, work: Work, is_awaited: Callable[[Any], bool] | None) -> None:
        super().__init__(name="kbandit job")
        self._work, self._is_awaited = work, is_awaited
        self.workers = Workers(max(available_cores() - 1, 1))
        self.news: Any = None
        """The first event, and then the first that is awaited."""
        self.is_painted = threading.Event()
        self.latest: Any = None
        self.result: Any = None
        self.failure: Note | None = None

    def run(self) -> None:
        try:
            with self.workers:
                self.result = finish(self._work(self.workers), self._note)
        except Cancelled:
            pass
        except InputError as error:
            self.failure = error.note
        except Exception as error:
            logging.getLogger("kbandit").exception("A calculation failed")
            cause = f"{type(error).__name__}: {error}"
            self.failure = Note("failed", "The calculation failed ({cause}). Your study is unchanged.", cause=cause)

    def _note(self, event: Any) -> None:
        self.workers.check()
        is_awaited = self._is_awaited
        if is_awaited and (self.news is None or (is_awaited(event) and not is_awaited(self.news))):
            self.is_painted.clear()
            self.workers.check()  # a cancel just before that has ended the pause too early
            self.latest = self.news = event
            self.is_painted.wait(_LONGEST_PAUSE)
        self.latest = event


class JobRunner(QObject):
    progressed = Signal(object)
    finished = Signal(object)
    failed = Signal(object)
    """With a Note: for bad input, the `note` of the InputError."""

    def __init__(self, parent: QObject, is_awaited: Callable[[Any], bool] | None = None) -> None:
        """With `is_awaited`, the job stands aside while its first event is shown, and the first that is awaited."""
        super().__init__(parent)
        self._is_awaited = is_awaited
        self._job: _Job | None = None
        self._abandoned: list[_Job] = []
        self._shown: Any = None
        self._news: Any = None
        self._next_frame = 0.0
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)

    @property
    def is_running(self) -> bool:
        return self._job is not None

    def start(self, work: Work) -> None:
        self.cancel()
        self._job, self._shown, self._next_frame = _Job(work, self._is_awaited), None, 0.0
        self._job.start()
        self._timer.start()

    def cancel(self) -> None:
        """Returns at once; nothing more is heard from the job."""
        self._timer.stop()
        self._abandoned = [job for job in self._abandoned if job.is_alive()]
        if self._job:
            self._job.workers.cancel()
            self._job.is_painted.set()
            self._abandoned.append(self._job)
            self._job = None

    def shut_down(self) -> None:
        self.cancel()
        for job in self._abandoned:
            job.join()

    def _poll(self) -> None:
        job = self._job
        if job is None:
            return
        if not job.is_alive():
            self.cancel()
            if job.failure is None:
                self.finished.emit(job.result)
            else:
                self.failed.emit(job.failure)
            return
        news, event, before = job.news, job.latest, self._shown  # in this order, the event is no older than the news
        if event is before:
            if event is news:
                job.is_painted.set()
        elif news is not self._news or time.monotonic() >= self._next_frame:
            self._shown, self._news = event, news
            self.progressed.emit(event)
            self._next_frame = time.monotonic() + (_SECONDS_BETWEEN_FRAMES if before else _SECONDS_AFTER_FIRST)
            if self._job:
                self._timer.start()  # so that the painting comes before the next poll
