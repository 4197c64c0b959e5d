"""Advice, and the log that it follows from."""

from collections.abc import Sequence

from ...monitoring.advice import Advice
from ...notes import Note
from ...study.log import LOG_COLUMNS, LogEntry
from ...words import day_text, listed, percent
from ..tables.text_table import TextTable

_MOST_NAMED = 20  # of the arms; more would push the log out of the window


def allocation_table(advice: Advice) -> TextTable:
    chances = advice.probabilities
    rows = tuple((name, f"{count:,}", percent(round(chances[name], 4))) for name, count in advice.next.items())
    return TextTable(("Arm", advice.history.units.item.title, "Expected share"), rows, (0,))


def next_batch_text(advice: Advice) -> str:
    """What to do now, in a sentence: in percent on a calendar, and otherwise in items."""
    if advice.finished:
        return "The experiment is finished" + (", but its decision is held." if advice.holds else ".")
    held = "Held. " * bool(advice.holds)
    if not advice.history.units.timetable:
        parts = [f"{count:,} to “{name}”" for name, count in advice.next.items() if count]
        return f"{held}Batch {advice.batch}: give {listed(parts, _MOST_NAMED)}."
    split = shares_text(advice)
    if held:
        return f"Held. Keep giving {split} until the hold is settled."
    if (
        (dates := advice.history.dates)
        and (upcoming := advice.history.upcoming) is not None
        and upcoming <= dates.today
    ):
        return f"Give {split} until the results are in."
    return f"Give {split}{f' until {day_text(advice.next_date)}' if advice.next_date else ' from now on'}."


def why_text(advice: Advice) -> str:
    """The reason, to follow `next_batch_text`, which has given the next look's date."""
    reason = advice.reason
    return (
        f"No change. {reason.values['standing']}" if isinstance(reason, Note) and reason.code == "no-change" else reason
    )


def shares_text(advice: Advice) -> str:
    """Such as "100% to “new”"."""
    shares = {f"“{name}”": percent(round(share, 3)) for name, share in advice.shares.items() if share}
    first, *others = shares.values()
    if len(others) > 1 and set(others) == {first}:
        return f"{first} each to {listed(list(shares), _MOST_NAMED)}"
    return listed([f"{share} to {name}" for name, share in shares.items()], _MOST_NAMED)


def rule_text(advice: Advice) -> str:
    """Which rule the advice follows."""
    return f"{'Locked plan' if advice.locked else 'Rule, not locked'}: {advice.rule}."


def source_text(files: Sequence[str] | None) -> str:
    """Which files the results were read from. A study can name any, so the user should see them."""
    return f"Results read from {listed(files, 4)}." if files else ""


def parts_text(advice: Advice) -> str:
    """Empty unless a delay cuts the batch."""
    if not advice.parts:
        return ""
    sizes = listed([f"{sum(part.values()):,}" for part in advice.parts], len(advice.parts))
    sizes += f" {advice.history.units.item.many}"
    return f"Outcomes come late, so log it as parts of {sizes}, in that order: a look will see the earlier alone."


def chances_text(advice: Advice) -> str:
    """Empty unless the batch went whole to an arm that was drawn by lot."""
    if sum(map(bool, advice.next.values())) != 1 or max(advice.probabilities.values()) > 0.9995:
        return ""
    chances = [f"{percent(round(chance, 3))} for “{name}”" for name, chance in advice.probabilities.items()]
    return f"The chances were {listed(chances)}."


def rows_to_log(advice: Advice) -> list[LogEntry]:
    """The advised batch or, by dates, the first day after the log's as forecast. Their totals are awaited."""
    dates, timetable = advice.history.dates, advice.history.units.timetable
    if not (dates and timetable):
        parts = enumerate(advice.parts, 1) if advice.parts else [(None, advice.next)]
        rows = [(part, arm, items) for part, counts in parts for arm, items in counts.items() if items]
        return [LogEntry(batch=advice.batch, arm=arm, items=items, part=part) for part, arm, items in rows]
    logged = [timetable.day_of(entry.day) for entry in advice.history.study.log]
    for day in range(max([-1, *logged]) + 1, min(dates.today + 1, timetable.calendar.days)):
        decision = advice.history.decision_at(day)
        if decision and (items := timetable.starts[day + 1] - timetable.starts[day]):
            date, shares = timetable.date(day).isoformat(), zip(advice.shares, decision.shares[0], strict=True)
            return [LogEntry(date=date, arm=arm, items=round(items * share)) for arm, share in shares if share]
    return []


def log_table(entries: Sequence[LogEntry]) -> TextTable:
    """As a log file has it."""
    cells = ([getattr(entry, key) for key in LOG_COLUMNS] for entry in entries)
    rows = tuple(
        tuple("" if each is None else each if isinstance(each, str) else f"{each:.15g}" for each in row)
        for row in cells
    )
    table = TextTable(LOG_COLUMNS, rows, (1, 5))
    return table.with_columns(
        [index for index in range(len(table.header)) if index < 5 or any(row[index] for row in rows)]
    )
