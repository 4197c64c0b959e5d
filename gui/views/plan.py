"""One strategy as a plan to carry out."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLabel

from ...analysis import plans
from ...analysis.result import Result
from ...analysis.tables import Display
from ...arrays import Floats
from ...strategies.result import StrategyResult
from ..background import Background, in_one_step
from ..chart_view import ChartView
from ..table_view import TableView
from ..widgets import Text, button, column, panel, row
from .base import NumberBox, StrategyView, slider, true_difference


class PlanView(StrategyView):
    title = "Plan"

    def __init__(self) -> None:
        super().__init__()
        self.boundary, self.map, self.stopping = ChartView(), ChartView(), ChartView()
        self.table = TableView("The plan, batch by batch")
        self.batch, self.difference = slider("Batch of the map", self), NumberBox("True difference", self)
        self._unit = Text(" ", wrap=False)
        self._chances: Background[Floats] = Background(self, self.refresh)
        self._batches = range(0)
        self.relative = QCheckBox("Subtract the baseline, to see the boundary's shape")
        self.relative.toggled.connect(self.refresh)
        self._map_panel = panel(column(self.map, row(QLabel("Batch"), self.batch)))
        self._truth = panel(row(QLabel("Chances at a true difference of"), self.difference, self._unit))
        charts, below = row(column(self.boundary, self.relative), self._map_panel), row(self.table, self.stopping)
        layout = column(
            row(self.picker, button("Copy table", self.table.copy), None, self._truth),
            self.note,
            charts,
            below,
            margin=6,
        )
        for box, stretches in ((charts, (1, 1)), (below, (5, 3)), (layout, (0, 0, 1, 1))):
            for index, stretch in enumerate(stretches):
                box.setStretch(index, stretch)
        self.setLayout(layout)

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        self.note.say(strategy.instructions)
        self.boundary.draw(plans.boundary_chart(result, strategy, raw=not self.relative.isChecked()))
        self.relative.setVisible(strategy.start_probability is not None)
        batches, can_stop, chances = plans.mapped_batches(strategy), plans.can_stop(strategy), None
        self._map_panel.setVisible(bool(batches))
        if batches:
            with QSignalBlocker(self.batch):
                self.batch.setRange(batches[0], batches[-1])
                if batches != self._batches:
                    self.batch.setValue(batches[len(batches) // 3])
            self._batches = batches
            self.map.draw(plans.decision_map(result, display, strategy, self.batch.value()))
        self.stopping.setVisible(can_stop)
        self._truth.setVisible(can_stop)
        if can_stop and strategy.worst:
            self._unit.say(display.difference_unit)
            difference = true_difference(self.difference, result, display, strategy.worst.difference)
            work = in_one_step(lambda workers: plans.stopping_chances(result, strategy, difference, workers))
            chances = self._chances.get(strategy.design, difference, work)
        self.stopping.draw(None if chances is None else plans.stopping_chart(strategy, chances))
        self.table.fill(plans.plan_table(result, strategy, chances))
