"""A progress bar on standard error, on a terminal only."""

import sys
from collections.abc import Callable, Generator
from typing import TypeVar

from ..generators import finish

Event = TypeVar("Event")
Value = TypeVar("Value")


def with_bar(work: Generator[Event, None, Value], describe: Callable[[Event], tuple[float, str]]) -> Value:
    """Finish the work behind a bar. `describe` gives an event's share of the work done, and a few words."""
    if not sys.stderr.isatty():
        return finish(work)
    from tqdm import tqdm

    with tqdm(total=1.0, leave=False, bar_format="{percentage:3.0f}%|{bar:30}| {desc}", file=sys.stderr) as bar:

        def show(event: Event) -> None:
            fraction, stage = describe(event)
            bar.set_description_str("".join(filter(str.isprintable, stage)), refresh=False)
            bar.update(min(fraction, 0.999) - bar.n)

        return finish(work, show)
