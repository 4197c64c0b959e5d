"""Choosing files of results, and which of their columns is which."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLayout, QWidget

from ...data.layout import Layout
from ...data.proposal import Proposal, propose_events
from ...data.sources.formats import read_table
from ...data.sources.table import Table
from ..jobs.background import in_one_step
from ..jobs.runner import JobRunner
from ..widgets.basic import Text, button
from ..widgets.layouts import column, row
from .layout_form import LayoutForm
from .table_dialog import TableDialog

_DATA = (
    "Tables (*.csv *.tsv *.txt *.json *.jsonl *.ndjson *.gz *.parquet *.xlsx *.xlsm *.xlsb *.xls *.ods);;All files (*)"
)


def choose_data_file(parent: QWidget, title: str, folder: str = "") -> Path | None:
    """Ask for a data file. None if the user cancels."""
    name = QFileDialog.getOpenFileName(parent, title, folder, _DATA)[0]
    return Path(name) if name else None


def choose_data_folder(parent: QWidget, title: str, folder: str = "") -> Path | None:
    """Ask for a folder of data files, which no system's dialog offers beside files. None if the user cancels."""
    name = QFileDialog.getExistingDirectory(parent, title, folder)
    return Path(name) if name else None


class DataDialog(TableDialog):
    """For results, in one file or several. A subclass calls `begin` once it is built."""

    def __init__(self, parent: QWidget, source: Path | str, action: str, columns: LayoutForm) -> None:
        super().__init__(parent, source, action)
        self.resize(940, 660)
        self._events_reader = JobRunner(self)
        self.is_binary = False
        """Whether the outcome is known to be a yes or no."""
        self.columns = columns
        self.more_files = button("Add &files…", self._choose_files)
        self.more_files.setToolTip("If each arm has a file of its own, or the rows are spread over several")

    def begin(self, findings: QLayout, grow_findings: bool = False) -> None:
        """Lay the dialog out, with the `findings` beside the columns, and start reading."""
        sides = row(column(self.columns, None), findings, grow=findings)
        self.columns.changed.connect(self.work_again)
        self.columns.events_asked.connect(self._choose_events)
        self.columns.events_changed.connect(self._read_events)
        self._events_reader.finished.connect(lambda found: self.columns.offer_events(*found))
        self.lay_out(
            column(Text("Which column is which", "heading"), sides, grow=sides), self.more_files, grow_findings
        )

    def offer(self, tables: list[Table], proposal: Proposal) -> None:
        self.columns.offer([title for title in tables[0].header if title], proposal, len(tables))
        if self.columns.events:
            self._read_events(guesses=False)

    def add_files(self, paths: list[Path]) -> None:
        """Read these files beside the first, with the same columns."""
        self.files = list(dict.fromkeys([*self.files, *paths]))
        self._heading.say(f"The first of {len(self.files)} files begins" if self.files[1:] else "The table begins")
        self._read()

    def work_again(self) -> None:
        if not self._events_reader.is_running:
            super().work_again()

    def _choose_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Add files", str(self.files[0].parent), _DATA)[0]:
            self.add_files(list(map(Path, names)))

    def _choose_events(self) -> None:
        near = self.columns.events or (self.files[0] if self.files else None)
        if path := choose_data_file(self, "Open the file of events", str(near.parent) if near else ""):
            self.columns.set_events(path)

    def _read_events(self, guesses: bool = True) -> None:
        """Fetch the events' columns for the form, which then asks for the work."""
        path, tables, key, is_binary = self.columns.events, self._tables, self.columns.chosen_key(), self.is_binary
        if not tables:
            return
        self._wait("Reading…")

        def read(_: object) -> tuple[list[str], Layout | None]:
            if not path:
                return [], self.proposal(tables).layout
            events = read_table(path)
            guess = propose_events(tables[0], events, key, is_binary) if guesses else None
            return list(filter(None, events.header)), guess

        self._events_reader.start(in_one_step(read))

    def _read(self) -> None:
        self._events_reader.cancel()
        super()._read()

    def _in_own_words(self, text: str) -> str:
        self.columns.ask_for(text)
        return super()._in_own_words(text)
