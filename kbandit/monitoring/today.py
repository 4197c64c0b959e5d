"""What each running test needs today."""

import datetime
import gc
import os
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..arrays import Counts, Floats
from ..errors import Cancelled, InputError
from ..files import StrPath, folder_of
from ..generators import finish
from ..notes import Note
from ..study.file import load_study
from ..study.model import Study
from .advice import Advice, advice_of
from .clock import SAME_SHARE
from .following import follow_study, rule_of
from .history import History
from .phases import is_other_split
from .watch_list import studies_in, watched

State = Literal["unreadable", "held", "stale", "change", "running", "planned", "done"]


@dataclass(frozen=True)
class Standing:
    """Where one test stands. Its `state` is the first that applies of those in `State`.

    >>> import datetime, kbandit
    >>> from kbandit.resources import SAMPLES
    >>> (found,) = kbandit.today(SAMPLES / "shop.toml", today=datetime.date(2025, 3, 10))
    >>> found.title, found.state, found.shares
    ('A new product page', 'change', {'old': 0.0, 'new': 1.0})
    """

    file: str
    title: str
    """The study's, or else its file's name."""
    state: State
    advice: Advice | None = field(default=None, repr=False)
    """What `advise` gives, unless the study is unreadable."""
    fault: str = ""
    """Why it is unreadable."""
    lacking: tuple[datetime.date, ...] = ()
    """The days that should be in the results, and are not."""
    needs_change: bool = False
    """Whether the advised split is not the one that is running, even if another state comes first."""

    @property
    def shares(self) -> dict[str, float] | None:
        """The split to set now."""
        return self.advice.shares if self.advice else None

    @property
    def next_date(self) -> datetime.date | None:
        """That of the next look, if there is to be one."""
        return self.advice.next_date if self.advice else None

    def to_json(self) -> dict[str, Any]:
        """One of the `studies` that `kbandit today --json` prints."""
        return {
            "file": self.file,
            "title": self.title,
            "state": self.state,
            "shares": self.shares,
            "next_date": self.next_date and self.next_date.isoformat(),
        }


def today(
    *studies: StrPath | Iterable[StrPath], today: datetime.date | None = None, threads: int | None = None
) -> list[Standing]:
    """What each of these study files needs, in their order. Each export is read afresh, and nothing is written.

    A folder stands for the tests in it. With nothing named, they are those of the window's Today and of the current
    folder. `today` defaults to the real day.

    >>> import datetime, kbandit
    >>> from kbandit.resources import EXAMPLES
    >>> found = kbandit.today(EXAMPLES / "checkout-calendar.toml", "gone.kbandit", today=datetime.date(2020, 1, 6))
    >>> [each.state for each in found]
    ['planned', 'unreadable']
    """
    return [_without_collecting(standing_of(file, today, threads)) for file in files_named(studies)]


def _without_collecting(work: Generator[float, None, Standing]) -> Standing:
    """A log's rows are no garbage, but so many would have Python search all that was ever imported for some."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return finish(work)
    finally:
        if was_enabled:
            gc.enable()


def files_named(studies: Iterable[StrPath | Iterable[StrPath]]) -> list[str]:
    """The study files that `today` goes through."""
    if not (studies := list(studies)):
        return list({os.path.realpath(file): file for file in (*watched(), *studies_in(Path()))}.values())
    paths = [path for each in studies for path in ([each] if isinstance(each, str | os.PathLike) else each)]
    return [file for path in paths for file in (studies_in(Path(path)) if os.path.isdir(path) else [os.fspath(path)])]  # noqa: PTH112 (it never raises)


def standing_of(
    file: str, today: datetime.date | None = None, threads: int | None = None
) -> Generator[float, None, Standing]:
    """Yields the share of the export that is read. Whatever is wrong with one study ends as its `fault`."""
    title = Path(file).stem
    try:
        if os.path.exists(file) and not os.path.isfile(file):  # noqa: PTH110, PTH113 (a pipe would hold up the rest)
            raise InputError("is not a regular file", source=file)
        study = load_study(file)
        title = study.title or title
        advice = yield from _advice(study, folder_of(file), today, threads)
    except InputError as error:
        return Standing(file, title, "unreadable", fault=error.note)
    except Cancelled:
        raise
    except Exception as error:
        fault = Note("failed", "It could not be followed ({cause})", cause=f"{type(error).__name__}: {error}")
        return Standing(file, title, "unreadable", fault=fault)
    lacking, needs_change = _lacking_days(advice.history), not (advice.finished or _is_set(advice.history))
    state = _state(advice, bool(lacking), needs_change)
    return Standing(file, title, state, advice, lacking=lacking, needs_change=needs_change)


def _advice(
    study: Study, folder: Path, today: datetime.date | None, threads: int | None
) -> Generator[float, None, Advice]:
    results, rule = None, cache(partial(rule_of, study, threads))
    if study.export and study.export.file:
        from .results import gone_file, read_results  # slow to import, and a log needs no reading

        if gone := gone_file(study.export, folder):
            raise InputError(Note("export-gone", "The export {path} is not there", path=gone))
        results = yield from read_results(study, study.export, folder, today, is_named=False, rule=rule)
    return advice_of(follow_study(study, results, today, threads, rule() if rule.cache_info().currsize else None))


def _state(advice: Advice, is_stale: bool, needs_change: bool) -> State:
    history, dates = advice.history, advice.history.dates
    if advice.holds:
        return "held"
    if is_stale:
        return "stale"
    if needs_change:
        return "change"
    if dates.today < 0 if dates else not history.study.log:
        return "planned"
    if dates:
        return "done" if history.upcoming is None and dates.today >= dates.timetable.calendar.days else "running"
    return "done" if advice.finished and not history.looks[-1].awaited else "running"


def _lacking_days(history: History) -> tuple[datetime.date, ...]:
    """Once the winner is named and no look is left, no day is needed."""
    dates = history.dates
    if not dates or (history.deciding is not None and history.upcoming is None):
        return ()
    return tuple(map(dates.timetable.date, dates.lacking()))


def _is_set(history: History) -> bool:
    """Whether the advised split is running, going by the latest day or batch that has items. True if there is none."""
    assert history.clock
    log = history.clock.observations.whole()
    if not len(log := log[log.given.any(axis=1)]):
        return True
    splits = [
        (time, step.decision.shares[0])
        for time, step in zip(history.times, history.steps, strict=True)
        if step.decision
    ]
    new, items, last = splits[-1][1], log.given[-1], int(log.times[-1])
    others = [place for place, (_, shares) in enumerate(splits) if np.abs(shares - new).max() > SAME_SHARE]
    if not others:
        return not _departs(items, new)
    old, since = splits[others[-1]][1], splits[others[-1] + 1][0]
    has_moved = _departs(items, old) and bool((items / items.sum() - old) @ (new - old) > 0)
    if last < since:  # set early, or not yet
        return has_moved and not _departs(items, new)
    if history.dates and last == since == history.dates.today:  # a day's first few items would fit any split
        return has_moved
    # The day on which a split is changed has some of each.
    is_first_day = history.dates and len(log) > 1 and not _departs(log.given[-2], old)
    return not _departs(items, new) or bool(has_moved and is_first_day)


def _departs(items: Counts, shares: Floats) -> bool:
    is_far = np.abs(items / items.sum() - shares).max() > SAME_SHARE  # a few stragglers are no split
    return bool(is_far) and is_other_split(items.astype(float), shares)
