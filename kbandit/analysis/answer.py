"""A result in words: the recommendation, the range that it holds over, and the truth at which it loses most."""

from collections.abc import Sequence

import numpy as np

from ..evaluation.figures import Worst
from ..study.model import Study
from ..study.units import Units, standard_bandit
from ..words import figure, listed, percent
from .strategy_result import StrategyResult

_YARDSTICKS = {"equal-split": "an equal split", "test-then-roll": "test-then-roll"}


def answer_text(study: Study, ranking: Sequence[StrategyResult], drift: float | None, is_alone: bool) -> str:
    """About the first of the `ranking`."""
    best, units = ranking[0].followable if ranking else None, Units.of(study)
    if best is None or best.worst is None:
        if study.analysis.worst_case:
            return "Looking for the worst case…"
        return "The curves show the expected loss at each difference; this study asks for no worst case."
    worst = best.worst
    error = f" (±{figure(worst.error, 2)})" if best.runs and worst.error > 1e-5 * worst.regret else ""
    scaled = ", scaled up to the largest variance," if best.criterion == "relative" else ""
    loss = units.loss_text(worst.regret) + error
    parts = [
        f"{'The locked plan is' if best.locked else 'Use'} {best.headline}.",
        f"The most you can expect to lose over {units.horizon_text}{scaled} is {loss}, {range_text(study)}.",
        _drift_text(units, drift, best),
        _savings_text(ranking, best),
        best.remark if is_alone else "",
        _coin_text(ranking[0]),
    ]
    return " ".join(filter(None, parts))


def range_text(study: Study) -> str:
    """The true differences that the worst case covers."""
    units = Units.of(study)
    below, above = (abs(end) * units.difference for end in standard_bandit(study).span)
    if len(study.arms) > 2 or below == above:
        return f"if the arms differ by up to {units.difference_text(max(below, above))}"
    return (
        f"if “{study.arms[-1].name}” is anywhere from {units.difference_text(below)} worse "
        f"to {units.difference_text(above)} better"
    )


def worst_text(study: Study, worst: Worst) -> str:
    """The truth at which the loss is largest."""
    units, arms = Units.of(study), study.arms
    leads = units.sign * np.array(worst.means)
    gaps = np.delete(leads.max() - leads, leads.argmax()) if len(arms) > 2 else np.abs([worst.difference])
    leader = arms[int(leads.argmax()) if len(arms) > 2 else worst.difference > 0].name
    least, most = (units.difference_text(gap).replace(" percentage", "") for gap in (gaps.min(), gaps.max()))
    sizes = most if least == most else f"{least.removesuffix(' points')} to {most}"
    return f"“{leader}” better by {sizes}" + (f", variance {figure(worst.variance)}" if worst.variance else "")


def _drift_text(units: Units, drift: float | None, best: StrategyResult) -> str:
    if not (drift and best.worst and best.worst_with_drift):
        return ""
    drifted = f"if all arms drift together by {units.difference_text(drift)}"
    if best.worst_with_drift.regret <= best.worst.regret + 2 * best.worst_with_drift.error:
        return f"That holds even {drifted}."
    return f"It is {figure(best.worst_with_drift.regret)} {drifted} along the way."


def _savings_text(ranking: Sequence[StrategyResult], best: StrategyResult) -> str:
    losses = {each.kind: each.judged_loss or 0 for each in reversed(ranking)}
    savings = [
        f"{figure(saved)} ({percent(saved / losses[kind], 2)}) against {name}"
        for kind, name in _YARDSTICKS.items()
        if kind != best.kind and (saved := losses.get(kind, 0) - (best.judged_loss or 0)) > 0
    ]
    return f"It saves {listed(savings)}." if savings else ""


def _coin_text(strategy: StrategyResult) -> str:
    if not (strategy.coin_free and strategy.worst and strategy.start_probability):
        return ""
    return (
        f"Tossing a coin, to skip the trial with chance {percent(1 - strategy.start_probability, 2)}, "
        f"would bring it down to {figure(strategy.worst.regret)}."
    )
