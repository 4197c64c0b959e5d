"""The daily export that a study remembers: opening one, and reading it again."""

import datetime
from collections.abc import Generator, Iterable
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from ...data.export_files import paths_of
from ...monitoring.following import Results, follow_study, rule_of
from ...monitoring.results import gone_note, read_results
from ...study.file import to_document
from ...study.model import Study
from ...words import counted, day_text, percent
from ..dialogs.data_dialog import choose_data_file, choose_data_folder
from ..dialogs.export_dialog import ExportDialog
from ..document.draft import StudyDraft
from ..document.file_keeper import stamp_of
from ..jobs.runner import JobRunner
from ..widgets.basic import Text, answer_to, button, confirmed, message, plain_tip
from ..widgets.layouts import column, row
from ..widgets.open_cells import open_cells
from ..wording import in_form_words, in_window_words

_Read = tuple[Study, int, Study, tuple[str, ...]]
"""The study as it was, how many of its rows the export lacks, the study as it is to be, and the warnings."""

_LOOK_EVERY_MS = 2000
_READING = "Reading the export…"


class ExportBar(QWidget):
    """Reads in a worker thread, and the study changes in one step that can be undone.

    The commands always read the export afresh. So this does too, unasked: when a study is opened, and when its export
    or the date changes, until the user edits the log.
    """

    arrived = Signal(object)
    """After a reading that the user asked for, with the keys of the study that the export decides."""
    noted = Signal()
    """When the `notes` have changed, and the study has not."""

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft, self.runner = draft, JobRunner(self)
        self._notes: tuple[object, tuple[str, ...]] = None, ()
        self._is_unasked = False
        self._replaceable: list[object] = []
        """Holds the log, if that came from the study's file or the export."""
        self._version: object = None
        self._timer = QTimer(self, interval=_LOOK_EVERY_MS)
        self._timer.timeout.connect(self.look)
        self._timer.start()
        self.open, self.refresh = button("Open an export…", self._choose), button("Refresh", self.read)
        self.open.setToolTip("A file with the results by day or batch: counts, single items, or a mailer's file")
        self.open_folder = button("Open a folder…", lambda: self._choose(is_folder=True))
        self.open_folder.setToolTip("An export that is a folder of files, such as the parts of a Parquet table")
        self.refresh.setToolTip("Read the same file again, with the same columns")
        self.cancel, self.status = button("Cancel", self._stop), Text(tone="faint")
        self.setLayout(column(row(self.refresh, self.open, self.open_folder, self.cancel, None), self.status))
        self.runner.progressed.connect(lambda share: self.status.say(f"Reading… {percent(round(share, 2))}"))
        self.runner.finished.connect(self._take)
        self.runner.failed.connect(self._fail)
        draft.changed.connect(self._changed)
        draft.opened.connect(self._forget)
        draft.loaded.connect(self._follow)
        draft.columns_changed.connect(self._read_metrics)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the last reading found, for as long as the log is its own and the plan has not been amended since."""
        subject, notes = self._notes
        return notes if subject == (self._draft.get(("log",)), self._draft.get(("amendments",))) else ()

    def look(self) -> None:
        """Read the export if it has changed, unless the user is in a dialog, or has edited the log."""
        is_busy = self.runner.is_running or QApplication.activeModalWidget() or open_cells(self.window())
        if not is_busy and self._is_replaceable and self._version != self._version_now():
            self._read_unasked()

    @property
    def _is_replaceable(self) -> bool:
        return self._draft.get(("log",)) in self._replaceable

    def _version_now(self) -> object:
        export, folder = self._draft.last_valid.export, self._draft.folder
        paths = (
            [*paths_of(export, folder), *[Path(folder or "", export.events or "")] * bool(export.events)]
            if export
            else []
        )
        return datetime.date.today(), list(map(stamp_of, paths))

    def _forget(self) -> None:
        self.runner.cancel()
        self._replaceable, self._notes = [], (None, ())
        self._draft.wait_for("")

    def _follow(self) -> None:
        self._forget()
        self._replaceable = [self._draft.get(("log",))]
        self._read_unasked()

    def _read_unasked(self) -> None:
        study = self._draft.study
        if not study:
            return
        if not (study.export and study.export.file):
            self._draft.wait_for("")
        elif gone := gone_note(study.export, self._draft.folder):
            self._version = self._version_now()
            self._note(self._draft.get(("log",)), [gone])
            self._draft.wait_for("")
            self.noted.emit()
        else:
            self._draft.wait_for(_READING)
            self.read(is_unasked=True)

    def _note(self, log: object, notes: Iterable[str]) -> None:
        self._notes = (log, self._draft.get(("amendments",))), tuple(map(in_window_words, notes))

    def read(self, results: Results | None = None, *, is_unasked: bool = False) -> None:
        """Take these results, or else read the remembered export."""
        before, folder = self._draft.last_valid, self._draft.folder
        study = self._draft.before_export if is_unasked else before
        self._is_unasked, self._version = is_unasked, self._version_now()

        def work(_: object) -> Generator[float, None, _Read]:
            found, rule = results, cache(partial(rule_of, study))
            if found is None:
                assert study.export
                found = yield from read_results(study, study.export, folder, is_named=False, rule=rule)
            following = follow_study(study, found, rule=rule())
            notes = (*found.warnings, *following.departures)
            return before, found.lost_rows(study), found.kept_in(following.history.study), notes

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
            self.open_export(path)

    def open_export(self, path: Path) -> None:
        """Ask for its columns, and take its results."""
        dialog = ExportDialog(self, path, self._draft.last_valid, self._draft.folder)
        if answer_to(dialog):
            self.read(dialog.results)

    def _take(self, read: _Read) -> None:
        before, lost, after, notes = read
        self._update()
        keys = {key: value for key, value in to_document(after).items() if key in ("log", "export", "decisions")}
        lacks = f"The log has {counted(lost, 'row')} that this export lacks."
        if before != self._draft.study:
            self._version = None
            if self._is_unasked:
                self.look()
            else:
                message(self, "The study was changed while the export was being read. Read it again.")
            return
        if lost and self._is_unasked:
            self._draft.wait_for(f"{lacks} Press Refresh, in Run, to choose which to follow.")
            return
        if not lost or confirmed(self, f"{lacks} Replace it?"):
            self._note(keys["log"], notes)
            self._replaceable = [keys["log"]]
            if self._is_unasked:
                self._draft.take_export(keys)
            else:
                self._draft.keep_export()
                self.arrived.emit(keys)
                self._version = self._version_now()
        self._draft.wait_for("")

    def _fail(self, text: str) -> None:
        self._update()
        if self._draft.awaited:
            self._draft.wait_for(f"The export cannot be followed. {in_form_words(text)}.")
        if not self._is_unasked:
            mend = "“Open an export…” chooses the file and columns"
            mend += ", and “Edit…” in the form those of another metric" * bool(self._draft.get(("metrics",)))
            message(self, f"{in_form_words(text)}.\n\nThe log is unchanged. {mend}.")

    def _stop(self) -> None:
        self.runner.cancel()
        self._update()
        if self._draft.awaited:
            self._draft.wait_for("The export has not been read. Press Refresh, in Run.")

    def _changed(self) -> None:
        if self._draft.awaited and not self._is_replaceable:  # the user has taken the log in hand
            if self._is_unasked:
                self.runner.cancel()
            self._draft.wait_for("")
        elif self._draft.awaited not in ("", _READING):
            self._version = None  # the edit may have mended the fault
        self._update()

    def _update(self) -> None:
        export, is_running = self._draft.study.export if self._draft.study else None, self.runner.is_running
        paths = paths_of(export, self._draft.folder) if export else []
        self.refresh.setVisible(bool(paths))
        self.cancel.setVisible(is_running)
        for widget in (self.refresh, self.open, self.open_folder):
            widget.setEnabled(bool(self._draft.study) and (self._is_unasked or not is_running))
        read_on = f", read on {day_text(export.read_on)}" if export and export.read_on else ""
        self.status.say("Reading…" if is_running else f"{paths[0].name}{read_on}" if paths else "")
        self.status.setToolTip(plain_tip("\n".join(map(str, paths))) if paths else "")
