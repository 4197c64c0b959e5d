"""Long work is a generator; these run one to its end."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

Event = TypeVar("Event")
Value = TypeVar("Value")


def finish(work: Generator[Event, None, Value], on_event: Callable[[Event], object] = lambda _: None) -> Value:
    """Exhaust a generator of progress events and return its result.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> seen = []
    >>> with kbandit.Workers() as workers:
    ...     result = kbandit.finish(kbandit.run_live(study, workers), seen.append)
    >>> seen[0].result.is_final, result.is_final
    (False, True)
    """
    while True:
        try:
            event = next(work)
        except StopIteration as end:
            return end.value
        on_event(event)


def last(events: Iterable[Event]) -> Event:
    """The last event, without keeping the earlier ones in memory."""
    return deque(events, maxlen=1).pop()
