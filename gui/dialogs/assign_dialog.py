"""Drawing the next batch from a list. Nothing is written until the user has seen what would be."""

from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QFileDialog, QWidget

from ...data.layout import Layout
from ...data.proposal import Proposal, propose_id
from ...data.sources.table import Table
from ...errors import InputError
from ...monitoring.assignment import drawing
from ...monitoring.following import Results
from ...monitoring.mailing import Draw
from ...monitoring.results import gone_note, read_results
from ...monitoring.rule import FollowedRule
from ...notes import Note
from ...presentation.text.assignment import drawn_table, drawn_text
from ...study.model import Study
from ..widgets.basic import Text, button, narrow_combo, plain_tip, set_entries
from ..widgets.layouts import column, form_layout, row
from ..widgets.table_view import TableView
from ..wording import in_form_words, in_window_words
from .data_dialog import choose_data_file
from .table_dialog import TableDialog

_SHOWN_ROWS, _SHOWN_ARMS = 100, 6


class Mailing(NamedTuple):
    """The list, the title of its ids if that is known, and the mailer's file."""

    people: Path
    column: str
    output: Path


class AssignDialog(TableDialog):
    """Once accepted, `draw` has been written; or else the user `wants_results` for the last batch."""

    busy = "Drawing…"

    def __init__(
        self, parent: QWidget, mailing: Mailing, study: Study, folder: Path | None, rule: FollowedRule
    ) -> None:
        super().__init__(parent, mailing.people, "Add to the mailer's file")
        self.setWindowTitle("Draw from a list")
        self.resize(760, 560)
        self._study, self._folder, self._rule = study, folder, rule
        self._column, self._results = mailing.column, list[Results]()
        self.draw: Draw | None = None
        self.wants_results = False
        self.ids, self.target = narrow_combo(20), button("", self._choose_output)
        self.force, self.ahead = QCheckBox("Write &formulas as they are"), QCheckBox("Draw &without waiting")
        self.unsent = QCheckBox("Only &new people")
        self.open_results = button("Open its results…", self._ask_for_results)
        self.answer, self.reason, self.arms = Text(tone="heading"), Text(), TableView("The batch")
        form = form_layout()
        form.addRow("&Ids in", self.ids)
        form.addRow("&Mailer's file", self.target)
        findings = column(self.answer, self.reason, self.arms, row(self.open_results, None), None)
        for box in (self.force, self.ahead, self.unsent):
            box.hide()
            box.toggled.connect(self.work_again)
        self.ids.currentIndexChanged.connect(self.work_again)
        self.set_output(mailing.output)
        choices = row(column(form, self.force, self.ahead, self.unsent, None), findings, grow=findings)
        choices.setSpacing(16)
        self.lay_out(choices, button("Another &list…", self._choose_list))

    @property
    def mailing(self) -> Mailing:
        return Mailing(self.files[0], self.ids.currentText(), self._output)

    def set_output(self, path: Path) -> None:
        self._output = path
        self.target.setText(path.name.replace("&", "&&"))
        self.target.setToolTip(plain_tip(f"Each batch is appended to {path}"))
        self.work_again()

    def proposal(self, tables: list[Table]) -> Proposal:
        table = tables[0]
        title = self._column if self._column in filter(None, table.header) else propose_id(table)
        return Proposal(Layout(id=title), tuple(table.first_rows[:_SHOWN_ROWS]))

    def offer(self, tables: list[Table], proposal: Proposal) -> None:
        self._heading.say(f"{self.files[0].name} begins")
        with QSignalBlocker(self.ids):
            set_entries(self.ids, list(filter(None, tables[0].header)), proposal.layout.id or "")
        self.work_again()

    def work(self, tables: list[Table]) -> Generator[float, None, Draw]:
        study, folder, results = self._study, self._folder, self._results
        draw = partial(drawing, study, tables[0], self.ids.currentText(), self._output, rule=self._rule)
        force, ahead, unsent = (box.isChecked() for box in (self.force, self.ahead, self.unsent))

        def read() -> Generator[float, None, Draw]:
            if not results and study.export and study.export.file and not gone_note(study.export, folder):
                results.append((yield from read_results(study, study.export, folder, is_named=False)))
            return (yield from draw(results[0] if results else None, force=force, ahead=ahead, unsent=unsent))

        return read()

    def show_found(self, found: Draw | None) -> None:
        self.draw, made = found, found and found.assignment
        self.answer.say(drawn_text(made) if made else "")
        self.reason.say(in_form_words(made.reason) if made else "")
        self.arms.fill(drawn_table(made) if made else None)
        self.arms.fit_height(_SHOWN_ARMS)
        self.arms.setVisible(bool(made and made.added))
        self.open_results.setVisible(bool(made and made.awaits_results))
        if made:
            # Logging the batch locks the plan.
            self.show_ready(tuple(note for note in made.warnings if getattr(note, "code", "") != "not-locked"))
            self.use.setEnabled(bool(made.added))
            self.ahead.setVisible(made.awaits_results or self.ahead.isChecked())

    def show_fault(self, fault: Note) -> None:
        for code, box in (("formula", self.force), ("held", self.ahead), ("lost-batches", self.unsent)):
            box.setVisible(fault.code == code or box.isChecked())
        if str(fault.values.get("source")) == str(self._output):
            self.status.say("")
            self.fault.say(self._in_own_words(fault.with_values(source=self._output.name)))
        else:
            super().show_fault(fault)

    def accept(self) -> None:
        try:
            if self.draw:
                self.draw.write()
                super().accept()
        except InputError as error:
            self.show_fault(error.note)

    def _in_own_words(self, text: str) -> str:
        boxes = {"force": self.force, "ahead": self.ahead, "unsent": self.unsent}
        return in_window_words(text, **{name: f"“{box.text().replace('&', '')}”" for name, box in boxes.items()})

    def _ask_for_results(self) -> None:
        self.wants_results = True
        super().accept()

    def _choose_list(self) -> None:
        if path := choose_data_file(self, "Open the list", str(self.files[0].parent)):
            self.files = [path]
            with QSignalBlocker(self.sheet):
                self.sheet.clear()
            self.sheet.hide()
            self._read()

    def _choose_output(self) -> None:
        appends = QFileDialog.Option.DontConfirmOverwrite
        kinds = "Tables (*.csv *.tsv *.txt)"
        if name := QFileDialog.getSaveFileName(self, "The mailer's file", str(self._output), kinds, options=appends)[0]:
            self.set_output(Path(name if Path(name).suffix else f"{name}.csv"))
