"""One simulated experiment, played batch by batch."""

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLabel

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...monitoring.history import History, play
from ...presentation.belief_charts import belief_charts
from ...presentation.display import Display
from ...presentation.path_charts import allocation_chart, path_chart
from ...strategies.prior_drafts import as_points
from ...study.file import strategy_document
from ..background import Background, in_one_step
from ..charts.view import ChartView
from ..draft import StudyDraft
from ..layouts import column, panel, row, stretched
from ..widgets import Text, button
from .base import StrategyView
from .controls import NumberBox, slider, true_difference
from .prior_handles import PriorHandles

_PLAY_MS, _FRAME_MS = 9000, (60, 700)


class PosteriorView(StrategyView):
    title = "Posterior"

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft, self._draws = draft, 0
        self._strategy: StrategyResult | None = None
        self.belief, self.path, self.left, self.right = (ChartView() for _ in range(4))
        self.difference, self.variance = (
            NumberBox("True difference", self.refresh),
            NumberBox("True variance", self.refresh),
        )
        self.batch, self.play = slider("Batches done", self.refresh), button("Play", self._toggle)
        self.step = button("Step", lambda: self.batch.setValue(self.batch.value() + 1))
        self.edit_prior = button("Edit this prior", self._adopt_prior)
        self.handles = PriorHandles(self.belief, draft)
        self._hint = Text(tone="faint", wrap=False)
        self._variance_panel = panel(row(QLabel("and variance"), self.variance))
        self._history: Background[History] = Background(self, self.refresh)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.note.setMinimumHeight(self.note.fontMetrics().lineSpacing() + 2)
        truth = row(
            self.picker,
            QLabel("True difference"),
            self.difference,
            self._variance_panel,
            None,
            self._hint,
            self.edit_prior,
        )
        controls = row(self.play, self.step, self.batch, button("Another run", self._draw_again), grow=self.batch)
        above, below = row(self.belief, self.path), row(self.left, self.right)
        self.setLayout(stretched(column(truth, controls, self.note, above, below, margin=6), 0, 0, 0, 5, 3))

    def hideEvent(self, event: QHideEvent) -> None:
        if self._timer.isActive():
            self._toggle()

    def clear(self) -> None:
        super().clear()
        self.handles.show(None)

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        self._strategy, units, typical = strategy, result.units, strategy.figures.distribution
        if not (typical or result.is_final):
            self.clear()
            return
        difference = true_difference(self.difference, result, display, typical.difference if typical else 0)
        usual = result.study.variance_range(result.study.arms[-1])[1]
        variance = None if units.is_binary else min(max(self.variance.value_or(usual), usual / 1e6), usual * 1e6)
        self._variance_panel.setVisible(not units.is_binary)
        truth = (difference, variance, self._draws)
        played = self._history.get(
            strategy.design,
            truth,
            in_one_step(lambda workers: play(result.study, strategy.policy, *truth, workers)),
            dragging=True,
        )
        if played is None:
            self.clear()
            return
        with QSignalBlocker(self.batch):
            self.batch.setRange(0, len(played.steps) - 1)
        done, prior = self.batch.value(), strategy.design.prior
        self.note.say(f"{f'After batch {done}' if done else 'At the start'}: {played.reason(done)}")
        self.path.draw(path_chart(played, done))
        charts = belief_charts(played, done, display, prior)
        self.right.setVisible(one_armed := len(charts) > 1)
        shown = charts if one_armed else (*charts, allocation_chart(played, done), None)
        for view, chart in zip((self.belief, self.left, self.right), shown, strict=True):
            view.draw(chart)
        is_editable = (
            one_armed and strategy.bayes_risk is not None and result.study == self._draft.study and not strategy.locked
        )
        key = ("strategies", strategy.colour, "prior") if is_editable else None
        self.handles.show(key, display.difference, charts[0].heat is not None, usual)
        draggable = any(handle.isVisible() for handle in self.handles.handles)
        self._hint.say("Drag ◇ to edit the prior" if draggable else "")
        self.edit_prior.setVisible(one_armed and prior is not None and not draggable)

    def _adopt_prior(self) -> None:
        """Adds a Bayes strategy whose prior is this one's, as points that can be dragged."""
        result, strategy = self.result, self._strategy
        if result and strategy and strategy.design.prior:
            own = {"kind": "bayes", "name": "My prior", "prior": as_points(strategy.design.prior, result.study)}
            self._picked = "My prior"
            self._draft.set(
                ("strategies",), [*(strategy_document(each.settings) for each in result.strategies), own], reshape=True
            )

    def _draw_again(self) -> None:
        self._draws += 1
        self.refresh()

    def _toggle(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
        else:
            if self.batch.value() == self.batch.maximum():
                self.batch.setValue(0)
            self._timer.start(min(max(_PLAY_MS // max(self.batch.maximum(), 1), _FRAME_MS[0]), _FRAME_MS[1]))
        self.play.setText("Pause" if self._timer.isActive() else "Play")

    def _advance(self) -> None:
        self.batch.setValue(self.batch.value() + max(self.batch.maximum() * _FRAME_MS[0] // _PLAY_MS, 1))
        if self.batch.value() == self.batch.maximum():
            self._toggle()
