"""The [[amendments]] of a study: each change to a locked plan, with its reason and the looks that came before it."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ..errors import InputError
from ..notes import Note, Option
from . import limits
from .fields import Date, Flag, Real, Section, Text, Whole
from .locked_plan import checksum

Sentence = Annotated[str, Field(max_length=limits.SENTENCE_LENGTH)]
Place = Annotated[Whole, Field(ge=0, lt=limits.ARMS)]
"""An arm's, from 0."""
Time = Annotated[Whole, Field(ge=0, le=limits.BATCH_NUMBER + 1)]
"""A day of the calendar from 0, or a batch's number."""


class TakenLook(Section):
    """A decision as it was given. No later change of the plan or of the results alters it."""

    time: Time
    days_late: Time = 0
    items: Whole = Field(ge=0)
    shares: tuple[Annotated[Real, Field(ge=0, le=1)], ...]
    dropped: tuple[Place, ...] = ()
    place: Whole = Field(0, ge=0, le=limits.BATCH_NUMBER)
    """Which of the plan's batches it began, from 0."""
    could_drop: Flag = False
    limits: tuple[Real, Real] | None = None
    """The leads between which the test went on, in standard errors."""
    path: Whole | None = Field(None, ge=0)
    """In a plan that branches, the branch taken."""
    resumes: Whole | None = None
    """The amendment, from 0, whose new plan this decision began."""
    reason: Sentence = ""


class Reached(Section):
    """A verdict that had been reached when the plan was amended."""

    winner: Place
    lifts: tuple[tuple[Real, ...], ...]
    """For each arm but the first: the ends of its interval and its p-value, or nothing."""


class Amendment(Section):
    """`kbandit amend` writes it. Its checksum covers the one before, so none can be changed or taken out unseen."""

    date: Date
    reason: Sentence
    change: Sentence
    after_results: Flag = False
    leave_out: tuple[Time, ...] = ()
    accepted: tuple[Time, ...] = ()
    """Suspect periods that count as they are."""
    lifted: tuple[Sentence, ...] = ()
    """The kinds of hold that no longer apply."""
    withdrawn: tuple[Place, ...] = ()
    resumes_at: Time | None = None
    """When the plan that was made again takes over."""
    may_reopen: Flag = False
    """Whether a longer plan may go on with a test that had been decided."""
    looks: tuple[TakenLook, ...] = Field((), max_length=limits.LOG_ROWS)
    """Those since the amendment before."""
    looks_left: tuple[tuple[Real, Real, Real], ...] = ()
    """The looks that the old plan had left: the items that each would see, and its limits in standard errors."""
    reached: Reached | None = None
    replaced: dict[str, Any] | None = None
    """The [plan] table that was in force."""
    checksum: Text

    @classmethod
    def after(cls, earlier: Sequence["Amendment"], **keys: Any) -> Self:
        """The next amendment, sealed. Keys that are None or empty are left out."""
        given = {key: value for key, value in keys.items() if value not in (None, (), []) and value is not False}
        draft = cls.model_validate(given | {"checksum": ""})
        return draft.model_copy(update={"checksum": draft.seal(earlier)})

    @property
    def items_before(self) -> int:
        """The experiment's items under the plan that was `replaced`."""
        assert self.replaced
        bandit = self.replaced["rule"]["bandit"]
        return int(sum(bandit["sizes"]) - bandit.get("rollout", 0))

    def seal(self, earlier: Sequence["Amendment"]) -> str:
        """Over the keys that were written, so that keys added by later releases cannot upset it."""
        written = self.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        return checksum(written | {"after": earlier[-1].checksum if earlier else ""})

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(max(look.dropped, default=0) >= len(look.shares) for look in self.looks):
            raise InputError("drops an arm that it has no share for", ("looks",))
        return self


def check_amendments(amendments: Sequence[Amendment], names: Sequence[str]) -> None:
    """Refuse a record that was edited, or arms that no longer are the ones that it is about."""
    for index, amendment in enumerate(amendments):
        if amendment.checksum != amendment.seal(amendments[:index]):
            reason = "has been edited, or one before it is gone. Put it back; to change something, amend the plan again"
            raise InputError(reason, ("amendments", index))
        old = [arm.get("name") for arm in (amendment.replaced or {}).get("arms", ())]
        needed = max(
            [len(old), *(len(look.shares) for look in amendment.looks), *(arm + 1 for arm in amendment.withdrawn)]
        )
        is_moved = any(name != was and name in old for name, was in zip(names, old, strict=False))
        if len(names) < needed or is_moved:
            text = "must keep the arms of the record, in their order; to take one out, withdraw it (amend {option})"
            raise InputError(Note("recorded-arms", text, option=Option("drop")), ("arms",))
