"""A first guess at which column is which, for the user to confirm."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..study.model import Study
from ..words import fold
from .batches import batch_number
from .checks.many_tests import tests_column
from .checks.returning import FEWEST_UNITS, UNIT_COLUMN
from .checks.totals import is_footer, says_total
from .export import layout_in
from .layout import Layout, aliases_in
from .parse.dates import is_date
from .parse.number_column import NumberColumn
from .parse.numbers import is_missing, is_number
from .sources.formats import read_table
from .sources.grid import Cell
from .sources.table import Table, cell_text, key_of
from .titles import SD_COLUMN, STUDY_COLUMN, TIME_COLUMN, VARIANCE_COLUMN

_SHOWN_ROWS = 100


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_ARM = _pattern(r"arm|variant|variation|group|treat|condition|method|version|bucket|item_?id")
_OUTCOME = _pattern(r"outcome|conver|success|click|revenue|amount|value|result|reward|^r$")
_SHARED = _pattern(r"^conversions$")  # ad platforms give them with decimals
_COUNT = _pattern(r"^n$|count|items|users|visitors|impressions|population|trials|sessions|size")
_MEAN = _pattern("mean|average")
_LABEL = _pattern(r"^$|^(row ?names?|id|index)$|_id$|date|time")
_BEFORE = _pattern(r"^(pre|prior|prev|previous|past|before)[ _.-]|[ _.-](pre|prior|prev|before)$")
_SEGMENT = _pattern(r"(country|region|city|device|platform|browser|os|channel|source|gender|sex|language)([ _]\w+)?")
_BATCH = _pattern(r"(batch|wave|round)([ _.-]?(no|nr|number|id))?")
_ADDRESS = _pattern(r"e.?mail|address|phone|mobile|(^|[ _.-])(id|key)$")
_EVENTS_FILE = _pattern(r"event|click|open|order|conver|respon|repl|purchase|sale|sign.?up")
_MOST_TRIED = 5  # files that may hold the events
_MANY_BLANKS = 0.25


@dataclass(frozen=True)
class Proposal:
    """A layout, and the rows to show beside it."""

    layout: Layout
    first_rows: tuple[tuple[Cell, ...], ...]
    key: str | None = None
    """The column of the date or the test, where one is wanted."""
    has_many_blanks: bool = False
    """Among the first outcomes, so that it matters what a blank means."""
    numbered: tuple[str, ...] = ()
    """The columns that could number batches."""


def propose(table: Table, *others: Table, key: str | None = None, arm: str | None = None) -> Proposal:
    """From the titles and the first rows. `others` are more files like it, each an arm unless a column names them.

    `key` and `arm` are columns whose meaning is known already.
    """
    rows = [
        cells
        for cells in table.first_rows
        if not (any(map(says_total, cells)) or is_footer(cells[0]) or cell_text(cells[0]).startswith("# "))
    ]
    columns = {
        title: [row[index] for row in rows] for index, title in enumerate(table.header) if title and title != key
    }
    numbers = {
        title: found
        for title, cells in columns.items()
        if not _LABEL.search(title) and (found := _numbers(table, title, cells))
    }
    layout = _unit_layout(columns, numbers, bool(others), arm)
    filters = [
        title
        for title in columns
        if title != layout.arm and (STUDY_COLUMN.fullmatch(title) or (layout.mean and title.endswith("_id")))
    ]
    layout = replace(layout, where=tuple((title, cell_text(columns[title][0])) for title in filters if rows))
    outcomes = columns[layout.outcome[0]] if len(layout.outcome) == 1 else []
    has_many_blanks = sum(map(is_missing, outcomes)) > _MANY_BLANKS * len(outcomes)
    return Proposal(layout, tuple(table.first_rows[:_SHOWN_ROWS]), key, has_many_blanks)


def propose_import(table: Table, *others: Table, is_binary: bool = False) -> Proposal:
    """As `propose`, with any column of batches as the key, and for exposures a file of events that lies beside them."""
    batch = _batch_column(table) if any(map(_ARM.search, table.header)) else None
    return _with_events(propose(table, *others, key=batch), table, is_binary)


def propose_id(table: Table) -> str | None:
    """The column of a list that names its people or records."""
    cells, rows = _texts(table), len(table.first_rows[:_SHOWN_ROWS])

    def score(title: str) -> tuple[bool, bool, int]:
        is_named = UNIT_COLUMN.fullmatch(title) or _ADDRESS.search(title)
        return 2 * len(cells[title]) > rows, bool(is_named), len(cells[title])

    return max(cells, key=score, default=None)


def _with_events(found: Proposal, table: Table, is_binary: bool) -> Proposal:
    layout = found.layout
    if _BATCH.fullmatch(found.key or "") and layout.arm and layout.outcome == ((unit := propose_id(table) or ""),):
        is_id = _ADDRESS.search(unit) or not any(map(is_number, _texts(table)[unit]))
        layout = Layout(layout.arm, id=unit) if is_id else layout  # a mailer's file
    if layout.id and not layout.outcome and (events := _events_beside(Path(table.source), layout.id)):
        guess = propose_events(table, events, found.key, is_binary)
        layout = replace(layout, events=events.source, outcome=guess.outcome, event_date=guess.event_date)
    return replace(found, layout=layout, numbered=_numbered(table))


def _events_beside(exposures: Path, unit: str) -> Table | None:
    """The latest file in the same folder that is named like events, and has the units' column."""
    with suppress(OSError):
        named = (each for each in exposures.parent.iterdir() if _EVENTS_FILE.search(each.stem) and each != exposures)
        files = [each for each in named if each.is_file() and exposures.is_file()]
        for path in sorted(files, key=lambda each: -each.stat().st_mtime)[:_MOST_TRIED]:
            with suppress(InputError):
                if (events := read_table(path)).find(unit) is not None:
                    return events
    return None


def _numbered(table: Table) -> tuple[str, ...]:
    def is_batch(text: str) -> bool:
        return batch_number(text) is not None and not is_date(text)

    return tuple(title for title, texts in _texts(table).items() if 2 * sum(map(is_batch, texts)) > len(texts - {""}))


def _batch_column(table: Table) -> str | None:
    return next(filter(_BATCH.fullmatch, _numbered(table)), None)


def propose_export(study: Study, table: Table, *others: Table) -> Proposal:
    """The layout that the study remembers, if its columns are there, or else a guess from its arms and any dates."""
    export, names = study.export, {fold(arm.name) for arm in study.arms}
    key = export and (export.date or export.batch)
    if export and key and {key, *_own_columns(layout_in(export))} <= set(table.header):
        return replace(propose(table), layout=layout_in(export), key=key, numbered=_numbered(table))
    aliases = aliases_in(export.alias if export else None)
    names |= {fold(old) for old, _ in aliases}
    cells, key = _texts(table), (None if study.calendar else _batch_column(table)) or _date_column(table)
    arms = [title for title, texts in cells.items() if names & texts]
    arm = max(arms, key=lambda title: (len(names & cells[title]), bool(_ARM.search(title))), default=None)
    found = _with_events(propose(table, *others, key=key, arm=arm), table, study.experiment.is_binary)
    layout = found.layout
    counts = tuple(title for title in cells if _COUNT.search(title) and title not in (key, *layout.columns))
    # `propose` takes a column for the items only if no outcome exceeds it, but a day's revenue may.
    if layout.outcome and not (layout.count or layout.events) and counts and not _LABEL.search(counts[0]):
        layout = replace(layout, count=counts[: len(layout.outcome)])
    if export or study.experiment.is_binary:  # the metric is the one that was planned for
        layout = replace(layout, per=export.per if export else None, before=export.before if export else None)
    return replace(found, layout=replace(layout, cap=export.cap if export else None, alias=aliases))


def propose_events(exposures: Table, events: Table, key: str | None, is_binary: bool) -> Layout:
    """The `id` that joins the two, and the events' `outcome` and `event_date`. `key` is the exposures' date."""
    shared = [title for title in events.header if title and title != key and title in exposures.header]
    unit = max(shared, key=lambda title: (bool(UNIT_COLUMN.fullmatch(title)), "id" in fold(title)), default=None)
    cells = {title: [row[at] for row in events.first_rows] for at, title in enumerate(events.header) if title}
    amounts = [title for title, own in cells.items() if _OUTCOME.search(title) and _numbers(events, title, own)]
    outcome = () if is_binary else tuple(title for title in amounts if not _LABEL.search(title))[:1]
    return Layout(outcome=outcome, id=unit, event_date=None if not key or key in cells else _date_column(events))


def _own_columns(layout: Layout) -> list[str]:
    """Those that the main file must have."""
    return list(filter(None, (layout.arm, layout.id))) if layout.events else layout.columns


def _texts(table: Table) -> dict[str, set[str]]:
    """The values in each column's first rows."""
    rows = table.first_rows[:_SHOWN_ROWS]
    return {title: {key_of(row[index]) for row in rows} for index, title in enumerate(table.header) if title}


def _date_column(table: Table) -> str | None:
    cells = _texts(table)
    dated = [title for title, texts in cells.items() if 2 * sum(map(is_date, texts)) > len(texts)]
    # Counts of five digits pass for a spreadsheet's dates, so a title must vouch for those.
    dated = [title for title in dated if TIME_COLUMN.search(title) or not all(map(str.isdecimal, cells[title]))]
    return max(dated, key=lambda title: bool(TIME_COLUMN.search(title)), default=None)


def propose_tests(table: Table, *others: Table) -> Proposal:
    """A guess for a history of tests, with the column that tells the tests apart."""
    return propose(table, *others, key=tests_column(table, replace(propose(table, *others).layout, where=())))


def _unit_layout(
    columns: dict[str, list[Cell]], numbers: dict[str, list[float]], has_others: bool, known_arm: str | None
) -> Layout:
    """The layout, with the unit's id and its earlier value where the rows are of single units or their visits."""
    units = [
        title
        for title, cells in columns.items()
        if UNIT_COLUMN.fullmatch(title) and title != known_arm and len(set(cells)) >= FEWEST_UNITS
    ]
    earlier = [title for title in numbers if _BEFORE.search(title) and not _ARM.search(title)]
    others = {title: cells for title, cells in columns.items() if title not in (*units, *earlier)}
    if not (others and (units or earlier)):
        layout = _layout(columns, numbers, has_others, known_arm)
        is_kept = known_arm or layout.count or not layout.arm or _ARM.search(layout.arm) or not _is_other(layout.arm)
        return layout if is_kept else replace(layout, arm=None)
    measures = {title: values for title, values in numbers.items() if title in others}
    has_arm = known_arm or any(_may_name_arms(title, cells, title in numbers) for title, cells in others.items())
    if measures and not has_arm:
        layout = Layout(outcome=(max(reversed(measures), key=lambda title: bool(_OUTCOME.search(title))),))
    else:
        layout = _layout(others, measures, has_others, known_arm)
    if layout.count or layout.is_wide:
        return _layout(columns, numbers, has_others, known_arm)
    outcome, unit = layout.outcome[0], units[0] if units else None
    if outcome not in numbers and (len(others) == 1 or TIME_COLUMN.search(outcome) or _SEGMENT.fullmatch(outcome)):
        # These are exposures, whose outcomes are in another file.
        return Layout(layout.arm or (outcome if has_arm and len(others) == 1 else None), id=unit)
    # Adjusting a yes or no would turn a rate into an amount.
    is_amount = not set(numbers.get(outcome, ())) <= {0, 1}
    before = max(earlier, key=lambda title: fold(outcome) in fold(title), default=None) if is_amount else None
    return replace(layout, id=unit, before=before)


def _may_name_arms(title: str, cells: list[Cell], is_number: bool) -> bool:
    if _ARM.search(title):
        return True
    return not (is_number or _is_other(title)) and len(set(cells)) <= max(len(cells) / 3, 2)


def _is_other(title: str) -> bool:
    """Whether the title says that its column is something else than the arm."""
    return bool(_LABEL.search(title) or TIME_COLUMN.search(title) or _SEGMENT.fullmatch(title))


def _layout(
    columns: dict[str, list[Cell]], numbers: dict[str, list[float]], has_others: bool, known_arm: str | None
) -> Layout:
    def named(pattern: re.Pattern[str]) -> tuple[str, ...]:
        return tuple(title for title in numbers if pattern.search(title))

    def arm_score(title: str) -> tuple[bool, bool, bool, int]:
        levels = len(set(columns[title]))
        return bool(_ARM.search(title)), levels > 1, not _LABEL.search(title), -levels

    if len(columns) < 2:
        return Layout(outcome=tuple(columns))
    arm: str | None = known_arm or max(columns, key=arm_score)
    is_sure = bool(known_arm or _ARM.search(arm or ""))
    if has_others and not is_sure:
        arm = None
    counts, means, variances = named(_COUNT), named(_MEAN), named(VARIANCE_COLUMN)
    sds = () if variances else named(SD_COLUMN)
    if len(counts) == len(means) == len(variances or sds) > 0:
        times = [title for title in columns if TIME_COLUMN.search(title)]
        first = numbers[counts[0]][:8]
        growing = times and len(means) > 1 and first == sorted(first)
        clock = times[0] if growing else None
        return Layout(None if len(means) > 1 else arm, (), counts, means, variances, sds, cumulative=clock)
    if arm and arm in numbers and not is_sure and len(numbers) > 1 and len(set(columns[arm])) > len(columns[arm]) / 3:
        return Layout(outcome=tuple(numbers))  # no column repeats enough to name the arms
    measures = [title for title in numbers if title != arm]
    whole = [title for title in measures if all(value >= 0 and value.is_integer() for value in numbers[title])]
    successes = [title for title in measures if title in whole or _SHARED.search(title)]
    # A single item for each arm would be useless, so such rows are counts whatever their titles, or hold several arms.
    is_one_each = arm is not None and len(set(columns[arm])) == len(columns[arm])
    for count in [title for title in whole if title in counts] or (whole if is_one_each else []):
        if within := [
            title for title in successes if title != count and all(map(float.__le__, numbers[title], numbers[count]))
        ]:
            return Layout(arm, (max(within, key=lambda title: bool(_OUTCOME.search(title))),), (count,))
    if is_one_each and len(measures) > 1 and not is_sure:
        return Layout(outcome=tuple(measures))
    candidates = measures[::-1] or [title for title in columns if title != arm]
    return Layout(arm, (max(candidates, key=lambda title: bool(_OUTCOME.search(title))),))


def _numbers(table: Table, title: str, cells: list[Cell]) -> list[float]:
    """The cells as numbers, if most are. A bad cell counts as 0: its column must be chosen for an error to name it."""
    if 2 * sum(is_number(cell) or is_missing(cell) for cell in cells) <= len(cells):
        return []
    column = NumberColumn(table, table.header.index(title), whole=bool(_COUNT.search(title)))
    try:
        column.settle_mark(cells)
    except InputError:  # either mark will do for a guess; the user is asked once the column is chosen
        column.mark = "," if table.grid.delimiter == ";" else "."
    return [_or_zero(column, cell) for cell in cells]


def _or_zero(column: NumberColumn, cell: Cell) -> float:
    try:
        return column.read(0, cell) or 0.0
    except InputError:
        return 0.0
