"""The [plan] table: the whole rule that an experiment follows, and what it was made for."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any, Self

from pydantic import model_validator

from ..errors import InputError, Key
from .fields import Number, Section, Text, Whole
from .sections import Arm

_WORDS = ("name", "item", "item_plural", "unit", "currency")
LABELS = (*_WORDS, "published", "practice", "value_per_unit", "by_exposure", "time_zone")
"""Keys of the experiment, the calendar, an arm or a strategy that no stored rule depends on."""

MADE_FOR = ("experiment", "calendar", "guardrails", "arms")
"""The tables that a plan keeps a copy of."""

_PLAN_AGAIN = "plan again with “kbandit lock --force” or Study → Unlock the plan; the log is kept"


def checksum(table: dict[str, Any]) -> str:
    """Of a [plan] table's other keys, however they are ordered or laid out."""
    content = {key: value for key, value in table.items() if key != "checksum" and value is not None}
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()[:16]


def unlocked(document: dict[str, Any]) -> dict[str, Any]:
    """A study's document without its plan. With a log, the plan's strategy goes first, to be followed still."""
    rest = {key: value for key, value in document.items() if key not in ("plan", "decisions")}
    plan = document.get("plan")
    if not (document.get("log") and isinstance(plan, dict) and isinstance(followed := plan.get("strategy"), dict)):
        return rest

    def likeness(strategy: Any) -> tuple[bool, bool]:
        return strategy == followed, isinstance(strategy, dict) and strategy.get("kind") == followed.get("kind")

    listed = document.get("strategies") or [followed]
    return rest | {"strategies": sorted(listed, key=likeness, reverse=True)} if isinstance(listed, list) else rest


def is_fixed(key: Key) -> bool:
    """Whether a locked plan depends on this key of the experiment or of an arm."""
    return key[0] in MADE_FOR and key[-1] not in LABELS


class PlanConflict(InputError):
    """A study no longer says what its locked plan was made for."""

    def __init__(self, change: str, key: Key) -> None:
        super().__init__(f"{change}. Put it back, or {_PLAN_AGAIN}", key)


class LockedPlan(Section):
    """Its tables stay as they were written, so that keys added by later releases cannot upset the checksum."""

    name: str
    version: Text
    seed: Whole
    worst_loss: Number | None = None
    """As it was stated when the plan was locked."""
    checksum: Text
    strategy: dict[str, Any]
    experiment: dict[str, Any]
    calendar: dict[str, Any] | None = None
    guardrails: dict[str, Any] | None = None
    arms: list[dict[str, Any]]
    rule: dict[str, Any]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.checksum != checksum(dict(self)):
            raise PlanConflict("has been edited, so it is no longer the rule that was locked", ())
        return self

    def check(self, tables: Mapping[str, Section | None], arms: Sequence[Arm]) -> None:
        """Refuse any change to what the rule depends on."""
        for name, now in tables.items():
            if (planned := getattr(self, name)) is not None and now is not None:
                compare(type(now).model_validate(planned), now, (name,))
            elif planned is not None or now is not None:
                raise PlanConflict(f"the locked plan was made {'without' if now else 'with'} it", (name,))
        if len(arms) != len(self.arms):
            raise PlanConflict(f"the locked plan was made for {len(self.arms)} arms", ("arms",))
        names = [arm["name"] for arm in self.arms]
        for index, (old, arm) in enumerate(zip(self.arms, arms, strict=True)):
            if arm.name != names[index] and arm.name in names:
                raise PlanConflict(f"the locked plan has {arm.name!r} in another place", ("arms", index, "name"))
            compare(Arm.model_validate(old), arm, ("arms", index))


def compare(planned: Section, now: Section, table: Key) -> None:
    """Refuse the first key of a table that differs, labels aside."""
    current = now.model_dump(mode="json")
    for key, value in planned.model_dump(mode="json").items():
        if key not in LABELS and value != current[key]:
            was = "without it" if value is None else f"for {shorten(json.dumps(value), 60)}"
            raise PlanConflict(f"the locked plan was made {was}", (*table, key))
