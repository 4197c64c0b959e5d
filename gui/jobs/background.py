"""A value that a view needs, worked out in a worker thread."""

from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject

from ...workers import Workers
from .runner import JobRunner

Value = TypeVar("Value")


def in_one_step(compute: Callable[[Workers], Value]) -> Callable[[Workers], Generator[Value, None, Value]]:
    def work(workers: Workers) -> Generator[Value, None, Value]:
        yield from ()
        return compute(workers)

    return work


class Background(Generic[Value]):
    """A view asks for the value whenever it draws, and is told to draw again when there is more of it."""

    def __init__(
        self, parent: QObject, redraw: Callable[[], None], is_awaited: Callable[[Value], bool] | None = None
    ) -> None:
        self.runner = JobRunner(parent, is_awaited)
        self.failure = ""
        self._redraw = redraw
        self._subject: object = None
        self._detail: object = None
        self._value: Value | None = None
        self.runner.progressed.connect(self._arrived)
        self.runner.finished.connect(self._arrived)
        self.runner.failed.connect(self._failed)

    def get(
        self,
        subject: object,
        detail: object,
        work: Callable[[Workers], Generator[Any, None, Value]],
        dragging: bool = False,
    ) -> Value | None:
        """The value for this very `subject` and an equal `detail`, so far.

        While `dragging`, a job for an older detail is left to finish and be shown, or no frame would ever complete.
        """
        same = subject is self._subject
        if not same or (detail != self._detail and not (dragging and self.runner.is_running)):
            self._value = self._value if same and dragging else None
            self._subject, self._detail, self.failure = subject, detail, ""
            self.runner.start(work)
        return self._value

    def forget(self) -> None:
        self.runner.cancel()
        self._subject, self._value, self.failure = None, None, ""

    def _arrived(self, value: Value) -> None:
        self._value = value
        self._redraw()

    def _failed(self, text: str) -> None:
        self.failure = text
        self._redraw()
