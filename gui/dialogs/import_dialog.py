"""Reading a file or pasted cells of past results, with a preview."""

from collections.abc import Callable, Generator
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from ...data.checks.skew import Cap, offered_cap
from ...data.proposal import Proposal, propose_import
from ...data.sources.table import Table
from ...data.summarizing import summarize_tables
from ...data.summary import Summary, with_control_first
from ...errors import InputError
from ...history.study_from_data import outline
from ...presentation.tables.data_files import arms_table
from ...study.file import Document
from ...words import Noun
from ..widgets.basic import Text, answer_to, button, message, named
from ..widgets.layouts import column, panel, row
from ..widgets.table_view import TableView
from ..wording import in_form_words
from .data_dialog import DataDialog, choose_data_file
from .layout_form import LayoutForm


class ImportDialog(DataDialog):
    """Once accepted, `summary`, `document` and `notes` hold what the data say."""

    def __init__(
        self, parent: QWidget, source: Path | str, action: str = "Plan with these arms", item: Noun | None = None
    ) -> None:
        super().__init__(parent, source, action, LayoutForm("batch", item := item or Noun()))
        self.setWindowTitle(f"Import {source.name if isinstance(source, Path) else 'pasted cells'}")
        self.summary: Summary | None = None
        self.document: Document = {}
        self.notes: tuple[str, ...] = ()
        self._cap: Cap | None = None
        self.arms, self.better = TableView("Each arm's summary"), named(QComboBox(), "Which outcomes are better")
        for word in ("higher", "lower"):
            self.better.addItem(f"{word.capitalize()} outcomes are better", word)
        self.clustered = QCheckBox(item.put_in_label("&Whole rows, not single items, are what gets randomised"))
        self.clustered.setChecked(True)
        self._skew, self.take_cap = Text(), button("Cap them", self._take_cap)
        self._offer = panel(row(self._skew, self.take_cap, grow=self._skew))
        self.better.currentIndexChanged.connect(self._outline)
        self.clustered.toggled.connect(self._outline)
        self.begin(column(self.arms, self._offer, self.better, self.clustered))

    def proposal(self, tables: list[Table]) -> Proposal:
        return propose_import(*tables)

    def work(self, tables: list[Table]) -> Generator[float, None, Summary]:
        return summarize_tables(tables, self.columns.chosen())

    def show_found(self, found: Summary | None) -> None:
        self.summary, self._cap = found, offered_cap(found) if found else None
        self.arms.fill(arms_table(with_control_first(found), self.columns.item) if found else None)
        self.clustered.setVisible(bool(found and found.is_clustered))
        self._offer.setVisible(self._cap is not None)
        self._skew.say(f"The amounts are skewed. {self.columns.item.put_in(self._cap.text)}." if self._cap else "")
        if found:
            self.columns.offer_arms(sorted(arm.name for arm in found.arms))
            self._outline()

    def _take_cap(self) -> None:
        if self._cap:
            self.columns.set_cap(self._cap.value)

    def _outline(self) -> None:
        if self.summary is None:
            return
        try:
            self.document, notes = outline(self.summary, independent=not self.clustered.isChecked())
        except InputError as error:
            self.show_fault(error.note)
        else:
            self.document["experiment"]["better"] = self.better.currentData()
            self.notes = tuple(map(in_form_words, notes))
            self.show_ready(notes)


def with_past_data(parent: QWidget, action: str, item: Noun, use: Callable[[Summary], object]) -> None:
    """Ask for a file and its columns, and hand over its summary."""
    if path := choose_data_file(parent, action):
        dialog = ImportDialog(parent, path, action, item)
        dialog.better.hide()  # the study already says
        if answer_to(dialog) and dialog.summary:
            try:
                use(dialog.summary)
            except InputError as error:
                message(parent, in_form_words(error, test="Study → Learn from past tests"))
