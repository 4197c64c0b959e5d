"""Learning the spread of true lifts from a file of many tests."""

from collections.abc import Generator
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from ...data.proposal import Proposal, propose_tests
from ...data.sources.table import Table
from ...errors import InputError
from ...history.past_tests import PastTests, learn, learnt
from ...presentation.past_tests import lifts_chart, past_tests_text
from ...study.file import to_document
from ...study.model import Study
from ..charts.view import ChartView
from ..document.draft import StudyDraft
from ..widgets.basic import Text, answer_to, message
from ..widgets.layouts import column
from .data_dialog import DataDialog, choose_data_file
from .layout_form import LayoutForm

_PREVIEW_HEIGHT = 130  # a few rows: the chart matters more


class PastTestsDialog(DataDialog):
    """Once accepted, `study` is the given one with what was learnt."""

    def __init__(self, parent: QWidget, source: Path, study: Study) -> None:
        super().__init__(parent, source, "Use as the usual lifts", LayoutForm("test", study.experiment.noun))
        self.setWindowTitle(f"Learn from past tests in {source.name}")
        self.study = self._given = study
        self.found: PastTests | None = None
        self.chart, self.answer = ChartView(), Text()
        self.take_range = QCheckBox("Take that ran&ge as the largest difference too")
        self.take_range.toggled.connect(lambda: self.show_found(self.found))
        self.preview.setFixedHeight(_PREVIEW_HEIGHT)
        self.begin(column(self.chart, self.answer, self.take_range, grow=self.chart), grow_findings=True)

    def proposal(self, tables: list[Table]) -> Proposal:
        return propose_tests(*tables)

    def work(self, tables: list[Table]) -> Generator[float, None, PastTests]:
        return learn(tables, self.columns.chosen(), self.columns.chosen_key(), self._given.experiment.better)

    def show_found(self, found: PastTests | None) -> None:
        self.found = found
        self.chart.draw(lifts_chart(found) if found else None)
        self.answer.say(past_tests_text(found) if found else "")
        self.take_range.setVisible(bool(found and found.lifts[1:]))
        if found:
            self.columns.offer_arms(found.usual_arms)
            try:
                self.study = learnt(self._given, found, self.take_range.isChecked() and len(found.lifts) > 1)
            except InputError as error:
                self.use.setEnabled(False)
                self.show_fault(error.note)
            else:
                self.fault.say("")
                self.show_ready(found.warnings)


def learn_from_past_tests(parent: QWidget, draft: StudyDraft) -> None:
    """Ask for a history of tests, and make its fit the study's prior."""
    if not draft.study or draft.study.plan:
        message(parent, "Unlock the plan first." if draft.study else "Mend the field marked in red first.")
    elif path := choose_data_file(parent, "Learn from past tests"):
        dialog = PastTestsDialog(parent, path, draft.study)
        if answer_to(dialog):
            draft.replace(draft.document | {"experiment": to_document(dialog.study)["experiment"]})
