"""One strategy as a plan to carry out."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLabel, QTabWidget

from ...analysis.at_truth import stopping_chances
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...arrays import Floats
from ...presentation.decision_map import decision_map
from ...presentation.display import Display
from ...presentation.headlines import headlines, loss_meaning, opening_text
from ...presentation.plan_charts import boundary_chart
from ...presentation.plan_table import plan_table
from ..background import Background, in_one_step
from ..cards import Cards
from ..charts.view import ChartView
from ..layouts import column, panel, row
from ..reporting import DATES, save_report
from ..table_view import TableView
from ..widgets import Notes, Text, button, named
from .base import StrategyView
from .controls import TrueDifference, slider


class PlanView(StrategyView):
    """What to set and when, what it may cost, and pages with the details."""

    title = "Plan"

    def __init__(self, lock: Callable[[Result, StrategyResult], None]) -> None:
        super().__init__()
        self._lock = lock
        self.opening, self.cards, self.meaning, self.cautions = (
            Text(" ", "answer"),
            Cards(),
            Text(tone="faint"),
            Notes(),
        )
        self.boundary, self.map = ChartView(), ChartView()
        self.table = TableView("The plan, look by look")
        self.batch, self.difference = slider("Look of the map", self.refresh), TrueDifference(self.refresh)
        self.save_dates, self.lock = button("Save dates…", self._save_dates), button("Lock this plan", self._lock_shown)
        self.save_dates.setToolTip("The recommended or locked plan's, as an .ics file that any calendar can import")
        self.lock.setToolTip("Store the rule in the study, so that its advice can never change")
        self._chances: Background[tuple[Floats, float]] = Background(self, self.refresh)
        self._batches = range(0)
        steps = row(self.boundary, column(self.table, self.difference), grow=self.boundary)
        self._steps = panel(column(self.note, steps, grow=steps, margin=4))
        self._map = panel(column(self.map, row(QLabel("Look"), self.batch), grow=self.map, margin=4))
        self.pages = named(QTabWidget(documentMode=True), "The plan's details")
        self.pages.addTab(self._steps, "When to look")
        self.pages.addTab(self._map, "Decision map")
        self.pages.currentChanged.connect(self.refresh)
        heading = row(self.picker, None, self.save_dates, self.lock)
        parts = (heading, self.opening, self.cards, self.meaning, self.pages, self.cautions)
        self.setLayout(column(*parts, grow=self.pages, margin=10))

    def forget(self) -> None:
        super().forget()
        self._batches = range(0)
        self.pages.setCurrentIndex(0)

    def clear(self) -> None:
        super().clear()
        self.opening.setText(" ")
        self.cards.fill(())
        self.meaning.say("")
        self.cautions.list(())
        self.save_dates.setEnabled(False)
        self.lock.setEnabled(False)

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        self.opening.setText(opening_text(strategy, result.units))
        self.cards.fill(headlines(result, display, strategy))
        self.meaning.say(loss_meaning(result, display) if self.cards.headlines else "")
        self.cautions.list([*result.warnings, *strategy.warnings])
        self.save_dates.setVisible(result.units.timetable is not None)
        self.save_dates.setEnabled(result.is_final and strategy.design is result.lead.design)
        self.lock.setVisible(result.study.plan is None)
        self.lock.setEnabled(result.is_final)
        self.pages.setTabVisible(self.pages.indexOf(self._map), bool(strategy.policy.mapped_batches))
        if self._steps.isVisible():
            self._draw_steps(result, display, strategy)
        elif self._map.isVisible():
            self._draw_map(display, strategy)

    def _draw_steps(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        policy, played, ended = strategy.policy, strategy.figures.distribution, None
        self.note.say(strategy.instructions)
        self.boundary.draw(boundary_chart(strategy, result.units, display.is_relative))
        self.difference.setVisible(can_stop := policy.boundary(result.units) is not None)
        if can_stop and played:
            difference = self.difference.value(result, display, played.difference)
            work = in_one_step(lambda workers: stopping_chances(result, policy, difference, workers))
            chances = self._chances.get(strategy.design, difference, work)
            ended = chances[0].cumsum() if chances else None
        self.table.fill(plan_table(policy, result.units, ended, display.is_relative))
        self.table.fit_width(self.width() * 2 // 3)

    def _draw_map(self, display: Display, strategy: StrategyResult) -> None:
        batches = strategy.policy.mapped_batches
        with QSignalBlocker(self.batch):
            self.batch.setRange(batches[0], batches[-1])
            if batches != self._batches:
                self.batch.setValue(batches[len(batches) // 3])
        self._batches = batches
        self.map.draw(decision_map(strategy.policy, display, self.batch.value()))

    def _save_dates(self) -> None:
        if self.result:
            save_report(self, self.result, DATES)

    def _lock_shown(self) -> None:
        if self.result and self.strategy:
            self._lock(self.result, self.strategy)
