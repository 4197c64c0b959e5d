"""Which groups of rows the user wants, and to which arm each belongs."""

import re
from collections import defaultdict
from typing import NamedTuple

from ...notes import Note, Option
from ...words import fold, listed
from ..checks.totals import is_footer
from ..layout import Layout
from ..parse.row_reader import NO_NAME, RowReader
from ..sources.engine import literal, literals, text_of
from ..titles import STUDY_COLUMN
from .grouping import Group

_MOST_STUDIES = 100  # a column with more values than this numbers the rows, and does not group them
_RULED_OUT = "\x01"  # no filter asks for it
_SEVERAL_ARMS = re.compile(r"[$_(\[]+(multiple|mixed)[_)\]]*|multiple[ _](exposures?|variants?|variations?)")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


class Label(NamedTuple):
    """What some rows are called."""

    arm: str | None
    """None if they name none, or one that is skipped."""
    is_total: bool
    """By its name alone; its sums are checked elsewhere."""
    is_several_arms: bool
    """Whether it is a platform's name for the units that saw several arms."""


class Selection:
    """`arms` are the names of a row's arms, if no column gives them. `extra` is the SQL of more keys, by column."""

    def __init__(self, reader: RowReader, layout: Layout, arms: list[str], extra: dict[int, str]) -> None:
        self._table, self._reader, self._arms, self._extra = reader.table, reader, arms, extra
        self._skip, self._renamed = set(map(fold, layout.skip)), layout.renamed
        self._filters: dict[int, set[str]] = defaultdict(set)
        for name, value in layout.where:
            self._filters[self._table.column(name)].add(fold(value))
        self._given_arms = {fold(layout.control or ""), *self._filters.get(reader.label, ())}
        self._given_arms |= {fold(new) for _, new in layout.alias}
        taken = {*reader.columns, *extra, *self._filters}
        self._studies: dict[int, dict[str, None]] = {
            index: {}
            for index, title in enumerate(self._table.header)
            if STUDY_COLUMN.fullmatch(title) and index not in taken
            if len({row[index] for row in self._table.first_rows}) < _MOST_STUDIES
        }
        self._filters = {column: wanted for column, wanted in self._filters.items() if "*" not in wanted}
        self._always = [index for index in (reader.arm, *extra, *self._filters) if index is not None]
        self._keys: list[int] = []
        self._labels: dict[str, Label] = {}

    def choose_keys(self) -> list[str]:
        """What the engine must group the next piece by, as SQL."""
        self._studies = {index: seen for index, seen in self._studies.items() if len(seen) < _MOST_STUDIES}
        self._keys = list(dict.fromkeys([*self._always, *self._studies]))
        # Only `fold` can say whether text in any script matches. But the engine can rule out most rows, as one group.
        tests = []
        for column, wanted in self._filters.items():
            cell, squeezed = f"coalesce({text_of(column)}, '')", literals(each.replace(" ", "") for each in wanted)
            is_ascii = f"strlen({cell}) = length({cell})"
            tests.append(f"({is_ascii} AND lower(replace(replace({cell}, ' ', ''), chr(9), '')) NOT IN ({squeezed}))")
        keys = (self._extra.get(column, text_of(column)) for column in self._keys)
        return [f"if({' OR '.join(tests)}, {literal(_RULED_OUT)}, {key})" if tests else key for key in keys]

    def cell(self, group: Group, column: int) -> str:
        """What the group's rows hold in one of the keys."""
        return (group.keys[self._keys.index(column)] or "").strip()

    def is_wanted(self, group: Group) -> bool:
        """Whether the group's rows pass the filters."""
        filters = self._filters
        return not filters or all(fold(self.cell(group, column)) in wanted for column, wanted in filters.items())

    def label_of(self, group: Group) -> Label:
        """Each name is looked into only once, as it comes again on every day."""
        name = self._arms[group.place] if self._reader.arm is None else self.cell(group, self._reader.arm)
        if name not in self._labels:
            self._labels[name] = self._label(name, group.first_row)
        return self._labels[name]

    def _label(self, name: str, row: int) -> Label:
        is_cell = self._reader.arm is not None
        if is_cell and (fold(name) in NO_NAME or fold(name) in self._skip):
            return Label(None, False, False)
        if is_cell and _SPREADSHEET_ERROR.fullmatch(name):
            raise self._table.fault(row, f"the arm is the spreadsheet error {name}; correct or empty it")
        is_doubted = not self.is_given_as_arm(arm := self._renamed(name))
        is_several = bool(_SEVERAL_ARMS.fullmatch(fold(arm)))
        return Label(arm, is_doubted and is_cell and is_footer(arm), is_doubted and is_several)

    def is_given_as_arm(self, name: str) -> bool:
        """Whether the user named this arm, as the control, in a filter or in an alias. It is then never a total."""
        return self._reader.keeps_totals or fold(name) in self._given_arms

    def note_studies(self, group: Group) -> None:
        """Record which experiments a group of used rows comes from, for `mixture`."""
        for column, seen in self._studies.items():
            seen[self.cell(group, column)] = None

    def mixture(self, rows: int) -> str | None:
        """A warning if the `rows` that were used seem to come from different experiments."""
        for column, seen in self._studies.items():
            # A column that never repeats, such as a trial's running number, does not group the rows.
            if 1 < len(seen) < min(_MOST_STUDIES, rows):
                title = self._table.header[column]
                return Note(
                    "mixed-experiments",
                    "the rows mix different values of {column!r} ({found}); keep one with a filter ({one}), or pool "
                    "them on purpose ({pool})",
                    column=title,
                    found=listed([repr(value) for value in seen], 4),
                    one=Option.where(title, next(iter(seen))),
                    pool=Option.where(title, "*"),
                )
        return None
