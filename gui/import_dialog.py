"""Turning a file of past results into a study, with a preview."""

from collections.abc import Generator
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from ..analysis import tables
from ..analysis.plan import outline
from ..data.proposal import Proposal, propose
from ..data.summary import Summary, summarize_table
from ..data.table import Table, read_table
from ..errors import InputError
from ..study.file import Document
from ..workers import Workers
from .jobs import JobRunner
from .table_view import TableView
from .widgets import Text, column, row

_NO_COUNT = "(each row is one item)"


class ImportDialog(QDialog):
    """Once accepted, `document` and `notes` hold what the data say."""

    def __init__(self, parent: QWidget, path: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {path.name}")
        self.resize(820, 560)
        self.document: Document = {}
        self.notes: tuple[str, ...] = ()
        self._path = path
        self._table: Table | None = None
        self._reader, self._summariser = JobRunner(self), JobRunner(self)
        self.preview, self.arms = TableView("The file's first rows"), TableView("Each arm's summary")
        self.sheet, self.arm, self.outcome, self.count, self.decimal = (QComboBox() for _ in range(5))
        self.decimal.addItems(["Automatic", "Point (1,234.5)", "Comma (1.234,5)"])
        self.status, self.fault = Text(tone="caution"), Text(tone="fault")
        self._form = QFormLayout()
        for label, box in (
            ("&Sheet", self.sheet),
            ("&Arm", self.arm),
            ("&Outcome", self.outcome),
            ("&Items in the row", self.count),
            ("&Decimal mark", self.decimal),
        ):
            self._form.addRow(label, box)
            box.setMinimumWidth(self.fontMetrics().horizontalAdvance(_NO_COUNT) + 50)
            box.currentIndexChanged.connect(self._read if box is self.sheet else self._summarise)
        self._form.setRowVisible(self.sheet, False)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton("Plan with these arms", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(
            column(
                Text("The file begins", "heading"),
                self.preview,
                Text("Which column is which", "heading"),
                row(self._form, self.arms, grow=self.arms),
                self.status,
                self.fault,
                buttons,
                grow=self.preview,
                margin=12,
            )
        )
        self._reader.finished.connect(self._show_table)
        self._summariser.finished.connect(self._show_summary)
        for runner in (self._reader, self._summariser):
            runner.failed.connect(self._show_fault)
            self.finished.connect(runner.shut_down)
        self._read()

    def _begin(self, status: str) -> None:
        self._summariser.cancel()
        self.use.setEnabled(False)
        self.arms.fill(None)
        self.fault.say("")
        self.status.say(status)

    def _read(self) -> None:
        self._table, path, sheet = None, self._path, self.sheet.currentText() or None
        self._begin("Reading…")
        self.preview.fill(None)

        def work(workers: Workers) -> Generator[None, None, tuple[Table, Proposal]]:
            yield
            table = read_table(path, sheet)
            return table, propose(table)

        self._reader.start(work)

    def _show_table(self, found: tuple[Table, Proposal]) -> None:
        table, proposal = found
        self.preview.fill(tables.preview(table.header, proposal.first_rows))
        titles = [title for title in table.header if title]
        choices = [(self.arm, titles, proposal.arm), (self.outcome, titles, proposal.outcome)]
        choices.append((self.count, [_NO_COUNT, *titles], proposal.count or _NO_COUNT))
        if table.sheets and not self.sheet.count():
            choices.append((self.sheet, list(table.sheets), table.sheets[0]))
        for box, items, chosen in choices:
            with QSignalBlocker(box):
                box.clear()
                box.addItems(items)
                box.setCurrentText(chosen)
        self._form.setRowVisible(self.sheet, len(table.sheets) > 1)
        self._table = table
        self._summarise()

    def _summarise(self) -> None:
        if (table := self._table) is None:
            return
        self._begin("Adding up…")
        columns = self.arm.currentText(), self.outcome.currentText()
        count = self.count.currentText() if self.count.currentIndex() else None
        decimal = self.decimal.currentIndex()

        def work(workers: Workers) -> Generator[None, None, Summary]:
            yield
            return summarize_table(
                table, *columns, count, "." if decimal == 1 else "," if decimal else None, workers.check
            )

        self._summariser.start(work)

    def _show_summary(self, summary: Summary) -> None:
        self.arms.fill(tables.arms(summary))
        try:
            self.document, self.notes = outline(summary)
        except InputError as error:
            self._show_fault(str(error))
        else:
            self.status.say("\n".join(self.notes))
            self.use.setEnabled(True)

    def _show_fault(self, text: str) -> None:
        self.status.say("")
        self.fault.say(text.replace(str(self._path), self._path.name, 1))
