"""Every strategy's expected loss on the same axes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLabel, QPlainTextEdit, QSplitter, QTabWidget

from ...analysis.at_truth import distributions_at
from ...analysis.result import Result
from ...evaluation.figures import Distribution
from ...presentation import tables
from ...presentation.compare import regret_chart
from ...presentation.display import Display
from ..background import Background, in_one_step
from ..charts.view import ChartView
from ..layouts import column, panel, row
from ..table_view import TableView
from ..widgets import named
from .base import View
from .controls import NumberBox, true_difference


class CompareView(View):
    title = "Compare"

    def __init__(self) -> None:
        super().__init__()
        self.chart = ChartView()
        self.worst_cases, self.distributions = TableView("Worst cases"), TableView("Beyond the mean")
        self.curves, self.variances = TableView("Expected loss at each difference"), TableView("Learning the variance")
        self.rules = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "How to follow each rule")
        self.after_opening = QCheckBox("Also without the opening batches")
        self.difference = NumberBox("True difference", self.refresh)
        self.difference.setPlaceholderText("automatic")
        self._distributions: Background[list[tuple[str, Distribution]]] = Background(self, self.refresh)
        self.details = QTabWidget(documentMode=True)
        beyond = panel(
            column(
                row(QLabel(" Single experiments, at a true difference of"), self.difference, None), self.distributions
            )
        )
        pages = (self.worst_cases, beyond, self.rules, self.curves, self.variances)
        for page, title in zip(
            pages, ("Worst cases", "Beyond the mean", "The rules", "Curve values", "Learning the variance"), strict=True
        ):
            self.details.addTab(page, title)
        self.details.setCornerWidget(self.after_opening)
        self.details.currentChanged.connect(self.refresh)
        self.after_opening.toggled.connect(self.refresh)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.chart)
        splitter.addWidget(self.details)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([380, 160])
        self.setLayout(column(splitter))
        self.details.currentChanged.connect(lambda page: splitter.setSizes([230, 310] if page else [380, 160]))

    def draw(self, result: Result, display: Display) -> None:
        self.chart.draw(regret_chart(result, display, self.after_opening.isChecked()))
        self.after_opening.setVisible(any(each.curve.after_opening is not None for each in result.strategies))
        self.worst_cases.fill(tables.worst_cases(result, display))
        self.variances.fill(tables.variance_uses(result, display))
        self.details.setTabVisible(self.details.indexOf(self.variances), bool(self.variances.table.rows))
        if self.curves.isVisible():
            self.curves.fill(tables.curves(result, display))
        if self.distributions.isVisible():
            self.distributions.fill(tables.distributions(result, display, self._distributions_asked(result, display)))
        text = "\n\n".join(f"{strategy.name}: {strategy.instructions}" for strategy in result.with_alternatives)
        if self.rules.isVisible() and text != self.rules.toPlainText():
            self.rules.setPlainText(text)

    def _distributions_asked(self, result: Result, display: Display) -> list[tuple[str, Distribution]] | None:
        if self.difference.value() is None:
            self.difference.setPlaceholderText("automatic")
            return None
        difference = true_difference(self.difference, result, display, 0)
        work = in_one_step(lambda workers: distributions_at(result, difference, workers))
        return (self._distributions.get(result.strategies, difference, work) if result.is_final else None) or []

    def clear(self) -> None:
        super().clear()
        self.rules.clear()
