"""What a plan comes to, in one sentence and a few figures."""

from dataclasses import astuple

import numpy as np

from ...analysis.answer import bound_for, worst_text
from ...analysis.beside_practice import goal_text, name_of
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...evaluation.distribution import is_all_at_edge
from ...study.units import Units, standard_bandit
from ...words import counted, percent, small_chance, split_text
from ..display import Display
from ..tables.meanings import STRATEGIES
from ..tables.plan import first_split
from ..tables.text_table import Headline

_PENDING = "…"
_MOST_SHARES = 3


def opening_text(strategy: StrategyResult, units: Units) -> str:
    """What to set, and when to look."""
    shares, sizes, timetable = first_split(strategy.policy), strategy.batch_sizes, units.timetable
    boundary, looks = strategy.policy.boundary(units), np.arange(1, len(sizes))
    if boundary:
        looks = looks[np.isfinite(list(boundary.lines.values())).any(axis=0)]
    if shares.max() > 0.9995:
        split = f"Give everything to {units.arms[int(shares.argmax())]}"
    elif len(shares) > _MOST_SHARES and np.ptp(shares[1:]) < 5e-4 <= np.ptp(shares):
        split = f"Give {percent(shares[0])} to {units.arms[0]} and split the rest evenly"
    else:
        split = "Split evenly" if len(shares) > 2 and np.ptp(shares) < 5e-4 else f"Split {split_text(shares.tolist())}"
    start = f"{split} {f'from {timetable.text(0)}' if timetable else 'to begin with'}."
    if not len(looks):
        return start
    first = units.look_text(sizes, looks[0]) if timetable else f"after {units.item.counted(sum(sizes[: looks[0]]))}"
    times = "once," if len(looks) == 1 else f"up to {len(looks):,} times, first"
    return f"{start} Look {times} {first}."


def comparison_text(result: Result, display: Display) -> str:
    """The recommendation beside the usual test, in two sentences: the losses, and the chances of a useless change."""
    best, goal = result.best, result.study.experiment.goal
    if not (best and best.worst):
        return result.answer

    def loss(strategy: StrategyResult) -> str:
        found = strategy.average if goal == "average" and strategy.average else strategy.plain_worst
        return display.loss_figure(found.regret, found.error) if found else _PENDING

    text = f"{'The locked plan is' if best.locked else 'Use'} {best.headline}: it loses {loss(best)} "
    text += f"{display.loss_unit} {goal_text(goal)}"
    if not (practice := result.practice and result.practice.followable):
        return " ".join([f"{text}.", *best.breaks])
    text += f", and {name_of(practice)} {loss(practice)}."
    if best.false_win_chance is not None and practice.false_win_chance is not None:
        ours, theirs = map(small_chance, (best.false_win_chance, practice.false_win_chance))
        text += f" If the arms are equal it ships a useless change {ours} of the time, against {theirs}"
        if held := result.protected:
            text += f"; held to {percent(held.chance)}, a plan loses {display.loss_figure(held.loss, held.error)}"
        text += "."
    return " ".join([text, *best.breaks])


def standing_text(result: Result, strategy: StrategyResult) -> str:
    """Whether this is the plan to follow, and what kind of plan it is."""
    best, goal, standing = result.best if result.is_final else None, result.study.experiment.goal, ""
    if strategy.locked or strategy.breaks:
        standing = "Locked" if strategy.locked else "Breaks a guardrail"
    elif best and best.design is strategy.design:
        standing = "Recommended"
    elif best and not (best.locked or strategy.coin_free) and strategy.loss_by(goal) < best.loss_by(goal):
        is_safe = strategy.drift_proof or result.study.experiment.stable
        standing = "A simpler plan does nearly as well" if is_safe else "A drift could mislead it"
    elif best:
        standing = f"Not the {'locked plan' if best.locked else 'recommendation'}"
    return "".join(f"{part}. " for part in (standing, STRATEGIES.get(strategy.kind)) if part) or " "


def loss_meaning(result: Result, display: Display) -> str:
    """What every loss on show is, and what it covers."""
    units = result.units
    below, above = (abs(units.lift(end)) for end in standard_bandit(result.study).span)
    cost = f" counting a change as a cost of {display.difference_text(units.worthwhile)}," * bool(units.worthwhile)
    return (
        f"Loss is what you give up against always using the best arm,{cost} "
        f"over {result.units.horizon_text}, if the arms differ by up to "
        f"{display.difference_text(max(below, above))}."
    )


def headlines(result: Result, display: Display, strategy: StrategyResult) -> list[Headline]:
    """The plan's loss and its bad luck, then whatever there is to hold them against."""
    if not result.study.analysis.worst_case:
        return []
    found = (
        _expected(result, display, strategy),
        _bad_luck(result, display, strategy),
        _least(result, display, strategy),
        _practice(result, display, strategy),
    )
    return [each for each in found if each]


def _loss(display: Display, title: str, loss: tuple[float, float] | None, detail: str, meaning: str) -> Headline:
    """`loss` is a value and its error, once they are known."""
    if loss is None:
        return Headline(title, _PENDING, "", meaning)
    return Headline(title, display.loss_figure(*loss), detail, meaning, display.loss_unit)


def _expected(result: Result, display: Display, strategy: StrategyResult) -> Headline:
    """The loss that the study's goal is about, with the other beside it."""
    worst, average = ((each.regret, each.error) if each else None for each in (strategy.worst, strategy.average))
    if result.study.experiment.goal == "average":
        return _loss(
            display,
            "Expected loss, on average",
            average,
            f"At worst {display.loss_figure(*worst)}." if worst else "",
            "Averaged over luck, and over the usual lifts that the study gives under Past tests. It is not a cap.",
        )
    detail = "An average, not a cap."
    if strategy.worst and (plain := strategy.worst.unscaled):
        detail = f"Scaled up to the largest variance. Unscaled, {display.loss_figure(plain.regret, plain.error)}."
    return _loss(
        display,
        "Expected loss, at worst",
        worst,
        f"Over your usual lifts, {display.loss_figure(*average)} on average." if average else detail,
        "The average loss of many such experiments, at the true difference that suits this plan least. It is not a "
        "cap. The papers call it the maximum regret.",
    )


def _bad_luck(result: Result, display: Display, strategy: StrategyResult) -> Headline:
    played, worst = strategy.outlook, strategy.worst
    truth = f"If {display.truth_text(played.difference)}." if played else ""
    is_at_edge = bool(worst and is_all_at_edge(result.units, worst))
    if worst and len(result.study.arms) > 2 and not is_at_edge:  # then the last arm alone does not tell it
        truth = f"With {worst_text(result.study, worst)}."
    if played and worst and played.loss_percentiles[95].value < worst.regret:  # which would look like a slip
        leads = [abs(result.units.standard_lead(each.difference)) for each in (played, worst)]
        is_nearer = is_at_edge or leads[0] < 0.9 * leads[1]
        truth += " A larger difference costs more." if is_nearer else " Rarer losses are far larger."
    return _loss(
        display,
        "Bad luck, 1 time in 20",
        astuple(played.loss_percentiles[95]) if played else None,
        truth,
        "One experiment in twenty loses this much or more, at a true difference that is hard for this plan.",
    )


def _least(result: Result, display: Display, strategy: StrategyResult) -> Headline | None:
    if (bound := bound_for(result.study, strategy, result.least_possible)) is None:
        return None
    looks, is_guarded = counted(len(result.study.sizes) - 1, "look"), bool(result.study.guardrails.given)
    return Headline(
        "Best possible, ignoring guardrails" if is_guarded else "Best possible, at worst",
        display.loss_figure(bound),
        f"No plan with {looks} can do better{' at worst' * is_guarded}.",
        "A proven floor, for batch totals that are Gaussian. It ignores any calendar, delay and guardrails, so part of "
        "the gap is their price. With three or more arms the best plan may lie a few percent above it.",
        display.loss_unit,
    )


def _practice(result: Result, display: Display, strategy: StrategyResult) -> Headline | None:
    practice = result.practice and result.practice.followable
    if not (practice and practice.worst) or practice.design is strategy.design:
        return None
    average = practice.average if result.study.experiment.goal == "average" else None
    loss, is_own = average or practice.worst, practice.kind == result.study.experiment.practice
    chances = ""
    if practice.false_win_chance is not None and strategy.false_win_chance is not None:
        theirs, ours = map(small_chance, (practice.false_win_chance, strategy.false_win_chance))
        chances = f" Ships a useless change {theirs} of the time; this plan {ours}."
    return _loss(
        display,
        f"{'Your usual test' if is_own else 'A rival'}, {'on average' if average else 'at worst'}",
        (loss.regret, loss.error),
        f"{practice.settings.label}{', which breaks a guardrail' * bool(practice.breaks)}.{chances}",
        "What you would otherwise run, set up as well as it can be. A change is useless if the arms are equal. Two "
        "worst cases lie at different true differences, so their gap is no sure saving: Compare has both at one.",
    )
