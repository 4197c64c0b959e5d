"""The main window: the form, the views and the progress bar."""

import datetime
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QProgressBar, QSplitter, QStackedWidget, QTabWidget, QWidget

from ..analysis.result import Result
from ..analysis.strategy_result import StrategyResult
from ..errors import InputError
from ..monitoring.lock import to_lock
from ..presentation.display import Scale
from ..study.file import to_document
from ..study.model import Study
from . import theme
from .dialogs.import_dialog import with_past_data
from .dialogs.new_study import Welcome
from .dialogs.replay_dialog import ReplayDialog
from .document.amending import amend_draft
from .document.draft import StudyDraft
from .document.plan_lock import locked, may_lock
from .document.recovery import Recovery
from .document.study_files import StudyFiles
from .form.study_form import StudyForm
from .jobs.calculation import Calculation
from .jobs.runner import JobRunner
from .menus import CALENDAR_EXAMPLE, add_examples_menu, add_file_menu, add_help_menu, add_study_menu, add_view_menu
from .report.saver import save_report
from .views.base import View
from .views.compare import CompareView
from .views.plan import PlanView
from .views.posterior import PosteriorView
from .views.result import ResultView
from .views.run import RunView
from .views.saddle import SaddleView
from .views.today import TodayPage
from .views.what_if import WhatIfView
from .widgets.basic import Text, answer_to, button, message, named
from .widgets.layouts import column, panel
from .widgets.open_cells import finish_typing

# The next sketch usually replaces the old picture within this time, which spares a dragged slider from flicker.
_BLANK_AFTER_MS = 100
_NAME_PIXELS = 180


class MainWindow(QMainWindow):
    def __init__(self, study: Study, path: str | None = None) -> None:
        super().__init__()
        self.appearance = str(QSettings().value("appearance", "System"))
        theme.apply(self.appearance)
        self.draft = StudyDraft(self)
        self.files = StudyFiles(self, self.draft)
        self.relative_lifts = QAction("Differences as &relative lifts", self, checkable=True)
        self.standard_units = QAction("Standard &units of the papers", self, checkable=True)
        self.relative_lifts.setShortcut("Ctrl+D")
        self.standard_units.setShortcut("Ctrl+U")
        self.form = StudyForm(self.draft, self.relative_lifts)
        self.calculation = Calculation(self, self.draft)
        self.plan, self.compare = PlanView(self.draft, self._lock_to), CompareView()
        self.what_if = WhatIfView(self.draft, self.calculation.cache)
        self.views: list[View] = [
            self.plan,
            RunView(self.draft, self.calculation.cache, self.amend),
            ResultView(self.amend),
            self.compare,
            self.what_if,
            SaddleView(self.draft),
            PosteriorView(self.draft),
        ]
        self.today = TodayPage(self.show_study)
        self.recovery = Recovery(self, self.draft)
        self._blank = QTimer(self, singleShot=True, interval=_BLANK_AFTER_MS)
        self._lay_out()
        add_file_menu(self, self.files, self.report)
        self._study_menu = add_study_menu(
            self, self.draft, self.calculation, self.pin, self.replay, self.lock, self.amend
        )
        add_examples_menu(self, self.show_example)
        places = {"Today": self.show_today} | {view.title: partial(self.show_view, view.title) for view in self.views}
        add_view_menu(self, places, [self.relative_lifts, self.standard_units], self.appearance, self.set_appearance)
        add_help_menu(self)

        self._blank.timeout.connect(self._present)
        self.standard_units.toggled.connect(self._present)
        self.relative_lifts.toggled.connect(self._present)
        QApplication.styleHints().colorSchemeChanged.connect(self._restyle)
        self.draft.opened.connect(self._forget)
        self.draft.opened.connect(self.show_study)
        self.draft.awaited_changed.connect(self._present)
        self.today.chosen.connect(self._open_test)
        self.files.started.connect(partial(self.show_view, PlanView.title))
        self.calculation.updated.connect(self._update)
        self.draft.changed.connect(self._update_title)
        self.draft.saved.connect(self._update_title)
        self.draft.changed.connect(self.statusBar().clearMessage)
        self.files.keeper.noticed.connect(self.statusBar().showMessage)
        self.draft.open(to_document(study), Path(path) if path else None)
        if path:
            self.files.remember(Path(path))

    def _lay_out(self) -> None:
        self.notice = named(Text(tone="answer"), "Why there is no answer")
        self.tabs = named(QTabWidget(), "Views")
        for view in self.views:
            self.tabs.addTab(view, view.title)
        self.splitter = QSplitter(childrenCollapsible=False)
        self.splitter.addWidget(self.form)
        self.splitter.addWidget(panel(column(self.notice, self.tabs, grow=self.tabs, margin=6)))
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([340, 940])
        self.to_today = button("Today", self.show_today)
        self.to_today.setToolTip("What each of your running tests needs (Ctrl+T)")
        self.tabs.setCornerWidget(self.to_today)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.splitter)
        self.pages.addWidget(self.today)
        self.setCentralWidget(self.pages)
        self.stage = Text(" ", "faint", wrap=False)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedSize(220, 10)
        self.progress.setAccessibleName("Progress")
        self.cancel = button("Cancel", self.calculation.cancel)
        for widget in (self.stage, self.progress, self.cancel):
            self.statusBar().addPermanentWidget(widget)
        self.statusBar().setMinimumHeight(self.statusBar().sizeHint().height())  # or the charts jump when work ends
        self.resize(1280, 720)
        self.setAcceptDrops(True)
        settings = QSettings()
        if settings.contains("geometry"):
            self.restoreGeometry(settings.value("geometry"))
            self.splitter.restoreState(settings.value("splitter"))

    def welcome(self) -> Welcome | None:
        """Show the welcome, unless there is unsaved work to go back to, or the desktop has handed over a study."""
        self.recovery.offer()
        if self.draft.is_modified or self.draft.path:
            return None
        example = partial(self.show_example, CALENDAR_EXAMPLE, PlanView.title)
        dialog = Welcome(self, self.files.new, self.files.new_from_data, example)
        self.draft.opened.connect(dialog.accept)
        self.splitter.hide()  # figures that are not the user's would only distract
        dialog.finished.connect(self.splitter.show)
        dialog.open()
        return dialog

    def show_today(self) -> None:
        if finish_typing(self):
            self._turn_to(self.today)

    def show_study(self) -> None:
        self._turn_to(self.splitter)

    def _turn_to(self, page: QWidget) -> None:
        self.pages.setCurrentWidget(page)
        self._study_menu.menuAction().setEnabled(page is self.splitter)  # it would act on a study that is out of sight
        self.statusBar().setVisible(page is self.splitter)
        self._update_title()

    def _open_test(self, path: Path, view: str) -> None:
        if (self.draft.path and self.draft.path.resolve() == path) or self.files.open(path):
            self.show_view(view)

    def show_view(self, title: str) -> None:
        self.show_study()
        self.tabs.setCurrentIndex([view.title for view in self.views].index(title))

    def show_example(self, path: Path, view: str) -> None:
        if self.files.open(path, is_example=True):
            self.show_view(view)

    def pin(self) -> None:
        self.what_if.scenarios.pin()
        self.what_if.pages.setCurrentWidget(self.what_if.scenarios)
        self.tabs.setCurrentWidget(self.what_if)

    def report(self, name_filter: str, is_summary: bool = False) -> None:
        self.show_study()
        if self.draft.awaited:
            message(self, f"A report needs the latest results. {self.draft.awaited}")
        elif (result := self.calculation.result) and self.calculation.is_final:
            save_report(self, result, name_filter, is_summary)
        else:
            message(self, "A report needs the final figures. Wait for the calculation to finish.")

    def lock(self) -> None:
        """Lock the rule on show in Plan. In other views, lock the one that the log follows, or the recommended one."""
        result = self.calculation.result
        if not (result and self.calculation.is_final):
            message(self, "Locking needs the final rule. Wait for the calculation to finish.")
            return
        shown = self.plan.strategy if self.plan.isVisible() else None
        try:
            self._lock_to(result, shown or to_lock(result))
        except InputError as error:
            message(self, error.reason)

    def _lock_to(self, result: Result, strategy: StrategyResult) -> None:
        if may_lock(self, result, strategy):
            self.draft.replace(locked(self.draft.document, result, strategy, self.calculation.cache))
            self.statusBar().showMessage(f"Locked to “{strategy.name}”. Save the study, and follow it in Run.")

    def amend(self, leave_out: Sequence[datetime.date | int] = ()) -> None:
        """Ask for an amendment, with these days or batches ready to be left out."""
        if amend_draft(self, self.draft, self.calculation, leave_out):
            self.statusBar().showMessage("Amended. Save the study, and save its dates again if they have moved.")

    def replay(self) -> None:
        if result := self.calculation.result:
            action, item = "Replay on these outcomes", result.units.item
            with_past_data(self, action, item, lambda past: answer_to(ReplayDialog(self, result, past)))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        QTimer.singleShot(0, self, lambda: self.files.take(path))  # a dialog must not hold up the drag's source

    def set_appearance(self, name: str) -> None:
        self.appearance = name
        QSettings().setValue("appearance", name)
        self._restyle()

    def _restyle(self) -> None:
        theme.apply(self.appearance)
        self.draft.reshaped.emit()

    def _forget(self) -> None:
        for view in self.findChildren(View):
            view.forget()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        self.shut_down()
        QSettings().setValue("geometry", self.saveGeometry())
        QSettings().setValue("splitter", self.splitter.saveState())

    def shut_down(self) -> None:
        self.recovery.end()
        for timer in self.findChildren(QTimer):  # some watch files, and would start new work
            timer.stop()
        runners = self.findChildren(JobRunner)
        for stop in (JobRunner.cancel, JobRunner.shut_down):  # all are told before any is waited for
            for runner in runners:
                stop(runner)

    def _update_title(self) -> None:
        name = self.draft.path.name if self.draft.path else self.draft.document.get("title") or "Untitled"
        shown = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _NAME_PIXELS)
        self.today.back.setText(f"Back to {shown.replace('&', '&&')}")
        name = "Today" if self.pages.currentWidget() is self.today else name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – kbandit")
        self.setWindowModified(self.draft.is_modified)

    def _update(self) -> None:
        calculation = self.calculation
        result, running = calculation.result, calculation.runner.is_running
        for widget in (self.progress, self.cancel):
            widget.setVisible(running)
        self.progress.setValue(round(1000 * calculation.fraction))
        self.stage.setText(calculation.stage)
        self.notice.say(self._notice())
        if result is None and running:
            if not self._blank.isActive():
                self._blank.start()
        else:
            self._present()

    def _notice(self) -> str:
        calculation = self.calculation
        if self.draft.error:
            return "Mend the field marked in red, and the answer will follow."
        if calculation.failure or calculation.is_final or calculation.runner.is_running:
            return calculation.failure
        return "Cancelled: any figures shown are rough. Edit the study or press F5 to start again."

    def _present(self) -> None:
        self._blank.stop()
        scale: Scale = "standard" if self.standard_units.isChecked() else "own"
        for view in self.views:
            view.awaited = self.draft.awaited if isinstance(view, RunView | ResultView) else ""
            view.present(self.calculation.result, "relative" if self.relative_lifts.isChecked() else scale)
