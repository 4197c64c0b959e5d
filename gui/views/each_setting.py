"""The loss against each setting, in small charts that follow every edit."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QSizePolicy

from ...analysis.assess import Solved
from ...analysis.result import Result
from ...errors import InputError
from ...presentation.display import Display
from ...presentation.what_if import Panel, meaning_text, measure_labels, panels, taken_text, value_near
from ...study.file import parse_study
from ...whatif.live import NO_WORST_CASE, Question, like_for_like, what_if_live
from ...whatif.nearby import WhatIf
from ..charts.view import ChartView
from ..document.draft import StudyDraft
from ..jobs.background import Background
from ..widgets.basic import Text, named, narrow_combo, plain_tip, set_entries
from ..widgets.cards import CardFrame
from ..widgets.layouts import column, panel, row
from .base import View

_KEPT = 120  # plans: the last three what-ifs or so, which makes Undo quick
_WORKING = "Working out what matters most…"
_HINT = "The large dot is today's value. Click another to take it."
_LOCKED_HINT = "The large dot is the locked plan."
_DOTTED = " Dotted: the loss scaled to today's number of items."
_LOCKED = "The plan is locked, so that was not taken. Study → Amend changes its length or arms, and Unlock all else."


class _SmallChart(ChartView):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # it scrolls the page; five points need no zoom


class Card(CardFrame):
    """One setting's chart and its caption."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # equal sizes, whatever they say
        self.setMinimumHeight(12 * self.fontMetrics().lineSpacing())
        self.chart, self.caption = _SmallChart(), Text(" ", "faint")
        self.chart.setMinimumWidth(120)
        self.chart.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self.caption.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        layout = column(self.chart, self.caption, grow=self.chart, margin=3)
        layout.setSpacing(0)
        self.setLayout(layout)

    def fill(self, shown: Panel) -> None:
        old, new = self.chart.chart, shown.chart
        if not old or (old.marks, old.x_ticks, old.y_range) != (new.marks, new.x_ticks, new.y_range):
            self.chart.draw(new)  # most frames change one card, and drawing takes the GIL from the job
        self.caption.setText(shown.caption)
        self.caption.setToolTip(shown.caption and plain_tip(shown.caption))

    def blank(self) -> None:
        """Keeps the frame while its figures are worked out again."""
        if (old := self.chart.chart) and old.marks:
            self.chart.draw(replace(old, lines=(), marks=()))
        self.caption.clear()


class EachSettingView(View):
    title = "Each setting"

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft, self._solved = draft, Solved(_KEPT)
        self.found: WhatIf | None = None
        self.cards: dict[str, Card] = {}
        self._placed: list[str] = []
        self._work: Background[WhatIf] = Background(self, self.refresh, lambda found: found.has_a_line)
        self.answer, self.meaning, self.hint = Text(" ", "answer"), Text(" ", "faint"), Text(" ", "faint")
        self.status = Text()
        self.measure = named(narrow_combo(20), "What the charts show")
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        area = named(QScrollArea(widgetResizable=True), "A chart for each setting")
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setWidget(cards := panel(self._grid))
        for widget in (cards, area.viewport()):
            widget.setAutoFillBackground(False)
        heading = row(self.meaning, self.measure, grow=self.meaning)
        self.setLayout(column(self.answer, heading, area, self.status, self.hint, grow=area, margin=10))
        self.measure.currentIndexChanged.connect(self.refresh)
        draft.changed.connect(self._edited)

    def clear(self) -> None:
        self._work.forget()
        self._blank(" ")

    def hideEvent(self, event: QHideEvent) -> None:
        if self._work.runner.is_running:  # the view in its place needs the cores
            self.clear()

    def draw(self, result: Result, display: Display) -> None:
        labels = measure_labels(result.units)
        set_entries(self.measure, list(labels.values()), self.measure.currentText())
        is_current = self._draft.study and self._draft.study.inputs == result.study.inputs
        if not (is_current and (question := Question.of(result))):
            self.clear()
            self.answer.setText(_WORKING if result.study.analysis.worst_case else f"{NO_WORST_CASE}.")
            return
        found = self._work.get(self, question, partial(what_if_live, result, is_watched=True, solved=self._solved))
        if not found or (found.fraction < 1 and not found.has_a_line):  # drawing bare frames would delay the first line
            self._blank(self._work.failure or _WORKING)
            return
        self.found, measure = found, list(labels)[self.measure.currentIndex()]
        shown = panels(found, display, measure)
        self._place([each.setting for each in shown])
        for each in shown:
            self.cards[each.setting].fill(each)
        is_pending = any(each.is_pending for each in found.points)
        self.answer.setText(_WORKING if is_pending else found.answer + " Refining…" * (found.fraction < 1))
        self.meaning.setText(meaning_text(found, display, measure))
        is_dotted = any(len(each.chart.lines) > 1 for each in shown)
        self.hint.setText(
            (_LOCKED_HINT if result.study.plan else _HINT) + result.units.item.put_in(_DOTTED) * is_dotted
        )

    def take(self, name: str, x: float, _: float = 0) -> None:
        """Give the study the value that is drawn nearest to `x`, as one step of its history."""
        study = self._draft.study
        if not (study and self.found and (varied := self.found.settings.get(name))):
            return
        if (value := value_near(varied, x)) == varied.today:
            return
        if study.plan:
            self._say(_LOCKED)
            return
        try:
            document = self._draft.with_settings(like_for_like(self._draft.settings, study, name, value))
            changed = parse_study(document)
        except InputError as error:
            self._say(f"That was not taken: {error}.")
            return
        self._draft.replace(document)
        self._say(taken_text(varied, value, study, changed))

    def _say(self, status: str) -> None:
        self.status.say(status)
        self.hint.setVisible(not status)

    def _edited(self) -> None:
        """The window keeps the old result on show for a moment, but nobody may click on that."""
        self._say("")
        if self.found and not (self._draft.study and self._draft.study.inputs == self.found.study.inputs):
            self.clear()

    def _blank(self, answer: str) -> None:
        self.found = None
        self.answer.setText(answer)
        self.meaning.setText(" ")
        for card in self.cards.values():
            card.blank()

    def _place(self, names: list[str]) -> None:
        if names == self._placed:
            return
        for name in self._placed:
            self._grid.removeWidget(self.cards[name])
            self.cards[name].hide()
        self._placed, across = names, 2 if len(names) <= 4 else 3 if len(names) <= 6 else 4
        for place, name in enumerate(names):
            if name not in self.cards:
                self.cards[name] = Card()
                self.cards[name].chart.clicked.connect(partial(self.take, name))
            self._grid.addWidget(self.cards[name], *divmod(place, across))
            self.cards[name].show()
