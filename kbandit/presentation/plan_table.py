"""A strategy as a table to carry out, batch by batch."""

import numpy as np

from ..arrays import Floats
from ..policies.base import Policy
from ..study.units import Units
from ..words import percent
from .text_table import TextTable


def plan_table(policy: Policy, units: Units, stopping: Floats | None = None, is_narrow: bool = False) -> TextTable:
    """`stopping` is the chance of each look being the one that decides. A narrow table spares a column if it must."""
    sizes, boundary, world = policy.bandit.sizes, policy.boundary(units), policy.bandit.world
    decisions, ends = boundary.columns if boundary else {}, np.cumsum(sizes)
    columns = {"Batch": [str(batch + 1) for batch in range(len(sizes))], "Items": [f"{size:,}" for size in sizes]}
    if timetable := units.timetable:
        dates = list(map(timetable.text, timetable.days_of(sizes)))
        columns = {"From": dates, "Items": columns["Items"], "Look on": [*dates[1:], ""]}
    elif not (is_narrow and len(decisions) > 2):
        columns["Items so far"] = [f"{end:,}" for end in ends]
    if world.delay:
        columns["Outcomes in"] = [*(f"{seen:,}" for seen in world.seen(ends[:-1])), ""]
    columns |= {title: [*cells, ""] for title, cells in decisions.items()}
    if stopping is not None:
        columns["Chance"] = [*(percent(round(chance, 4)) for chance in stopping[1:]), ""]
    return TextTable.of(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], "From", "Look on"
    )
