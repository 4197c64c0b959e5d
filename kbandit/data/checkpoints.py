"""Cumulative checkpoints. The last one is the arm's summary; the steps between them are checked, never subtracted."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from ..words import figure, listed
from .columns import NumberColumn
from .table import Cell, cell_text

MOST_CHECKPOINTS = 100_000


@dataclass(frozen=True, order=True)
class Checkpoint:
    time: float
    row: int
    label: str
    items: int
    mean: float
    scatter: float


def read_time(column: NumberColumn, row: int, cell: Cell) -> float | None:
    """A number, or a date written year first; any other date could be read two ways."""
    text = cell_text(cell)
    if text[4:5] == "-":
        try:
            return (datetime.fromisoformat(text).replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds()
        except ValueError:
            pass
    return column.read(row, cell)


def impossible_steps(arm: str, checkpoints: list[Checkpoint], is_binary: bool) -> list[str]:
    steps = []
    for before, after in pairwise(checkpoints):
        items, successes = (
            after.items - before.items,
            round(after.items * after.mean) - round(before.items * before.mean),
        )
        if items < 0 or (is_binary and not 0 <= successes <= items):
            gained = f"{figure(successes)} successes among " if is_binary else ""
            steps.append(f"{after.label} (row {after.row}: {gained}{figure(items)} more items)")
    if not steps:
        return []
    return [f"“{arm}” makes impossible steps to checkpoint {listed(steps, 12)}. Only its last checkpoint is used."]
