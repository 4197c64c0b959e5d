"""What to do next in a real experiment, from what has really happened."""

import datetime
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..analysis.json_values import plain
from ..arrays import Counts
from ..notes import Note, Option
from ..solvers.schedule import whole_items
from ..study.model import Study
from .day_clock import DayClock
from .following import Following, Log, follow_study
from .history import History
from .rule import rounding_offset


@dataclass(frozen=True)
class Advice:
    """What `kbandit advise` prints. The dictionaries are by arm.

    >>> import datetime, kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> advice = kbandit.advise(study, today=datetime.date(2025, 3, 6))
    >>> advice.shares, advice.next_date, advice.committed
    ({'old': 0.5, 'new': 0.5}, datetime.date(2025, 3, 10), False)
    """

    batch: int
    """The next batch's number; on a calendar, that of the batch under way."""
    next: dict[str, int]
    """On a calendar, by the forecast from today until the next date."""
    shares: dict[str, float]
    """The split to set now. Once all the items are given out, the one that the rule ended on."""
    probabilities: dict[str, float]
    """Each arm's expected share of the batch, before any coin was tossed."""
    parts: tuple[dict[str, int], ...] | None
    """Under a delay, the rows to log the batch in, if a look will see only some of its outcomes."""
    next_date: datetime.date | None
    """On a calendar: when to ask again, unless nothing is left to decide."""
    finished: bool
    committed: bool
    """Whether one arm has been chosen for good."""
    holds: tuple[str, ...]
    """Why the decision that is due is held, if it is. The split then stands."""
    rule: str
    locked: bool
    reason: str
    warnings: tuple[str, ...]
    files: tuple[str, ...] | None
    """The results that were read, unless the study's own log was followed."""
    history: History = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """What `kbandit advise --json` prints."""
        return plain(self)


def advise(
    study: Study,
    log: Log | None = None,
    threads: int | None = None,
    *,
    today: datetime.date | None = None,
) -> Advice:
    """Under the locked rule; if there is none, the study's first strategy or else the recommended one.

    `log`, which may be what `read_export` gives, defaults to the study's own,
    and `today`, which matters only on a calendar, to the real day.

    >>> import datetime, kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> kbandit.advise(study, today=datetime.date(2025, 3, 10)).shares
    {'old': 0.0, 'new': 1.0}
    """
    return advice_of(follow_study(study, log, today, threads))


def advice_of(following: Following) -> Advice:
    """The last step of the history, in whole items and the user's names."""
    history, policy = following.history, following.history.policy
    names, dates, timetable = [arm.name for arm in history.study.arms], history.dates, history.units.timetable
    step = next(step for step in history.steps[::-1] if step.decision)
    assert step.decision
    parts, chances = [np.zeros(len(names), np.int64)], np.zeros(len(names))
    if not history.is_finished:
        parts, chances = _parts(history), policy.chances(step.known, step.decision)
    upcoming = history.upcoming
    if timetable and not dates and not (history.is_finished or step.decision.is_final[0]):
        upcoming = timetable.change_after(int(step.known.handed[0] + step.decision.items[0]))
    return Advice(
        len({look.planned for look in history.looks}) if dates else history.times[-1],
        dict(zip(names, np.sum(parts, axis=0).tolist(), strict=True)),
        dict(zip(names, step.decision.shares[0].tolist(), strict=True)),
        dict(zip(names, chances.tolist(), strict=True)),
        tuple(dict(zip(names, part.tolist(), strict=True)) for part in parts) if len(parts) > 1 else None,
        timetable.date(max(upcoming, dates.today if dates else 0)) if timetable and upcoming else None,
        history.is_finished,
        bool(step.decision.is_final[0]) and not history.holds,
        tuple(hold.note for hold in history.holds),
        following.name,
        history.study.plan is not None,
        history.held_text or (_dated_reason(history, dates) if dates else history.reason()),
        following.warnings,
        following.files or None,
        history,
    )


def _parts(history: History) -> list[Counts]:
    known, decision, dates = history.steps[-1].known, history.steps[-1].decision, history.dates
    assert decision
    offset = rounding_offset(history.study.coin_seed, len(history.steps) - 1)
    if dates:
        timetable = dates.timetable
        today = min(max(dates.today, 0), timetable.calendar.days)
        end = history.policy.bandit.items if history.upcoming is None else timetable.starts[history.upcoming]
        return [whole_items(decision.shares[0], max(end - timetable.starts[today], 0), offset)]
    parts = [whole_items(decision.shares[0], int(decision.items[0]), offset)]
    for size in history.policy.arrivals(known, decision)[:-1]:
        first = whole_items(parts[-1].astype(float), size, offset)
        parts[-1:] = first, parts[-1] - first
    return parts


def _dated_reason(history: History, dates: DayClock) -> str:
    day, today, timetable, decision = history.times[-1], dates.today, dates.timetable, history.steps[-1].decision
    assert decision
    if today <= day:
        return history.reason()
    if history.upcoming is None:
        day = day if history.deciding is None else history.times[history.deciding]  # a holdback's end is no decision
        return f"Decided on {timetable.text(day)}: {history.reason()}" if day else history.reason()
    standing = history.policy.progress(history.latest, decision, history.units)
    if history.upcoming > today:
        return Note(
            "no-change", "No change until {day}. {standing}", day=timetable.text(history.upcoming), standing=standing
        )
    needed = timetable.text(history.upcoming - 1 - timetable.calendar.delay_days)
    text = (
        "The look on {day} waits for the results up to {needed}; the split stands. {standing} If those days will "
        "never come in, leave them out (amend {option})."
    )
    values = {"day": timetable.text(history.upcoming), "needed": needed, "standing": standing}
    return Note("look-waits", text, **values, option=Option("leave-out"))
