"""Options that make no layout together, refused before any row is read."""

import math

from ..errors import InputError
from ..notes import Note, Option
from ..words import fold
from .layout import FIGURES, Layout
from .titles import ERROR_COLUMN, SD_COLUMN, VARIANCE_COLUMN

_NO_ARMS = "name the arm column and one column for each figure, or give a column or a file for each arm"
_SPREADS = {
    "variance": (VARIANCE_COLUMN, "a variance"),
    "sd": (SD_COLUMN, "a standard deviation"),
    "error": (ERROR_COLUMN, "a standard error"),
}


def check_has_arms(layout: Layout, files: int) -> None:
    """Refuse a layout that puts all the rows in one group."""
    check_layout(layout, files)
    if not layout.has_arms(files):
        raise InputError(_NO_ARMS)


def check_layout(layout: Layout, files: int) -> None:
    """Raise an InputError unless the columns make one of the layouts."""
    is_summary = bool(layout.mean or layout.variance or layout.sd)
    has_spread = layout.totals_only or bool(layout.variance) != bool(layout.sd)
    if is_summary and (layout.outcome or not (layout.count and layout.mean and has_spread)):
        raise InputError("a summary needs the count, the mean and either the variance or the sd, and no outcome")
    if not (is_summary or layout.outcome or layout.events):
        raise InputError("name the outcome column, or the count, mean and variance (or sd) columns")
    lengths = {len(getattr(layout, name)) for name in FIGURES} - {0}
    if len(lengths) > 1 or (layout.arm and lengths - {1}):
        raise InputError(_NO_ARMS)
    if layout.batch and (layout.date or layout.event_date or layout.window is not None):
        text = "{option} takes the place of dates, so it cannot go with a column of dates or a window"
        raise InputError(Note("bad-layout", text, option=Option("batch")))
    if layout.cumulative and not layout.count:
        raise InputError("cumulative checkpoints need a count column")
    if layout.cumulative and files > 1 and (layout.arm or layout.is_wide):
        raise InputError("running totals cannot be added up across files; give only the latest file")
    if layout.id and (is_summary or layout.cumulative or layout.is_wide):
        template = "{option} adds up a unit's rows, so each must hold an outcome or counts of one arm"
        raise InputError(Note("bad-layout", template, option=Option("id")))
    if layout.blank not in (None, "zero", "skip"):
        raise InputError(Note("bad-layout", "{option} takes 'zero' or 'skip'", option=Option("blank")))
    if layout.cap is not None and (layout.count or not math.isfinite(layout.cap)):
        raise InputError(f"a cap must be a number, and needs a row for each {layout.item.one}")
    if not (layout.table in (None, "all") or (isinstance(layout.table, int) and layout.table > 0)):
        raise InputError(Note("bad-layout", "{option} takes a number from 1, or 'all'", option=Option("table")))
    names = [fold(name) for name in (layout.arm, layout.id, *(name for each in layout.groups for name in each)) if name]
    if len(set(names)) < len(names):
        raise InputError("the arm, the outcome and the other figures must be different columns")
    _check_spreads(layout)
    _check_metrics(layout)
    check_aliases(layout)


def _check_metrics(layout: Layout) -> None:
    if layout.events and (layout.count or layout.is_wide or not layout.id):
        text = "{events} needs a row for each exposure, and the column that joins the two files ({id})"
        raise InputError(Note("bad-layout", text, id=Option("id", "COL"), events=Option("events")))
    is_single = not (layout.count or layout.is_wide)
    for name in ("per", "before"):
        if getattr(layout, name) and not is_single:
            text = "{option} needs a row for each {item} or visit, as sums do not show how columns vary together"
            raise InputError(Note("bad-layout", text, option=Option(name), item=layout.item.one))
    if layout.per and (fold(layout.per),) == tuple(map(fold, layout.outcome)):
        raise InputError(Note("bad-layout", "{option} must be another column than the outcome", option=Option("per")))
    for place, metric in enumerate(layout.metrics):
        if layout.is_wide or layout.cumulative or layout.mean:
            reason = "cannot be read from running totals, summaries, or a column for each arm; export daily sums"
            raise InputError(reason, ("metrics", place))
        for key in ("before", "cap") if layout.count else ():
            if getattr(metric, key) is not None:
                raise InputError(
                    f"needs a row for each {layout.item.one} or visit, and the export has counts",
                    ("metrics", place, key),
                )
        if not (metric.outcome or layout.events or (metric.where and is_single)):
            raise InputError("is missing; name its column in the export", ("metrics", place, "outcome"))


def _check_spreads(layout: Layout) -> None:
    """The numbers cannot tell a variance from an sd or a standard error, so check the columns' titles."""
    for given, name in [*(("variance", name) for name in layout.variance), *(("sd", name) for name in layout.sd)]:
        meant = [kind for kind, (title, _) in _SPREADS.items() if title.search(name)]
        if meant and given not in meant:
            mend = "the sd, which is that times √count" if meant[0] == "error" else "it as {meant}"
            template = "column {name!r} is given as {given} but looks like {looks}; give " + mend
            values = {"name": name, "given": Option(given), "meant": Option(meant[0])}
            looks = _SPREADS[meant[0]][1]
            raise InputError(Note("wrong-spread", template + ", or else rename it", looks=looks, **values))


def check_aliases(layout: Layout) -> None:
    """Raise an InputError unless each alias gives one name for another."""
    for old, new in layout.alias:
        if not (fold(old) and fold(new)):
            template = "{option} needs the form OLD=NEW, not {given!r}"
            raise InputError(Note("bad-alias", template, option=Option("alias"), given=old or new))
        if fold(first := layout.renamed(old)) != fold(new):
            template = "{option} makes {old!r} both {first!r} and {new!r}; keep one"
            raise InputError(Note("bad-alias", template, option=Option("alias"), old=old, first=first, new=new))
