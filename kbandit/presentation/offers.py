"""Changes to a study that are worth a thought, each of which the window makes in one click."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..analysis.beside_practice import goal_text, protected_text
from ..analysis.result import Result
from ..study.file import Document
from ..whatif.whole_weeks import allows_whole_weeks, weekday_of, whole_weeks
from ..words import listed
from ..workers import Workers
from .display import Display, chance_text

_ERROR = 0.005  # of a loss: a plan is tuned and measured afresh once the offer is taken
_TELLING = 0.01  # of a chance: a smaller gain would not show in whole percent


@dataclass(frozen=True)
class Offer:
    """Why a change may be wanted, the words on its button, and the keys that it sets in each of the study's tables."""

    text: str
    label: str
    edit: Mapping[str, Mapping[str, Any]]
    option: str = ""
    """What asks `kbandit plan` for the same."""

    def applied(self, document: Document) -> Document:
        """A copy of the study's document with the change made."""
        return document | {table: document.get(table, {}) | dict(keys) for table, keys in self.edit.items()}

    def in_terminal(self, said: str) -> str:
        """The text unless it has been `said`, and what to type in place of the click."""
        keys = [
            listed([f"{key} = {json.dumps(value)}" for key, value in keys.items()]) + f" in [{table}]"
            for table, keys in self.edit.items()
        ]
        option = f", or give plan {self.option}" * bool(self.option)
        how = f"To {self.label[0].lower()}{self.label[1:]}, set {listed(keys)}{option}."
        return how if self.text in said else f"{self.text} {how}"


def _whole_weeks(result: Result, display: Display, workers: Workers) -> Offer | None:
    found, calendar = whole_weeks(result.study, workers, result.best), result.study.calendar
    if not (found and calendar and found.study.calendar and (change_on := found.study.calendar.change_on)):
        return None
    loss, before = (display.loss_figure(each, _ERROR * each) for each in (found.loss, found.loss_before))
    when, is_allowed = goal_text(result.study.experiment.goal), allows_whole_weeks(calendar)
    looking = f"Looking on {weekday_of(calendar)}s{', which you have not allowed so far,' * (not is_allowed)}"
    danger, gain = "A lift that differs at weekends can mislead a look at part of a week.", ""
    if (risk := found.risk) and risk.chance > risk.chance_on_whole_weeks + _TELLING:
        days = "at weekends" if risk.days == "weekends" else "on weekdays"
        danger = (
            f"A look at part of a week can mislead: an arm that is {display.difference_text(risk.harm)} worse, all of "
            f"it {days}, wins {chance_text(risk.chance)} of the time."
        )
        gain = f"makes that {chance_text(risk.chance_on_whole_weeks)}, and "
    text = f"{danger} {looking} {gain}loses {loss} {display.loss_unit} {when}, against {before}."
    return Offer(
        text, "Look on whole weeks", {"calendar": {"change_on": list(change_on)}}, "--whole-weeks" * is_allowed
    )


def _protection(result: Result, display: Display, workers: Workers) -> Offer | None:
    if not (result.protected and result.practice):
        return None
    text = protected_text(result.study.experiment.goal, result.practice.followable, result.protected, display.loss_text)
    return Offer(
        text, "Match the usual test's protection", {"guardrails": {"harm": 0.0, "harm_chance": result.protected.chance}}
    )


_MAKERS: tuple[Callable[[Result, Display, Workers], Offer | None], ...] = (_protection, _whole_weeks)


def offers(result: Result, display: Display, workers: Workers) -> tuple[Offer, ...]:
    """What is offered beside a final result's recommended plan. Each may need a plan of its own. None under a lock."""
    if not (result.is_final and result.best) or result.study.plan:
        return ()
    return tuple(filter(None, (make(result, display, workers) for make in _MAKERS)))
