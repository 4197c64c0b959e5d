"""A plan beside the user's usual test, in words. Their worst cases lie at different truths, so no saving is sure."""

from collections.abc import Callable

from ..words import capital, percent, small_chance
from .protection import Protected
from .strategy_result import StrategyResult

WORTH_SAYING = 0.02
"""Of a loss: less is within a simulation's noise."""
Shown = Callable[[float, float], str]
"""Words a loss, given its error."""


def practice_text(
    goal: str, plan: StrategyResult, practice: StrategyResult, held: Protected | None, shown: Shown
) -> str:
    """Both losses, both chances of a useless change, and the loss at equal chances."""
    theirs, name = practice.loss_by(goal), name_of(practice)
    when = "on average" if goal == "average" else "at its own worst"
    loss = shown(theirs, practice.worst.error if practice.worst else 0)
    losses = f"{capital(name)} loses {loss} {when}"
    if (share := 1 - plan.loss_by(goal) / theirs if theirs else 0) > WORTH_SAYING:
        losses += f", and this plan's {'average' if goal == 'average' else 'worst'} is {percent(share, 2)} less"
    at_equal_chances = protected_text(goal, practice, held, shown) if held else ""
    return " ".join(filter(None, [f"{losses}.", false_wins_text(plan, practice), at_equal_chances]))


def false_wins_text(plan: StrategyResult, practice: StrategyResult) -> str:
    """To follow a sentence that names the practice. Empty until both chances are known."""
    if plan.false_win_chance is None or practice.false_win_chance is None:
        return ""
    return (
        f"If the arms are equal, this plan ships a useless change {small_chance(plan.false_win_chance)} of the time, "
        f"and the other {small_chance(practice.false_win_chance)}."
    )


def protected_text(goal: str, practice: StrategyResult, held: Protected, shown: Shown) -> str:
    """What is left of the plan's advantage at the usual test's protection."""
    share = 1 - held.loss / practice.loss_by(goal)
    left = f"{percent(share, 2)} less than" if share > WORTH_SAYING else "no less than"
    left = "about as much as" if abs(share) <= WORTH_SAYING else left
    floor = ", the least that can be set" * ((practice.false_win_chance or 0) < held.chance / 2)
    loss = f"{shown(held.loss, held.error)} {goal_text(goal)}"
    chance = f"a {percent(held.chance)} chance of a useless change{floor}"
    return f"Held to {chance}, a plan loses {loss}: {left} {name_of(practice)}."


def goal_text(goal: str) -> str:
    """Which loss a study's goal is about, to follow its figure."""
    return "on average" if goal == "average" else "at worst"


def name_of(practice: StrategyResult) -> str:
    return practice.settings.phrase or practice.settings.label
