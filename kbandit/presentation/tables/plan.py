"""A strategy as a table to carry out, look by look."""

import numpy as np

from ...arrays import Floats
from ...policies.base import Policy
from ...policies.description import Boundary
from ...study.units import Units
from ...words import in_column, split_text
from ..display import chance_text
from .text_table import TextTable


def first_split(policy: Policy) -> Floats:
    """Each arm's share of the first batch, before any coin is tossed."""
    known = policy.start()
    return policy.chances(known, policy.decide(known, 0))


def as_lifts(boundary: Boundary, units: Units) -> dict[str, Floats]:
    """The boundary's lines in percent of the baseline, which is not zero."""
    baseline = abs(units.baseline) * units.shown_per_unit
    return {name: 100 * (line - boundary.neutral) / baseline for name, line in boundary.lines.items()}


def plan_table(policy: Policy, units: Units, ended: Floats | None = None, relative: bool = False) -> TextTable:
    """A row for the start, and one for each look.

    `ended` is the chance that an arm has been dropped by each look. `relative` adds the lifts.
    """
    sizes, boundary, world = policy.bandit.sizes, policy.boundary(units), policy.bandit.world
    ends, looks = np.cumsum(sizes), {}
    for name, lifts in as_lifts(boundary, units).items() if boundary and relative else ():
        written = in_column(lifts)
        looks[f"{name}: as a lift" if name else "As a lift"] = ["" if np.isnan(x) else f"{written(x)}%" for x in lifts]
    looks |= boundary.columns if boundary else {}
    if ended is not None:
        title = "Ended by then" if policy.bandit.arms == 2 else "An arm dropped by then"
        looks[title] = list(map(chance_text, ended[1:]))
    if world.delay:
        looks["Outcomes in"] = [f"{seen:,}" for seen in world.seen(ends[:-1])]
    timetable, shares = units.timetable, first_split(policy)
    start = f"Start {split_text(shares.tolist())}" if len(shares) == 2 else "Start"
    columns = {"Date": list(map(timetable.text, timetable.days_of(sizes)))} if timetable else {}
    columns["Step"] = [start, *(f"Look {look}" for look in range(1, len(sizes)))]
    counts = {} if timetable and world.delay else {f"{units.item.title} so far": [f"{end:,}" for end in ends[:-1]]}
    columns |= {title: ["", *cells] for title, cells in (looks | counts if timetable else counts | looks).items()}
    columns |= {} if timetable else {"Next batch": [f"{size:,}" for size in sizes]}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return TextTable.of(rows, "Date", "Step")
