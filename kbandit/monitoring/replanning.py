"""Planning the rest of an experiment again, once its length or its arms have changed."""

import datetime
from bisect import bisect_right
from dataclasses import replace
from typing import Any

import numpy as np

from ..analysis.assess import assess
from ..arrays import Floats
from ..errors import InputError
from ..evaluation.context import Evaluation
from ..generators import last
from ..policies.base import Policy
from ..policies.elimination import Elimination
from ..solvers.crossing import NEVER
from ..strategies import kinds
from ..strategies.base import Strategy
from ..study.calendar import WEEK
from ..study.file import Document, parse_study, strategy_document
from ..study.model import Study
from ..study.reshaping import PER_ARM_KEYS
from ..workers import Workers
from .conditional_harm import guarded
from .history import History
from .lock import plan_of

_SPLIT = "split-then-commit"


def replanned(history: History, document: Document, active: Floats, workers: Workers) -> Document:
    """The amended `document`, locked to a rule that keeps the looks already taken. `active` are the arms now in.

    The looks still to come move in proportion to the length, and their bounds are made for the arms that are in.
    """
    old, before, plan = history.policy, history.study, history.study.plan
    assert plan
    document = {key: value for key, value in document.items() if key not in ("plan", "decisions")}
    is_added, strategy = len(active) > len(before.arms), dict(plan.strategy)
    # A rule that branches has no place to go on from, and only one that compares within batches can take in an arm.
    if old.traits.branches or (is_added and not Elimination.matching(old)):
        strategy = {"kind": _SPLIT}
    taken, now = batches_taken(history), _now(history)
    if active.sum() == 1:  # a test that stays decided has no look to move
        taken = len(old.bandit.sizes) - 1
    elif is_added and taken >= len(old.bandit.sizes) - 1 and (taken or now >= before.items):
        raise InputError("has no look left at which a new arm could be compared; plan a new test against the winner")
    study, sizes = _moved(history, document, taken, now)
    document, settings = _with_strategy(document, plan.strategy, strategy, len(study.sizes) - 1)
    evaluation = Evaluation(study := parse_study(document), workers)
    if Elimination.matching(old) or strategy["kind"] != plan.strategy["kind"]:
        policy: Policy = _elimination(history, evaluation, settings, sizes, active, taken, now if is_added else 0)
    elif old.traits.is_outdated:
        bandit = evaluation.bandit if old.bandit.has_known_arm else evaluation.distrusting
        policy = replace(old, bandit=replace(bandit, sizes=sizes))
    else:
        design = settings.design(evaluation)
        policy = (design.coin_free or design).policy
    result = last(assess(settings, evaluation, policy)).result
    return document | {"plan": plan_of(study, result) | {"seed": plan.seed}}


def _now(history: History) -> int:
    """The items that are out; on a calendar, as forecast."""
    assert history.clock
    return history.clock.items_by(history.dates.today if history.dates else history.times[-1])


def batches_taken(history: History) -> int:
    """How many of the rule's batch ends lie behind: those of the looks that were taken."""
    step, ends = history.steps[-1], np.cumsum(history.policy.bandit.sizes[:-1])
    if Elimination.matching(history.policy) and step.active.sum() > 1:
        return step.known.after(step.decision, np.zeros(step.known.given.shape, np.int64)).looks
    passed = int(ends.searchsorted(_now(history), "right"))
    return max(passed, step.decision.place if step.decision and Elimination.matching(history.policy) else 0)


def _moved(history: History, document: Document, taken: int, now: int) -> tuple[Study, tuple[int, ...]]:
    """The amended study without its strategies, and the rule's sizes in it. Any listed sizes or dates are rewritten."""
    before, experiment, sizes = history.study, document["experiment"], history.policy.bandit.sizes
    timetable, ends = before.schedule.timetable, np.cumsum(sizes[:-1]).tolist()
    stretch = (
        document["calendar"]["days"] / timetable.calendar.days if timetable else experiment["items"] / before.items
    )

    def stretched(ends: list[int], behind: int) -> list[int]:
        return [*ends[:behind], *(max(round(end * stretch), now + 1) for end in ends[behind:])]

    if stretch != 1 and timetable and timetable.calendar.changes is not None:
        today = history.dates.today if history.dates else timetable.change_after(now)
        _move_dates(document, before, timetable.days_of(sizes)[taken], today or 0)
    elif stretch != 1 and not timetable and isinstance(experiment["batches"], list):
        listed, items = np.cumsum(experiment["batches"][:-1]).tolist(), experiment["items"]
        inner = {end for end in stretched(listed, bisect_right(listed, now)) if end < items}
        experiment["batches"] = np.diff([0, *sorted(inner), items]).tolist()
    study = parse_study(document | {"strategies": [], "amendments": []})
    sizing = study.schedule.sizing
    if stretch != 1:
        coming = [min(end, sizing.last) for end in stretched(ends, taken)[taken:]]
        if timetable and coming:
            if not len(later := np.array([end for end in getattr(sizing, "ends", ()) if end > now])):
                reason = "leaves no day for the looks that are still to come; give more days"
                raise InputError(reason, ("calendar", "days"))
            coming = [int(later[np.abs(later - end).argmin()]) for end in coming]
        ends = sorted({end for end in (*ends[:taken], *coming) if end < sizing.items})
    return study, tuple(np.diff([0, *ends, sizing.items]).tolist())


def _move_dates(document: Document, before: Study, last_taken: int, today: int) -> None:
    """Listed dates move by whole weeks if they all lay whole weeks from the start."""
    calendar, days = before.calendar, document["calendar"]["days"]
    assert calendar
    listed = [(date - calendar.start).days for date in calendar.changes or ()]
    step, latest = WEEK if not any(day % WEEK for day in listed) else 1, days - (not before.rollout)
    stretched = (max(round(day * days / calendar.days / step) * step, today + 1) for day in listed if day > last_taken)
    moved = {*(day for day in listed if day <= last_taken), *(min(day, latest) for day in stretched)}
    document["calendar"]["changes"] = [(calendar.start + datetime.timedelta(day)).isoformat() for day in sorted(moved)]


def _with_strategy(document: Document, old: Document, new: Document, looks: int) -> tuple[Document, Strategy]:
    """The locked strategy as it fits the amended study, beside those other listed strategies that still do."""
    arms = len(document["arms"])
    for key in PER_ARM_KEYS:
        if isinstance(new.get(key), list):
            new[key] = [*new[key], *new[key][-1:] * (arms - len(new[key]))]
    for key in ("boundary", "totals"):
        if key in new and len(new[key]) != looks:
            new[key] = [*new[key][: looks - 1], *new[key][-1:]]
    if "test_items" in new and new["test_items"] >= document["experiment"].get("items", np.inf):
        del new["test_items"]

    def fits(strategy: Document) -> bool:
        try:
            parse_study(document | {"strategies": [strategy], "amendments": []})
        except InputError:
            return False
        return True

    if document.get("strategies"):
        others = [each for each in document["strategies"] if _unlabelled(each) != _unlabelled(old) and fits(each)]
        document = document | {"strategies": [new, *others]}
    return document, kinds()[new["kind"]].model_validate(new)


def _unlabelled(strategy: Document) -> dict[str, Any]:
    return {key: value for key, value in strategy.items() if key not in ("name", "published")}


def _elimination(
    history: History,
    evaluation: Evaluation,
    settings: Strategy,
    sizes: tuple[int, ...],
    active: Floats,
    taken: int,
    since: int,
) -> Elimination:
    """The old bounds for the looks that were taken. Unless the user set them, the rest are solved from `since`."""
    old, taken, study = Elimination.matching(history.policy), min(taken, len(sizes) - 1), evaluation.study
    bandit = replace(evaluation.bandit if history.policy.bandit.has_known_arm else evaluation.distrusting, sizes=sizes)
    lines = np.array([np.full(len(sizes), NEVER), np.zeros(len(sizes))])
    if old:
        kept = np.array([old.bounds, 0 * old.bounds if old.shifts is None else old.shifts])
        lines[:, : taken + 1], coming = kept[:, : taken + 1], len(sizes) - taken - 1
        lines[:, taken + 1 :] = kept[:, len(old.bounds) - coming :]
    is_solved = settings.kind in (_SPLIT, "test-then-roll", "minimax", "bayes") and not getattr(
        settings, "boundary", None
    )
    if is_solved and active.sum() > 1 and taken + 1 < len(sizes):
        solved = _solved(study, sizes, active, since, taken, bandit.has_known_arm, evaluation.workers)
        lines[:, taken + 1 :] = solved[:, taken + 1 - len(sizes) :]
    start = old or Elimination(bandit, lines[0], None, study.guardrails.control_share)
    policy = replace(start, bandit=bandit, bounds=lines[0], shifts=lines[1] if lines[1].any() else None)
    return guarded(history, policy, taken, active)


def _solved(
    study: Study, sizes: tuple[int, ...], active: Floats, since: int, taken: int, trusts: bool, workers: Workers
) -> Floats:
    """[bound or shift, batch] of split-then-commit among the arms that are in, over the items `since`."""
    ends = np.cumsum(sizes[:-1])
    ends = np.maximum(ends[taken:] - since, 1 + np.arange(len(ends) - taken)) if since else ends
    items, experiment = max(study.items - since, int(ends[-1]) + 1), study.experiment
    keys = experiment.model_dump(
        mode="json", include={"outcome", "baseline", "better", "goal", "prior"}, exclude_none=True
    )
    keys |= {"items": items, "batches": np.diff([0, *ends, items]).tolist(), "rollout_items": study.rollout}
    document = {
        "experiment": keys
        | {"largest_difference": study.largest_difference, "worthwhile": experiment.worthwhile * bool(active[0])},
        "arms": [
            arm.model_dump(mode="json", exclude_unset=True)
            for arm, is_in in zip(study.arms, active, strict=True)
            if is_in
        ],
        "guardrails": study.guardrails.model_dump(exclude={"least_days"}, exclude_unset=True) if active[0] else {},
        "analysis": {"seed": study.analysis.seed},
        "strategies": [{"kind": _SPLIT, "trust_baseline": trusts}],
    }
    rest = parse_study(document)
    design = kinds()[_SPLIT].model_validate(strategy_document(rest.strategies[0])).design(Evaluation(rest, workers))
    policy = Elimination.matching(design.policy)
    assert policy
    return np.array([policy.bounds, 0 * policy.bounds if policy.shifts is None else policy.shifts])
