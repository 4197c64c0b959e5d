"""A study's amendments as a verdict lists them."""

import datetime
import json
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

from ..study.amendments import Reached
from ..study.locked_plan import LABELS
from ..study.model import Study
from ..study.units import Units
from ..words import listed


@dataclass(frozen=True)
class Amended:
    """One change to the plan.

    >>> import datetime, kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> study = kbandit.amend(study, reason="Bots", leave_out="2025-03-04", today=datetime.date(2025, 3, 10))
    >>> [(each.reason, each.after_results) for each in kbandit.conclude(study).amendments]
    [('Bots', True)]
    """

    date: datetime.date
    reason: str
    change: str
    after_results: bool
    """Whether any results had been seen."""
    earlier_decision: str | None
    """The verdict that had been reached by then, if one had."""


def amendments_of(study: Study) -> tuple[Amended, ...]:
    """In the order in which they were made."""
    found, later, units = [], dict(study.plan) if study.plan else None, Units.of(study)
    for each in reversed(study.amendments):
        change = each.change
        if each.may_reopen and each.replaced and later:
            change += f" In the new plan, {listed(_differences(each.replaced, later), 8) or 'nothing else changed'}."
        later = each.replaced or later
        decision = _decision_text(each.reached, units) if each.reached else None
        found.append(Amended(each.date, each.reason, change, each.after_results, decision))
    return tuple(reversed(found))


def _decision_text(reached: Reached, units: Units) -> str:
    text = f"{units.arms[reached.winner]} had already been named the winner"
    arm = reached.winner or 1
    if not (lift := reached.lifts[arm - 1]) or (not reached.winner and len(reached.lifts) > 1):
        return f"{text}."
    ends = " to ".join(map(units.signed_figure, lift[:2]))
    return f"{text}, with an interval of {ends}{units.points} for the lift of {units.arms[arm]}."


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Between two [plan] tables."""

    def shown(value: Any) -> str:
        return "not set" if value is None else shorten(json.dumps(value, ensure_ascii=False, default=str), 40)

    found = [f"the rule is “{new['name']}”, not “{old['name']}”"] * (old["strategy"]["kind"] != new["strategy"]["kind"])
    found += [f"there are {len(new['arms'])} arms, not {len(old['arms'])}"] * (len(old["arms"]) != len(new["arms"]))
    tables = [(old.get(name) or {}, new.get(name) or {}) for name in ("calendar", "experiment", "guardrails")]
    for was, now in (*tables, *zip(old["arms"], new["arms"], strict=False)):
        keys = [key for key in was | now if key not in LABELS and was.get(key) != now.get(key)]
        found += [f"{key} is {shown(now.get(key))} (it was {shown(was.get(key))})" for key in keys]
    return list(dict.fromkeys(found))
