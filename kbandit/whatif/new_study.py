"""A new study, from past data and the experiment to come."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ..data.summary import Summary
from ..errors import InputError
from ..history.study_from_data import outline, with_range
from ..study.file import parse_study
from ..study.model import Study
from ..workers import Workers
from .whole_weeks import allows_whole_weeks, as_new, on_whole_weeks, weekday_of


@dataclass(frozen=True)
class Plan:
    """A study, and what its maker should know about the data.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> summary = kbandit.summarize(SAMPLES / "days.csv", arm="page", outcome="orders", count="visitors")
    >>> found = kbandit.plan(summary, items=100_000, batches=2)
    >>> round(found.study.experiment.baseline, 4), found.notes
    (0.0336, ())
    """

    study: Study
    notes: tuple[str, ...]


def plan(
    summary: Summary,
    items: int | None,
    batches: int | None,
    better: Literal["higher", "lower"] = "higher",
    independent: bool = False,
    *,
    rollout_items: int = 0,
    worthwhile: float = 0.0,
    item: str | None = None,
    item_plural: str | None = None,
    unit: str | None = None,
    calendar: Mapping[str, Any] | None = None,
    whole_weeks: bool | None = None,
    threads: int | None = None,
) -> Plan:
    """A study with the summary's arms, their variances and their pooled mean as the baseline.

    Rows of counts that vary far more than a binomial would raise the variance to match, unless the items are
    `independent`: assigned one by one, with only the rows' levels differing. `calendar` is the study's table of that
    name; with its `traffic`, `items` may be None. Its looks come on `whole_weeks`, by default if that costs under 5%.
    There is one look fewer than `batches`. `item`, `item_plural` and `unit` are the study's words for things.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> summary = kbandit.summarize(SAMPLES / "days.csv", arm="page", outcome="orders", count="visitors")
    >>> study = kbandit.plan(summary, items=100_000, batches=2, rollout_items=500_000).study
    >>> [arm.name for arm in study.arms], study.items, study.rollout
    (['old', 'new'], 100000, 500000)
    """
    document, notes = outline(summary, independent, (calendar or {}).get("days"))
    given: dict[str, object] = {
        "items": items,
        "batches": batches,
        "better": better,
        "rollout_items": rollout_items or None,
    }
    given |= {"worthwhile": worthwhile or None, "item": item, "item_plural": item_plural, "unit": unit}
    document["experiment"] |= {key: value for key, value in given.items() if value is not None}
    study = parse_study(with_range(document | ({"calendar": calendar} if calendar else {})))
    if whole_weeks is None:
        with Workers(threads) as workers:
            return Plan(as_new(study, workers), notes)
    if whole_weeks and study.calendar and not allows_whole_weeks(study.calendar):
        weekday = weekday_of(study.calendar)
        raise InputError(f"whole weeks need looks on {weekday}s, which are not among the weekdays given for a change")
    if not (chosen := on_whole_weeks(study) if whole_weeks else study):
        raise InputError("whole weeks need a calendar of 14 days or more, with a week's outcomes in before it ends")
    return Plan(chosen, notes)
