"""Advice, and the log that it follows from."""

from collections.abc import Sequence

from ..monitoring.advice import Advice
from ..study.sections import LogEntry
from ..words import day_text, listed, percent
from .text_table import TextTable


def allocation_table(advice: Advice) -> TextTable:
    chances = advice.probabilities
    rows = tuple((name, f"{count:,}", percent(round(chances[name], 4))) for name, count in advice.next.items())
    return TextTable(("Arm", "Items", "Expected share"), rows, (0,))


def next_batch_text(advice: Advice) -> str:
    """What to do now, in a sentence: in percent on a calendar, and otherwise in items."""
    if advice.finished:
        return "The experiment is finished."
    if not advice.history.units.timetable:
        parts = [f"{count:,} to “{name}”" for name, count in advice.next.items() if count]
        return f"Batch {advice.batch}: give {listed(parts)}."
    shares = [f"{percent(round(share, 3))} to “{name}”" for name, share in advice.shares.items() if share]
    return f"Give {listed(shares)}{f' until {day_text(advice.next_date)}' if advice.next_date else ' from now on'}."


def rule_text(advice: Advice) -> str:
    """Which rule the advice follows."""
    return f"{'Locked plan' if advice.locked else 'Rule, not locked'}: {advice.rule}."


def parts_text(advice: Advice) -> str:
    """Empty unless a delay cuts the batch."""
    if not advice.parts:
        return ""
    sizes = listed([f"{sum(part.values()):,}" for part in advice.parts], len(advice.parts))
    return f"Outcomes come late, so log it as parts of {sizes} items, in that order: a look will see the earlier alone."


def chances_text(advice: Advice) -> str:
    """Empty unless the batch went whole to an arm that was drawn by lot."""
    if sum(map(bool, advice.next.values())) != 1 or max(advice.probabilities.values()) > 0.9995:
        return ""
    chances = [f"{percent(round(chance, 3))} for “{name}”" for name, chance in advice.probabilities.items()]
    return f"The chances were {listed(chances)}."


def log_table(entries: Sequence[LogEntry]) -> TextTable:
    rows = tuple(
        tuple("" if value is None else value if isinstance(value, str) else f"{value:.15g}" for _, value in entry)
        for entry in entries
    )
    table = TextTable(tuple(LogEntry.model_fields), rows, (1, 5))
    return table.with_columns(
        [index for index in range(len(table.header)) if index < 5 or any(row[index] for row in rows)]
    )
