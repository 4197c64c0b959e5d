"""A simulated experiment or the real one, played look by look."""

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QComboBox, QLabel

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...monitoring.history import History, play
from ...monitoring.lock import followed
from ...presentation.charts.beliefs import belief_charts
from ...presentation.charts.dated_lead import dated_lead_chart
from ...presentation.charts.paths import allocation_chart, day_by_day, moment_text, path_chart
from ...presentation.display import Display
from ...strategies.prior_drafts import as_points
from ...study.file import strategy_document
from ..charts.view import ChartView
from ..document.draft import StudyDraft
from ..jobs.background import Background, in_one_step
from ..widgets.basic import Text, button, named
from ..widgets.layouts import column, panel, row, stretched
from .base import StrategyView
from .controls import NumberBox, TrueDifference, hard_difference, slider
from .prior_handles import PriorHandles
from .real_log import RealLog

_PLAY_MS, _FRAME_MS = 9000, (60, 700)
_SIMULATED = "Made-up outcomes, not your data. Press Play, and watch the belief (the posterior) close in on the truth."
_REAL = "Your own results, from the log in Run. Move the slider to see what was believed earlier."
_NO_LOG = "Nothing has been logged in Run yet."


def _usual_variance(result: Result) -> float:
    return result.study.variance_range(result.study.arms[-1])[1]


class PosteriorView(StrategyView):
    title = "Posterior"

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft, self._draws = draft, 0
        self.source = named(QComboBox(), "Which experiment")
        self.source.addItems(["A simulated experiment", "The real log"])
        self.source.currentIndexChanged.connect(self._switch)
        self._is_source_chosen = False
        self.guide, self._log, self._is_fresh = Text(" ", "faint"), RealLog(self, self.refresh), True
        self.belief, self.path, self.left, self.right = (ChartView() for _ in range(4))
        self.difference, self.variance = TrueDifference(self.refresh), NumberBox("True variance", self.refresh)
        self.batch, self.play = slider("Looks taken", self.refresh), button("Play", self._toggle)
        self.step = button("Step", lambda: self.batch.setValue(self.batch.value() + 1))
        self.edit_prior = button("Edit this prior", self._adopt_prior)
        self.handles = PriorHandles(self.belief, draft)
        self._hint = Text(tone="faint", wrap=False)
        self._variance_panel = panel(row(QLabel("and variance"), self.variance))
        self._history: Background[History] = Background(self, self.refresh)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.note.setMinimumHeight(self.note.fontMetrics().lineSpacing() + 2)
        self._truth = panel(row(self.difference, self._variance_panel, button("Another run", self._draw_again)))
        heading = row(self.source, self.picker, self.play, self.step, self.batch, grow=self.batch)
        controls = row(self._truth, None, self._hint, self.edit_prior)
        above, self._below = row(self.belief, self.path), panel(row(self.left, self.right))
        parts = (heading, self.guide, controls, self.note, above, self._below)
        self.setLayout(stretched(column(*parts, margin=10), 0, 0, 0, 0, 4, 3))

    def forget(self) -> None:
        super().forget()
        self._is_fresh, self._is_source_chosen = True, False

    def hideEvent(self, event: QHideEvent) -> None:
        if self._timer.isActive():
            self._toggle()

    def clear(self) -> None:
        super().clear()
        self.handles.show(None)

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        awaited = self._draft.awaited
        if not self._is_source_chosen and (has_log := bool(result.study.log or awaited)) != self.source.currentIndex():
            with QSignalBlocker(self.source):
                self.source.setCurrentIndex(has_log)
            self._is_fresh = True
        is_real = bool(self.source.currentIndex())
        self.guide.setText(_REAL if is_real else _SIMULATED)
        for widget in (self.picker, self._truth):
            widget.setVisible(not is_real)
        if is_real:
            following = None if awaited else self._log.following(result)
            strategy = result.lead if result.study.plan else followed(result)
            history = following.history if following else None
        else:
            history = self._played(result, display, strategy)
        if history:
            self._show(result, display, strategy, history)
        else:
            self.clear()
            self.note.say(awaited or (self._log.failure if result.study.log else _NO_LOG) if is_real else "")

    def _played(self, result: Result, display: Display, strategy: StrategyResult) -> History | None:
        units = result.units
        if not (strategy.outlook or result.is_final):
            return None
        difference = self.difference.value(result, display, hard_difference(strategy))
        usual = _usual_variance(result)
        variance = None if units.is_binary else min(max(self.variance.value_or(usual), usual / 1e6), usual * 1e6)
        self._variance_panel.setVisible(not units.is_binary)
        truth = (difference, variance, self._draws)
        work = in_one_step(lambda workers: play(result.study, strategy.policy, *truth, workers))
        return self._history.get(strategy.design, truth, work, dragging=True)

    def _show(self, result: Result, display: Display, strategy: StrategyResult, played: History) -> None:
        history, played = played, day_by_day(played)
        with QSignalBlocker(self.batch):
            self.batch.setRange(0, len(played.steps) - 1)
            if self._is_fresh:  # the real log opens at today, and a made-up one where there is first something to see
                has_prior = played.policy.traits.one_armed is not None
                self.batch.setValue(self.batch.maximum() if played.truth is None else int(not has_prior))
        self.strategy, self._is_fresh = strategy, False
        done, prior = self.batch.value(), strategy.design.prior
        self.note.say(moment_text(played, done))
        self.path.draw(dated_lead_chart(history) if history.dates else path_chart(played, done))
        charts = belief_charts(played, done, display, prior)
        one_armed = len(charts) > 1
        shown = charts if one_armed else (*charts, None if history.dates else allocation_chart(played, done), None)
        for view, chart in zip((self.belief, self.left, self.right), shown, strict=True):
            view.setVisible(chart is not None)
            view.draw(chart)
        self._below.setVisible(shown[1] is not None)
        is_editable = (
            one_armed and strategy.bayes_risk is not None and result.study == self._draft.study and not strategy.locked
        )
        places = (index for index, each in enumerate(result.study.strategies) if each == strategy.settings)
        key = next((("strategies", index, "prior") for index in places if is_editable), None)
        self.handles.show(key, display.difference, charts[0].heat is not None, _usual_variance(result))
        draggable = any(handle.isVisible() for handle in self.handles.handles)
        self._hint.say("Drag ◇ to edit the prior" if draggable else "")
        self.edit_prior.setVisible(one_armed and prior is not None and not draggable)

    def _adopt_prior(self) -> None:
        """Adds a Bayes strategy whose prior is this one's, as points that can be dragged."""
        result, strategy = self.result, self.strategy
        if result and strategy and strategy.design.prior:
            own = {"kind": "bayes", "name": "My prior", "prior": as_points(strategy.design.prior, result.study)}
            self._picked = "My prior"
            self._draft.set(
                ("strategies",), [*(strategy_document(each.settings) for each in result.strategies), own], reshape=True
            )

    def _switch(self) -> None:
        self._is_fresh = self._is_source_chosen = True
        self.refresh()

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
