"""The further columns that a ratio, an adjustment or another metric needs from each row."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...metric_form import ROWS, MetricForm
from ..layout import Layout, filters_in
from ..sources.engine import literal, literals, text_of
from ..sources.table import Table

OWN = -1
"""In place of a term's number: the row's own figure."""


@dataclass(frozen=True)
class Term:
    """A number of each row. A unit adds up its rows', but has only one of a value from `before` the test."""

    column: str
    where: tuple[tuple[str, str], ...] = ()
    is_before: bool = False


@dataclass(frozen=True)
class Measure:
    """Where a metric's columns are among the terms."""

    outcome: int
    cap: float | None
    per: int | None
    before: int | None

    def columns_sql(self) -> list[str]:
        """Those of the metric's moments, from a unit's figure `a` and its terms x0, x1, …"""
        outcome = "a" if self.outcome == OWN else f"coalesce(x{self.outcome}, 0)"
        found = [outcome if self.cap is None else f"least({outcome}, {literal(self.cap)})"]
        found += [] if self.per is None else [f"coalesce(x{self.per}, 0)"]
        return found + (
            [] if self.before is None else [f"coalesce(x{self.before}, 0)", f"(x{self.before} IS NOT NULL)::DOUBLE"]
        )


class Terms:
    """Each is read once, however many metrics use it. The first of the `measures` is the metric that decides."""

    def __init__(self, layout: Layout) -> None:
        self.all: list[Term] = []
        self.measures = [self._measure(OWN, layout.cap, layout.deciding, ())]
        for metric in layout.metrics:
            outcome = self._place(Term(metric.outcome or ROWS, filters_in(metric.where)))
            self.measures.append(
                self._measure(outcome, metric.cap if metric.outcome else 1, metric.form, filters_in(metric.where))
            )

    def __bool__(self) -> bool:
        return bool(self.all)

    @property
    def names(self) -> list[str]:
        """In SQL."""
        return [f"x{place}" for place in range(len(self.all))]

    @property
    def columns(self) -> list[str]:
        """The titles of all that they read."""
        return [name for term in self.all for name in (term.column, *dict(term.where)) if name != ROWS]

    def _measure(
        self, outcome: int, cap: float | None, metric: MetricForm, where: tuple[tuple[str, str], ...]
    ) -> Measure:
        per = self._place(Term(metric.per, where)) if metric.per else None
        return Measure(outcome, cap, per, self._place(Term(metric.before, is_before=True)) if metric.before else None)

    def _place(self, term: Term) -> int:
        self.all += [term] * (term not in self.all)
        return self.all.index(term)


def matching_sql(table: Table, where: Sequence[tuple[str, str]]) -> str:
    """Whether a row has one of the values of each column named."""
    wanted = {name: [value.strip().lower() for own, value in where if own == name] for name, _ in where}
    tests = [
        f"lower(trim(coalesce({text_of(table.column(name))}, ''))) IN ({literals(values)})"
        for name, values in wanted.items()
        if "*" not in values
    ]
    return " AND ".join(tests) or "true"
