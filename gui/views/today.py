"""All the user's tests on one screen, with what each needs."""

import datetime
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import cast

from PySide6.QtCore import QEvent, QSettings, Qt, Signal
from PySide6.QtGui import QColor, QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QFileDialog, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from ...errors import InputError
from ...generators import finish
from ...monitoring.today import Standing, State, standing_of
from ...monitoring.watch_list import change_watched, watched
from ...presentation.text.today import LABELS, by_urgency, need_text, summary_text, when_text
from ...study.file import load_study
from ...workers import Workers
from .. import theme
from ..document.file_keeper import stamp_of
from ..document.study_files import STUDIES
from ..jobs.runner import JobRunner
from ..widgets.basic import Text, add_action, button, message, named, plain_tip
from ..widgets.layouts import column, row
from ..wording import in_window_words

_STATE, _TITLE, _NEED, _WHEN, _REMOVE = range(5)
_MARKS: dict[State, str] = {"change": "●", "held": "▲", "stale": "▲", "unreadable": "▲", "done": "✓"}
_EMPTY = "No tests yet. A study comes here once it is locked and saved."
_FRESH_SECONDS = 60  # coming back to the window after this long reads the exports again
_Found = dict[str, Standing]


class TodayPage(QWidget):
    """Shows what `kbandit today` prints. It reads the files whenever it is shown, and writes none of them."""

    chosen = Signal(Path, str)
    """With a study, and the title of the view that suits it."""

    def __init__(self, leave: Callable[[], None]) -> None:
        super().__init__()
        self.files: list[str] = []
        """In the order of the rows."""
        self.found: _Found = {}
        self._earlier: _Found = {}
        self._read_at = 0.0
        self.runner = JobRunner(self)
        self.summary, self.back = Text(" ", "answer"), button("Back", leave)
        self.table = table = named(QTableWidget(0, _REMOVE + 1), "Your tests")
        table.setHorizontalHeaderLabels(["", "Test", "What it needs", "When", ""])
        table.setEditTriggers(table.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(table.SelectionBehavior.SelectRows)
        table.setSelectionMode(table.SelectionMode.SingleSelection)
        table.setVerticalScrollMode(table.ScrollMode.ScrollPerPixel)
        table.setAlternatingRowColors(True)
        table.setShowGrid(False)
        table.setTabKeyNavigation(False)
        table.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        table.verticalHeader().hide()
        header, line = table.horizontalHeader(), self.fontMetrics().height()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionsClickable(False)
        header.setSectionResizeMode(_NEED, QHeaderView.ResizeMode.Stretch)
        for place, lines in {_STATE: 8, _TITLE: 19, _WHEN: 13, _REMOVE: 2}.items():
            table.setColumnWidth(place, lines * line)
        header.sectionResized.connect(self._fit_rows)
        table.cellClicked.connect(lambda at, place: (self._remove if place == _REMOVE else self._open)(at))
        opening = add_action(table, "Open", lambda: self._open(table.currentRow()))
        opening.setShortcuts([QKeySequence("Return"), QKeySequence("Enter")])
        add_action(table, "Take off this list", lambda: self._remove(table.currentRow()), "Del")
        self.refresh = button("Refresh", self.read)
        self.refresh.setShortcut("F5")
        heading = row(self.summary, self.refresh, button("Add tests…", self._add), self.back, grow=self.summary)
        self.setLayout(column(heading, table, grow=table, margin=12))
        self.runner.progressed.connect(self._show)
        self.runner.finished.connect(self._finish)

    def read(self) -> None:
        """Rows keep their places, in grey, until all are read: none should move from under the pointer."""
        listed, today = watched(), datetime.date.today()
        self.files = files = [file for file in dict.fromkeys([*self.files, *listed]) if file in listed]
        self._earlier, self._read_at = self._earlier | self.found, time.time()

        def work(workers: Workers) -> Generator[_Found, None, _Found]:
            found: _Found = {}
            for file in files:
                found = found | {file: finish(standing_of(file, today, 1), lambda _: workers.check())}
                yield found
            return found

        self.runner.start(work)
        self._show({})

    def _finish(self, found: _Found) -> None:
        current = self.files[self.table.currentRow()] if self.table.selectedItems() else None
        self.files = [each.file for each in by_urgency(list(found.values()))]
        QSettings().setValue("done", [_version_of(file) for file, each in found.items() if each.state == "done"])
        self._show(found)
        if current:
            self.table.selectRow(self.files.index(current))

    def _show(self, found: _Found) -> None:
        self.found = found
        if self.runner.is_running and self.files:
            self.summary.say(f"Reading {min(len(found) + 1, len(self.files))} of {len(self.files)}…")
        else:
            self.summary.say(summary_text(list(found.values()), datetime.date.today()) if found else _EMPTY)
        self.table.setRowCount(len(self.files))
        for at, file in enumerate(self.files):
            for place, cell in enumerate(_cells(file, found.get(file) or self._earlier.get(file), file in found)):
                self.table.setItem(at, place, cell)
        self._fit_rows()

    def _fit_rows(self) -> None:
        for at in range(self.table.rowCount()):
            self.table.setRowHeight(at, self.table.sizeHintForRow(at) + self.fontMetrics().height())

    def _open(self, at: int) -> None:
        if at >= 0:
            standing = self.found.get(file := self.files[at]) or self._earlier.get(file)
            self.chosen.emit(Path(file), "Result" if standing and standing.state == "done" else "Run")

    def _add(self) -> None:
        near = str(Path(self.files[0]).parent) if self.files else ""
        self._change(add=QFileDialog.getOpenFileNames(self, "Add tests", near, STUDIES)[0])

    def _remove(self, at: int) -> None:
        if at >= 0:
            self.table.clearSelection()
            self._change(remove=[self.files[at]])

    def _change(self, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        try:
            change_watched(add, remove)
        except InputError as error:
            message(self, str(error))
        self.read()

    def showEvent(self, event: QShowEvent) -> None:
        self.read()
        self.table.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.runner.cancel()

    def event(self, event: QEvent) -> bool:
        is_back = event.type() == QEvent.Type.WindowActivate and self.isVisible()
        if is_back and time.time() - self._read_at > _FRESH_SECONDS:
            self.read()
        elif event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._show(self.found)
        return super().event(event)


def is_any_running() -> bool:
    """Whether a listed test has begun, and was not done when Today last saw it. No export is read."""
    done = cast(list[str], QSettings().value("done", [], list))
    for file in (file for file in watched() if _version_of(file) not in done):
        with suppress(InputError):
            calendar = (study := load_study(file)).calendar
            if (
                calendar.start <= datetime.date.today()
                if calendar
                else study.log or (study.export and study.export.file)
            ):
                return True
    return False


def _version_of(file: str) -> str:
    return f"{stamp_of(Path(file))} {file}"


def _cells(file: str, standing: Standing | None, is_fresh: bool) -> list[QTableWidgetItem]:
    texts, colours = ["", Path(file).stem, "Reading…", ""], theme.current()
    if standing:
        label = f" {_MARKS.get(standing.state, '○')} {LABELS[standing.state]}"
        texts = [label, standing.title, in_window_words(need_text(standing)), when_text(standing)]
    cells = [QTableWidgetItem(text) for text in (*texts, "×")]
    cells[_TITLE].setToolTip(plain_tip(file))
    cells[_REMOVE].setToolTip("Take it off this list. Its file stays")
    tones = {"change": colours.series[0], "held": colours.fault, "stale": colours.caution, "unreadable": colours.fault}
    tone = tones.get(standing.state) if standing and is_fresh else None
    for cell in (cells[_STATE], cells[_REMOVE]) if is_fresh else cells:
        cell.setForeground(QColor(colours.faint))
    if tone:
        cells[_STATE].setForeground(QColor(tone))
        font = cells[_STATE].font()
        font.setBold(True)
        cells[_STATE].setFont(font)
    return cells
