"""Adding up a table of any layout."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import InputError
from ..files import StrPath
from ..generators import finish
from ..words import counted, listed
from .checkpoints import Checkpoints
from .columns import NumberColumn
from .formats import read_table
from .layout import FOOTERS, STUDY_COLUMN, Layout
from .numbers import Mark
from .row_figures import row_figures
from .summary import ArmSummary, Summary
from .table import Block, Cell, Table, cell_text, fold, key_of
from .tally import Tally, dispersion

MOST_ARMS = 1_000
_MOST_STUDIES = 100
_NO_ARM = {"", "na", "n/a", "#n/a", "nan", "null"}
Names = str | Sequence[str] | None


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
    for block, fraction in table.blocks(reader.columns):
        reader.take(block)
        yield fraction
    return reader.summary()


class _Reader:
    def __init__(self, table: Table, layout: Layout) -> None:
        self._table, self._layout = table, layout
        names, whole = layout.groups, [bool(layout.count), not layout.mean, False]
        # Without an arm column, the first column may still say that a row is a total.
        self._label = table.column(layout.arm) if layout.arm else 0
        self._groups = [list(map(self._numbers, group, whole)) for group in names]
        self._time = self._numbers(layout.cumulative, False) if layout.cumulative else None
        self._filters: dict[int, set[str]] = defaultdict(set)
        for name, value in layout.where:
            self._filters[table.column(name)].add(fold(value))
        figures = [*(column for group in self._groups for column in group), *filter(None, [self._time])]
        self.columns = [self._label, *(column.index for column in figures)]
        self._studies: dict[int, dict[str, None]] = {
            index: {}
            for index, title in enumerate(table.header)
            if STUDY_COLUMN.fullmatch(title) and index not in (*self.columns, *self._filters)
        }
        self._tallies = [] if layout.arm else list(map(Tally, layout.arm_names))
        self._places: dict[str, int] = {}
        self._checkpoints: dict[int, Checkpoints] = {}
        self._skipped, self._is_binary = 0, True

    def _numbers(self, name: str, whole: bool) -> NumberColumn:
        return NumberColumn(self._table, self._table.column(name), self._layout.decimal, whole)

    def take(self, block: Block) -> None:
        for column, wanted in self._filters.items():
            block = block if "*" in wanted else block.only(block.matching(column, wanted))
        self._skipped += len(block.rows)
        arms = block.translated(self._label, self._arm_of)
        block, arms = block.only(arms >= 0), arms[arms >= 0]
        if not block.rows:
            return
        for column, seen in self._studies.items():
            if len(seen) < _MOST_STUDIES:
                seen |= dict.fromkeys(map(cell_text, dict.fromkeys(block.cells(column))))
        used = np.zeros(len(arms), bool)
        for place, group in enumerate(self._groups):
            used |= self._add(block, group, arms + place)
        self._skipped -= int(used.sum())

    def _arm_of(self, label: Cell) -> int:
        """-1 for a row to skip. Where each arm has its own columns, 0 for any other."""
        key = key_of(label)
        if key in FOOTERS or (self._layout.arm and key in _NO_ARM):
            return -1
        if self._layout.arm and key not in self._places:
            if len(self._tallies) == MOST_ARMS:
                reason = f"column {self._layout.arm!r} names over {MOST_ARMS:,} arms; choose another"
                raise InputError(reason, source=self._table.source)
            self._places[key] = len(self._tallies)
            self._tallies.append(Tally(cell_text(label)))
        return self._places.get(key, 0)

    def _add(self, block: Block, group: list[NumberColumn], arms: Floats) -> NDArray[np.bool_]:
        """Returns which rows had all their figures."""
        values = np.array([column.read_all(block) for column in group])
        used = ~np.isnan(values).any(axis=0)
        figures = row_figures(self._table, block.numbers[used], values[:, used])
        self._is_binary &= figures.is_binary
        if self._time:
            for index, *found in zip(np.flatnonzero(used), figures.items, figures.means, figures.scatters, strict=True):
                arm = int(arms[index])
                checkpoints = self._checkpoints.setdefault(arm, Checkpoints(self._tallies[arm].name, self._time))
                used[index] = checkpoints.add(int(block.numbers[index]), block.rows[index], *map(float, found))
            return used
        arms, filled = arms[used], np.flatnonzero(figures.items)
        order = filled[np.argsort(arms[filled], kind="stable")]
        for rows in filter(len, np.split(order, np.flatnonzero(np.diff(arms[order])) + 1)):
            tally = self._tallies[int(arms[rows[0]])]
            tally.add(figures.items[rows], figures.means[rows], figures.scatters[rows])
            if len(group) == 1:
                tally.keep(figures.means[rows], figures.items[rows])
        return used

    def summary(self) -> Summary:
        layout, tallies, notes = self._layout, self._tallies, []
        for arm, checkpoints in self._checkpoints.items():
            notes += checkpoints.impossible_steps(self._is_binary)
            checkpoints.add_last_to(tallies[arm])
        if not any(tally.items for tally in tallies):
            needed = listed([repr(name) for name in (layout.arm, *layout.groups[0]) if name])
            filtered = " that passes the filter" if layout.where else ""
            raise InputError(f"has no row with {needed}{filtered}", source=self._table.source)
        is_counted = self._is_binary and bool(layout.count)
        for tally in tallies:
            if is_counted and tally.mean is not None:
                tally.keep(np.array([0.0, 1.0]), np.rint(tally.items * np.array([1 - tally.mean, tally.mean])))
        if self._skipped:
            notes.append(f"{counted(self._skipped, 'row')} with no arm, a missing figure or a total had to be skipped.")
        return Summary(
            tuple(ArmSummary(each.name, each.items, each.mean, each.variance, each.outcomes()) for each in tallies),
            self._skipped,
            self._is_binary,
            dispersion(tallies) if is_counted else None,
            tuple(notes),
            self._mixture(),
            self._table.source,
            self._groups[0][1 if layout.mean else 0].title if layout.arm else "outcome",
        )

    def _mixture(self) -> str | None:
        for column, seen in self._studies.items():
            # A column that never repeats, such as a trial's running number, does not group the rows.
            if 1 < len(seen) < min(_MOST_STUDIES, sum(tally.rows for tally in self._tallies)):
                title, values = self._table.header[column], listed([repr(value) for value in seen], 4)
                return (
                    f"the rows mix different values of {title!r} ({values}); keep one with a filter "
                    f"(--where {title}={next(iter(seen))}), or pool them on purpose (--where '{title}=*')"
                )
        return None
