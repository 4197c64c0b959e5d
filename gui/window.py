"""The main window: the form, the answer, the views and the progress bar."""

from pathlib import Path

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent
from PySide6.QtWidgets import QMainWindow, QProgressBar, QSplitter, QTabWidget

from ..study.file import to_document
from ..study.model import Study
from . import theme
from .calculation import Calculation
from .draft import StudyDraft
from .form.study_form import StudyForm
from .menus import build_menus
from .study_files import StudyFiles
from .views.base import View
from .views.compare import CompareView
from .widgets import Text, button, column, panel

# The next sketch usually replaces the old picture within this time, which spares a dragged slider from flicker.
_BLANK_AFTER_MS = 100


class MainWindow(QMainWindow):
    def __init__(self, study: Study, path: str | None = None) -> None:
        super().__init__()
        self.appearance = str(QSettings().value("appearance", "System"))
        theme.apply(self.appearance)
        self.draft = StudyDraft(self)
        self.files = StudyFiles(self, self.draft)
        self.form = StudyForm(self.draft)
        self.calculation = Calculation(self, self.draft)
        self.compare = CompareView()
        self.views: list[View] = [self.compare]
        self.standard_units = QAction("Standard &units of the papers", self, checkable=True)
        self.standard_units.setShortcut("Ctrl+U")
        self._blank = QTimer(self, singleShot=True, interval=_BLANK_AFTER_MS)
        self._lay_out()
        build_menus(self)

        self._blank.timeout.connect(self._present)
        self.standard_units.toggled.connect(self._present)
        self.calculation.updated.connect(self._update)
        self.draft.changed.connect(self._update_title)
        self.files.saved.connect(self._update_title)
        self.draft.open(to_document(study), Path(path) if path else None)
        if path:
            self.files.remember(Path(path))

    def _lay_out(self) -> None:
        self.answer, self.cautions = Text(" ", "answer"), Text(tone="caution")
        self.answer.setAccessibleName("The answer")
        self.answer.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.answer.setMinimumHeight(2 * self.answer.fontMetrics().lineSpacing() + 4)
        self.tabs = QTabWidget()
        for view in self.views:
            self.tabs.addTab(view, view.title)
        self.splitter = QSplitter(childrenCollapsible=False)
        self.splitter.addWidget(self.form)
        self.splitter.addWidget(panel(column(self.answer, self.cautions, self.tabs, grow=self.tabs, margin=8)))
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([330, 950])
        self.setCentralWidget(self.splitter)
        self.stage = Text(" ", "faint", wrap=False)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedSize(220, 10)
        self.progress.setAccessibleName("Progress")
        self.cancel = button("Cancel", self.calculation.cancel)
        for widget in (self.stage, self.progress, self.cancel):
            self.statusBar().addPermanentWidget(widget)
        self.resize(1280, 720)

    def set_appearance(self, name: str) -> None:
        self.appearance = name
        QSettings().setValue("appearance", name)
        theme.apply(name)
        self.draft.reshaped.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.files.may_discard():
            self.calculation.runner.shut_down()
        else:
            event.ignore()

    def _update_title(self) -> None:
        name = self.draft.path.name if self.draft.path else self.draft.document.get("title") or "Untitled"
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – kbandit")
        self.setWindowModified(self.draft.is_modified)

    def _update(self) -> None:
        calculation = self.calculation
        result, running = calculation.result, calculation.runner.is_running
        self.cancel.setEnabled(running)
        self.progress.setValue(round(1000 * calculation.fraction))
        self.stage.setText(calculation.stage)
        self.answer.setText(self._answer())
        if result is None and running:
            if not self._blank.isActive():
                self._blank.start()
        else:
            self._present()

    def _answer(self) -> str:
        calculation = self.calculation
        if self.draft.error:
            return "Mend the field marked in red, and the answer will follow."
        if calculation.failure:
            return calculation.failure
        if calculation.result and calculation.is_final:
            return calculation.result.answer
        if not calculation.runner.is_running:
            return "Cancelled: any figures shown are rough. Edit the study or press F5 to start again."
        return f"So far: {calculation.result.answer}" if calculation.result and calculation.result.best else "Working…"

    def _present(self) -> None:
        self._blank.stop()
        result = self.calculation.result
        self.cautions.say(" ".join(result.warnings) if result else "")
        for view in self.views:
            view.present(result, self.standard_units.isChecked())
