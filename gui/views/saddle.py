"""The search for a saddle point, while it runs."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel

from ...analysis.bather_surface import Surface, a_range, curve_at, fill_surface
from ...analysis.closing import Closing, close_in
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...evaluation.figures import Curve
from ...presentation.charts.chart import Chart
from ...presentation.charts.saddle import closing_charts, game_charts, is_bounded, tuning_charts
from ...presentation.display import Display
from ...strategies import strategies_of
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
_CLOSING = (
    "The best of all plans lies between two bounds: this plan's worst case, and what no plan can beat against the "
    "truths that are hardest to tell apart (the worst prior)."
)
_KNOWN_LEVEL = " This bound lets a plan know the arms' common level, so the best plan is well above it."
_UNBOUNDED = "No bound over all plans applies to this strategy in this study."
_BACK = "Back to the plan"
_NO_WORST = "This study asks for no worst case."


class SaddleView(StrategyView):
    title = "Saddle point"

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft = draft
        self.search = button("Search for the best of all plans", self._search)
        self.other = button("The paper's rule", lambda: self._pick(self._other_name))
        self._other_name: str | None = None
        self.search.setToolTip("Adds it to the study's strategies")
        draft.changed.connect(self._offer)
        self.surface, self.bounds, self.curve = ChartView(), ChartView(), ChartView()
        self.a = slider("Exploration a", self.refresh)
        self.a.setRange(0, _STOPS)
        self._drag_panel = panel(row(QLabel("Drag a"), self.a))
        self._surface: Background[Surface] = Background(self, self.refresh)
        self._dragged: Background[tuple[float, Curve]] = Background(self, self.refresh)
        self._closing: Background[Closing] = Background(self, self.refresh)
        self._centred_for: object = None
        self._resting_stop = 0
        heading = row(self.picker, self.other, None, self._drag_panel, self.search, grow=self._drag_panel)
        self._side = panel(column(self.bounds, self.curve))
        charts = stretched(row(self.surface, self._side), 3, 2)
        self.setLayout(column(heading, self.note, charts, grow=charts, margin=10))

    def showEvent(self, event: QShowEvent) -> None:
        self._offer()
        super().showEvent(event)

    def _offer(self) -> None:
        self.search.setVisible(self.isVisible() and lacks_best_plan(self._draft))

    def _search(self) -> None:
        add_best_plan(self._draft)
        study = self._draft.last_valid
        self._pick(strategies_of(study)[-1].title(study))

    def clear(self) -> None:
        super().clear()
        self._surface.forget()
        self._closing.forget()
        self.other.hide()

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        is_bather = strategy.a is not None
        self.curve.setVisible(is_bather)
        self._side.setVisible(is_bather or bool(strategy.design.game) or result.study.analysis.worst_case)
        self._drag_panel.setVisible(is_bather)
        self._offer_other(result, strategy)
        charts: tuple[Chart | None, ...]
        if is_bather:
            self.note.say(_TUNING)
            charts = tuning_charts(result, display, strategy, *self._tuning_figures(result, strategy))
        elif strategy.design.game:
            self.note.say(f"{_GAME} {strategy.remark or ''}")
            charts = (*game_charts(result, display, strategy), None)
        else:
            charts = (*self._closing_charts(result, display, strategy), None)
        for view, chart in zip((self.surface, self.bounds, self.curve), charts, strict=True):
            view.draw(chart)

    def _offer_other(self, result: Result, shown: StrategyResult) -> None:
        """From the plan in use to a paper's rule, if the study has one, and back from anywhere else."""
        is_plan, has_known_arm = shown.name == result.lead.name, result.study.arms[0].is_known
        papers = [each for each in result.strategies if (each.a or each.design.game) and each.name != shown.name]
        paper = min(papers, key=lambda each: bool(each.a) == has_known_arm, default=None) if is_plan else None
        self._other_name = paper.name if paper else None
        self.other.setVisible(bool(paper) or not is_plan)
        self.other.setText(("Show Bather's rule" if paper.a else "Show the minimax rule") if paper else _BACK)

    def _closing_charts(self, result: Result, display: Display, strategy: StrategyResult) -> tuple[Chart, Chart | None]:
        study, closing = result.study, None
        if strategy.worst:
            closing = self._closing.get(study, (strategy.name, strategy.locked), partial(close_in, study, strategy))
        closing = closing or Closing()
        if not study.analysis.worst_case:
            self.note.say(_NO_WORST)
        elif closing.is_done and not is_bounded(result, strategy, closing):
            self.note.say(_UNBOUNDED)
            self._side.hide()
        else:
            knows_level = len(study.arms) > 2 and strategy.assumes_steady(study)
            self.note.say(self._closing.failure or _CLOSING + _KNOWN_LEVEL * knows_level)
        losses, bounds = closing_charts(result, display, strategy, closing)
        return losses, bounds if strategy.worst else None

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
