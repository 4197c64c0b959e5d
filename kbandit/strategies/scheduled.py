"""What strategies that set their own batch sizes share."""

from typing import ClassVar, Literal, Self

from pydantic import Field

from ..errors import InputError
from ..study.experiment import split_evenly
from ..study.fields import Size
from ..study.model import Study
from .base import Strategy


class Scheduled(Strategy):
    """A strategy that can choose its own batch sizes."""

    is_sized_by_default: ClassVar[bool] = True
    """Whether it joins a comparison of kbandit's choosing with its best sizes."""

    schedule: Literal["given", "optimal"] = Field(
        "given", title="Batch sizes", description="Keep the experiment's batch sizes, or choose the best with the rule"
    )

    @property
    def default_name(self) -> str:
        return self.label + (", best sizes" if self.schedule == "optimal" else "")

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        found = super().suggested(study)
        return found.with_keys(schedule=cls.suggested_schedule(study)) if found and cls.is_sized_by_default else found

    @classmethod
    def suggested_schedule(cls, study: Study) -> str:
        """Sizes that the user has listed are not ours to change."""
        return "given" if study.schedule.is_listed else "optimal"


class Opened(Scheduled):
    """A strategy that begins with one whole batch for each arm."""

    is_sized_by_default: ClassVar[bool] = False

    opening: Size | None = Field(
        None, title="Opening batch", description="Items in each arm's first batch (M₀); later batches share the rest"
    )

    def sizes(self, study: Study) -> tuple[int, ...]:
        arms = len(study.unknown_arms)
        later = len(study.sizes) - arms
        if later < 0:
            raise InputError(
                f"{self.label} opens with a batch for each arm, so it needs at least {arms}", ("experiment", "batches")
            )
        if self.opening is None:
            return study.sizes
        if study.schedule.is_listed or study.calendar or self.schedule == "optimal":
            raise InputError("cannot be set when the batch sizes are listed, dated or optimal", ("opening",))
        if not later:
            raise InputError("needs more batches than arms", ("opening",))
        if self.opening > (most := (study.items - later) // arms):
            raise InputError(f"leaves too few items for the other batches; use at most {most:,}", ("opening",))
        *rest, final = split_evenly(study.items - self.opening * arms, later)
        return (*(self.opening,) * arms, *rest, final + study.rollout)
