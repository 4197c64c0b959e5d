"""Long work is a generator; these run one to its end."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

Event = TypeVar("Event")
Value = TypeVar("Value")


def finish(work: Generator[Event, None, Value], on_event: Callable[[Event], object] = lambda _: None) -> Value:
    """Exhaust a generator of progress events and return its result."""
    while True:
        try:
            event = next(work)
        except StopIteration as end:
            return end.value
        on_event(event)


def last(events: Iterable[Event]) -> Event:
    """The last event, without keeping the earlier ones in memory."""
    return deque(events, maxlen=1).pop()
