"""The part of the form that says when the items come, and when the split can change."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLabel, QToolButton, QWidget

from ...study import reshaping
from ...study.calendar import Calendar
from ...study.experiment import Experiment
from ...study.model import Study
from ...words import WEEKDAYS, capital, counted
from ..widgets.basic import Text, halved, named
from ..widgets.date_field import DateField
from ..widgets.layouts import column, panel, row
from .fields import ValueEdit, choice_box, keyed
from .rows import Rows

BY_ITEMS = "A number of items"
_DAYS = [day[:3].lower() for day in WEEKDAYS]
_LONGEST_LABEL = 22  # characters: more on one line would push the fields out of the form
_CHANGES = {"Any day": None, "These weekdays": "change_on", "These dates": "changes"}


def looks_text(study: Study) -> str:
    """What the fields of the timing come to, where they do not say it themselves."""
    looks = capital(counted(len(study.sizes) - 1, "look")) if len(study.sizes) > 1 else "No look"
    is_typed = study.experiment.batches == len(study.sizes)
    if not study.calendar:
        return "" if is_typed else f"{looks}, between batches of these sizes."
    items = study.experiment.noun.counted(study.items)
    return f"{items} in all." if is_typed else f"{looks}, in {items}."


def add_timing(rows: Rows, form: QFormLayout, summary: Text) -> None:
    """`summary` goes under the number of looks."""
    is_dated = "calendar" in rows.draft.document
    choice = choice_box(
        {"Dates": reshaping.to_calendar, BY_ITEMS: reshaping.to_items},
        reshaping.to_calendar if is_dated else reshaping.to_items,
        partial(_change, rows),
    )
    rows.add(form, "Plan by", ("calendar",), keyed(choice, ("calendar",), "Plan by"))
    if not is_dated:
        rows.add_fields(form, ("experiment",), Experiment, ["items", "batches"])
        form.addRow(summary)
        rows.add_fields(form, ("experiment",), Experiment, ["rollout_items"])
        return
    start = keyed(DateField(rows.draft.get(key := ("calendar", "start"))), key, "Start")
    start.edited.connect(partial(rows.draft.set, key))
    rows.add(form, "Start", key, start)
    rows.add_fields(form, ("calendar",), Calendar, ["days"])
    _add_traffic(rows, form)
    _add_changes(rows, form)
    form.addRow(summary)
    _add_optional(rows, form, "window_days", "No limit")
    rows.add_fields(form, ("calendar",), Calendar, ["delay_days"])
    rows.add_wide_tick(form, ("calendar", "by_exposure"), Calendar)
    rows.add_fields(form, ("calendar",), Calendar, ["rollout_days"])
    _add_optional(rows, form, "time_zone", "Like Europe/Berlin")
    rows.add_fields(form, ("experiment",), Experiment, rows.given(("experiment",), ["items", "rollout_items"]))


def _add_optional(rows: Rows, form: QFormLayout, name: str, placeholder: str) -> None:
    field = rows.editor(("calendar", name), Calendar)
    assert isinstance(field, ValueEdit)
    field.setPlaceholderText(placeholder)
    title = field.accessibleName()
    rows.add(form, "\n".join(halved(title)) if len(title) > _LONGEST_LABEL else title, ("calendar", name), field)


def _change(rows: Rows, change: Callable[..., None], **choice: object) -> None:
    rows.reshape(lambda document: change(document, rows.draft.last_valid, **choice))


def _add_traffic(rows: Rows, form: QFormLayout) -> None:
    key, weekly = ("calendar", "traffic"), QCheckBox("by weekday")
    weekly.setChecked(isinstance(traffic := rows.draft.get(key), list) and len(traffic) == len(WEEKDAYS))
    weekly.toggled.connect(lambda is_weekly: _change(rows, reshaping.set_weekly_traffic, is_weekly=is_weekly))
    keyed(weekly, (*key, "weekly"), "Traffic by weekday")
    if not weekly.isChecked():
        field = rows.editor(key, Calendar)
        rows.add(form, field.accessibleName(), key, field, weekly)
        return
    form.addRow(rows.naming_items(QLabel(Calendar.model_fields["traffic"].title or "")), weekly)
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    for index, day in enumerate(WEEKDAYS):
        field = keyed(ValueEdit(rows.draft, (*key, index), [float]), (*key, index), f"Items on a {day}")
        grid.addWidget(Text(day[:3], "faint", wrap=False), index // 3, 2 * (index % 3))
        grid.addWidget(field, index // 3, 2 * (index % 3) + 1)
    form.addRow(column(grid, rows.fault(key, weekly)))


def _add_changes(rows: Rows, form: QFormLayout) -> None:
    kind = next(iter(rows.given(("calendar",), ["changes", "change_on"])), None)
    choice = choice_box(_CHANGES, kind, lambda key: _change(rows, reshaping.set_changes, key=key))
    choice.setToolTip("When you can look at the results and change the split. kbandit picks the best of these days")
    rows.add(form, "Can change on", ("calendar", "when"), keyed(choice, ("calendar", "when"), "Can change on"))
    if kind == "change_on":
        days = _weekdays(rows)
        form.addRow(column(days, rows.fault(("calendar", kind), days)))
    elif kind:
        dates = rows.editor(("calendar", kind), Calendar)
        dates.setToolTip("Such as 2027-01-18; 2027-01-25")
        form.addRow(column(dates, rows.fault(("calendar", kind), dates)))
    if kind != "changes" or rows.given(("experiment",), ["batches"]):
        rows.add_fields(form, ("experiment",), Experiment, ["batches"])


def _weekdays(rows: Rows) -> QWidget:
    key, buttons = ("calendar", "change_on"), [QToolButton() for _ in WEEKDAYS]

    def store() -> None:
        rows.draft.set(key, [day for day, each in zip(_DAYS, buttons, strict=True) if each.isChecked()])

    for day, name, each in zip(_DAYS, WEEKDAYS, buttons, strict=True):
        each.setText(name[:3])
        each.setCheckable(True)
        each.setChecked(day in rows.draft.get(key))
        each.setStyleSheet(":checked { background: palette(highlight); color: palette(highlighted-text) }")
        keyed(each, (*key, day), f"Can change on a {name}").toggled.connect(store)
    layout = row(None, *buttons)
    layout.setSpacing(2)
    return named(panel(layout), "Weekdays")
