"""Strategies that begin with one whole batch for each arm."""

from pydantic import Field

from ..errors import InputError
from ..study.experiment import split_evenly
from ..study.fields import Size
from ..study.model import Study
from .base import Scheduled


class Opened(Scheduled):
    opening: Size | None = Field(
        None, title="Opening batch", description="Items in each arm's first batch (M₀); later batches share the rest"
    )

    def sizes(self, study: Study) -> tuple[int, ...]:
        experiment, arms = study.experiment, len(study.unknown_arms)
        later = len(experiment.sizes) - arms
        if later < 0:
            raise InputError(
                f"{self.label} opens with a batch for each arm, so it needs at least {arms}", ("experiment", "batches")
            )
        if self.opening is None:
            return experiment.sizes
        if isinstance(experiment.batches, tuple) or self.schedule == "optimal":
            raise InputError("cannot be set when the batch sizes are listed or optimal", ("opening",))
        if not later:
            raise InputError("needs more batches than arms", ("opening",))
        if self.opening > (most := (experiment.items - later) // arms):
            raise InputError(f"leaves too few items for the other batches; use at most {most:,}", ("opening",))
        return (self.opening,) * arms + split_evenly(experiment.items - self.opening * arms, later)
