"""A date that is typed as a whole, or picked from a calendar."""

import datetime

from PySide6.QtCore import QDate, QLocale, Signal
from PySide6.QtWidgets import QCalendarWidget, QLineEdit, QMenu, QWidgetAction

from ...data.parse.dates import Period, read_dates
from ...errors import InputError
from ...words import WEEKDAYS, day_text
from ..theme import arrow


def typed_date(text: str) -> datetime.date:
    """Any spelling that an export may have. A weekday at the start must be the date's own."""
    date = read_dates([text], Period(datetime.date.today()))[text]
    named = [day for day in WEEKDAYS if text.strip().casefold().startswith(day[:3].casefold())]
    if named and named != [WEEKDAYS[date.weekday()]]:
        raise InputError(f"{text!r} is a {WEEKDAYS[date.weekday()]}")
    return date


class DateField(QLineEdit):
    """Qt's own date field takes keys section by section, and so turns a whole typed date into another one."""

    edited = Signal(str)
    """The `value`, after each change by the user."""

    def __init__(self, value: str) -> None:
        super().__init__(value)
        self._tidy()
        self.textEdited.connect(lambda: self.edited.emit(self.value))
        self.editingFinished.connect(self._tidy)
        pick = self.addAction(arrow(), QLineEdit.ActionPosition.TrailingPosition)
        pick.setText("Pick a date")
        pick.triggered.connect(self._offer_calendar)

    @property
    def date(self) -> datetime.date | None:
        try:
            return typed_date(self.text())
        except InputError:
            return None

    @property
    def value(self) -> str:
        """The date as a study holds it. Other text is kept, for validation to name."""
        return date.isoformat() if (date := self.date) else self.text()

    def pick(self, date: datetime.date) -> None:
        """As if the user had chosen this date."""
        self.setText(day_text(date, with_year=True))
        self.edited.emit(self.value)

    def _tidy(self) -> None:
        if date := self.date:
            self.setText(day_text(date, with_year=True))

    def _offer_calendar(self) -> None:
        menu, calendar, shown = QMenu(self), QCalendarWidget(), self.date or datetime.date.today()
        calendar.setLocale(QLocale("en_GB"))  # like every date that is shown
        calendar.setSelectedDate(QDate(shown.year, shown.month, shown.day))
        for signal in (calendar.clicked, calendar.activated):
            signal.connect(lambda day: self.pick(day.toPython()))
            signal.connect(menu.close)
        (action := QWidgetAction(menu)).setDefaultWidget(calendar)
        menu.addAction(action)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        calendar.setFocus()
