"""Reading a file or pasted cells of past results, with a preview."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QFileDialog, QLabel, QWidget

from ...data.control import with_control_first
from ...data.formats import pasted_table, read_table
from ...data.plan import outline
from ...data.proposal import Proposal, propose
from ...data.summarizing import summarize_tables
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
from ..widgets import Text, button, named
from .layout_form import LayoutForm, in_form_words

_DATA = "Tables (*.csv *.tsv *.txt *.gz *.parquet *.xlsx *.xlsm *.xlsb *.xls *.ods);;All files (*)"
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


def choose_data_file(parent: QWidget, title: str, folder: str = "") -> Path | None:
    """None if the user cancels."""
    name = QFileDialog.getOpenFileName(parent, title, folder, _DATA)[0]
    return Path(name) if name else None


class ImportDialog(QDialog):
    """`source` is a file or pasted text. Once accepted, `summary`, `document` and `notes` hold what the data say."""

    def __init__(self, parent: QWidget, source: Path | str, action: str = "Plan with these arms") -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {source.name if isinstance(source, Path) else 'pasted cells'}")
        self.resize(940, 660)
        self.summary: Summary | None = None
        self.document: Document = {}
        self.notes: tuple[str, ...] = ()
        self._source = source
        self._files = [source] if isinstance(source, Path) else []
        self._tables: list[Table] = []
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
        self.encoding, self._encoding_label = QComboBox(), QLabel("&Encoding")
        self.encoding.addItems(list(_ENCODINGS))
        self._encoding_label.setBuddy(self.encoding)
        self.more_files = button("Add &files…", self._choose_files)
        self.more_files.setToolTip("If each arm has a file of its own, or the rows are spread over several")
        self._heading = Text("The table begins", "heading", wrap=False)
        heading = row(self._heading, None, self.sheet, self._encoding_label, self.encoding, self.more_files)
        figures = column(self.arms, self.better, self.clustered)
        choices = column(
            Text("Which column is which", "heading"), row(column(self.columns, None), figures, grow=figures)
        )
        parts = (heading, self.preview, choices, self.status, self.fault, buttons)
        self.setLayout(column(*parts, grow=self.preview, margin=12))
        self.sheet.hide()
        for widget in () if self._files else (self.more_files, self.encoding, self._encoding_label):
            widget.hide()
        self.encoding.currentIndexChanged.connect(self._read)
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

    def add_files(self, paths: list[Path]) -> None:
        """Read these beside the first, with the same columns."""
        self._files = list(dict.fromkeys([*self._files, *paths]))
        self._heading.say(f"The first of {len(self._files)} files begins" if self._files[1:] else "The table begins")
        self._read()

    def _choose_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Add files", str(self._files[0].parent), _DATA)[0]:
            self.add_files(list(map(Path, names)))

    def _begin(self, status: str) -> None:
        self._summariser.cancel()
        self.summary = None
        self.use.setEnabled(False)
        self.clustered.hide()
        self.arms.fill(None)
        self.fault.say("")
        self.status.say(status)

    def _read(self) -> None:
        source, files, sheet = self._source, self._files, self.sheet.currentText() or None
        encoding = _ENCODINGS[self.encoding.currentText()]
        self._begin("Reading…")
        self.preview.fill(None)

        def read(_: object) -> tuple[list[Table], Proposal]:
            tables = [read_table(file, sheet, encoding) for file in files] or [pasted_table(str(source))]
            return tables, propose(*tables)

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
            widget.setVisible(bool(self._files) and any(each.grid.delimiter for each in self._tables))
        self.columns.offer([title for title in table.header if title], proposal.layout, len(self._tables))

    def _summarise(self) -> None:
        if tables := self._tables:
            self._begin("Adding up…")
            layout = self.columns.chosen()
            self._summariser.start(lambda _: summarize_tables(tables, layout))

    def _show_summary(self, summary: Summary) -> None:
        self.summary = summary
        self.columns.offer_arms(sorted(arm.name for arm in summary.arms))
        self.arms.fill(arms_table(with_control_first(summary)))
        self.clustered.setVisible(summary.is_clustered)
        self._outline()

    def _outline(self) -> None:
        if self.summary is None:
            return
        try:
            self.document, notes = outline(self.summary, independent=not self.clustered.isChecked())
        except InputError as error:
            self._show_fault(str(error))
        else:
            self.document["experiment"]["better"] = "lower" if self.better.currentIndex() else "higher"
            self.notes = tuple(map(self._in_own_words, notes))
            self.status.say("\n".join(self.notes))
            self.use.setEnabled(True)

    def _show_fault(self, text: str) -> None:
        self.status.say("")
        for file in self._files:
            text = text.replace(str(file), file.name, 1)
        self.fault.say(self._in_own_words(text))

    def _in_own_words(self, text: str) -> str:
        if "--table" in text:
            self.columns.ask_for_table()
        return in_form_words(text)


def with_past_data(parent: QWidget, action: str, use: Callable[[Summary], object]) -> None:
    """Ask for a file and its columns, and hand over its summary."""
    if path := choose_data_file(parent, action):
        dialog = ImportDialog(parent, path, action)
        dialog.better.hide()  # the study already says
        if dialog.exec() and dialog.summary:
            use(dialog.summary)
        dialog.deleteLater()
