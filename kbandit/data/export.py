"""A daily export as a log: a row for each day and arm, whatever the layout."""

import datetime
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from ..study import limits
from ..study.log import LogEntry
from ..study.model import Study
from ..study.sections import Export
from ..words import counted, day_text, figure, fold, listed, rounded
from .aggregate.running_totals import Days, Figures, differenced
from .aggregate.sums import Split, Sums
from .aggregate.tally import Tally
from .checks.totals import is_footer
from .layout import Layout
from .parse.dates import Period, UnreadableDate, day_sql, read_dates
from .parse.numbers import is_missing
from .sources.table import Table
from .summarizing import sums_of

_DIGITS = 12  # of a total or variance: all that survive the summing, so that an unchanged day reads the same again
_NEARLY_WHOLE = 0.01


@dataclass(frozen=True)
class Results:
    """What an export or a log file holds."""

    log: tuple[LogEntry, ...]
    warnings: tuple[str, ...]
    export: Export
    """Where it was read, how and when."""

    def kept_in(self, study: Study) -> Study:
        """The study with this log, remembering the file. Give it `advice.history.study` to keep its decisions too."""
        return study.model_copy(update={"log": self.log, "export": self.export})

    def lost_rows(self, study: Study) -> int:
        """How many rows of the study's own log have no successor here."""

        def key(entry: LogEntry) -> object:
            return entry.date if entry.batch is None else (entry.batch, fold(entry.arm))

        kept, last = set(map(key, self.log)), max((entry.date or "" for entry in self.log), default="")
        merged = {entry.date for entry in study.log if self.export.cumulative and (entry.date or last) < last}
        return sum(key(entry) not in kept | merged for entry in study.log)


def read_days(
    tables: Sequence[Table], export: Export, study: Study, today: datetime.date
) -> Generator[float, None, Results]:
    """Yields the share read. Days of the study's log that lie before or after all of the export's are kept."""
    assert export.date
    column, is_binary = export.date, study.experiment.is_binary
    layout, notes = _layout(export, is_binary)

    def dates_of(sums: Sums) -> dict[str, datetime.date]:
        return _dates(sums, column, export, period_of(study, today))

    # Running totals need each checkpoint apart, and are few.
    is_clock = fold(layout.cumulative or "") == fold(column)
    sums = yield from sums_of(tables, layout, Split(column, str if is_clock else day_sql, dates_of))
    if sums.mixture:
        raise InputError(sums.mixture, source=sums.source)
    if is_binary and not (sums.is_binary or layout.count):
        reason = f"column {sums.outcome!r} holds values other than 0 and 1, but the study's outcome is yes or no"
        raise InputError(reason, source=sums.source)
    days = _days(sums, dates_of(sums), _arm_names(sums, layout, study, notes), layout, notes)
    if is_binary:
        days = _whole(days, notes)
    first, last = min(days).isoformat(), max(days).isoformat()
    stored = [entry for entry in study.log if entry.batch is None and _is_same_measure(study.export, export)]
    before = [entry for entry in stored if (entry.date or "") < first]
    after = [entry for entry in stored if (entry.date or "") > last]
    if layout.cumulative:
        days, merged = differenced(days, _added_up(before, study), is_binary)
        notes += merged
    if kept := len({entry.date for entry in before + after}):
        span = " to ".join(day_text(datetime.date.fromisoformat(each)) for each in dict.fromkeys([first, last]))
        notes.append(f"The export covers only {span}, so the log keeps its other {counted(kept, 'day')}.")
    if len(before + after) + sum(map(len, days.values())) > limits.LOG_ROWS:
        reason = f"makes over {limits.LOG_ROWS:,} rows of a day and an arm; export only the experiment's days"
        raise InputError(reason, source=sums.source)
    log = [_entry(date, arm, figures, is_binary) for date, arms in days.items() for arm, figures in arms.items()]
    return Results((*before, *log, *after), (*notes, *sums.notes), export.model_copy(update={"read_on": today}))


def period_of(study: Study, today: datetime.date) -> Period:
    """When the study's results are expected to be from."""
    if not (calendar := study.calendar):
        return Period(today)
    return Period(today, (calendar.start, calendar.start + datetime.timedelta(calendar.days)))


def layout_in(export: Export) -> Layout:
    """The columns that it remembers."""
    return Layout.of(**export.model_dump(include=set(Layout().options)))


def _layout(export: Export, is_binary: bool) -> tuple[Layout, list[str]]:
    layout, notes = layout_in(export), []
    if layout.count:
        if layout.cap is not None:
            notes.append(
                f"The plan is for values capped at {figure(layout.cap, 9)}, but these rows are sums of several items. "
                "Apply that cap where the export is made."
            )
        is_bare = bool(layout.mean) and not (layout.variance or layout.sd)
        layout = replace(layout, cap=None, totals_only=is_bare or bool(layout.outcome and not is_binary))
    elif is_binary and layout.id:  # a unit that succeeds twice has still said yes once
        layout = replace(layout, cap=1.0)
    return layout, notes


def _is_same_measure(old: Export | None, new: Export) -> bool:
    keys = {"outcome", "count", "mean", "id", "where", "cap"}
    return not (old and old.date) or old.model_dump(include=keys) == new.model_dump(include=keys)


def _dates(sums: Sums, column: str, export: Export, period: Period) -> dict[str, datetime.date]:
    """By key, for the keys that have items and are meant as dates."""
    rows: dict[str, int] = {}
    for (key, _), tally in sums.tallies.items():
        if tally.first and not (is_missing(key) or is_footer(key)):
            rows.setdefault(sums.keys[key], tally.first.row)
    if not rows:
        raise InputError(f"has no row with a date in column {column!r}", source=sums.source)
    try:
        return {fold(label): date for label, date in read_dates(rows, period, export.date_order).items()}
    except InputError as error:
        place = f"row {rows[error.label]}: " if isinstance(error, UnreadableDate) else ""
        raise InputError(f"{place}in column {column!r}, {error.reason}", source=sums.source) from None


def _arm_names(sums: Sums, layout: Layout, study: Study, notes: list[str]) -> dict[str, str]:
    """The study's name for each of the file's arms, in the study's order."""
    own = {fold(arm.name): arm.name for arm in study.arms}
    filled = {arm for (_, arm), tally in sums.tallies.items() if tally.items}
    if not (strange := [name for arm, name in sums.arms.items() if arm in filled and arm not in own]):
        return own
    if not layout.arm and len(sums.arms) == len(own) and not own.keys() & sums.arms.keys():
        order = [fold(name) for name in layout.arm_names] if layout.is_wide else list(sums.arms)
        names = dict(zip(order, own.values(), strict=True))
        pairs = [f"{sums.arms[arm]!r} is “{name}”" for arm, name in names.items()]
        notes.append(f"The arms were matched in the order given: {listed(pairs)}.")
        return names
    mend = f", or leave it out (--skip {strange[0]!r})" if layout.arm and own.keys() & filled else ""
    reason = (
        f"has {listed(list(map(repr, strange)), 4)}, but the study's arms are {listed(list(map(repr, own.values())))}"
    )
    raise InputError(f"{reason}; give the study's arms the file's names{mend}", source=sums.source)


def _days(sums: Sums, dates: dict[str, datetime.date], names: dict[str, str], layout: Layout, notes: list[str]) -> Days:
    """One day may be spelt in several ways. Of its running totals, the largest is the last."""
    found: dict[datetime.date, dict[str, Figures]] = {date: {} for date in sorted(dates.values())}
    undated = 0
    for (key, arm), tally in sums.tallies.items():
        if key not in dates:
            undated += tally.rows
        elif tally.items:
            both = _figures(tally, layout), found[dates[key]].get(arm, Figures())
            latest = max(both, key=lambda figures: (figures.items, figures.total))
            found[dates[key]][arm] = latest if layout.cumulative else both[0] + both[1]
    if undated:
        notes.append(f"{counted(undated, 'row')} without a date had to be skipped.")
    return {date: {names[arm]: arms[arm] for arm in names if arm in arms} for date, arms in found.items()}


def _figures(tally: Tally, layout: Layout) -> Figures:
    return Figures(tally.items, tally.total, math.nan if layout.totals_only else tally.between + tally.within)


def _whole(days: Days, notes: list[str]) -> Days:
    if any(abs(each.total - round(each.total)) > _NEARLY_WHOLE for arms in days.values() for each in arms.values()):
        notes.append("Each day's successes were rounded to a whole number.")
    return {
        date: {arm: replace(each, total=round(each.total)) for arm, each in arms.items()} for date, arms in days.items()
    }


def _added_up(log: Sequence[LogEntry], study: Study) -> dict[str, Figures]:
    names, sums = {fold(arm.name): arm.name for arm in study.arms}, dict[str, Figures]()
    for entry in log:
        arm = names.get(fold(entry.arm), entry.arm)
        sums[arm] = sums.get(arm, Figures()) + Figures(entry.items, entry.total or 0, entry.squares)
    return sums


def _entry(date: datetime.date, arm: str, figures: Figures, is_binary: bool) -> LogEntry:
    entry = {"date": date, "arm": arm, "items": figures.items, "total": rounded(figures.total, _DIGITS)}
    if not (is_binary or figures.items < 2 or math.isnan(figures.squares)):
        entry["variance"] = rounded(max(figures.squares, 0) / (figures.items - 1), _DIGITS)
    try:
        return LogEntry.model_validate(entry)
    except ValueError:
        raise InputError(f"the figures of “{arm}” on {day_text(date)} are too large") from None
