"""Every strategy's expected loss on the same axes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit, QSplitter, QTabWidget

from ...analysis import tables
from ...analysis.compare import regret_chart
from ...analysis.result import Result
from ..chart_view import ChartView
from ..table_view import TableView
from ..widgets import column
from .base import View


class CompareView(View):
    title = "Compare"

    def __init__(self) -> None:
        super().__init__()
        self.chart = ChartView()
        self.worst_cases = TableView("Worst cases")
        self.curves = TableView("Expected loss at each difference")
        self.rules = QPlainTextEdit(readOnly=True)
        self.rules.setAccessibleName("How to follow each rule")
        self._details = QTabWidget(documentMode=True)
        self._details.addTab(self.worst_cases, "Worst cases")
        self._details.addTab(self.rules, "How to follow it")
        self._details.addTab(self.curves, "Curve values")
        self._details.currentChanged.connect(self.refresh)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.chart)
        splitter.addWidget(self._details)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([420, 130])
        self.setLayout(column(splitter))

    def draw(self, result: Result, display: tables.Display) -> None:
        self.chart.draw(regret_chart(result, display))
        self.worst_cases.fill(tables.worst_cases(result, display))
        if self.curves.isVisible():
            self.curves.fill(tables.curves(result, display))
        text = "\n\n".join(f"{strategy.name}: {strategy.instructions}" for strategy in result.strategies)
        if text != self.rules.toPlainText():
            self.rules.setPlainText(text)

    def clear(self) -> None:
        self.chart.draw(None)
        self.worst_cases.fill(None)
        self.curves.fill(None)
        self.rules.clear()
