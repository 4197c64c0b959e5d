"""Outcomes that are empty where they may mean zero, and those that are all zero."""

from ...errors import InputError
from ...notes import Note, Option
from ...words import percent
from ..aggregate.sums import Sums
from ..layout import Layout

_MANY_SHARE, _MANY_ROWS = 0.25, 10


def check_blanks(sums: Sums, layout: Layout) -> None:
    """Refuse many blanks beside no zero. A left join leaves those, and skipping them would compare only the buyers."""
    rows = sums.blank_rows + sum(tally.rows for tally in sums.tallies.values())
    is_in_doubt = layout.outcome and not (layout.blank or layout.is_wide or layout.cumulative or sums.has_zero)
    if is_in_doubt and sums.blank_rows >= max(_MANY_SHARE * rows, _MANY_ROWS):
        text = (
            "column {column!r} is empty in {share} of the rows and never 0, so a blank may mean that nothing happened; "
            "say whether it counts as 0 or is unknown ({option})"
        )
        values = {"column": sums.outcome, "share": percent(sums.blank_rows / rows, 2)}
        raise InputError(Note("blanks", text, **values, option=Option("blank", "zero", "skip")), source=sums.source)


def all_zero_notes(sums: Sums) -> list[Note]:
    """A formula that was never calculated reads as 0, and so does tracking that never ran."""
    if any(tally.total or tally.variance for tally in sums.tallies.values()):
        return []
    text = (
        "Column {column!r} is 0 in every row. If it holds formulas, open the file in a spreadsheet and save it again."
    )
    return [Note("all-zero", text, column=sums.outcome)]
