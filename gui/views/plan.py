"""One strategy as a plan to carry out."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLabel

from ...analysis.at_truth import stopping_chances
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...arrays import Floats
from ...presentation.decision_map import decision_map
from ...presentation.display import Display
from ...presentation.plan_charts import boundary_chart, stopping_chart
from ...presentation.plan_table import plan_table
from ..background import Background, in_one_step
from ..charts.view import ChartView
from ..layouts import column, panel, row, stretched
from ..table_view import TableView
from ..widgets import Text, button
from .base import StrategyView
from .controls import NumberBox, slider, true_difference


class PlanView(StrategyView):
    title = "Plan"

    def __init__(self) -> None:
        super().__init__()
        self.boundary, self.map, self.stopping = ChartView(), ChartView(), ChartView()
        self.table = TableView("The plan, batch by batch")
        self.batch, self.difference = (
            slider("Batch of the map", self.refresh),
            NumberBox("True difference", self.refresh),
        )
        self._unit = Text(" ", wrap=False)
        self._chances: Background[tuple[Floats, float]] = Background(self, self.refresh)
        self._batches = range(0)
        self._map_panel = panel(column(self.map, row(QLabel("Batch"), self.batch)))
        self._truth = panel(row(QLabel("Chances at a true difference of"), self.difference, self._unit))
        heading = row(self.picker, button("Copy table", self.table.copy), None, self._truth)
        charts = stretched(row(self.boundary, self._map_panel), 1, 1)
        below = stretched(row(self.table, self.stopping), 7, 3)
        self.setLayout(stretched(column(heading, self.note, charts, below, margin=6), 0, 0, 1, 1))

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        self.note.say(strategy.instructions)
        self.boundary.draw(boundary_chart(strategy, result.units))
        policy, played, chances = strategy.policy, strategy.figures.distribution, None
        batches, can_stop = policy.mapped_batches, policy.boundary(result.units) is not None
        self._map_panel.setVisible(bool(batches))
        if batches:
            with QSignalBlocker(self.batch):
                self.batch.setRange(batches[0], batches[-1])
                if batches != self._batches:
                    self.batch.setValue(batches[len(batches) // 3])
            self._batches = batches
            self.map.draw(decision_map(policy, display, self.batch.value()))
        self.stopping.setVisible(can_stop)
        self._truth.setVisible(can_stop)
        if can_stop and played:
            self._unit.say(display.difference_unit)
            difference = true_difference(self.difference, result, display, played.difference)
            work = in_one_step(lambda workers: stopping_chances(result, policy, difference, workers))
            chances = self._chances.get(strategy.design, difference, work)
        self.stopping.draw(None if chances is None else stopping_chart(strategy, *chances))
        self.table.fill(plan_table(policy, result.units, chances[0] if chances else None, is_narrow=True))
