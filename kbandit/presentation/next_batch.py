"""Advice, and the log that it follows from."""

from collections.abc import Sequence

from ..analysis.advice import Advice
from ..study.sections import LogEntry
from ..words import listed, percent
from .text_table import TextTable


def allocation_table(advice: Advice) -> TextTable:
    chances = advice.probabilities
    rows = tuple((name, f"{count:,}", percent(round(chances[name], 4))) for name, count in advice.next.items())
    return TextTable(("Arm", "Items", "Expected share"), rows, (0,))


def next_batch_text(advice: Advice) -> str:
    parts = [f"{count:,} to “{name}”" for name, count in advice.next.items() if count]
    return f"Batch {advice.batch}: give {listed(parts)}." if parts else "The experiment is finished."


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
    return TextTable(tuple(LogEntry.model_fields), rows, (1,))
