"""The verdict of the real experiment."""

from collections.abc import Callable

from ...analysis.result import Result
from ...monitoring.following import Following
from ...monitoring.verdict import Verdict, verdict_of
from ...monitoring.verdict_text import headline_lift
from ...presentation.charts.chart import Chart
from ...presentation.charts.periods import period_chart
from ...presentation.display import Display
from ...presentation.tables.metrics import metrics_table, metrics_text
from ...presentation.text.amendments import amendment_text
from ...presentation.text.holds import answer_text
from ...presentation.verdicts import (
    assumptions_text,
    basis_text,
    gap_reasons,
    holdback_text,
    plain_lead_text,
    result_table,
    runner_up_text,
    uncounted_text,
    verdict_headlines,
    worth_text,
)
from ..charts.view import ChartView
from ..jobs.background import Background, in_one_step
from ..widgets.basic import Notes, Text, button
from ..widgets.cards import Cards
from ..widgets.layouts import column, panel, row
from ..widgets.table_view import TableView
from ..wording import in_window_words
from .base import View
from .real_log import RealLog

_NO_LOG = "No results yet. Log them in Run, and the winner and each arm's lift will appear here."
_MOST_ROWS, _MOST_METRIC_ROWS = 8, 12

_Found = tuple[Verdict, dict[str, Chart]]
"""With the lift by period of each arm that has one."""


class ResultView(View):
    """Shows what `kbandit conclude` prints."""

    title = "Result"

    def __init__(self, amend: Callable[[], None]) -> None:
        super().__init__()
        self.verdict: Verdict | None = None
        self._log = RealLog(self, self.refresh)
        self._verdict: Background[_Found] = Background(self, self.refresh)
        self.answer, self.cards, self.note, self.cautions = Text(tone="answer"), Cards(), Text(tone="faint"), Notes()
        self.table, self.reading = TableView("Each arm's lift"), Text()
        self.periods, self.amendments, self.amend = ChartView(), Notes("amendments", "plain"), button("Amend…", amend)
        self._period_charts: dict[str, Chart] = {}
        self._figures = panel(column(self.table, self.reading, self.note))
        heading = row(self.answer, self.amend, grow=self.answer)
        layout = column(
            heading,
            self.cards,
            self._figures,
            self.periods,
            self.amendments,
            self.cautions,
            margin=10,
        )
        self.table.selectionModel().currentRowChanged.connect(lambda index: self._draw_periods(index.row()))
        layout.setStretchFactor(self.periods, 1000)
        layout.addStretch(1)  # takes the spare room while there is no chart
        self.setLayout(layout)

    def clear(self) -> None:
        super().clear()
        self.verdict = None
        self.answer.say(self.awaited)
        self.amend.hide()
        self.amendments.list(())
        self.cautions.list(())
        self.cards.fill(())
        self._figures.hide()
        self.periods.hide()

    def draw(self, result: Result, display: Display) -> None:
        following = self._log.following(result)
        if following and (found := self._verdict.get(following, None, in_one_step(lambda _: _found(following)))):
            verdict, self._period_charts = found
            self._show(verdict, display)
            return
        self.clear()
        failure = in_window_words(self._log.failure or self._verdict.failure)
        self.answer.say((failure or "Working…") if result.study.log else _NO_LOG)

    def _show(self, verdict: Verdict, display: Display) -> None:
        self.verdict = verdict
        self.answer.say(answer_text(verdict, beside_figures=True))
        self.amend.setVisible(bool(verdict.holds))
        self.cards.fill(verdict_headlines(verdict))
        self._figures.show()
        self.table.fill(metrics_table(verdict) if verdict.metrics else result_table(verdict, display.is_relative))
        self.table.fit_height(_MOST_METRIC_ROWS if verdict.metrics else _MOST_ROWS)
        if bad := [
            at for at, each in enumerate(self.table.table.whiskers) if each and each.limit is not None and each.side < 0
        ]:
            self.table.scrollTo(self.table.model().index(bad[0], 0))  # a broken guard is never out of sight
        self.reading.say(
            " ".join(filter(None, [runner_up_text(verdict), plain_lead_text(verdict), holdback_text(verdict)]))
        )
        about = [metrics_text(verdict), basis_text(verdict)] if verdict.metrics else []
        hint = "Click an arm for its lift over time." * (len(self._period_charts) > 1)
        self.note.say(
            " ".join(
                filter(None, [*about, uncounted_text(verdict), assumptions_text(verdict), worth_text(verdict), hint])
            )
        )
        if verdict.winner and not verdict.metrics:  # among many arms, the winner is never out of sight
            self.table.scrollTo(self.table.model().index(verdict.history.winner or 0, 0))
        self._draw_periods(self.table.currentIndex().row())
        self.amendments.list(map(amendment_text, reversed(verdict.amendments)))
        self.cautions.list([*gap_reasons(verdict), *map(in_window_words, verdict.warnings)])

    def _draw_periods(self, place: int) -> None:
        """For the arm in this row of the table or, without one, the arm that the answer is about."""
        if verdict := self.verdict:
            history, lifts = verdict.history, verdict.lifts
            place -= not verdict.metrics  # the first arm has a row only in the table of arms
            lift = lifts[place % len(lifts)] if place >= 0 else headline_lift(history.units, history.winner, lifts)
            self.periods.setVisible(lift.arm in self._period_charts)
            self.periods.draw(self._period_charts.get(lift.arm))


def _found(following: Following) -> _Found:
    verdict = verdict_of(following)
    charts = {lift.arm: period_chart(verdict.history, arm) for arm, lift in enumerate(verdict.lifts, 1)}
    return verdict, {name: chart for name, chart in charts.items() if chart}
