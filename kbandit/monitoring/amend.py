"""Changing a locked plan on the record: each change is appended with its date and reason, and none is rewritten."""

import copy
import datetime
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..notes import Note, Option
from ..policies.elimination import Elimination
from ..study import limits, reshaping
from ..study.amendments import Amendment, Reached, TakenLook
from ..study.file import Document, parse_study, to_document
from ..study.locked_plan import LABELS, MADE_FOR, unlocked
from ..study.metrics import guards_of
from ..study.model import Study
from ..words import counted, fold, listed
from ..workers import Workers
from .backward_image import looks_left
from .clock import Clock
from .following import STILL_COLLECTING, Following, Log, Results, follow_study, needs_own_outcomes
from .history import History
from .lock import locked_as_followed
from .metrics import guard_changes
from .replanning import batches_taken, replanned
from .verdict import verdict_of

_MOST_SPANS = 20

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


def amend(
    study: Study,
    log: Log | None = None,
    *,
    reason: str,
    today: datetime.date | None = None,
    leave_out: Period | Sequence[Period] = (),
    days: int | None = None,
    items: int | None = None,
    drop: str | Sequence[str] = (),
    add: str | Sequence[str] = (),
    accept: bool = False,
    threads: int | None = None,
) -> Study:
    """The study with this change on its record, and with `log` as its own. A study that is not locked is locked first.

    The looks already taken stand. After a change of `days`, `items` or arms, the rest is planned again.

    >>> import datetime, kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> study = kbandit.amend(study, reason="More time", days=42, today=datetime.date(2025, 3, 6))
    >>> study.calendar.days, study.amendments[0].reason
    (42, 'More time')
    """
    change = Change(_several(leave_out), days, items, _several(drop), _several(add), accept)
    if not reason.strip():
        raise InputError(Note("no-reason", "an amendment needs its reason ({option})", option=Option("reason", "TEXT")))
    if not (
        change.leave_out
        or change.drop
        or change.add
        or change.accept
        or {days, items} != {None}
        or guard_changes(study)
    ):
        raise InputError(
            "say what changes: leave out periods, set the length, withdraw or add an arm, or accept a hold"
        )
    today = today or datetime.date.today()
    if study.amendments and today < (last := study.amendments[-1].date):
        raise InputError(f"was last amended on {last.isoformat()}, so it cannot be amended as of an earlier day")
    if not study.plan:
        rows = log.log if isinstance(log, Results) else study.log if log is None else tuple(log)
        study = study.model_copy(
            update={"plan": locked_as_followed(study.model_copy(update={"log": rows}), threads).plan}
        )
    following = _followed(study, log, today)
    history, document = following.history, to_document(following.history.study)
    keys, said = _record(following), list[str]()
    keys |= _periods(history, change, said)
    withdrawn = _withdrawn(history, change.drop, said)
    document = copy.deepcopy(document)
    if guards := guard_changes(history.study):
        said.append(f"{guards[0].upper()}{guards[1:]}.")
        document["export"]["guards"] = [
            each.model_dump(mode="json", exclude_unset=True) for each in guards_of(study.metrics)
        ]
    is_resized = _resize(history, document, change, said)
    _add(history, document, change.add, said)
    active = np.append(history.steps[-1].active[0], np.ones(len(change.add)))
    active[withdrawn] = 0
    if is_resized or change.add or (withdrawn and active.sum() > 1 and Elimination.matching(history.policy)):
        keys |= {"replaced": document["plan"]}
        with Workers(threads) as workers:
            document = replanned(history, document, active, workers)
    if is_resized or change.add or withdrawn:
        keys |= _resumption(following) | {"withdrawn": withdrawn}
    amended = parse_study(_appended(history.study, document, today, reason, " ".join(said), keys))
    # A look that the amendment frees from a hold is taken now, and that too must be kept.
    return follow_study(amended, today=_seen_by(amended, today), is_saved=False).history.study


def unlock(study: Study, reason: str = "", today: datetime.date | None = None) -> Study:
    """The study without its stored rule, to be edited and locked again. With results, that is an amendment.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> study = kbandit.unlock(kbandit.lock(study), reason="The baseline was wrong")
    >>> study.plan, study.amendments[0].reason
    (None, 'The baseline was wrong')
    """
    return parse_study(unlocked_on_record(to_document(study), reason, today))


def unlocked_on_record(document: Document, reason: str = "", today: datetime.date | None = None) -> Document:
    """A study's document without its plan. Once there are results, that is an amendment.

    The study may have been edited since it was locked: its looks are recorded under the plan as it was made.
    """
    rest, plan, today = unlocked(document), document.get("plan"), today or datetime.date.today()
    if not (isinstance(plan, dict) and (document.get("log") or "read_on" in (document.get("export") or ()))):
        return rest
    keys: dict[str, Any] = {"after_results": True}
    with suppress(InputError, LookupError, TypeError):  # an edited plan, or a log that it cannot follow, has no looks
        following = _followed(_as_locked(document, plan), None, today)
        keys = _record(following) | _resumption(following) | {"replaced": plan, "may_reopen": True}
    return _appended(parse_study(rest), rest, today, reason, "The plan was unlocked, to be made again.", keys)


def _several(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, list | tuple | set | range) else (values,)


def _seen_by(study: Study, today: datetime.date) -> datetime.date:
    """Results that were saved for a later day than `today` have been seen all the same."""
    return max(today, study.export.read_on) if study.export and study.export.read_on else today


def _followed(study: Study, log: Log | None, today: datetime.date) -> Following:
    following = follow_study(study, log, today if log is not None else _seen_by(study, today))
    if isinstance(log, Results):
        following = replace(following, history=replace(following.history, study=log.kept_in(following.history.study)))
    if isinstance(log, Results) and (lost := log.lost_rows(study)):
        text = "the log has {rows} that these results lack; save the results first (advise --save {force})"
        raise InputError(Note("lost-rows", text, rows=counted(lost, "row"), force=Option("force")))
    return following


def _as_locked(document: Document, plan: Document) -> Study:
    names = [arm.get("name") for arm in document["arms"]]
    tables = {key: value for key, value in document.items() if key not in (*MADE_FOR, "strategies")}
    tables |= {table: copy.deepcopy(plan[table]) for table in MADE_FOR if table in plan}
    for arm, name in zip(tables["arms"], names, strict=False):  # an arm may have been renamed
        arm["name"] = name if name not in (each["name"] for each in plan["arms"]) else arm["name"]
    if "calendar" in tables:
        tables["calendar"] |= {key: value for key, value in document.get("calendar", {}).items() if key in LABELS}
    return parse_study(tables)


def _appended(
    study: Study, document: Document, today: datetime.date, reason: str, change: str, keys: Document
) -> Document:
    if len(reason) > limits.SENTENCE_LENGTH:
        raise InputError(f"the reason may have at most {limits.SENTENCE_LENGTH:,} characters")
    new = Amendment.after(
        study.amendments, date=today, reason=reason.strip(), change=change[: limits.SENTENCE_LENGTH], **keys
    )
    written = new.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    # The record now holds the decisions that the study kept.
    document = {key: value for key, value in document.items() if key != "decisions"}
    return document | {"amendments": [*document.get("amendments", []), written]}


# What stood before the amendment


def _record(following: Following) -> Document:
    """The looks that are not yet on the record, and the verdict if one has been reached."""
    history, study = following.history, following.history.study
    recorded, places = sum(len(each.looks) for each in study.amendments), list(range(len(history.steps)))
    last = history.steps[-1].decision
    # The decision for a batch that is not yet logged can still change, unless it took a look or is the first.
    is_open = (
        last is None or (bool(history.holds) and last.look == "awaited") or not (history.dates or last.look == "taken")
    )
    looks = [_taken_look(history, place) for place in places[recorded : max(len(places) - is_open, 1)]]
    reached = None
    if (winner := history.winner) is not None:
        ends = [() if each.low is None else (each.low, each.high, each.p_value) for each in verdict_of(following).lifts]
        reached = Reached(winner=winner, lifts=tuple(ends))
    return {
        "looks": list(filter(None, looks)),
        "reached": reached,
        "after_results": any(row.total is not None for row in study.log),
    }


def _taken_look(history: History, place: int) -> TakenLook | None:
    step, look, policy = history.steps[place], history.looks[place], history.policy
    if (decision := step.decision) is None:
        return None
    bounded = Elimination.matching(policy)
    leads = bounded.limits(step.known, decision) if bounded else (-np.inf, np.inf)
    keys = {
        "days_late": look.days_late,
        "dropped": tuple(np.flatnonzero(decision.active[0] == 0).tolist()),
        "place": decision.place,
        "could_drop": decision.look == "taken",
        "limits": leads if np.isfinite(leads).all() else None,
        "path": None if decision.path is None else int(decision.path[0]),
    }
    return TakenLook(
        time=look.time,
        items=int(decision.items[0]),
        shares=tuple(decision.shares[0].tolist()),
        reason=history.reason(place)[: limits.SENTENCE_LENGTH],
        **{key: value for key, value in keys.items() if value},
        **{} if look.resumes is None else {"resumes": look.resumes},
    )


def _resumption(following: Following) -> Document:
    """When a new plan takes over, and what the old one still had to come."""
    history, policy = following.history, Elimination.matching(following.history.policy)
    time = max(history.dates.today, 0) if history.dates else history.times[-1]
    if not (policy and policy.bandit.arms == 2 and history.winner is None):
        return {"resumes_at": time}
    return {"resumes_at": time, "looks_left": looks_left(policy, history.latest, batches_taken(history)).tolist()}


# The change itself. Each function adds a sentence to `said`.


def _periods(history: History, change: Change, said: list[str]) -> Document:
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


_LIFTED = {
    "guard-broken": "that “{arm}” breaks the guard on “{metric}”",
    "wrong-split": "a split that is wrong throughout",
    "no-events": "an arm without outcomes",
    "tilted": "late outcomes from before the split changed",
}


def _time_of(clock: Clock, period: Period) -> int:
    if isinstance(period, str):
        try:
            period = int(period) if period.isdecimal() else datetime.date.fromisoformat(period)
        except ValueError:
            raise InputError(f"{period!r} is neither a date written like 2027-01-31 nor a batch's number") from None
    return clock.time_of(period)


def _withdrawn(history: History, names: Sequence[str], said: list[str]) -> list[int]:
    study = history.study
    places, out = {fold(arm.name): place for place, arm in enumerate(study.arms)}, set(study.withdrawn)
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


def _resize(history: History, document: Document, change: Change, said: list[str]) -> bool:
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
    spent = (
        min(max(history.dates.today, 0), old)
        if history.dates
        else 0
        if study.calendar
        else int(history.latest.handed[0])
    )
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


def _add(history: History, document: Document, names: Sequence[str], said: list[str]) -> None:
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
