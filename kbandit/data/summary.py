"""Each arm's items, mean and variance, from a table of any layout."""

import math
import re
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ..arrays import Floats
from ..errors import InputError
from ..files import StrPath
from ..generators import finish
from ..words import counted, listed
from .checkpoints import MOST_CHECKPOINTS, Checkpoint, impossible_steps, read_time
from .columns import NumberColumn
from .layout import Layout
from .numbers import Mark
from .table import Cell, Table, cell_text, fold, read_table
from .tally import Tally, dispersion

MOST_ARMS = 1_000
_NOTABLE_DISPERSION = 2.0
STUDY_COLUMN = re.compile(r"(experiment|trial|study|metric)([ _]?(id|name))?", re.IGNORECASE)
"""A column whose values are different experiments, which must not be pooled by accident."""
_NO_ARM = {"", "na", "n/a", "#n/a", "nan", "null"}
FOOTERS = {"total", "totals", "grand total", "sum", "mean", "average"}
Names = str | Sequence[str] | None


@dataclass(frozen=True)
class ArmSummary:
    name: str
    items: int
    mean: float | None
    """None without items."""
    variance: float | None
    """With the divisor n - 1; None with fewer than two items."""
    outcomes: tuple[Floats, Floats] | None = field(default=None, repr=False, compare=False)
    """The values that occur and their chances, if the file shows them."""


@dataclass(frozen=True)
class Summary:
    arms: tuple[ArmSummary, ...]
    """In order of first appearance."""
    skipped_rows: int
    is_binary: bool
    dispersion: float | None
    """For rows of counts: how many times more they vary than binomial rows would."""
    notes: tuple[str, ...]
    mixture: str | None
    """Set if the rows seem to come from different experiments."""
    source: str
    outcome: str

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.notes, self.mixture) if self.mixture else self.notes

    @property
    def is_clustered(self) -> bool:
        return (self.dispersion or 0) > _NOTABLE_DISPERSION

    @property
    def pooled_variance(self) -> float:
        scatter = sum((arm.items - 1) * (arm.variance or 0) for arm in self.arms)
        return scatter / sum(arm.items - 1 for arm in self.arms)


def summarize(
    path: StrPath,
    arm: str | None = None,
    outcome: Names = None,
    count: Names = None,
    *,
    mean: Names = None,
    variance: Names = None,
    cumulative: str | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    sheet: str | None = None,
    decimal: Mark | None = None,
) -> Summary:
    """The arguments are the fields of a Layout, with one name or several."""

    def several(names: Names) -> tuple[str, ...]:
        return (names,) if isinstance(names, str) else tuple(names or ())

    filters = tuple((column, value) for column, values in (where or {}).items() for value in several(values))
    layout = Layout(
        arm, several(outcome), several(count), several(mean), several(variance), cumulative, filters, decimal
    )
    return finish(summarize_table(read_table(path, sheet), layout))


def summarize_table(table: Table, layout: Layout) -> Generator[float, None, Summary]:
    """Yields the share of the file read so far."""
    reader = _Reader(table, layout)
    for rows, fraction in table.distinct(reader.columns):
        for row, cells, repeats in rows:
            reader.take(row, cells, repeats)
        yield fraction
    return reader.summary()


@lru_cache(maxsize=4096)
def _key(cell: Cell) -> str:
    return fold(cell_text(cell))


class _Reader:
    def __init__(self, table: Table, layout: Layout) -> None:
        self._table, self._layout = table, layout
        self.columns: list[int] = []
        groups, whole = layout.groups, [bool(layout.count), not layout.mean, False]
        # Without an arm column, the first column may still say that a row is a total.
        self._label = self._place(table.column(layout.arm) if layout.arm else 0)
        self._groups = [
            [
                (self._place(index := table.column(name)), NumberColumn(table, index, layout.decimal, is_whole))
                for name, is_whole in zip(group, whole, strict=False)
            ]
            for group in groups
        ]
        self._filters: dict[int, set[str]] = defaultdict(set)
        for name, value in layout.where:
            self._filters[self._place(table.column(name))].add(fold(value))
        studies = [
            index
            for index, title in enumerate(table.header)
            if STUDY_COLUMN.fullmatch(title) and index not in self.columns
        ]
        self._studies: dict[int, dict[str, None]] = {self._place(index): {} for index in studies}
        self._time = None
        if layout.cumulative:
            self._time = (
                self._place(index := table.column(layout.cumulative)),
                NumberColumn(table, index, layout.decimal),
            )
        self._tallies = {} if layout.arm else {str(place): Tally(name) for place, name in enumerate(layout.arm_names)}
        self._checkpoints: dict[str, dict[float, Checkpoint]] = defaultdict(dict)
        self._skipped, self._is_binary = 0, True

    def _place(self, column: int) -> int:
        self.columns.append(column)
        return len(self.columns) - 1

    def take(self, row: int, cells: tuple[Cell, ...], repeats: int) -> None:
        for place, wanted in self._filters.items():
            if _key(cells[place]) not in wanted and "*" not in wanted:
                return
        key, by_row = _key(cells[self._label]), bool(self._layout.arm)
        if key in FOOTERS or (by_row and key in _NO_ARM):
            self._skipped += repeats
            return
        for place, seen in self._studies.items():
            if len(seen) < 100:
                seen[cell_text(cells[place])] = None
        if by_row and key not in self._tallies:
            self._tallies[key] = Tally(cell_text(cells[self._label]))
            if len(self._tallies) > MOST_ARMS:
                raise InputError(
                    f"column {self._layout.arm!r} names over {MOST_ARMS:,} arms; choose another",
                    source=self._table.source,
                )
        used = False
        for arm, group in enumerate(self._groups):
            values = [column.read(row, cells[place]) for place, column in group]
            if None not in values:
                used = self._add(key if by_row else str(arm), row, cells, repeats, *values) or used  # type: ignore[arg-type]
        self._skipped += 0 if used else repeats

    def _add(self, key: str, row: int, cells: tuple[Cell, ...], repeats: int, *values: float) -> bool:
        tally = self._tallies[key]
        if len(values) == 1:
            tally.add(1, values[0], 0.0, repeats)
            tally.keep(values[0], repeats)
            self._is_binary &= values[0] in (0, 1)
            return True
        items, mean, scatter = self._counts(row, *values) if len(values) == 2 else self._moments(row, *values)
        if self._time is None:
            if items:
                tally.add(items, mean, scatter, repeats)
            return True
        cell = cells[self._time[0]]
        if (time := read_time(self._time[1], row, cell)) is None:
            return False
        earlier = self._checkpoints[key].setdefault(
            time, found := Checkpoint(time, row, cell_text(cell), items, mean, scatter)
        )
        if (earlier.items, earlier.mean) != (found.items, found.mean) or len(self._checkpoints[key]) > MOST_CHECKPOINTS:
            raise self._table.fault(
                row,
                f"checkpoint {found.label} of {tally.name!r} is also in row {earlier.row}; keep one experiment "
                "with a filter (--where COLUMN=VALUE)",
            )
        return True

    def _counts(self, row: int, successes: float, items: float) -> tuple[int, float, float]:
        if not (0 <= successes <= items and successes.is_integer() and items.is_integer()):
            raise self._table.fault(
                row, f"{successes:g} successes among {items:g} items cannot be; check the outcome and count columns"
            )
        rate = successes / max(items, 1)
        return int(items), rate, successes * (1 - rate)

    def _moments(self, row: int, items: float, mean: float, variance: float) -> tuple[int, float, float]:
        if not (items >= 0 and items.is_integer() and variance >= 0):
            raise self._table.fault(
                row, f"{items:g} items with a variance of {variance:g} cannot be; check the columns"
            )
        # A rate's variance gives itself away, whichever divisor was used.
        spread = mean * (1 - mean)
        is_rate = 0 <= mean <= 1 and any(
            math.isclose(variance * divisor, spread * items, rel_tol=1e-6) for divisor in (items, items - 1)
        )
        self._is_binary &= is_rate
        return int(items), mean, spread * items if is_rate else variance * max(items - 1, 0)

    def summary(self) -> Summary:
        table, layout, notes = self._table, self._layout, []
        for key, by_time in self._checkpoints.items():
            checkpoints = sorted(by_time.values())
            notes += impossible_steps(self._tallies[key].name, checkpoints, self._is_binary)
            if (last := checkpoints[-1]).items:
                self._tallies[key].add(last.items, last.mean, last.scatter, 1)
        tallies = list(self._tallies.values())
        if not any(tally.items for tally in tallies):
            needed = listed([repr(name) for name in (layout.arm, *layout.groups[0]) if name])
            filtered = " that passes the filter" if layout.where else ""
            raise InputError(f"has no row with {needed}{filtered}", source=table.source)
        for tally in tallies if self._is_binary and layout.count else ():
            tally.values.update(
                {0.0: round(tally.items * (1 - (tally.mean or 0))), 1.0: round(tally.items * (tally.mean or 0))}
                if tally.items
                else {}
            )
        if self._skipped:
            notes.append(f"{counted(self._skipped, 'row')} with no arm, a missing figure or a total had to be skipped.")
        return Summary(
            tuple(
                ArmSummary(tally.name, tally.items, tally.mean, tally.variance, tally.outcomes()) for tally in tallies
            ),
            self._skipped,
            self._is_binary,
            dispersion(tallies) if layout.count and self._is_binary else None,
            tuple(notes),
            self._mixture(),
            table.source,
            table.header[self._groups[0][-2 if layout.mean else 0][1].index] if layout.arm else "outcome",
        )

    def _mixture(self) -> str | None:
        for place, seen in self._studies.items():
            # A column that never repeats, such as a trial's running number, does not group the rows.
            if 1 < len(seen) < min(100, sum(tally.rows for tally in self._tallies.values())):
                title = self._table.header[self.columns[place]]
                return (
                    f"the rows mix different values of {title!r} "
                    f"({listed([repr(value) for value in seen], 4)}); keep one with "
                    f"a filter (--where {title}={next(iter(seen))}), or pool them on purpose (--where '{title}=*')"
                )
        return None
