"""A study from past data."""

import math
import zlib
from dataclasses import replace
from itertools import combinations

from ..data.summary import Summary, with_control_first
from ..errors import InputError
from ..study import limits
from ..study.file import Document, parse_study
from ..words import counted, figure, listed, percent, rounded

_DOUBT = 0.1  # the chance that a variance is above the top of its range, and likewise below
_NOTABLE_ERROR = 1.2  # of a variance's top over its estimate, which moves the loss by a tenth: under about 115 items
_CREDIBLE = 0.05  # the chance that noise alone makes some difference among the arms look real


def with_range(document: Document) -> Document:
    """An outline that now has its items, with the default range wherever that covers the differences in the data.

    For a rate, the range stops where it would leave 0 to 1. A study that is not valid is returned as it is.
    """
    experiment = dict(document["experiment"])
    seen = experiment.pop("largest_difference", 0)
    try:
        study = parse_study(document | {"experiment": experiment})
    except InputError:
        return document
    rate = study.experiment.baseline
    wanted = min(max(seen, study.largest_difference), min(rate, 1 - rate) if study.experiment.is_binary else math.inf)
    experiment |= {} if wanted == study.largest_difference else {"largest_difference": wanted}
    return document | {"experiment": experiment}


def check_arms(summary: Summary) -> None:
    """Raise an InputError unless the summary is of one experiment, with enough data in each arm."""
    arms = summary.arms
    if summary.mixture:
        raise InputError(summary.mixture, source=summary.source)
    if not 2 <= len(arms) <= limits.ARMS:
        found = f"{counted(len(arms), 'arm')} ({listed([repr(arm.name) for arm in arms], 4)})"
        raise InputError(
            f"has {found}, but a plan needs 2 to {limits.ARMS}; check the arm column", source=summary.source
        )
    if thin := [repr(arm.name) for arm in arms if arm.variance is None]:
        raise InputError(f"not enough data for {listed(thin)}: an arm needs at least 2 items", source=summary.source)
    if not any(arm.variance for arm in arms):
        raise InputError("not enough data: the outcome never varies, so its spread is unknown", source=summary.source)


def outline(summary: Summary, independent: bool = False, days: int | None = None) -> tuple[Document, tuple[str, ...]]:
    """All of a study that the data decide, and warnings about them. Once it has items, give it to `with_range`."""
    if not summary.has_arms:  # the challenger is expected to vary as today's results do
        summary = replace(
            summary, arms=tuple(replace(summary.arms[0], name=name) for name in ("control", "new")), has_control=True
        )
    check_arms(summary)
    summary = with_control_first(summary)
    arms, notes, pooled = summary.arms, list(summary.notes), summary.pooled_variance
    items = sum(arm.items for arm in arms)
    baseline = sum(arm.items * (arm.mean or 0) for arm in arms) / items
    experiment: Document = {"outcome": "binary", "baseline": _as_known(baseline, math.sqrt(pooled / items))}
    described: list[Document] = [{"name": arm.name[: limits.NAME_LENGTH]} for arm in arms]
    inflation = summary.dispersion if summary.dispersion and summary.is_clustered and not independent else 1
    if inflation > 1 or not summary.is_binary:
        unit = "successes" if summary.is_binary else f"units of {summary.outcome}"
        experiment |= {"outcome": "continuous", "unit": unit[: limits.NAME_LENGTH]}
        for entry, arm in zip(described, arms, strict=True):
            entry["variance"] = _with_error(inflation * (arm.variance or pooled), arm.items - 1)
        if small := [repr(entry["name"]) for entry in described if isinstance(entry["variance"], list)]:
            notes.append(
                f"So few items leave the variance of {listed(small)} uncertain. The study has its 80% range, and the "
                "plan and its losses are for the top of that."
            )
        if flat := [repr(arm.name) for arm in arms if not arm.variance]:
            notes.append(f"The outcome never varied in {listed(flat)}, so the pooled variance is used there.")
    else:
        notes += _rare_event_notes(baseline, sum(arm.items for arm in arms[: None if summary.has_arms else 1]))
    if seen := _credible_difference(summary, inflation):
        experiment["largest_difference"] = seen
    if summary.tests_column:
        notes.append(f"Column {summary.tests_column!r} seems to tell many tests apart; their rows were pooled.")
    if inflation > 1:
        notes.append(
            f"The rows vary {figure(inflation, 2)} times as much as independent items would, so the plan uses that "
            "larger variance. That suits randomising whole rows; for single items, plan them as independent."
        )
    # The seed follows from the data: the same file gives the same plan, yet no two users share their coin tosses.
    seed = zlib.crc32(repr([(arm.items, f"{arm.mean:.9g}") for arm in arms]).encode())
    title = f"{summary.outcome} by arm"[: limits.NAME_LENGTH]
    document = {"title": title, "experiment": experiment, "arms": described, "analysis": {"seed": seed}}
    metric = summary.metric
    read_as = {"cap": summary.cap, "per": metric and metric.per, "before": metric and metric.before}
    read_as = {key: value for key, value in read_as.items() if value is not None}
    return document | ({"export": read_as} if read_as else {}), (*notes, *_adjustment_notes(summary, days))


def _adjustment_notes(summary: Summary, days: int | None) -> list[str]:
    """A loss grows as the root of the variance, and the items that a given certainty takes grow as the variance."""
    if not (summary.metric and summary.metric.before):
        return []
    left = max(summary.variance_left, 1e-6)
    longer = (
        f"{counted(round(days / left), 'day')}, not {days:,}"
        if isinstance(days, int)
        else f"{figure(1 / left, 2)} times the items"
    )
    return [
        f"Adjusting by {summary.metric.before!r} takes {percent(1 - left, 2)} off the variance, and so about "
        f"{percent(1 - left**0.5, 2)} off the loss. Without it, the same certainty would take {longer}."
    ]


def _as_known(mean: float, error: float) -> float:
    """Rounded to a tenth of its standard error or finer, with at least three digits."""
    return round(mean, max(1 - math.floor(math.log10(error)), 2 - math.floor(math.log10(abs(mean) or error))))


def _with_error(variance: float, freedom: int) -> float | list[float]:
    """A range, where the estimate is rough enough to matter."""
    from scipy.special import chdtri

    low, high = (float(variance * freedom / chdtri(freedom, chance)) for chance in (_DOUBT, 1 - _DOUBT))
    return [rounded(low, 4), rounded(high, 4)] if high > _NOTABLE_ERROR * variance else rounded(variance, 4)


def _rare_event_notes(rate: float, items: int) -> list[str]:
    """A rate fixes its own variance, so its error can only be told."""
    from scipy.special import gammaincinv

    events = max(round(items * min(rate, 1 - rate)), 1)
    if (ratio := float(gammaincinv(events + 1, 1 - _DOUBT)) / events) <= _NOTABLE_ERROR or rate * (1 - rate) > 0.2:
        return []
    return [
        f"The baseline of {percent(rate)} rests on only {counted(events, 'event')}, so the variance may be "
        f"{figure(ratio, 2)} times as large, and the losses {figure(ratio**0.5, 2)} times."
    ]


def _credible_difference(summary: Summary, inflation: float) -> float:
    """The widest gap between two arms that noise does not explain, rounded up; 0 if there is none."""
    from scipy.special import stdtrit

    pairs, pooled = list(combinations(summary.arms, 2)), summary.pooled_variance
    freedom = sum(arm.items - 1 for arm in summary.arms)
    bound, widest = stdtrit(freedom, 1 - _CREDIBLE / 2 / len(pairs)), 0.0
    for pair in pairs:
        gap = abs((pair[0].mean or 0) - (pair[1].mean or 0))
        if gap > bound * math.sqrt(inflation * sum(max(arm.variance or 0, pooled) / arm.items for arm in pair)):
            widest = max(widest, gap)
    return rounded(1.05 * widest, 2)
