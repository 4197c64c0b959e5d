"""Rows that add up the others within a column that is not read, such as country = All. Their sums give them away."""

import re
from collections import defaultdict
from collections.abc import Collection

from ..errors import InputError
from .layout import TIME_COLUMN
from .numbers import is_number
from .row_kinds import RowKind
from .sums import Sums
from .table import Table, key_of
from .tally import Tally
from .totals import SURE_PARTS, is_sum

_SAYS_ALL = re.compile(r"\W*(all|overall|combined)\b.{0,20}")
_UNNAMED = ("", "null")  # as SQL's ROLLUP leaves them
_MOST_SEGMENTS = 300  # a column with more values names the rows, and does not group them
_MOST_COLUMNS = 6  # each costs a pass over the file
_MOST_LEVELS = 4  # of nested subtotals, each of which repeats every row once more


def segment_columns(table: Table, taken: Collection[int]) -> list[int]:
    """Those that may cut each arm's rows into segments."""
    found = []
    for index, title in enumerate(table.header):
        values = {key_of(row[index]) for row in table.first_rows}
        is_figure = all(map(is_number, values - {""})) and values != {""}
        if title and not (index in taken or is_figure or TIME_COLUMN.search(title) or len(values) > _MOST_SEGMENTS):
            found.append(index)
    return found[:_MOST_COLUMNS]


def subtotal_in(sums: Sums, kind: RowKind, title: str) -> str | None:
    """Of sums that are split by this column: the value, as it is written, whose rows repeat all the others."""
    arms: dict[str, dict[str, Tally]] = defaultdict(dict)
    for (key, arm), tally in sums.tallies.items():
        if tally.items:
            arms[arm][key] = tally
    split = [segments for segments in arms.values() if len(segments) > 1]
    largest = {max(segments, key=lambda key: segments[key].items) for segments in split}
    for key in (key for key in sums.keys if key in largest or _SAYS_ALL.fullmatch(key)):
        pairs = [(each[key], [each[other] for other in each if other != key]) for each in split if key in each]
        is_named, name = key in _UNNAMED or _SAYS_ALL.fullmatch(key), sums.keys[key]
        parts = min((len(others) for _, others in pairs), default=0)
        adds_up = any(whole.total for whole, _ in pairs) and any(
            all(is_sum(whole, others * levels, kind) or not whole.total for whole, others in pairs)
            for levels in range(1, 1 + (_MOST_LEVELS if is_named else 1))
        )
        if adds_up and (is_named or parts >= SURE_PARTS):
            return name
        if (adds_up and parts > 1) or (_SAYS_ALL.fullmatch(key) and largest == {key}):
            raise InputError(
                f"the rows with {name!r} in column {title!r} may be totals of the others; if so, keep only them "
                f"(--where '{title}={name}'), and if not, say so (--where '{title}=*')",
                source=sums.source,
            )
    return None
