"""A result in words: the recommendation, the range that it holds over, and the truth at which it loses most."""

import math
from collections.abc import Sequence

import numpy as np

from ..evaluation.figures import LeastPossible, Worst
from ..notes import Note
from ..study.model import Study
from ..study.units import Units, standard_bandit
from ..words import counted, figure, listed, percent
from .beside_practice import WORTH_SAYING, goal_text
from .strategy_result import StrategyResult

_WIDER_MATTERS = 0.1  # of the loss, for a range twice as wide


def answer_text(
    study: Study,
    ranking: Sequence[StrategyResult],
    beside_practice: str,
    least: LeastPossible | None,
    drift: float | None,
    is_alone: bool,
) -> str:
    """The recommendation in words, which is about the first of the `ranking`."""
    best, units = ranking[0].followable if ranking else None, Units.of(study)
    if best is None or best.worst is None:
        if study.analysis.worst_case:
            return "Looking for the worst case…"
        return "The curves show the expected loss at each difference; this study asks for no worst case."
    if best.breaks and not best.locked:
        remedy = "add split-then-commit, which is made to keep them"
        if any(each.kind == "split-then-commit" for each in ranking):
            remedy = "let split-then-commit choose its own boundary, with at least one look"
        return (
            f"No strategy here keeps the guardrails, so none is recommended. “{best.name}” loses least. "
            f"{' '.join(best.breaks)} Loosen that guardrail, or {remedy}."
        )
    worst = best.worst
    scaled = ", scaled up to the largest variance," if best.criterion == "relative" else ""
    loss = units.loss_text(
        worst.regret, worst.error, shows_error=bool(best.runs) and worst.error > 0.005 * worst.regret
    )
    parts = [
        f"{'The locked plan is' if best.locked else 'Use'} {best.headline}.",
        f"Over {units.horizon_text} the expected loss{scaled} is at worst {loss}, {range_text(study)}.",
        closeness := _closeness_text(study, best, least),
        f"Averaged over your prior it is {units.loss_figure(best.average.regret, best.average.error)}."
        if best.average
        else "",
        _drift_text(units, drift, best),
        beside_practice,
        _steady_text(study, ranking, best, least),
        _exposure_text(study, ranking, best),
        *best.breaks,
        best.remark if _is_remarked(best, is_alone, bool(closeness)) else "",
        _coin_text(units, ranking[0]),
    ]
    return " ".join(filter(None, parts))


def _is_remarked(best: StrategyResult, is_alone: bool, is_bounded: bool) -> bool:
    """Whether the search's own remark adds anything."""
    if best.bayes_risk:
        return is_alone and not best.average
    return not is_bounded or (is_alone and not best.policy.traits.splits_unevenly)


def edge_text(study: Study, best: StrategyResult) -> str:
    """A warning, if the range decides the worst case."""
    worst = best.worst
    if not (worst and worst.if_wider and worst.if_wider > worst.regret * (1 + _WIDER_MATTERS)):
        return ""
    return Note(
        "worst-at-edge",
        "This plan is made for differences up to {edge}. At twice that it would lose {loss}; if that is possible, "
        "widen the range and plan again.",
        edge=Units.of(study).difference_text(study.largest_difference),
        loss=Units.of(study).loss_figure(worst.if_wider),
    )


def range_text(study: Study) -> str:
    """The true differences that the worst case covers."""
    units = Units.of(study)
    below, above = (abs(units.lift(end)) for end in standard_bandit(study).span)
    if len(study.arms) > 2 or math.isclose(below, above):
        return f"if the arms differ by up to {units.difference_text(max(below, above))}"
    return (
        f"if “{study.arms[-1].name}” is anywhere from {units.difference_text(below)} worse "
        f"to {units.difference_text(above)} better"
    )


def worst_text(study: Study, worst: Worst, verb: str = "") -> str:
    """The truth at which the loss is largest, such as "“new” better by 2 points". A `verb` follows the arm."""
    units, arms = Units.of(study), study.arms
    leads = units.sign * np.array(worst.means)
    if units.worthwhile and len(arms) > 2:  # the arm that leads is then not always the one to have
        lifts = [figure(round(each, 12) * units.shown_per_unit) for each in np.sort(leads[1:] - leads[0])[[0, -1]]]
        return f"the lift over “{arms[0].name}”{verb or ' at'} {' to '.join(dict.fromkeys(lifts))}{units.points}"
    gaps = np.delete(leads.max() - leads, leads.argmax()) if len(arms) > 2 else np.abs([worst.difference])
    leader = arms[int(leads.argmax()) if len(arms) > 2 else worst.difference > 0].name
    least, most = (figure(gap * units.shown_per_unit) for gap in (gaps.min(), gaps.max()))
    sizes = (most if least == most else f"{least} to {most}") + units.points
    return f"“{leader}”{verb} better by {sizes}" + (f", variance {figure(worst.variance)}" if worst.variance else "")


def bound_for(study: Study, strategy: StrategyResult, least: LeastPossible | None) -> float | None:
    """The least possible loss that this strategy's worst case can be held against."""
    bound = least and (least.steady if strategy.assumes_steady(study) else least.any_drift)
    # Few events can beat a Gaussian bound.
    return bound if bound and strategy.worst and bound <= strategy.worst.regret else None


def _closeness_text(study: Study, best: StrategyResult, least: LeastPossible | None) -> str:
    if (bound := bound_for(study, best, least)) is None:
        return ""
    gaussian = ", taking batch totals as Gaussian" * study.experiment.is_binary
    limits = {
        "the calendar": study.calendar,
        "the delay": study.is_delayed,
        "when you look": not study.calendar and study.schedule.is_listed,
        "the guardrails": study.guardrails.given,
        "aiming for the average": study.experiment.goal == "average",
    }
    price = listed([name for name, applies in limits.items() if applies])
    assert best.worst
    gap = f"; the gap includes the price of {price}"
    if not price:
        gap = f", so it is within {math.ceil(100 * (best.worst.regret / bound - 1))}% of the best possible"
    looks = counted(len(study.sizes) - 1, "look")
    return f"No plan with {looks} gets that under {Units.of(study).loss_figure(bound)}{gaussian}{gap}."


def _drift_text(units: Units, drift: float | None, best: StrategyResult) -> str:
    if not (drift and best.worst and best.worst_with_drift):
        return ""
    if best.drift_proof:
        return "No drift common to the arms can mislead it."
    drifted = f"if all arms drift together by {units.difference_text(drift)}"
    return (
        f"It is {units.loss_figure(best.worst_with_drift.regret, best.worst_with_drift.error)} {drifted} "
        "along the way, and other drifts may cost more."
    )


def _steady_text(
    study: Study, ranking: Sequence[StrategyResult], best: StrategyResult, least: LeastPossible | None
) -> str:
    if study.experiment.stable or study.experiment.goal == "average" or not (best.drift_proof and best.worst):
        return ""
    others = [each.followable for each in ranking if not (each.drift_proof or each.followable.breaks)]
    savings = [best.worst.regret - each.worst.regret for each in others if each.worst]
    # Only two arms' steady bound is one that a plan can reach.
    is_free = len(study.arms) == 2 and not study.guardrails.favours_the_first
    savings += [least.any_drift - least.steady] if is_free and least and least.steady else []
    if max(savings, default=0) <= WORTH_SAYING * best.worst.regret:
        return ""
    saving = Units.of(study).loss_figure(max(savings), 0, 2)
    return f"Trusting conditions to stay stable would take about {saving} off that worst case."


def _exposure_text(study: Study, ranking: Sequence[StrategyResult], best: StrategyResult) -> str:
    goal, is_stable = study.experiment.goal, study.experiment.stable
    others = [
        each
        for each in ranking
        if (is_stable or each.drift_proof) and not (each.suits(study) or each.followable.breaks)
    ]
    saving = max((best.loss_by(goal) - each.loss_by(goal) for each in others), default=0)
    if best.locked or not best.suits(study) or saving <= WORTH_SAYING * best.loss_by(goal):
        return ""
    less = f"about {Units.of(study).loss_figure(saving, 0, 2)} less {goal_text(goal)}"
    return f"Outcomes that are dated by exposure would allow uneven splits, which lose {less}."


def _coin_text(units: Units, strategy: StrategyResult) -> str:
    if not (strategy.coin_free and strategy.worst and strategy.start_probability):
        return ""
    return (
        f"Tossing a coin, to skip the trial with chance {percent(1 - strategy.start_probability, 2)}, "
        f"would bring it down to {units.loss_figure(strategy.worst.regret)}."
    )
