"""The verdict of the real experiment."""

from ...analysis.result import Result
from ...monitoring.following import Following
from ...monitoring.verdict import Verdict, verdict_of
from ...presentation.display import Display
from ...presentation.verdicts import (
    basis_text,
    gap_reasons,
    holdback_text,
    interval_chart,
    lifts_table,
    verdict_headlines,
    worth_text,
)
from ..charts.view import ChartView
from ..jobs.background import Background, in_one_step
from ..widgets.basic import Notes, Text
from ..widgets.cards import Cards
from ..widgets.layouts import column, panel
from ..widgets.table_view import TableView
from .base import View
from .real_log import RealLog

_NO_LOG = "No results yet. Log them in Run, and the winner and each arm's lift will appear here."
_MOST_ROWS = 5


class ResultView(View):
    """Shows what `kbandit conclude` prints."""

    title = "Result"

    def __init__(self) -> None:
        super().__init__()
        self.verdict: Verdict | None = None
        self._log = RealLog(self, self.refresh)
        self._verdict: Background[Verdict] = Background(self, self.refresh)
        self.answer, self.cards, self.note, self.cautions = Text(tone="answer"), Cards(), Text(tone="faint"), Notes()
        self.chart, self.table = ChartView(), TableView("Each arm's lift")
        self._figures = panel(column(self.chart, self.table, self.note, grow=self.chart))
        layout = column(self.answer, self.cards, self._figures, self.cautions, grow=self._figures, margin=10)
        layout.addStretch(0)
        self.setLayout(layout)

    def clear(self) -> None:
        super().clear()
        self.verdict = None
        self.answer.say("")
        self.cautions.list(())
        self.cards.fill(())
        self._figures.hide()

    def draw(self, result: Result, display: Display) -> None:
        following = self._log.following(result)
        if following and (verdict := self._verdict_of(following)):
            self._show(verdict, display)
            return
        self.clear()
        self.answer.say((self._log.failure or self._verdict.failure or "Working…") if result.study.log else _NO_LOG)

    def _verdict_of(self, following: Following) -> Verdict | None:
        return self._verdict.get(following, None, in_one_step(lambda _: verdict_of(following)))

    def _show(self, verdict: Verdict, display: Display) -> None:
        self.verdict, chart = verdict, interval_chart(verdict, display.is_relative)
        self.answer.say(verdict.answer)
        self.cards.fill(verdict_headlines(verdict))
        self._figures.setVisible(chart is not None)
        self.chart.draw(chart)
        self.table.fill(lifts_table(verdict))
        self.table.fit_height(_MOST_ROWS)
        about = f"Under “{verdict.rule}”. All the intervals hold together, 19 times in 20."
        self.note.say(" ".join(filter(None, [about, basis_text(verdict), worth_text(verdict), holdback_text(verdict)])))
        self.cautions.list([*gap_reasons(verdict), *verdict.warnings])
