"""Amendments, and what one does to the advice and the loss."""

from collections.abc import Sequence

from ...monitoring.advice import Advice
from ...monitoring.history import History
from ...monitoring.log_rows import by_batch
from ...monitoring.record import Amended
from ...study.model import Study
from ...study.units import Units
from ...words import day_text, listed, rounded
from ..tables.text_table import TextTable
from .advice import next_batch_text, why_text
from .holds import without_commands


def loss_change_text(old: Study, new: Study) -> str:
    """The stated worst case before and after an amendment."""
    if not (new.plan and new.plan.worst_loss):
        return ""
    units, item = Units.of(new), new.experiment.noun
    loss = units.loss_text(new.plan.worst_loss)
    if new.amendments[-1].replaced is None and new.amendments[-1].withdrawn:
        return f"The stated loss of {loss} at worst was for a test that could still choose among all its arms."
    if new.amendments[-1].replaced is None:
        return f"The plan's expected loss at worst stays {loss}, which assumes that every {item.one} counts."
    was = f", where it was {units.loss_figure(old.plan.worst_loss)}" if old.plan and old.plan.worst_loss else ""
    given = f"Followed from the start, and with the {item.many} as planned"
    return f"{given}, the amended plan's expected loss at worst is {loss}{was}."


def preview_lines(before: Advice, after: Advice) -> list[str]:
    """What the last amendment of `after` does."""
    old, new = before.history.study, after.history.study
    was, now = next_batch_text(before), next_batch_text(after)
    advice = [f"The advice stays: {now}"] if was == now else [f"Advice now: {was}", f"Advice then: {now}"]
    change = new.amendments[-1].change
    why = " ".join(map(without_commands, after.holds)) or why_text(after).replace(f"{change} ", "")
    return list(filter(None, [change, *advice[:-1], f"{advice[-1]} {why}", loss_change_text(old, new)]))


def period_choices(history: History) -> dict[int, str]:
    """The days or batches that can still be left out, by their time, each with what the arms had in it."""
    clock, units = history.clock, history.units
    assert clock
    log, held = clock.observations.whole(), {time for hold in history.holds for time in hold.periods}
    texts = dict.fromkeys(range(history.dates.timetable.calendar.days) if history.dates else log.times.tolist(), "")
    for time, counts, means in zip(log.times.tolist(), log.outcomes.count, log.outcomes.mean, strict=True):
        if time in texts and counts.any():
            levels = listed([units.level_text(rounded(mean, 3)) for mean in means[counts > 0]], 5)
            items = units.item.counted(round(counts.sum()))
            texts[time] = f": {levels}, from {items}{' – looks wrong' * (time in held)}"
    return {
        time: clock.named([time], capital=True) + text for time, text in texts.items() if time not in clock.left_out
    }


def left_out_rows(study: Study) -> set[tuple[int | None, str | None]]:
    """The batch and the date of each row of the log that an amendment leaves out."""
    times, timetable = {time for each in study.amendments for time in each.leave_out}, study.schedule.timetable
    if not times:
        return set()
    if timetable and all(entry.date for entry in study.log):
        dates = {timetable.date(time).isoformat() for time in times}
        return {(entry.batch, entry.date) for entry in study.log if entry.date in dates}
    return {(entry.batch, entry.date) for time, entry in by_batch(study.log)[0] if time in times}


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
