"""A batch that is drawn from a list."""

from pathlib import Path

from ...monitoring.advice import Advice
from ...monitoring.mailing import Assignment
from ..tables.text_table import TextTable


def drawn_table(found: Assignment) -> TextTable:
    """The arms that the batch has."""
    return TextTable(
        ("Arm", "Drawn"), tuple((name, f"{items:,}") for name, items in found.drawn.items() if items), (0,)
    )


def drawn_text(found: Assignment) -> str:
    """What is added to the mailer's file, or why nothing is."""
    name = Path(found.output).name
    if found.added:
        return f"Batch {found.batch} adds {found.added:,} to {name}, and leaves {found.left:,} on the list."
    return f"Nothing is added: {name} has batch {found.batch} already." if found.batch else "Nothing is drawn."


def awaited_text(advice: Advice) -> str:
    """Empty unless the last batch is out, and the next look needs results of it that are not in."""
    history = advice.history
    last = max((row.batch or 0 for row in history.study.log), default=0)
    is_open = any(row.batch == last and row.items and row.total is None for row in history.study.log)
    is_awaited = is_open and history.looks[-1].awaited and not (history.dates or advice.holds)
    return f"Batch {last} is out. Waiting for its results." if is_awaited else ""
