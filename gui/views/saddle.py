"""The search for a saddle point, while it runs."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel

from ...analysis.bather_surface import Surface, a_range, curve_at, fill_surface
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...evaluation.figures import Curve
from ...presentation.charts.chart import Chart
from ...presentation.charts.saddle import game_charts, tuning_charts
from ...presentation.display import Display
from ..charts.view import ChartView
from ..document.best_plan import add_best_plan, lacks_best_plan
from ..document.draft import StudyDraft
from ..jobs.background import Background, in_one_step
from ..widgets.basic import button
from ..widgets.layouts import column, panel, row, stretched
from .base import StrategyView
from .controls import slider

_STOPS = 400
_TUNING = "Look for the saddle: the rule picks the a that loses least, and nature the truth at which it loses most."
_GAME = (
    "Watch the two bounds meet: nature seeks the truths that are hardest to beat, and the rule answers them. Where "
    "they meet, no rule of this kind has a smaller worst loss (minimax)."
)
_NONE = "None of these strategies comes from a saddle point. Add one that does, or see Examples → Live."


class SaddleView(StrategyView):
    title = "Saddle point"

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft = draft
        self.search = button("Search for the best of all plans", partial(add_best_plan, draft))
        self.search.setToolTip("Adds it to the study's strategies")
        self.search.clicked.connect(partial(self._pick, None))
        draft.changed.connect(self._offer)
        self.surface, self.bounds, self.curve = ChartView(), ChartView(), ChartView()
        self.a = slider("Exploration a", self.refresh)
        self.a.setRange(0, _STOPS)
        self._drag_panel = panel(row(QLabel("Drag a"), self.a))
        self._surface: Background[Surface] = Background(self, self.refresh)
        self._dragged: Background[tuple[float, Curve]] = Background(self, self.refresh)
        self._centred_for: object = None
        self._resting_stop = 0
        heading = row(self.picker, None, self._drag_panel, self.search, grow=self._drag_panel)
        charts = stretched(row(self.surface, column(self.bounds, self.curve)), 3, 2)
        self.setLayout(column(heading, self.note, charts, grow=charts, margin=10))

    def showEvent(self, event: QShowEvent) -> None:
        self._offer()
        super().showEvent(event)

    def _offer(self) -> None:
        self.search.setVisible(self.isVisible() and lacks_best_plan(self._draft))

    def preference(self, strategy: StrategyResult) -> int:
        """A minimax game comes first, as its search shows more than a tuning does."""
        return strategy.design.game is not None

    def suits(self, strategy: StrategyResult) -> bool:
        return strategy.a is not None or strategy.design.game is not None

    def clear(self) -> None:
        super().clear()
        self._surface.forget()
        self.note.say(_NONE if self.result else "")

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        is_bather = strategy.a is not None
        self.curve.setVisible(is_bather)
        self._drag_panel.setVisible(is_bather)
        charts: tuple[Chart, Chart, Chart | None]
        if is_bather:
            self.note.say(_TUNING)
            charts = tuning_charts(result, display, strategy, *self._tuning_figures(result, strategy))
        else:
            self.note.say(f"{_GAME} {strategy.remark or ''}")
            charts = (*game_charts(result, display, strategy), None)
        for view, chart in zip((self.surface, self.bounds, self.curve), charts, strict=True):
            view.draw(chart)

    def _tuning_figures(
        self, result: Result, strategy: StrategyResult
    ) -> tuple[Surface | None, tuple[float, Curve] | None]:
        if not (strategy.a and (strategy.worst or result.is_final)):
            return None, None
        design, (low, high) = strategy.design, a_range(strategy)
        if design is not self._centred_for:
            self._centred_for, self._resting_stop = design, round(_STOPS * (strategy.a[-1] - low) / (high - low))
            with QSignalBlocker(self.a):
                self.a.setValue(self._resting_stop)
        a, dragged = low + (high - low) * self.a.value() / _STOPS, None
        if self.a.value() != self._resting_stop:
            work = in_one_step(lambda workers: (a, curve_at(result, strategy, a, workers)))
            dragged = self._dragged.get(design, a, work, dragging=True)
        return self._surface.get(design, None, partial(fill_surface, result, strategy)), dragged
