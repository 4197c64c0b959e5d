"""Reading a file or pasted cells of past results, with a preview."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QFileDialog, QWidget

from ...data.formats import pasted_table, read_table
from ...data.plan import outline
from ...data.proposal import Proposal, propose
from ...data.summarizing import summarize_table
from ...data.summary import Summary
from ...data.table import Table
from ...errors import InputError
from ...presentation.data_tables import arms_table, preview_table
from ...study.file import Document
from ...words import percent
from ..background import in_one_step
from ..jobs import JobRunner
from ..layouts import column, row
from ..table_view import TableView
from ..widgets import Text, named
from .layout_form import LayoutForm

_DATA = "Tables (*.csv *.tsv *.txt *.xlsx *.xlsm *.xls *.ods);;All files (*)"


def choose_data_file(parent: QWidget, title: str, folder: str = "") -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, folder, _DATA)[0]
    return Path(name) if name else None


class ImportDialog(QDialog):
    """`source` is a file or pasted text. Once accepted, `summary`, `document` and `notes` hold what the data say."""

    def __init__(self, parent: QWidget, source: Path | str, action: str = "Plan with these arms") -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {source.name if isinstance(source, Path) else 'pasted cells'}")
        self.resize(900, 620)
        self.summary: Summary | None = None
        self.document: Document = {}
        self.notes: tuple[str, ...] = ()
        self._source = source
        self._table: Table | None = None
        self._reader, self._summariser = JobRunner(self), JobRunner(self)
        self.preview, self.arms = TableView("The file's first rows"), TableView("Each arm's summary")
        self.sheet, self.columns = named(QComboBox(), "Sheet"), LayoutForm()
        self.clustered = QCheckBox("&Whole rows, not single items, are what gets randomised")
        self.clustered.setChecked(True)
        self.better = named(QComboBox(), "Which outcomes are better")
        self.better.addItems(["Higher outcomes are better", "Lower outcomes are better"])
        self.status, self.fault = Text(tone="caution"), Text(tone="fault")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton(action, QDialogButtonBox.ButtonRole.AcceptRole)
        heading = row(Text("The table begins", "heading"), None, self.sheet)
        figures = column(self.arms, self.better, self.clustered)
        choices = column(
            Text("Which column is which", "heading"), row(column(self.columns, None), figures, grow=figures)
        )
        parts = (heading, self.preview, choices, self.status, self.fault, buttons)
        self.setLayout(column(*parts, grow=self.preview, margin=12))
        self.sheet.hide()
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.sheet.currentIndexChanged.connect(self._read)
        self.columns.changed.connect(self._summarise)
        self.better.currentIndexChanged.connect(self._outline)
        self.clustered.toggled.connect(self._outline)
        self._reader.finished.connect(self._show_table)
        self._summariser.progressed.connect(lambda share: self.status.say(f"Adding up… {percent(round(share, 2))}"))
        self._summariser.finished.connect(self._show_summary)
        for runner in (self._reader, self._summariser):
            runner.failed.connect(self._show_fault)
            self.finished.connect(runner.shut_down)
        self._read()

    def _begin(self, status: str) -> None:
        self._summariser.cancel()
        self.summary = None
        self.use.setEnabled(False)
        self.clustered.hide()
        self.arms.fill(None)
        self.fault.say("")
        self.status.say(status)

    def _read(self) -> None:
        self._table, source, sheet = None, self._source, self.sheet.currentText() or None
        self._begin("Reading…")
        self.preview.fill(None)

        def read(_: object) -> tuple[Table, Proposal]:
            table = read_table(source, sheet) if isinstance(source, Path) else pasted_table(source)
            return table, propose(table)

        self._reader.start(in_one_step(read))

    def _show_table(self, found: tuple[Table, Proposal]) -> None:
        self._table, proposal = found
        self.preview.fill(preview_table(self._table.header, proposal.first_rows))
        if len(self._table.sheets) > 1 and not self.sheet.count():
            with QSignalBlocker(self.sheet):
                self.sheet.addItems(self._table.sheets)
            self.sheet.show()
        self.columns.offer([title for title in self._table.header if title], proposal.layout)

    def _summarise(self) -> None:
        if table := self._table:
            self._begin("Adding up…")
            layout = self.columns.chosen()
            self._summariser.start(lambda _: summarize_table(table, layout))

    def _show_summary(self, summary: Summary) -> None:
        self.summary = summary
        self.arms.fill(arms_table(summary))
        self.clustered.setVisible(summary.is_clustered)
        self._outline()

    def _outline(self) -> None:
        if self.summary is None:
            return
        try:
            self.document, self.notes = outline(self.summary, independent=not self.clustered.isChecked())
        except InputError as error:
            self._show_fault(str(error))
        else:
            self.document["experiment"]["better"] = "lower" if self.better.currentIndex() else "higher"
            self.status.say("\n".join(self.notes))
            self.use.setEnabled(True)

    def _show_fault(self, text: str) -> None:
        self.status.say("")
        self.fault.say(
            text.replace(str(self._source), self._source.name, 1) if isinstance(self._source, Path) else text
        )


def with_past_data(parent: QWidget, action: str, use: Callable[[Summary], object]) -> None:
    """Ask for a file and its columns, and hand over its summary."""
    if path := choose_data_file(parent, action):
        dialog = ImportDialog(parent, path, action)
        dialog.better.hide()  # the study already says
        if dialog.exec() and dialog.summary:
            use(dialog.summary)
        dialog.deleteLater()
