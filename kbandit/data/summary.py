"""Each arm's items, mean and variance."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..errors import InputError
from ..files import StrPath
from ..study import limits
from .numbers import Mark, decimal_mark, parse_number
from .table import Cell, Table, cell_text, fold, read_table

MOST_ARMS = 10_000
_NO_ARM = {"", "na", "n/a", "#n/a", "nan", "null"}
_FOOTERS = {"total", "totals", "grand total", "sum"}


@dataclass(frozen=True)
class ArmSummary:
    name: str
    items: int
    mean: float | None
    """None without items."""
    variance: float | None
    """With the divisor n - 1; None with fewer than two items."""


@dataclass(frozen=True)
class Summary:
    arms: tuple[ArmSummary, ...]
    """In order of first appearance."""
    skipped_rows: int
    is_binary: bool
    dispersion: float | None
    """For rows of counts: how many times more they vary than binomial rows would."""
    source: str
    outcome: str


@dataclass
class _Tally:
    """Welford's update about the first value, which keeps the variance of values with many equal leading digits."""

    name: str
    items: int = 0
    rows: int = 0
    origin: float = 0.0
    shift: float = 0.0
    between: float = 0.0
    within: float = 0.0

    def add(self, items: int, mean: float, scatter: float) -> None:
        if not self.items:
            self.origin = mean
        self.items += items
        self.rows += 1
        step = mean - self.origin - self.shift
        self.shift += step * items / self.items
        self.between += step * step * items * (self.items - items) / self.items
        self.within += scatter

    def summary(self) -> ArmSummary:
        variance = (self.between + self.within) / (self.items - 1) if self.items > 1 else None
        return ArmSummary(self.name, self.items, self.origin + self.shift if self.items else None, variance)


@dataclass
class _Column:
    table: Table
    index: int
    mark: Mark
    _seen: dict[Cell, float | None] = field(default_factory=dict)

    def number(self, row: int, cells: list[Cell]) -> float | None:
        cell = cells[self.index]
        if cell in self._seen:
            return self._seen[cell]
        try:
            value = parse_number(cell, self.mark)
            if value is not None and not abs(value) <= limits.MAGNITUDE:
                raise ValueError(f"{value:g} is too large")
        except ValueError as error:
            raise self.table.fault(
                row, f"in column {self.table.header[self.index]!r}, {error}; correct or empty it"
            ) from None
        if len(self._seen) < 10_000:
            self._seen[cell] = value
        return value


def _number_column(table: Table, name: str, mark: Mark | None, whole: bool) -> _Column:
    index = table.column(name)
    try:
        mark = mark or decimal_mark((cells[index] for _, cells in table.rows()), table.delimiter, whole)
    except InputError:
        raise
    except ValueError as error:
        reason = f"in column {name!r}, {error}; state the decimal mark (--decimal . or --decimal ,)"
        raise InputError(reason, source=table.source) from None
    return _Column(table, index, mark)


def summarize(
    path: StrPath,
    arm: str,
    outcome: str,
    count: str | None = None,
    *,
    sheet: str | None = None,
    decimal: Mark | None = None,
) -> Summary:
    """Summarise a file with a row for each item or, with `count`, rows of `outcome` successes among `count` items."""
    return summarize_table(read_table(path, sheet), arm, outcome, count, decimal)


def summarize_table(
    table: Table,
    arm: str,
    outcome: str,
    count: str | None = None,
    decimal: Mark | None = None,
    check: Callable[[], None] = lambda: None,
) -> Summary:
    """`check` is called now and then, and may raise to stop the work."""
    arm_index = table.column(arm)
    outcomes = _number_column(table, outcome, decimal, whole=count is not None)
    counts = _number_column(table, count, decimal, whole=True) if count else None
    if arm_index == outcomes.index or (counts and counts.index in (arm_index, outcomes.index)):
        raise InputError("the arm, the outcome and the count must be different columns", source=table.source)
    tallies: dict[str, _Tally] = {}
    skipped, is_binary = 0, True
    for row, cells in table.rows():
        if row % 4096 == 0:
            check()
        name = cell_text(cells[arm_index])
        key = fold(name)
        if key in _NO_ARM or key in _FOOTERS:
            skipped += 1
            continue
        if (tally := tallies.get(key)) is None:
            tally = tallies[key] = _Tally(name)
            if len(tallies) > MOST_ARMS:
                raise InputError(
                    f"column {arm!r} names more than {MOST_ARMS:,} arms; choose another", source=table.source
                )
        value, items = outcomes.number(row, cells), counts.number(row, cells) if counts else 1.0
        if value is None or items is None:
            skipped += 1
        elif counts is None:
            tally.add(1, value, 0.0)
            is_binary &= value in (0, 1)
        elif not (0 <= value <= items and value.is_integer() and items.is_integer()):
            raise table.fault(
                row, f"{value:g} successes among {items:g} items cannot be; check {outcome!r} and {count!r}"
            )
        elif items:
            tally.add(int(items), value / items, value * (items - value) / items)
    if not any(tally.items for tally in tallies.values()):
        raise InputError(f"has no row with both {arm!r} and {outcome!r}", source=table.source)
    arms = tuple(tally.summary() for tally in tallies.values())
    dispersion = _dispersion(list(tallies.values())) if counts else None
    return Summary(arms, skipped, is_binary, dispersion, table.source, table.header[outcomes.index])


def _dispersion(tallies: list[_Tally]) -> float | None:
    """Pearson's χ² between each arm's rows, over its degrees of freedom."""
    varied = [tally for tally in tallies if tally.between + tally.within > 0]
    freedom = sum(tally.rows - 1 for tally in varied)
    chi_square = sum(tally.between * tally.items / (tally.between + tally.within) for tally in varied)
    return chi_square / freedom if freedom >= 10 else None
