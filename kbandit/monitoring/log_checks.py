"""What in a log should worry the analyst. Each kind of note is given once, however many batches it is about."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Counts, Floats
from ..policies.statistics import Step
from ..words import figure, listed, numbered, percent, split_text
from .batches import Batch, Outcomes
from .history import History

_MADE_UP = 1e-12  # of the planned variance: round figures, typed in to try the advice, have no spread at all
_SURPRISE = 0.001  # the p-value below which chance is ruled out
_SURPRISING_CHI_SQUARE = 10.83  # the same, at one degree of freedom
_FAR_RATIO = 2.0  # of variances: the loss then moves by a fifth or more
_NEAR_SIZE = 1.25  # batches within this factor of a size are taken to be meant as that size


def batch_warnings(history: History, batches: Sequence[Batch]) -> list[str]:
    """The gravest first."""
    handed, planned = int(history.steps[-1].known.handed[0]), history.policy.bandit.items
    excess = [f"The log holds {handed:,} items, more than the {planned:,} that were planned."] * (handed > planned)
    if not batches:
        return []
    whole = Outcomes.pooled([batch.whole for batch in batches])
    return [
        *_running_totals(
            history, [batch.whole for batch in batches], np.resize(history.policy.bandit.sizes, len(batches))
        ),
        *_missing_totals(history, batches),
        *_splits(
            [(batch.number, batch.whole, step) for batch, step in zip(batches, history.steps, strict=False)],
            "in batch",
            "in batches",
        ),
        *_spreads(history, [batch.whole for batch in batches]),
        *_baseline(history, whole),
        *excess,
    ]


def day_warnings(history: History, days: Mapping[int, Outcomes]) -> list[str]:
    """The same on a calendar, for the days that count by now."""
    dates, timetable = history.dates, history.units.timetable
    assert dates
    assert timetable
    kept = [
        f"The decision of {timetable.text(timetable.day_of(each.date))} ({split_text(each.shares)}) stands, as it was "
        "acted on; the results as since restated would have led to another. To follow them, delete it from "
        "[[decisions]]."
        for each in history.study.decisions
    ]
    counted = {day: each for day, each in sorted(days.items()) if day < len(dates.daily) - 1}
    if not counted:
        return kept
    # A day on or after a look that is still waiting has no advice to be held to.
    end = dates.today if dates.upcoming is None else dates.upcoming
    splits = [
        (timetable.text(day), each, history.steps[bisect_right(dates.days, day) - 1])
        for day, each in counted.items()
        if day < end
    ]
    return [
        *kept,
        *_running_totals(history, list(counted.values()), np.diff(timetable.starts)[list(counted)]),
        *_splits(splits, "on", "on"),
        *_traffic(history),
        *_spreads(history, list(counted.values())),
        *_baseline(history, Outcomes.pooled(list(counted.values()))),
    ]


def _traffic(history: History) -> list[str]:
    """A worst case inside the range grows as the root of the items, and one at its edge as the items."""
    pace, plan = history.latest.pace, history.study.plan
    if 1 / _NEAR_SIZE < pace < _NEAR_SIZE:
        return []
    factors = [pace**0.5, pace] if pace > 1 else [pace**0.5]
    loss = " to ".join(figure(factor, 2) for factor in factors) + " times the stated one"
    if plan and plan.worst_loss:
        loss = (
            " to ".join(figure(factor * plan.worst_loss, 2) for factor in factors)
            + f", not the stated {figure(plan.worst_loss)}"
        )
    return [
        f"Traffic is {percent(pace, 2)} of the forecast. The dates stay and the margins follow the items really "
        "seen, but "
        f"if this goes on the expected loss at worst is {'' if pace > 1 else 'up to '}{loss}."
    ]


def _running_totals(history: History, batches: Sequence[Outcomes], planned: Counts) -> list[str]:
    """Items that only ever rise, by steps that fit the plan or steady traffic where the rows themselves do not."""
    items = np.array([batch.items for batch in batches])
    totals = items * np.array([batch.means for batch in batches])
    sizes, planned = items.sum(axis=1), np.maximum(planned, 1)
    steps = np.diff(sizes, prepend=0)
    if len(batches) < 2 or (np.diff(items, axis=0) < 0).any() or not steps.all():
        return []
    if history.units.is_binary and (np.diff(totals, axis=0) < -0.5).any():
        return []

    def fits(found: Counts, meant: Counts) -> bool:
        return bool(np.abs(np.log(found / meant)).max() < math.log(_NEAR_SIZE))

    # Steady steps are allowed twice the slack, as traffic swings over a week.
    is_steady = len(batches) > 2 and steps.max() < _NEAR_SIZE**4 * steps.min()
    if fits(sizes, planned) or not (fits(steps, planned) or is_steady):
        return []
    return [
        "These rows look like running totals: each has all the items of the one before, and more. If they are "
        "cumulative, this advice is wrong; give each batch's own figures, or read a daily export as running totals."
    ]


def _missing_totals(history: History, batches: Sequence[Batch]) -> list[str]:
    """Of batches before the last whose outcomes should all be in by now."""
    bandit, last = history.policy.bandit, history.steps[-1].known.handed[0]
    ends, first = [step.known.handed[0] for step in history.steps[1:]], int(bandit.has_known_arm)
    lacking = {
        batch.number: np.flatnonzero(batch.whole.observed[first:] < batch.whole.items[first:]) + first
        for batch, end in zip(batches[:-1], ends, strict=False)
        if end <= bandit.world.seen(last)
    }
    if not (numbers := [number for number, arms in lacking.items() if len(arms)]):
        return []
    names = listed([history.units.arms[arm] for arm in np.unique(np.concatenate(list(lacking.values())))])
    which = numbered("Batch", "Batches", numbers, ("lacks its total", "lack their totals"))
    return [f"{which} for {names}. The advice does without those outcomes while they are missing."]


def _splits(batches: Sequence[tuple[object, Outcomes, Step]], noun: str, plural: str) -> list[str]:
    """A sample-ratio check against the split that was advised, however uneven that was."""
    odd = [
        (label, outcomes.items, step.decision)
        for label, outcomes, step in batches
        if step.decision and _is_mismatch(outcomes.items.astype(float), step.decision.shares[0])
    ]
    warnings = []
    for is_final, opening, ending in (
        (False, "Sample-ratio mismatch", "The advice uses what really happened."),
        (True, "A dropped arm still got items", "The decision stands; the stated loss leaves out their cost."),
    ):
        if found := [each for each in odd if each[2].is_final[0] == is_final]:
            real, planned = (
                " / ".join(percent(round(share, 3)) for share in shares / shares.sum())
                for shares in (found[0][1], found[0][2].shares[0])
            )
            which = (
                f"{numbered(noun, plural, [each[0] for each in found])}: "
                f"{'it' if len(found) == 1 else 'in the first of them it'}"
            )
            warnings.append(f"{opening} {which} was split {real}, not {planned} as advised. {ending}")
    return warnings


def _is_mismatch(items: Floats, shares: Floats) -> bool:
    expected = shares * items.sum()
    excess = np.maximum(np.abs(items - expected) - 1, 0)  # rounding to whole items is no mismatch
    if (statistic := (excess**2 / np.maximum(expected, 1)).sum()) < _SURPRISING_CHI_SQUARE:
        return False  # which spares most logs the slow import
    from scipy.special import chdtrc

    return bool(chdtrc(max(np.count_nonzero(expected) - 1, 1), statistic) < _SURPRISE)


def _spreads(history: History, batches: Sequence[Outcomes]) -> list[str]:
    counts, means, squares = (
        np.array([getattr(batch, name) for batch in batches]).T for name in ("observed", "means", "squares")
    )
    study, far = history.study, []
    residuals, free = _residuals(
        counts, means, history.policy.spreads**2 if history.policy.traits.is_drift_proof else None
    )
    for arm, count, residual, left, within in zip(study.arms, counts, residuals, free, squares, strict=True):
        low, high = study.variance_range(arm)
        if not (high and count.sum() > 1):
            continue
        known, between = ~np.isnan(within) & (count > 0), left > 1e-9
        freedom = max(between.sum() - 1, 0) + (count[known] - 1).sum()
        estimate = ((count * residual**2)[between] @ (1 / left[between]) + within[known].sum()) / max(freedom, 1)
        planned = min(max(estimate, low), high)
        if study.experiment.is_binary:  # it is the rarer events that carry the evidence
            freedom = 2 * count.sum() * planned
        # The likelihood ratio spares most logs the slow import.
        ratio = max(estimate / planned, 1e-300)
        is_surprising = ratio > _MADE_UP and freedom * (ratio - 1 - math.log(ratio)) > _SURPRISING_CHI_SQUARE / 2
        if is_surprising and not 1 / _FAR_RATIO <= ratio <= _FAR_RATIO:
            from scipy.special import chdtr

            if abs(chdtr(max(freedom, 1), freedom * estimate / planned) - 0.5) > (1 - _SURPRISE) / 2:
                far.append((f"“{arm.name}”", f"{figure(estimate)} against {figure(planned)}"))
    if not far:
        return []
    names, variances = map(listed, zip(*far, strict=True))
    return [
        f"The spread of {names} is far from the planned one: a variance of {variances}. The stated worst case may not "
        "hold; plan again with the new figure."
    ]


def _residuals(counts: Floats, means: Floats, variances: Floats | None) -> tuple[Floats, Floats]:
    """[arm, batch] about each arm's mean and, given `variances`, each batch's level; and the share of variance left."""
    weights = counts / np.maximum(np.ones(len(counts)) if variances is None else variances, 1e-12)[:, None]
    pulls = weights / np.maximum(weights.sum(axis=0), 1e-300) * (variances is not None)
    links, levels = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300), (pulls * means).sum(axis=0)
    # The normal equations of the arms' means, once the levels are taken out.
    effects = np.linalg.lstsq(np.eye(len(counts)) - links @ pulls.T, (links * (means - levels)).sum(axis=1), 1e-9)[0]
    return means - effects[:, None] - (levels - effects @ pulls), (1 - pulls) * (counts > 0)


def _baseline(history: History, whole: Outcomes) -> list[str]:
    """No rule looks at a known arm's outcomes, so this is the only place where they can speak."""
    study, units, items = history.study, history.units, whole.observed[0]
    if not ((known := study.arms[0]).is_known and items):
        return []
    variance = (study.variance_range(known)[1] or units.variance) * (1 / items + 1 / (known.known_from or np.inf))
    if (whole.means[0] - units.baseline) ** 2 < _SURPRISING_CHI_SQUARE * variance:
        return []
    shown, baseline = map(units.level_text, (whole.means[0], units.baseline))
    return [
        f"{units.arms[0]} is running at {shown}, not at its baseline of {baseline}, on which the advice rests. "
        "Plan again."
    ]
