"""Whether a file holds many tests, going by its titles and first rows."""

import re
from collections import defaultdict

from ...words import fold
from ..layout import Layout
from ..sources.table import Table, key_of

_SAYS_TEST = re.compile(r"(a/?b ?_?)?(test|exp|experiment|study|trial|campaign)([ _.]?(id|name|no|number|key))?")
_FEWEST_IDS = 3  # a bare id with two values is more often an arm's, or a site's


def tests_column(table: Table, layout: Layout) -> str | None:
    """An unused column that is called a test's name, or is an id whose values each have rows of several arms."""
    used = set(map(fold, layout.columns))
    arm = table.column(layout.arm) if layout.arm else None
    for index, title in enumerate(table.header):
        is_named = bool(_SAYS_TEST.fullmatch(fold(title)))
        if fold(title) in used or not (is_named or (fold(title) == "id" and layout.count)):
            continue
        rows = defaultdict(list)
        for row in table.first_rows:
            rows[key_of(row[index])].append("" if arm is None else key_of(row[arm]))
        # A trial may be one item's number, and a campaign an arm's other name.
        whole = sum(len(set(arms)) > 1 and (bool(layout.count) or len(arms) > len(set(arms))) for arms in rows.values())
        has_every_arm = is_named and layout.is_wide and bool(layout.count)
        if len(rows) >= (2 if is_named else _FEWEST_IDS) and (has_every_arm or 2 * whole > len(rows)):
            return title
    return None
