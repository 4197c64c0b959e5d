"""The details of a plan, a page for each question."""

from collections.abc import Callable
from typing import ClassVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QPlainTextEdit, QSizePolicy, QWidget

from ...analysis.at_truth import dropped_by_batch, operating_characteristics
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...arrays import Floats
from ...evaluation.figures import OperatingCharacteristics
from ...presentation.charts.boundary import boundary_chart, decision_map
from ...presentation.display import Display
from ...presentation.endings import ending_charts, ending_text, harm_text
from ...presentation.tables.guardrails import costs_table, costs_text
from ...presentation.tables.plan import plan_table
from ...whatif.guardrail_costs import GuardrailCost, guardrail_costs
from ..charts.view import ChartView
from ..jobs.background import Background, in_one_step
from ..widgets.basic import Text, named
from ..widgets.layouts import column, panel, row, stretched
from ..widgets.table_view import TableView
from .controls import TrueDifference, hard_difference, slider

_WORKING = "Working…"
_MARGINS, _NARROWEST_CHART = 16, 200  # pixels


class Page(QWidget):
    """One page of a plan's details. It is given a function that draws the whole plan again."""

    title: ClassVar[str]

    def clear(self) -> None:
        """Empty the page's words. The view empties its charts and tables."""

    def suits(self, result: Result, strategy: StrategyResult) -> bool:
        return True

    def draw(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        raise NotImplementedError


class StepsPage(Page):
    title = "When to look"

    def __init__(self, refresh: Callable[[], None]) -> None:
        super().__init__()
        self.chart, self.table = ChartView(), TableView("The plan, look by look")
        self.difference = TrueDifference(refresh)
        self._chances: Background[Floats] = Background(self, refresh)
        self.words = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "The plan in words")
        self.words.setFrameShape(QFrame.Shape.NoFrame)
        self.words.viewport().setAutoFillBackground(False)
        self.words.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 8)
        self.words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._side = panel(column(self.table, self.difference, self.words, grow=self.words))
        self._row = row(self.chart, self._side, margin=4)
        self.setLayout(self._row)

    def clear(self) -> None:
        self.words.clear()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_room()

    def _share_room(self) -> None:
        """The table gets what it needs. The chart shows the same, so it gives way where it would be illegible."""
        room = self.width() - _MARGINS
        width = min(max(self.table.needed_width, room // 2), room)
        has_chart = room - width >= _NARROWEST_CHART
        self.chart.setVisible(has_chart)
        self._side.setMaximumWidth(width if has_chart else room)
        stretched(self._row, room - width if has_chart else 0, width)
        self.table.fit_height(max(self.height() * 3 // 5 // self.table.verticalHeader().defaultSectionSize(), 3))

    def draw(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        policy, played, ended = strategy.policy, strategy.outlook, None
        if self.words.toPlainText() != strategy.brief_instructions:
            self.words.setPlainText(strategy.brief_instructions)
        boundary, mapped = policy.boundary(result.units), policy.traits.mapped_batches
        if mapped and not boundary:
            self.chart.draw(decision_map(policy, display, mapped[0]))
        else:
            self.chart.draw(boundary_chart(strategy, result.units, display.is_relative))
        self.difference.setVisible(can_stop := bool(played and boundary))
        if can_stop:
            difference = self.difference.value(result, display, hard_difference(strategy))
            work = in_one_step(lambda workers: dropped_by_batch(result, policy, difference, workers))
            ended = self._chances.get(strategy.design, difference, work)
        self.table.fill(plan_table(policy, result.units, ended, display.is_relative))
        self._share_room()


class EndingsPage(Page):
    title = "Who wins, and when"

    def __init__(self, refresh: Callable[[], None]) -> None:
        super().__init__()
        self.winning, self.time, self.difference = ChartView(), ChartView(), TrueDifference(refresh)
        self._found: Background[OperatingCharacteristics] = Background(self, refresh)
        self.note = Text(" ")
        charts = stretched(row(self.winning, self.time), 1, 1)
        self.setLayout(column(row(self.difference, self.note, grow=self.note), charts, grow=charts, margin=4))

    def clear(self) -> None:
        self.note.setText(" ")

    def draw(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        work = in_one_step(lambda workers: operating_characteristics(result, strategy.policy, workers))
        found = self._found.get(strategy.design, None, work) if strategy.outlook or result.is_final else None
        harm = result.study.guardrails.harm
        difference = self.difference.value(result, display, hard_difference(strategy) if harm is None else -harm)
        self.note.setText(ending_text(result, found, difference) if found else self._found.failure or _WORKING)
        charts = ending_charts(result, display, strategy, found) if found else (None, None)
        for view, chart in zip((self.winning, self.time), charts, strict=True):
            view.draw(chart)


class GuardrailsPage(Page):
    title = "What the guardrails cost"

    def __init__(self, refresh: Callable[[], None]) -> None:
        super().__init__()
        self.table, self._meaning = TableView("What each guardrail costs"), Text(" ", "faint")
        self._costs: Background[tuple[GuardrailCost, ...]] = Background(self, refresh)
        self.note = Text(" ")
        self.setLayout(column(self.note, self.table, self._meaning, None, margin=4))

    def clear(self) -> None:
        self.note.setText(" ")

    def suits(self, result: Result, strategy: StrategyResult) -> bool:
        return bool(result.study.guardrails.given)

    def draw(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        work = in_one_step(lambda workers: guardrail_costs(result.study, workers, result))
        costs = self._costs.get(self, result.study.inputs, work) if result.is_final else None
        kept = " ".join(strategy.breaks) or "This plan keeps every guardrail." * result.is_final
        self.note.setText(f"{kept} {harm_text(result, display, strategy)}".strip())
        self.table.fill(costs_table(result, display, costs or ()))
        self.table.fit_height(len(costs or ()))
        self.table.setVisible(bool(costs))
        self._meaning.setText(self._costs.failure or _WORKING if costs is None else costs_text(result) * bool(costs))


class MapPage(Page):
    title = "Decision map"

    def __init__(self, refresh: Callable[[], None]) -> None:
        super().__init__()
        self.chart, self.look = ChartView(), slider("Look of the map", refresh)
        self._shown: object = None
        note = Text("What the plan does at one look, whatever it has seen by then.", wrap=False)
        self.setLayout(column(row(note, QLabel("Look"), self.look), self.chart, grow=self.chart, margin=4))

    def suits(self, result: Result, strategy: StrategyResult) -> bool:
        return bool(strategy.policy.traits.mapped_batches)

    def draw(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        looks = strategy.policy.traits.mapped_batches
        with QSignalBlocker(self.look):
            self.look.setRange(looks[0], looks[-1])
            if (shown := (looks, result.units.arms)) != self._shown:
                self.look.setValue(looks[len(looks) // 3])
        self._shown = shown
        self.chart.draw(decision_map(strategy.policy, display, self.look.value()))
