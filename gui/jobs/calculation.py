"""Keeps a result in step with the draft: every edit cancels the stale job and starts the next."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from ...analysis.assess import Solved
from ...analysis.result import Progress, Result
from ...analysis.run import run_live
from ...data.summary import Summary
from ...generators import finish
from ...notes import Option, worded
from ...whatif.skew_check import skew_check
from ..document.draft import StudyDraft
from .background import Background, in_one_step
from .result_cache import ResultCache
from .runner import JobRunner

_BLANK_MS = 40  # a first sketch is usually in by then, and painting empty views before it would double the wait


class SkewWatch(Background[tuple[str, ...]]):
    """Replays each final plan on the skewed amounts that its study came from, without making the answer wait."""

    def notes(self, result: Result | None, past: Summary | None) -> tuple[str, ...]:
        """The replay's warnings; none until it is done."""
        if not (result and result.is_final and past) or past.is_binary:
            self.forget()
            return ()
        found = self.get(
            past, result.study.inputs, in_one_step(lambda workers: finish(skew_check(result, past, workers)))
        )
        mend = "importing the file again offers that"
        return tuple(worded(note, lambda value: mend if isinstance(value, Option) else value) for note in found or ())


class Calculation(QObject):
    updated = Signal()

    def __init__(self, parent: QObject, draft: StudyDraft) -> None:
        super().__init__(parent)
        self.result: Result | None = None
        self.is_final = False
        self.fraction = 0.0
        self.stage = ""
        self.failure = ""
        self.cache = ResultCache()
        self.runner = JobRunner(self, is_awaited=lambda progress: progress.result.strategies[0].worst is not None)
        self._draft, self._solved = draft, Solved()
        self._skew = SkewWatch(self, lambda: self._show(self.result))
        self._inputs: str | None = None
        self._blank = QTimer(self, singleShot=True, interval=_BLANK_MS)
        self._blank.timeout.connect(self.updated)
        self.updated.connect(self._blank.stop)
        self.runner.progressed.connect(self._progressed)
        self.runner.finished.connect(self._finished)
        self.runner.failed.connect(self._failed)
        draft.changed.connect(self._follow)

    def restart(self) -> None:
        self.runner.cancel()
        self.result, self.is_final, self.fraction, self.stage, self.failure = None, False, 0.0, "", ""
        study = self._draft.study
        self._inputs = study.inputs if study else None
        if study and (cached := self.cache.get(study)):
            self._finished(cached)
            return
        if study:
            self.stage = "Sketching"
            self.runner.start(partial(run_live, study, solved=self._solved))
            self._blank.start()
        else:
            self.updated.emit()

    def cancel(self) -> None:
        if self.runner.is_running:
            self.runner.cancel()
            self.stage = "Cancelled"
            self.updated.emit()

    def _follow(self) -> None:
        if self._draft.study and self._draft.study.inputs == self._inputs:  # only the title, the log or the like
            self._show(self.result)
        else:
            self.restart()

    def _show(self, result: Result | None) -> None:
        study = self._draft.study
        notes = (*self._skew.notes(result, self._draft.source), *self._draft.notes)
        self.result = replace(result, study=study, notes=notes) if result and study else None
        self.updated.emit()

    def _progressed(self, progress: Progress) -> None:
        self.fraction, self.stage = progress.fraction, progress.stage
        self._show(progress.result)

    def _finished(self, result: Result) -> None:
        self.cache.put(result)
        self.is_final, self.fraction, self.stage = True, 1.0, "Done"
        self._show(result)

    def _failed(self, text: str) -> None:
        self.stage, self.failure = "Failed", text
        self._show(None)
