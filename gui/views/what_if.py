"""The tab that holds sweeps and scenarios."""

from PySide6.QtWidgets import QTabWidget

from ...analysis.result import Result
from ..draft import StudyDraft
from ..layouts import column
from ..result_cache import ResultCache
from .base import View
from .scenarios import ScenariosView
from .sweep import SweepView


class WhatIfView(View):
    title = "What if"

    def __init__(self, draft: StudyDraft, cache: ResultCache) -> None:
        super().__init__()
        self.sweep, self.scenarios = SweepView(draft), ScenariosView(draft, cache)
        self.pages = QTabWidget(documentMode=True)
        for page in (self.sweep, self.scenarios):
            self.pages.addTab(page, page.title)
        self.setLayout(column(self.pages))

    def present(self, result: Result | None, standard_units: bool) -> None:
        self.result = result
        for page in (self.sweep, self.scenarios):
            page.present(result, standard_units)

    def refresh(self) -> None:
        """Each page sees to itself."""
