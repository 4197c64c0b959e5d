"""One strategy as a plan to carry out."""

from collections.abc import Callable

from PySide6.QtWidgets import QTabWidget

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...presentation.display import Display
from ...presentation.text.headlines import headlines, loss_meaning, opening_text, standing_text
from ..document.draft import StudyDraft
from ..report.saver import DATES, save_report
from ..widgets.basic import Notes, Text, button, named
from ..widgets.cards import Cards
from ..widgets.layouts import column, row
from .base import StrategyView
from .offers import Offers
from .plan_pages import EndingsPage, GuardrailsPage, MapPage, StepsPage


class PlanView(StrategyView):
    """What to set and when, what it may cost, and pages with the details."""

    title = "Plan"

    def __init__(self, draft: StudyDraft, lock: Callable[[Result, StrategyResult], None]) -> None:
        super().__init__()
        self._lock = lock
        self.opening, self.cards, self.meaning = Text(" ", "answer"), Cards(), Text(tone="faint")
        self.note, self.cautions = Text(tone="faint"), Notes()
        self.offers = Offers()
        self.offers.taken.connect(lambda offer: draft.replace(offer.applied(draft.document)))
        self.save_dates, self.lock = button("Save dates…", self._save_dates), button("Lock this plan", self._lock_shown)
        self.save_dates.setToolTip("The recommended or locked plan's, as an .ics file that any calendar can import")
        self.lock.setToolTip("Store the rule in the study, so that its advice can never change")
        self.steps, self.endings = StepsPage(self.refresh), EndingsPage(self.refresh)
        self.guardrails, self.map = GuardrailsPage(self.refresh), MapPage(self.refresh)
        self._pages = (self.steps, self.endings, self.guardrails, self.map)
        self.pages = named(QTabWidget(documentMode=True), "The plan's details")
        for page in self._pages:
            self.pages.addTab(page, page.title)
        self.pages.currentChanged.connect(self.refresh)
        heading = row(self.picker, self.note, self.save_dates, self.lock, grow=self.note)
        parts = (heading, self.opening, self.cards, self.meaning, self.pages, self.offers, self.cautions)
        self.setLayout(column(*parts, grow=self.pages, margin=10))

    def forget(self) -> None:
        super().forget()
        self.pages.setCurrentIndex(0)

    def clear(self) -> None:
        super().clear()
        for page in self._pages:
            page.clear()
        self.opening.setText(" ")
        self.note.say(" ")
        self.cards.blank()
        self.cautions.list(())
        self.offers.clear()
        self.save_dates.setEnabled(False)
        self.lock.setEnabled(False)

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        self.note.say(standing_text(result, strategy))
        self.opening.setText(opening_text(strategy, result.units))
        self.cards.fill(headlines(result, display, strategy), result.is_final)
        self.meaning.say(loss_meaning(result, display) if self.cards.headlines else "")
        none_will_do = result.is_final and result.ranking and not result.best
        self.cautions.list(
            [*([result.answer] if none_will_do else strategy.breaks), *strategy.warnings, *result.warnings]
        )
        self.offers.offer(result, display, is_shown=strategy.design is result.lead.design)
        self.save_dates.setVisible(result.units.timetable is not None)
        self.save_dates.setEnabled(result.is_final and strategy.design is result.lead.design)
        self.lock.setVisible(result.study.plan is None)
        self.lock.setEnabled(result.is_final)
        for index, page in enumerate(self._pages):
            if (suits := page.suits(result, strategy)) != self.pages.isTabVisible(index):
                self.pages.setTabVisible(index, suits)
        if (page := self._pages[self.pages.currentIndex()]).suits(result, strategy):
            page.draw(result, display, strategy)

    def _save_dates(self) -> None:
        if self.result:
            save_report(self, self.result, DATES)

    def _lock_shown(self) -> None:
        if self.result and self.strategy:
            self._lock(self.result, self.strategy)
