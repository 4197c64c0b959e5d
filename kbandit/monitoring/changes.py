"""The changes that an amendment can make. Each function checks its own, and adds a sentence to `said`."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..notes import Note, Option
from ..study import reshaping
from ..study.file import Document
from ..words import counted, fold, listed
from .clock import Clock
from .following import STILL_COLLECTING, needs_own_outcomes
from .history import History

_MOST_SPANS = 20
_LIFTED = {
    "guard-broken": "that “{arm}” breaks the guard on “{metric}”",
    "wrong-split": "a split that is wrong throughout",
    "no-events": "an arm without outcomes",
    "tilted": "late outcomes from before the split changed",
}

Period = datetime.date | str | int
"""A day, or a batch's number."""


@dataclass(frozen=True)
class Change:
    """What an amendment asks for. The fields are the keywords of `amend`."""

    leave_out: Sequence[Period] = ()
    days: int | None = None
    items: int | None = None
    drop: Sequence[str] = ()
    add: Sequence[str] = ()
    accept: bool = False


def settle_periods(history: History, change: Change, said: list[str]) -> Document:
    """The amendment's keys for the periods that are left out and the holds that are accepted."""
    clock, keys = history.clock, Document()
    assert clock
    if change.leave_out:
        times = sorted({_time_of(clock, period) for period in change.leave_out})
        if already := set(times) & clock.left_out:
            raise InputError(f"{clock.named(sorted(already), ('is', 'are'))} left out already")
        keys["leave_out"] = times
        said.append(f"Left out, for every arm: {clock.spans(set(times), _MOST_SPANS)}.")
    if change.accept:
        if not history.holds:
            raise InputError(
                Note("no-hold", "no decision is held, so there is nothing for {option}", option=Option("accept"))
            )
        keys["accepted"] = sorted(
            {time for hold in history.holds for time in hold.periods} - set(keys.get("leave_out", ()))
        )
        keys["lifted"] = [hold.kind for hold in history.holds if not hold.periods]
        accepted = [clock.spans(set(keys["accepted"]), _MOST_SPANS)] * bool(keys["accepted"]) + [
            _LIFTED[hold.note.code].format(**hold.note.values) for hold in history.holds if not hold.periods
        ]
        said.append(f"The hold was lifted, accepting {listed(accepted) or 'the rest'}.")
    return keys


def _time_of(clock: Clock, period: Period) -> int:
    if isinstance(period, str):
        try:
            period = int(period) if period.isdecimal() else datetime.date.fromisoformat(period)
        except ValueError:
            raise InputError(f"{period!r} is neither a date written like 2027-01-31 nor a batch's number") from None
    return clock.time_of(period)


def withdraw_arms(history: History, names: Sequence[str], said: list[str]) -> list[int]:
    """Their places."""
    study = history.study
    places, out = study.arm_places, set(study.withdrawn)
    for name in names:
        if fold(name) not in places:
            raise InputError(f"has no arm {name!r}; its arms are {listed([repr(arm.name) for arm in study.arms])}")
        if places[fold(name)] in out:
            raise InputError(f"“{name}” has been withdrawn already")
    withdrawn = sorted({places[fold(name)] for name in names})
    if len(out) + len(withdrawn) == len(study.arms):
        raise InputError("one arm must stay; it cannot withdraw them all")
    said += [f"{history.units.arms[arm]} was withdrawn." for arm in withdrawn]
    return withdrawn


def resize(history: History, document: Document, change: Change, said: list[str]) -> bool:
    """Gives the `document` its new length, and returns whether one was asked for."""
    study, clock = history.study, history.clock
    assert clock
    if change.days is None and change.items is None:
        return False
    noun, new, other = ("day", change.days, change.items) if study.calendar else ("item", change.items, change.days)
    if new is None or other is not None:
        text = "its length is in {noun}s, so give {option}"
        raise InputError(Note("wrong-length", text, noun=noun, option=Option(f"{noun}s", "N")))
    old = study.calendar.days if study.calendar else study.items
    if new == old:
        raise InputError(f"already has {counted(old, noun)}")
    if history.dates:
        spent = min(max(history.dates.today, 0), old)
    else:
        spent = 0 if study.calendar else int(history.latest.handed[0])
    if new <= spent:
        raise InputError(f"has already run for {counted(spent, noun)}, so its new whole length must be more")
    if study.calendar:
        document["calendar"].setdefault("traffic", study.items / old)
        document["experiment"].pop("items", None)
    document["calendar" if study.calendar else "experiment"][f"{noun}s"] = new
    said.append(f"The length changed from {old:,} to {counted(new, noun)}.")
    if history.steps[-1].active.sum() == 1 and not change.add:
        said.append("The decision that was reached stands.")
    return True


def add_arms(history: History, document: Document, names: Sequence[str], said: list[str]) -> None:
    """To the `document`."""
    study, clock = history.study, history.clock
    has_begun = history.dates and history.dates.today > 0
    is_late = clock and (
        clock.is_late or (has_begun and not study.log and not (study.calendar and study.calendar.by_exposure))
    )
    if names and is_late:
        raise needs_own_outcomes(study, "An arm cannot join", STILL_COLLECTING)
    for name in names:
        if not name.strip() or fold(name) in (fold(arm["name"]) for arm in document["arms"]):
            raise InputError(f"the new arm needs a name of its own, not {name!r}")
        reshaping.add_arm(document)
        document["arms"][-1]["name"] = name.strip()
        document.get("analysis", {}).pop("means", None)
        said.append(f"“{name.strip()}” was added.")
