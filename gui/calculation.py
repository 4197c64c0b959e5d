"""Keeps a result in step with the draft: every edit cancels the stale job and starts the next."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from ..analysis.result import Progress, Result
from ..analysis.run import run_live
from .draft import StudyDraft
from .jobs import JobRunner


class Calculation(QObject):
    updated = Signal()

    def __init__(self, parent: QObject, draft: StudyDraft) -> None:
        super().__init__(parent)
        self.result: Result | None = None
        self.is_final = False
        self.fraction = 0.0
        self.stage = ""
        self.failure = ""
        self.runner = JobRunner(self)
        self._draft = draft
        self.runner.progressed.connect(self._progressed)
        self.runner.finished.connect(self._finished)
        self.runner.failed.connect(self._failed)
        draft.changed.connect(self.restart)

    def restart(self) -> None:
        self.runner.cancel()
        self.result, self.is_final, self.fraction, self.stage, self.failure = None, False, 0.0, "", ""
        if study := self._draft.study:
            self.stage = "Sketching"
            self.runner.start(partial(run_live, study, notes=self._draft.notes))
        self.updated.emit()

    def cancel(self) -> None:
        if self.runner.is_running:
            self.runner.cancel()
            self.stage = "Cancelled"
            self.updated.emit()

    def _progressed(self, progress: Progress) -> None:
        self.result, self.fraction, self.stage = progress.result, progress.fraction, progress.stage
        self.updated.emit()

    def _finished(self, result: Result) -> None:
        self.result, self.is_final, self.fraction, self.stage = result, True, 1.0, "Done"
        self.updated.emit()

    def _failed(self, text: str) -> None:
        self.result, self.stage, self.failure = None, "Failed", text
        self.updated.emit()
