"""Which groups of rows the user wants, and to which arm each belongs."""

import re
from collections import defaultdict

from ...notes import Note, Option
from ...words import fold, listed
from ..checks.totals import is_footer
from ..layout import Layout
from ..parse.row_reader import NO_NAME, RowReader
from ..sources.engine import literal, literals, text_of
from ..titles import STUDY_COLUMN
from .grouping import Group, State

_MOST_STUDIES = 100  # a column with more values than this numbers the rows, and does not group them
_RULED_OUT = "\x01"  # no filter asks for it
_SEVERAL_ARMS = re.compile(r"[$_(\[]+(multiple|mixed)[_)\]]*|multiple[ _](exposures?|variants?|variations?)")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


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
        ruled_out = " OR ".join(tests) or "false"
        keys = (self._extra.get(column, text_of(column)) for column in self._keys)
        return [f"if({ruled_out}, {literal(_RULED_OUT)}, {key})" for key in keys]

    def cell(self, group: Group, column: int) -> str:
        """What the group's rows hold in one of the keys."""
        return (group.keys[self._keys.index(column)] or "").strip()

    def is_wanted(self, group: Group) -> bool:
        """Whether the group's rows pass the filters."""
        return all(fold(self.cell(group, column)) in wanted for column, wanted in self._filters.items())

    def arm_of(self, group: Group) -> str | None:
        """The arm of the group's rows; None if they name none, or one that is skipped."""
        if self._reader.arm is None:
            return self._renamed(self._arms[group.place])
        name = self.cell(group, self._reader.arm)
        if fold(name) in NO_NAME or fold(name) in self._skip:
            return None
        if _SPREADSHEET_ERROR.fullmatch(name):
            raise self._table.fault(group.first_row, f"the arm is the spreadsheet error {name}; correct or empty it")
        return self._renamed(name)

    def is_given_as_arm(self, name: str) -> bool:
        """Whether the user named this arm, as the control, in a filter or in an alias. It is then never a total."""
        return self._reader.keeps_totals or fold(name) in self._given_arms

    def is_several_arms(self, arm: str) -> bool:
        """Whether this is a platform's name for the units that saw several arms."""
        return bool(_SEVERAL_ARMS.fullmatch(fold(arm))) and not self.is_given_as_arm(arm)

    def is_total(self, group: Group, arm: str | None) -> bool:
        """Whether the group's cells call it a total. Its sums are checked elsewhere."""
        is_called_so = arm and self._reader.arm is not None and is_footer(arm) and not self.is_given_as_arm(arm)
        return group.state == State.TOTAL or bool(is_called_so)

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
