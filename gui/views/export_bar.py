"""The daily export that a study remembers: opening one, and reading it again."""

from collections.abc import Generator
from functools import cache, partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ...data.export_files import paths_of
from ...monitoring.following import Results, follow_study, rule_of
from ...monitoring.results import read_results
from ...study.file import to_document
from ...study.model import Study
from ...words import counted, day_text, percent
from ..dialogs.data_dialog import choose_data_file, choose_data_folder
from ..dialogs.export_dialog import ExportDialog
from ..dialogs.layout_form import in_form_words, in_window_words
from ..document.draft import StudyDraft
from ..jobs.runner import JobRunner
from ..widgets.basic import Text, button, confirmed, message, plain_tip
from ..widgets.layouts import row

_Read = tuple[Study, Results, Study, tuple[str, ...]]
"""The study as it was, what was read, the study as it is to be, and the warnings."""


class ExportBar(QWidget):
    """Reads in a worker thread. The study is changed by whoever takes `arrived`, in one step that can be undone."""

    arrived = Signal(object)
    """With the keys of the study that the export decides."""

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft, self.runner = draft, JobRunner(self)
        self._notes: tuple[object, tuple[str, ...]] = None, ()
        self.open, self.refresh = button("Open an export…", self._choose), button("Refresh", self.read)
        self.open.setToolTip("A file with the results by day: a row for each day and arm, each item, or running totals")
        self.open_folder = button("Open a folder…", lambda: self._choose(is_folder=True))
        self.open_folder.setToolTip("An export that is a folder of files, such as the parts of a Parquet table")
        self.refresh.setToolTip("Read the same file again, with the same columns")
        self.cancel, self.status = button("Cancel", self._stop), Text(" ", "faint")
        self.setLayout(row(self.refresh, self.open, self.open_folder, self.cancel, self.status, grow=self.status))
        self.runner.progressed.connect(lambda share: self.status.say(f"Reading… {percent(round(share, 2))}"))
        self.runner.finished.connect(self._take)
        self.runner.failed.connect(self._fail)
        draft.changed.connect(self._update)
        draft.opened.connect(self._stop)
        draft.columns_changed.connect(self._read_metrics)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the last reading found, for as long as the log is its own and the plan has not been amended since."""
        subject, notes = self._notes
        return notes if subject == (self._draft.get(("log",)), self._draft.get(("amendments",))) else ()

    def read(self, results: Results | None = None) -> None:
        """Take these results, or else read the remembered export."""
        study, folder = self._draft.last_valid, self._draft.folder

        def work(_: object) -> Generator[float, None, _Read]:
            found, rule = results, cache(partial(rule_of, study))
            if found is None:
                assert study.export
                found = yield from read_results(study, study.export, folder, is_named=False, rule=rule)
            following = follow_study(study, found, rule=rule())
            return study, found, found.kept_in(following.history.study), (*found.warnings, *following.departures)

        self.runner.start(work)
        self._update()

    def _read_metrics(self) -> None:
        if (study := self._draft.study) and study.log and study.export and study.export.file:
            self.read()

    def _choose(self, *, is_folder: bool = False) -> None:
        export = self._draft.last_valid.export
        near = [path.parent for path in paths_of(export, self._draft.folder)] if export else []
        choose = choose_data_folder if is_folder else choose_data_file
        if path := choose(self, "Open an export", str((*near, self._draft.folder or "")[0])):
            dialog = ExportDialog(self, path, self._draft.last_valid, self._draft.folder)
            if dialog.exec():
                self.read(dialog.results)
            dialog.deleteLater()

    def _take(self, read: _Read) -> None:
        before, results, after, notes = read
        self._update()
        if before != self._draft.study:
            message(self, "The study was changed while the export was being read. Read it again.")
            return
        lost = results.lost_rows(before)
        if not lost or confirmed(self, f"The log has {counted(lost, 'row')} that this export lacks. Replace it?"):
            keys = {key: value for key, value in to_document(after).items() if key in ("log", "export", "decisions")}
            self._notes = (keys["log"], self._draft.get(("amendments",))), tuple(map(in_window_words, notes))
            self.arrived.emit(keys)

    def _fail(self, text: str) -> None:
        self._update()
        mend = "“Open an export…” chooses the file and columns"
        mend += ", and “Edit…” in the form those of another metric" * bool(self._draft.get(("metrics",)))
        message(self, f"{in_form_words(text)}.\n\nThe log is unchanged. {mend}.")

    def _stop(self) -> None:
        self.runner.cancel()
        self._update()

    def _update(self) -> None:
        export, is_running = self._draft.study.export if self._draft.study else None, self.runner.is_running
        paths = paths_of(export, self._draft.folder) if export else []
        self.refresh.setVisible(bool(paths))
        self.cancel.setVisible(is_running)
        for widget in (self.refresh, self.open, self.open_folder):
            widget.setEnabled(bool(self._draft.study) and not is_running)
        read_on = f", read on {day_text(export.read_on)}" if export and export.read_on else ""
        self.status.say("Reading…" if is_running else f"{paths[0].name}{read_on}" if paths else " ")
        self.status.setToolTip(plain_tip("\n".join(map(str, paths))) if paths else "")
