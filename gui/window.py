"""The main window: the form, the answer, the views and the progress bar."""

from pathlib import Path

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QProgressBar, QSplitter, QTabWidget

from ..monitoring.locking import to_lock
from ..study.file import to_document
from ..study.model import Study
from . import theme
from .calculation import Calculation
from .dialogs.import_dialog import with_past_data
from .dialogs.replay_dialog import ReplayDialog
from .draft import StudyDraft
from .form.study_form import StudyForm
from .jobs import JobRunner
from .layouts import column, panel
from .locking import locked
from .menus import add_examples_menu, add_file_menu, add_help_menu, add_study_menu, add_view_menu
from .recovery import Recovery
from .reporting import save_report
from .study_files import StudyFiles
from .views.base import View
from .views.compare import CompareView
from .views.plan import PlanView
from .views.posterior import PosteriorView
from .views.run import RunView
from .views.saddle import SaddleView
from .views.what_if import WhatIfView
from .widgets import Text, button, message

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
        self.what_if = WhatIfView(self.draft, self.calculation.cache)
        self.views: list[View] = [
            self.compare,
            PlanView(),
            SaddleView(),
            PosteriorView(self.draft),
            self.what_if,
            RunView(self.draft, self.calculation.cache),
        ]
        self.recovery = Recovery(self, self.draft)
        self.standard_units = QAction("Standard &units of the papers", self, checkable=True)
        self.standard_units.setShortcut("Ctrl+U")
        self._blank = QTimer(self, singleShot=True, interval=_BLANK_AFTER_MS)
        self._lay_out()
        add_file_menu(self, self.files, self.report)
        add_study_menu(self, self.draft, self.calculation, self.pin, self.replay, self.lock)
        add_examples_menu(self, self.files)
        add_view_menu(self, self.tabs, self.standard_units, self.appearance, self.set_appearance)
        add_help_menu(self)

        self._blank.timeout.connect(self._present)
        self.standard_units.toggled.connect(self._present)
        self.calculation.updated.connect(self._update)
        self.draft.changed.connect(self._update_title)
        self.draft.saved.connect(self._update_title)
        self.draft.changed.connect(self.statusBar().clearMessage)
        self.files.keeper.noticed.connect(self.statusBar().showMessage)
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
        self._verdict = panel(column(self.answer, self.cautions, grow=self.answer))
        self.splitter.addWidget(panel(column(self._verdict, self.tabs, grow=self.tabs, margin=8)))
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
        self.setAcceptDrops(True)
        settings = QSettings()
        if settings.contains("geometry"):
            self.restoreGeometry(settings.value("geometry"))
            self.splitter.restoreState(settings.value("splitter"))

    def pin(self) -> None:
        self.what_if.scenarios.pin()
        self.what_if.pages.setCurrentWidget(self.what_if.scenarios)
        self.tabs.setCurrentWidget(self.what_if)

    def report(self, name_filter: str, is_summary: bool = False) -> None:
        if (result := self.calculation.result) and self.calculation.is_final:
            save_report(self, result, name_filter, is_summary)
        else:
            message(self, "A report needs the final figures. Wait for the calculation to finish.")

    def lock(self) -> None:
        """The recommended rule or, once there is a log, the one that is being followed."""
        result = self.calculation.result
        if result and self.calculation.is_final:
            self.draft.replace(locked(self.draft.document, result, to_lock(result), self.calculation.cache))
        else:
            message(self, "Locking needs the final rule. Wait for the calculation to finish.")

    def replay(self) -> None:
        if result := self.calculation.result:
            with_past_data(self, "Replay on these outcomes", lambda summary: ReplayDialog(self, result, summary).exec())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        QTimer.singleShot(0, self, lambda: self.files.take(path))  # a dialog must not hold up the drag's source

    def set_appearance(self, name: str) -> None:
        self.appearance = name
        QSettings().setValue("appearance", name)
        theme.apply(name)
        self.draft.reshaped.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        self.shut_down()
        QSettings().setValue("geometry", self.saveGeometry())
        QSettings().setValue("splitter", self.splitter.saveState())

    def shut_down(self) -> None:
        self.recovery.end()
        self.files.keeper.timer.stop()
        runners = self.findChildren(JobRunner)
        for stop in (JobRunner.cancel, JobRunner.shut_down):  # all are told before any is waited for
            for runner in runners:
                stop(runner)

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
        # While the work runs, shorter texts must not make the charts jump and redraw.
        if running and not self._verdict.minimumHeight() and self.isVisible():
            self._verdict.setMinimumHeight(self._verdict.height())
        elif not running:
            self._verdict.setMinimumHeight(0)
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
        self.cautions.say(" ".join([result.study.notes, *result.warnings]).strip() if result else "")
        for view in self.views:
            view.present(result, self.standard_units.isChecked())
