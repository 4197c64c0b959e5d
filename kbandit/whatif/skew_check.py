"""A plan for skewed amounts, checked by replay where its first batch is too small for Gaussian totals."""

import math
from collections.abc import Generator

from ..analysis.result import Result
from ..data.checks.skew import items_needed, offered_cap
from ..data.summary import Summary
from ..notes import Note, Option
from ..words import figure, fold, percent, rounded
from ..workers import Workers
from .replay import replay_live

_NOTABLE = 0.1  # of the predicted loss; the plans that are compared differ by as much


def skew_check(result: Result, summary: Summary, workers: Workers) -> Generator[object, None, tuple[str, ...]]:
    """A note on how the recommended plan fares on the file's own outcomes, if they call for one."""
    study, lead = result.study, result.lead
    arms = {fold(arm.name): arm for arm in summary.arms if arm.outcomes}
    if summary.is_binary or study.experiment.is_binary or any(fold(arm.name) not in arms for arm in study.arms):
        return ()
    needed = max(items_needed(arms[fold(arm.name)]) for arm in study.unknown_arms)
    if (first := lead.policy.bandit.sizes[0] // len(study.unknown_arms)) >= needed:
        return ()
    (found,) = yield from replay_live(study, summary, workers, [(lead.name, lead.policy)])
    real, model = found.replayed, found.predicted
    excess = real.value - model.value
    is_worse = excess > max(_NOTABLE * model.value, 2 * math.hypot(real.error, model.error))
    more = f"{percent(excess / model.value, 2)} more" if model.value else "more"
    cap, worth = offered_cap(summary), result.units.worth
    text = (
        f"The amounts are skewed: the first batch gives an arm about {study.experiment.noun.counted(first)}, and a "
        f"Gaussian total takes {figure(rounded(needed, 2))}. Replayed on the file's own outcomes, the plan loses "
        f"{figure(real.value * worth)} (±{figure(real.error * worth, 2)}) where the model predicts "
        f"{figure(model.value * worth)}"
        + (f": {more}, so the stated losses may be too low." if is_worse else ", so the model does not flatter it.")
    )
    offer = Note("cap", " {text} ({option}).", text=cap.text, option=Option("cap", f"{cap.value:.12g}")) if cap else ""
    return (Note("skewed", "{text}{offer}", text=text, offer=offer),)
