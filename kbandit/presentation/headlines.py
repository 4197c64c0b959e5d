"""What a plan comes to, in one sentence and a few figures."""

from dataclasses import dataclass

import numpy as np

from ..analysis.answer import bound_for, worst_text
from ..analysis.result import Result
from ..analysis.strategy_result import StrategyResult
from ..evaluation.figures import Worst
from ..study.units import Units, standard_bandit
from ..words import counted, split_text
from .display import Display
from .meanings import STRATEGIES
from .plan_table import first_split

_PENDING = "…"


@dataclass(frozen=True)
class Headline:
    """One figure, with a line under it and what it means."""

    title: str
    figure: str
    detail: str
    meaning: str


def opening_text(strategy: StrategyResult, units: Units) -> str:
    """What to set, and when to look."""
    shares, sizes, timetable = first_split(strategy.policy), strategy.batch_sizes, units.timetable
    boundary, looks = strategy.policy.boundary(units), np.arange(1, len(sizes))
    if boundary:
        looks = looks[np.isfinite(list(boundary.lines.values())).any(axis=0)]
    if shares.max() > 0.9995:
        split = f"Give everything to {units.arms[int(shares.argmax())]}"
    else:
        split = "Split evenly" if len(shares) > 2 and np.ptp(shares) < 5e-4 else f"Split {split_text(shares.tolist())}"
    start = f"{split} {f'from {timetable.text(0)}' if timetable else 'to begin with'}."
    if not len(looks):
        return start
    first = units.look_text(sizes, looks[0]) if timetable else f"after {counted(sum(sizes[: looks[0]]), 'item')}"
    return (
        f"{start} Look once, {first}." if len(looks) == 1 else f"{start} Look up to {len(looks)} times, first {first}."
    )


def standing_text(result: Result, strategy: StrategyResult) -> str:
    """Whether this is the plan to follow, and what kind of plan it is."""
    standing = "Recommended" if result.best and result.best.design is strategy.design else "Not the recommendation"
    if strategy.locked or strategy.breaks or not (result.is_final and result.best):
        standing = "Locked" if strategy.locked else "Breaks a guardrail" if strategy.breaks else ""
    return "".join(f"{part}. " for part in (standing, STRATEGIES.get(strategy.kind)) if part) or " "


def loss_meaning(result: Result, display: Display) -> str:
    """What every loss on show is, and what it covers."""
    below, above = (abs(end) * result.units.difference for end in standard_bandit(result.study).span)
    return (
        "Loss is what you give up against always using the best arm, "
        f"over {result.units.horizon_text}, if the arms differ by up to "
        f"{display.difference_text(max(below, above))}."
    )


def headlines(result: Result, display: Display, strategy: StrategyResult) -> list[Headline]:
    """The plan's loss and its bad luck, then whatever there is to hold them against."""
    if not result.study.analysis.worst_case:
        return []
    found = (
        _worst(display, strategy),
        _average(display, strategy) if result.study.experiment.prior else None,
        _bad_luck(result, display, strategy),
        _least(result, display, strategy),
        _practice(result, display, strategy),
    )
    return [each for each in found if each]


def _loss(display: Display, loss: float, error: float) -> str:
    return f"{display.loss_figure(loss, error)} {display.loss_unit}"


def _worst_loss(display: Display, worst: Worst | None) -> str:
    return _loss(display, worst.regret, worst.error) if worst else _PENDING


def _worth(display: Display, loss: float, error: float) -> str:
    return f"Worth {money}. " if (money := display.money(loss, error)) else ""


def _worst(display: Display, strategy: StrategyResult) -> Headline:
    worst, is_scaled = strategy.worst, strategy.criterion == "relative"
    detail = "Scaled up to the largest variance." if is_scaled else "An average, not a cap."
    return Headline(
        "Expected loss, at worst",
        _worst_loss(display, worst),
        _worth(display, worst.regret, worst.error) + detail if worst else "",
        "The average loss of many such experiments, at the true difference that suits this plan least. The papers "
        "call it the maximum regret.",
    )


def _bad_luck(result: Result, display: Display, strategy: StrategyResult) -> Headline:
    figure, detail = _PENDING, ""
    if played := strategy.figures.distribution:
        loss = played.loss_percentiles[95]
        figure = _loss(display, loss.value, loss.error)
        truth, worst = f"If {truth_text(result, display, played.difference)}", strategy.worst
        if worst and len(result.study.arms) > 2 and not worst.at_limit:  # then the last arm alone does not tell it
            truth = f"With {worst_text(result.study, worst)}"
        detail = f"{_worth(display, loss.value, loss.error)}{truth}."
    return Headline(
        "Bad luck, 1 time in 20",
        figure,
        detail,
        "One experiment in twenty loses this much or more, at a true difference that is hard for this plan.",
    )


def _average(display: Display, strategy: StrategyResult) -> Headline:
    average = strategy.average
    return Headline(
        "On average",
        _loss(display, average.regret, average.error) if average else _PENDING,
        f"{_worth(display, average.regret, average.error)}Over your usual lifts." if average else "",
        "The expected loss, averaged over the spread of true lifts that the study gives under Past tests.",
    )


def _least(result: Result, display: Display, strategy: StrategyResult) -> Headline | None:
    if (bound := bound_for(result.study, strategy, result.least_possible)) is None:
        return None
    return Headline(
        "Best possible",
        _loss(display, bound, 0),
        f"No plan with {counted(len(result.study.sizes) - 1, 'look')} has a lower worst case.",
        "A proven floor, for batch totals that are Gaussian. It ignores any calendar, delay and guardrails, so part of "
        "the gap is their price.",
    )


def _practice(result: Result, display: Display, strategy: StrategyResult) -> Headline | None:
    practice = result.practice and result.practice.followable
    if not (practice and practice.worst) or practice.design is strategy.design:
        return None
    average = practice.average if result.study.experiment.goal == "average" else None
    loss = average or practice.worst
    return Headline(
        "Your usual test" if practice.kind == result.study.experiment.practice else "The nearest rival",
        _loss(display, loss.regret, loss.error),
        f"{practice.settings.label}, {'on average' if average else 'at its worst'}.",
        "What you would otherwise run, set up as well as it can be. Compare has both at the same true difference.",
    )


def truth_text(result: Result, display: Display, difference: float) -> str:
    """Such as "“new” is 0.2 points better"."""
    if not difference:
        return "the arms are equal"
    side = "better" if difference > 0 else "worse"
    return f"{result.units.arms[-1]} is {display.difference_text(abs(difference))} {side}"
