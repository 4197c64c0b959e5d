"""The recommendation beside its rivals, on the same axes."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QSplitter, QTabWidget

from ...analysis.result import Result
from ...analysis.same_truth import AtTruth, at_truth_of
from ...presentation.charts.compare import featured, regret_chart
from ...presentation.display import Display
from ...presentation.tables import comparison as tables
from ...presentation.text.headlines import comparison_text
from ..charts.view import ChartView
from ..jobs.background import Background, in_one_step
from ..widgets.basic import Text, named
from ..widgets.layouts import column, panel, row
from ..widgets.table_view import TableView
from .base import View
from .controls import TrueDifference, hard_difference

_GUIDE = "Lower is better, and a curve's peak is its worst loss."


class CompareView(View):
    title = "Compare"

    def __init__(self) -> None:
        super().__init__()
        self.answer, self.guide, self.chart = named(Text(" "), "The answer"), Text(" ", "faint"), ChartView()
        self.answer.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.answer.setMinimumHeight(2 * self.answer.fontMetrics().lineSpacing())
        self.worst_cases, self.distributions = TableView("Worst cases"), TableView("At one difference")
        self.curves, self.variances = TableView("Expected loss at each difference"), TableView("Learning the variance")
        self.rules = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "How to follow each rule")
        self.all_curves, self.after_opening = (
            QCheckBox("All the strategies"),
            QCheckBox("Also after the opening batches"),
        )
        self._listed = 0
        self.difference = TrueDifference(self.refresh)
        self._compared: Background[tuple[AtTruth, ...]] = Background(self, self.refresh)
        self.details = named(QTabWidget(documentMode=True), "The comparison's details")
        for page, title in (
            (self.worst_cases, "Each at its worst"),
            (panel(column(self.difference, self.distributions, margin=2)), "All at one difference"),
            (self.rules, "The rules"),
            (self.curves, "Curve values"),
            (self.variances, "Learning the variance"),
        ):
            self.details.addTab(page, title)
        self.details.currentChanged.connect(self.refresh)
        for tick in (self.all_curves, self.after_opening):
            tick.toggled.connect(self.refresh)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.chart)
        splitter.addWidget(self.details)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([350, 190])
        choices = row(self.guide, self.after_opening, self.all_curves, grow=self.guide)
        self.setLayout(column(self.answer, choices, splitter, grow=splitter, margin=10))
        self.details.currentChanged.connect(lambda page: splitter.setSizes([270, 270] if page else [350, 190]))

    def draw(self, result: Result, display: Display) -> None:
        said = comparison_text(result, display)
        self.answer.setText(said if result.is_final else f"So far: {said}" if result.best else "Working…")
        if len(result.study.strategies) == self._listed + 1 > 1:  # a strategy that was just added must be seen
            with QSignalBlocker(self.all_curves):
                self.all_curves.setChecked(True)
        self._listed = len(result.study.strategies)
        self.guide.setText(f"{_GUIDE} {result.study.notes}".strip())
        few = featured(result)
        self.all_curves.setVisible(len(few) < len(result.with_alternatives))
        shown = result.with_alternatives if self.all_curves.isChecked() else few
        self.chart.draw(regret_chart(result, display, self.after_opening.isChecked(), shown))
        self.after_opening.setVisible(any(each.curve.after_opening is not None for each in shown))
        self.worst_cases.fill(tables.worst_cases(result, display, shown))
        self.variances.fill(tables.variance_uses(result, display))
        self.details.setTabVisible(self.details.indexOf(self.variances), bool(self.variances.table.rows))
        if self.curves.isVisible():
            self.curves.fill(tables.curves(result, display))
        if self.distributions.isVisible():
            names = {each.name for each in shown}
            compared = [each for each in self._at_one_truth(result, display) if each.strategy.name in names]
            self.distributions.fill(tables.at_one_truth(result, display, compared, is_brief=True))
        text = "\n\n".join(f"{strategy.name}: {strategy.instructions}" for strategy in shown)
        if self.rules.isVisible() and text != self.rules.toPlainText():
            self.rules.setPlainText(text)

    def _at_one_truth(self, result: Result, display: Display) -> tuple[AtTruth, ...]:
        """Every strategy at the typed difference or, until there is one, at one that is hard for the best plan."""
        difference = self.difference.value(result, display, hard_difference(result.lead))
        is_stated = result.lead.outlook and len(result.study.arms) == 2 and self.difference.box.value() is None
        asked = None if is_stated else difference
        work = in_one_step(lambda workers: at_truth_of(result, result.lead, workers, asked))
        return (self._compared.get(result.strategies, asked, work) if result.is_final else None) or ()

    def forget(self) -> None:
        super().forget()
        self._listed = 0
        self.all_curves.setChecked(False)

    def clear(self) -> None:
        super().clear()
        self.answer.setText(" ")
        self.rules.clear()
