"""Changing a locked plan on the record: each change is appended with its date and reason, and none is rewritten."""

import copy
import datetime
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..notes import Note, Option
from ..policies.elimination import Elimination
from ..study import limits
from ..study.amendments import Amendment
from ..study.file import Document, parse_study, to_document
from ..study.locked_plan import LABELS, MADE_FOR, unlocked
from ..study.metrics import guards_of
from ..study.model import Study
from ..words import capital, counted
from ..workers import Workers
from .before_amending import resumption, standing_record
from .changes import Change, Period, add_arms, resize, settle_periods, withdraw_arms
from .following import Following, Log, Results, follow_study
from .lock import locked_as_followed
from .metrics import guard_changes
from .replanning import replanned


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
    change = Change(_several(leave_out), days, items, _several(drop), _several(add), bool(accept))
    if not reason.strip():
        raise InputError(Note("no-reason", "an amendment needs its reason ({option})", option=Option("reason", "TEXT")))
    if change == Change() and not guard_changes(study):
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
    keys, said = standing_record(following), list[str]()
    keys |= settle_periods(history, change, said)
    withdrawn = withdraw_arms(history, change.drop, said)
    document = copy.deepcopy(document)
    if guards := guard_changes(history.study):
        said.append(f"{capital(guards)}.")
        document["export"]["guards"] = [
            each.model_dump(mode="json", exclude_unset=True) for each in guards_of(study.metrics)
        ]
    is_resized = resize(history, document, change, said)
    add_arms(history, document, change.add, said)
    active = np.append(history.steps[-1].active[0], np.ones(len(change.add)))
    active[withdrawn] = 0
    if is_resized or change.add or (withdrawn and active.sum() > 1 and Elimination.matching(history.policy)):
        keys |= {"replaced": document["plan"]}
        with Workers(threads) as workers:
            document = replanned(history, document, active, workers)
    if is_resized or change.add or withdrawn:
        keys |= resumption(following) | {"withdrawn": withdrawn}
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
        keys = standing_record(following) | resumption(following) | {"replaced": plan, "may_reopen": True}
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
