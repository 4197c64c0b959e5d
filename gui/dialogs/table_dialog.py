"""What every dialog that reads a table has: a preview, and the work that follows each edit."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QLabel, QLayout, QPushButton, QWidget

from ...data.proposal import Proposal
from ...data.sources.formats import pasted_table, read_tables
from ...data.sources.table import Table
from ...notes import Note
from ...presentation.tables.data_files import preview_table
from ...words import listed, percent
from ..jobs.background import in_one_step
from ..jobs.runner import JobRunner
from ..widgets.basic import Notes, Text, combo, named
from ..widgets.layouts import column, row
from ..widgets.table_view import TableView
from ..wording import in_form_words

_ENCODINGS = {
    "Automatic": None,
    "Unicode (UTF-8)": "utf-8",
    "Western (cp1252)": "cp1252",
    "Central European (cp1250)": "cp1250",
    "Cyrillic (cp1251)": "cp1251",
    "Greek (cp1253)": "cp1253",
    "Turkish (cp1254)": "cp1254",
    "Hebrew (cp1255)": "cp1255",
    "Arabic (cp1256)": "cp1256",
    "Baltic (cp1257)": "cp1257",
    "Vietnamese (cp1258)": "cp1258",
    "Thai (cp874)": "cp874",
    "Japanese (shift_jis)": "cp932",
    "Simplified Chinese (gb18030)": "gb18030",
    "Traditional Chinese (big5)": "cp950",
    "Korean (cp949)": "cp949",
    "Mac (mac_roman)": "mac_roman",
}
"""What Excel's plain CSV is, by the language of the desktop."""


class TableDialog(QDialog):
    """`source` is a file or pasted text. A subclass says what is made of it, and calls `lay_out` once it is built."""

    busy = "Adding up…"

    def __init__(self, parent: QWidget, source: Path | str, action: str) -> None:
        super().__init__(parent)
        self._source = source
        self.files = [source] if isinstance(source, Path) else []
        self._tables: list[Table] = []
        self._reader, self._worker = JobRunner(self), JobRunner(self)
        self.preview, self.sheet = TableView("The file's first rows"), named(QComboBox(), "Sheet")
        self.status, self.cautions, self.fault = Text(tone="faint"), Notes(), Text(tone="fault")
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = self._buttons.addButton(action, QDialogButtonBox.ButtonRole.AcceptRole)
        self.encoding, self._encoding_label = combo(_ENCODINGS), QLabel("&Encoding")
        self._encoding_label.setBuddy(self.encoding)
        self._heading = Text("The table begins", "heading", wrap=False)

    def proposal(self, tables: list[Table]) -> Proposal:
        """A first guess at the columns. Runs in a worker thread."""
        raise NotImplementedError

    def offer(self, tables: list[Table], proposal: Proposal) -> None:
        """Fill the fields as proposed."""
        raise NotImplementedError

    def work(self, tables: list[Table]) -> Generator[float, None, Any]:
        """The job for what the fields now say. It is made on the window's thread, and run in a worker."""
        raise NotImplementedError

    def show_found(self, found: Any) -> None:
        """Show what the job returned, or with None clear it."""
        raise NotImplementedError

    def lay_out(self, choices: QLayout, other_files: QPushButton, grow_choices: bool = False) -> None:
        """Put the `choices` below the preview, and start reading."""
        heading = row(self._heading, None, self.sheet, self._encoding_label, self.encoding, other_files)
        parts = (heading, self.preview, choices, self.cautions, self.fault, row(self.status, self._buttons))
        self.setLayout(column(*parts, grow=choices if grow_choices else self.preview, margin=12))
        self.sheet.hide()
        for widget in () if self.files else (other_files, self.encoding, self._encoding_label):
            widget.hide()
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        for box in (self.encoding, self.sheet):
            box.currentIndexChanged.connect(self._read)
        self._reader.finished.connect(self._show_table)
        self._worker.progressed.connect(lambda share: self.status.say(f"{self.busy} {percent(round(share, 2))}"))
        self._worker.finished.connect(self.show_found)
        for runner in self.findChildren(JobRunner):
            runner.failed.connect(self.show_fault)
            self.finished.connect(runner.shut_down)
        self._read()

    @property
    def opening(self) -> dict[str, str | None]:
        """The options with which the files are opened."""
        return {"sheet": self.sheet.currentText() or None, "encoding": _ENCODINGS[self.encoding.currentText()]}

    def work_again(self) -> None:
        """Start the job afresh, after any field has changed."""
        if self._tables:
            self._wait(self.busy)
            work = self.work(self._tables)
            self._worker.start(lambda _: work)

    def show_ready(self, notes: tuple[str, ...]) -> None:
        """Show the job's warnings, and let the user accept what it found."""
        self.status.say("")
        self.cautions.list(map(self._in_own_words, notes))
        self.use.setEnabled(True)

    def show_fault(self, fault: Note) -> None:
        """Say why nothing can be used. Files are named without their folders."""
        self.status.say("")
        if self.files and (source := fault.values.get("source")):
            meant = [file for file in self.files if str(file) == str(source)] or self.files
            fault = fault.with_values(source=listed([file.name for file in meant], 4))
        self.fault.say(self._in_own_words(fault))

    def _wait(self, status: str) -> None:
        self._worker.cancel()
        self.show_found(None)
        self.use.setEnabled(False)
        self.cautions.list(())
        self.fault.say("")
        self.status.say(status)

    def _read(self) -> None:
        source, files, opening = self._source, self.files, self.opening
        self._wait("Reading…")
        self.preview.fill(None)

        def read(_: object) -> tuple[list[Table], Proposal]:
            tables = read_tables(files, **opening) or [pasted_table(str(source))]
            return tables, self.proposal(tables)

        self._tables = []
        self._reader.start(in_one_step(read))

    def _show_table(self, found: tuple[list[Table], Proposal]) -> None:
        self._tables, proposal = found
        table = self._tables[0]
        self.preview.fill(preview_table(table.header, proposal.first_rows))
        if len(table.grid.sheets) > 1 and not self.sheet.count():
            with QSignalBlocker(self.sheet):
                self.sheet.addItems(table.grid.sheets)
            self.sheet.show()
        for widget in (self.encoding, self._encoding_label):
            widget.setVisible(bool(self.files) and any(each.grid.delimiter for each in self._tables))
        self.offer(self._tables, proposal)

    def _in_own_words(self, text: str) -> str:
        return in_form_words(text)
