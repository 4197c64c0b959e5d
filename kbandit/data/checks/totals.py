"""Rows that add up the others. Their sums give them away whatever they are called; a name only settles a doubt."""

import math
import re
from collections.abc import Collection, Sequence
from decimal import Decimal

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...notes import Note, Option
from ...words import fold
from ..aggregate.tally import End, Tally
from ..parse.row_kinds import COUNTS, ITEM, SUMS, RowKind
from ..sources.grid import Cell
from ..sources.table import key_of

SAYS_TOTAL = r"(?i)(grand |sub[ -]?)?totals?( *[:(].*)?"
"""A cell that says so outright, in a pattern for both Python and the engine."""
SAYS_FOOTER = rf"{SAYS_TOTAL}|sum|mean|average"
"""Names of rows that are no data: totals, sums and means."""
_FOOTER = re.compile(SAYS_FOOTER)
_MENTIONS_TOTAL = re.compile(r"\b(totals?|sum)\b|^\W+$")  # or has only dashes for a name
SURE_PARTS = 3  # an arm that is the sum of only two others may be the control of a 50/25/25 test
_UNLIKELY_SUM = 100  # smaller whole sums of single items agree too easily by chance
_ROUNDED_FRACTION = 0.01  # ad platforms round each row's shared successes to this
_ROUNDED_VARIANCE = 0.02  # relative: from a standard deviation of three digits
_SURE_ROWS = 6  # over all arms: fewer small whole numbers, too, add up to the next by chance
_ROUND = 10  # items: real counts are seldom all multiples of it


def says_total(cell: Cell) -> bool:
    """Whether a cell, in any column, calls its row a total."""
    return bool(re.fullmatch(SAYS_TOTAL, key_of(cell)))


def is_footer(label: Cell) -> bool:
    """Whether a row's name marks it as a total, a sum or a mean."""
    return bool(_FOOTER.fullmatch(key_of(label)))


def looks_made_up(items: Sequence[float], means: Sequence[float] | Floats) -> bool:
    """Whether rows have round numbers of items and one mean, as in an example. Such rows add up by accident."""
    return all(each % _ROUND == 0 for each in items) and all(math.isclose(each, means[0]) for each in means)


def total_arms(
    arms: Sequence[Tally], meant: Collection[str], kind: RowKind, source: str, option: Option
) -> list[Tally]:
    """The "arms" that are the sum of all the others or, if called a total, of the one in their name.

    `meant` holds the folded names that the user has given as arms. `option` is how to give them all.
    """
    arms, singly = [arm for arm in arms if arm.items], kind is ITEM
    suspects = [arm for arm in arms if fold(arm.name) not in meant]
    named = [arm for arm in suspects if _MENTIONS_TOTAL.search(fold(arm.name))]
    plain = [arm for arm in arms if arm not in named]
    found = [
        arm
        for arm in named
        if (len(plain) > 1 and is_sum(arm, plain, kind))
        or any(fold(own.name) in fold(arm.name) and is_sum(arm, [own], kind) for own in plain)
    ]
    rest = [arm for arm in arms if arm not in found]
    if not rest:
        return found
    largest = max(rest, key=lambda arm: abs(arm.total) if singly else arm.items)
    alike = [arm for arm in rest if (arm.items, arm.total) == (largest.items, largest.total)]
    others = [arm for arm in rest if arm not in alike]
    if len(others) < 2 or any(arm not in suspects for arm in alike) or not is_sum(largest, others, kind):
        return found
    if len(others) < SURE_PARTS and not (singly and largest.rows == 1 < min(arm.rows for arm in others)):
        template = (
            "{name!r} is the sum of {parts}, so it may be their total; if so, leave it out ({skip}), and if it is an "
            "arm, say so ({keep})"
        )
        parts, skip = f"{others[0].name!r} and {others[1].name!r}", Option("skip", repr(largest.name))
        reason = Note("possible-total", template, name=largest.name, parts=parts, skip=skip, keep=option)
        raise InputError(reason, source=source)
    return found + alike


def total_rows(arms: Sequence[Tally], kind: RowKind) -> list[int]:
    """The row of each arm, its first or its last, that is the sum of its other rows. None unless every arm has one."""
    arms, singly = [arm for arm in arms if arm.items], kind is ITEM
    for ends in ([arm.last for arm in arms], [arm.first for arm in arms]):
        parts = [_parts_of(end, arm, singly) for end, arm in zip(ends, arms, strict=True) if end]
        # Counts must agree in two columns, which is twice the evidence.
        if parts and min(parts) >= (SURE_PARTS if singly else 2) and sum(parts) * (1 if singly else 2) >= _SURE_ROWS:
            return sorted({end.row for end in ends if end})
    return []


def _parts_of(end: End, arm: Tally, singly: bool) -> int:
    """How many of the arm's other rows add up to its first or last row, `end`; 0 if they do not."""
    if not singly:
        rest_mean = (arm.total - end.items * end.mean) / end.items
        adds_up = 2 * end.items == arm.items and end.mean and math.isclose(end.mean, rest_mean)
        return arm.rows - 1 if adds_up and not looks_made_up([end.items], arm.values()[0]) else 0
    values, counts = arm.values()
    stands_out = counts[np.abs(values) >= abs(end.mean)].sum() == 1
    return int(counts[values != 0].sum()) - 1 if stands_out and math.isclose(2 * end.mean, arm.total) else 0


def is_sum(whole: Tally, parts: Sequence[Tally], kind: RowKind) -> bool:
    """Whether `whole` is the sum of the `parts` in every column that was read, allowing for rounding."""
    total, items = sum(part.total for part in parts), sum(part.items for part in parts)
    if not total or (kind is not ITEM and whole.items != items):
        return False
    is_whole = math.isclose(total, round(total))
    if kind in (COUNTS, SUMS):
        return math.isclose(whole.total, total, abs_tol=0 if is_whole else _ROUNDED_FRACTION * len(parts))
    if kind is ITEM:
        # Small whole numbers, and outcomes of both signs, add up to another arm's too easily. A lone row is no arm.
        is_telling = (total >= _UNLIKELY_SUM or not is_whole) and all(part.values()[0][0] >= 0 for part in parts)
        is_short = whole.rows == 1 or (is_telling and whole.rows <= max(part.rows for part in parts))
        return is_short and math.isclose(whole.total, total)
    pooled = Tally.joined("", parts)
    written = whole.first.mean if whole.first else 0  # the mean of several rows has lost their rounding
    last_digit = 10.0 ** min(int(Decimal(f"{written:.12g}").as_tuple().exponent), -1)
    has_its_mean = math.isclose(whole.mean or 0, total / items, abs_tol=last_digit)
    return has_its_mean and math.isclose(whole.variance or 0, pooled.variance or 0, rel_tol=_ROUNDED_VARIANCE)
