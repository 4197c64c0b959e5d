"""A batch that is drawn from a list."""

from pathlib import Path

from ...monitoring.assignment import Assignment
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
