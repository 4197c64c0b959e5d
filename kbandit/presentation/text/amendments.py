"""Amendments, and what one does to the loss."""

from collections.abc import Sequence

from ...monitoring.record import Amended
from ...study.model import Study
from ...study.units import Units
from ...words import day_text, figure
from ..tables.text_table import TextTable


def loss_change_text(old: Study, new: Study) -> str:
    """The stated worst case before and after an amendment."""
    if not (new.plan and new.plan.worst_loss):
        return ""
    loss = f"{figure(new.plan.worst_loss)} {Units.of(new).loss_unit}".strip()
    if new.amendments[-1].replaced is None:
        return f"The plan's expected loss at worst stays {loss}, which assumes that every item counts."
    was = f", where it was {figure(old.plan.worst_loss)}" if old.plan and old.plan.worst_loss else ""
    return f"Followed from the start, the amended plan's expected loss at worst is {loss}{was}."


def amendment_text(amendment: Amended) -> str:
    """One amendment in a few sentences."""
    when = f"Amended on {day_text(amendment.date, with_year=True)}, {_timing(amendment)}."
    reason = f"Reason: “{amendment.reason}”" if amendment.reason else "No reason was given."
    return " ".join(filter(None, [when, amendment.change, amendment.earlier_decision, reason]))


def amendments_table(amendments: Sequence[Amended]) -> TextTable:
    """A row for each."""
    rows = tuple(
        (
            day_text(each.date, with_year=True),
            _timing(each).capitalize(),
            " ".join(filter(None, [each.change, each.earlier_decision])),
            each.reason or "None given",
        )
        for each in amendments
    )
    return TextTable(("Amended on", "When", "Change", "Reason"), rows, (0, 1, 2, 3))


def _timing(amendment: Amended) -> str:
    return "after results had been seen" if amendment.after_results else "before any results"
