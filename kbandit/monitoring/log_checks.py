"""What in a log should worry the analyst. Each kind of note is given once, however many batches it is about."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..study.model import Study
from ..words import figure, listed, numbered, percent
from .batches import Batch, Outcomes
from .history import History

_SURPRISE = 0.001  # the p-value below which chance is ruled out
_SURPRISING_CHI_SQUARE = 10.83  # the same, at one degree of freedom
_FAR_RATIO = 2.0  # of variances: the loss then moves by a fifth or more
_NEAR_SIZE = 1.25  # batches within this factor of a size are taken to be meant as that size


def log_warnings(history: History, batches: Sequence[Batch]) -> list[str]:
    """The gravest first."""
    handed, planned = int(history.steps[-1].known.handed[0]), history.policy.bandit.items
    excess = [f"The log holds {handed:,} items, more than the {planned:,} that were planned."] * (handed > planned)
    if not batches:
        return []
    whole = Outcomes.pooled([batch.whole for batch in batches])
    return [
        *_running_totals(history, batches),
        *_missing_totals(history, batches),
        *_splits(history, batches),
        *_spreads(history.study, batches),
        *_baseline(history, whole),
        *excess,
    ]


def _running_totals(history: History, batches: Sequence[Batch]) -> list[str]:
    """Items that only ever rise, by steps that fit the plan or steady traffic where the rows themselves do not."""
    items = np.array([batch.whole.items for batch in batches])
    totals = items * np.array([batch.whole.means for batch in batches])
    sizes, planned = items.sum(axis=1), np.resize(history.policy.bandit.sizes, len(batches))
    steps = np.diff(sizes, prepend=0)
    if len(batches) < 2 or (np.diff(items, axis=0) < 0).any() or not steps.all():
        return []
    if history.units.is_binary and (np.diff(totals, axis=0) < -0.5).any():
        return []

    def fits(found: Floats, meant: Floats) -> bool:
        return bool(np.abs(np.log(found / meant)).max() < math.log(_NEAR_SIZE))

    # Steady steps are allowed twice the slack, as traffic swings over a week.
    is_steady = len(batches) > 2 and steps.max() < _NEAR_SIZE**4 * steps.min()
    if fits(sizes, planned) or not (fits(steps, planned) or is_steady):
        return []
    return [
        "These rows look like running totals: each batch has all the items of the one before, and more. If they are "
        "cumulative, this advice is wrong; log each batch's own items and outcomes."
    ]


def _missing_totals(history: History, batches: Sequence[Batch]) -> list[str]:
    """Of batches before the last whose outcomes should all be in by now."""
    bandit, last = history.policy.bandit, history.steps[-1].known.handed[0]
    ends, first = [step.known.handed[0] for step in history.steps[1:]], int(bandit.has_known_arm)
    lacking = {
        batch.number: np.flatnonzero(batch.whole.observed[first:] < batch.whole.items[first:]) + first
        for batch, end in zip(batches[:-1], ends, strict=False)
        if end <= last - bandit.world.delay
    }
    if not (numbers := [number for number, arms in lacking.items() if len(arms)]):
        return []
    names = listed([history.units.arms[arm] for arm in np.unique(np.concatenate(list(lacking.values())))])
    which = numbered("Batch", "Batches", numbers, ("lacks its total", "lack their totals"))
    return [f"{which} for {names}. The advice does without those outcomes while they are missing."]


def _splits(history: History, batches: Sequence[Batch]) -> list[str]:
    """A sample-ratio check against the split that was advised, however uneven that was."""
    mismatched: list[tuple[Batch, Floats]] = []
    held_back: list[tuple[Batch, Floats]] = []
    for batch, step in zip(batches, history.steps, strict=False):
        if step.decision and _is_mismatch(batch.whole.items.astype(float), advised := step.decision.shares[0]):
            (held_back if step.decision.is_final[0] else mismatched).append((batch, advised))
    warnings = []
    for found, opening, ending in (
        (mismatched, "Sample-ratio mismatch in", "The advice uses what really happened."),
        (held_back, "A dropped arm still got items in", "The decision stands; the stated loss leaves out their cost."),
    ):
        if found:
            (batch, advised), numbers = found[0], [batch.number for batch, _ in found]
            real, planned = (
                " / ".join(percent(round(share, 3)) for share in shares / shares.sum())
                for shares in (batch.whole.items, advised)
            )
            which = f"{numbered('batch', 'batches', numbers)}: {'it' if len(found) == 1 else 'the first'}"
            warnings.append(f"{opening} {which} was split {real}, not {planned} as advised. {ending}")
    return warnings


def _is_mismatch(items: Floats, shares: Floats) -> bool:
    expected = shares * items.sum()
    excess = np.maximum(np.abs(items - expected) - 1, 0)  # rounding to whole items is no mismatch
    if (statistic := (excess**2 / np.maximum(expected, 1)).sum()) < _SURPRISING_CHI_SQUARE:
        return False  # which spares most logs the slow import
    from scipy.special import chdtrc

    return bool(chdtrc(max(np.count_nonzero(expected) - 1, 1), statistic) < _SURPRISE)


def _spreads(study: Study, batches: Sequence[Batch]) -> list[str]:
    counts, means, squares = (
        np.array([getattr(batch.whole, name) for batch in batches]).T for name in ("observed", "means", "squares")
    )
    far = []
    for arm, count, mean, within in zip(study.arms, counts, means, squares, strict=True):
        low, high = study.variance_range(arm)
        if not (high and count.sum() > 1):
            continue
        overall, known = count @ mean / count.sum(), ~np.isnan(within) & (count > 0)
        freedom = np.count_nonzero(count) - 1 + (count[known] - 1).sum()
        estimate = (count @ (mean - overall) ** 2 + within[known].sum()) / max(freedom, 1)
        planned = min(max(estimate, low), high)
        if study.experiment.is_binary:  # it is the rarer events that carry the evidence
            freedom = 2 * count.sum() * planned
        if freedom and not 1 / _FAR_RATIO <= estimate / planned <= _FAR_RATIO:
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
