"""The tab that holds the live charts, sweeps and scenarios."""

from PySide6.QtWidgets import QTabWidget

from ...analysis.result import Result
from ...presentation.display import Scale
from ..document.draft import StudyDraft
from ..jobs.result_cache import ResultCache
from ..widgets.basic import named
from ..widgets.layouts import column
from .base import View
from .each_setting import EachSettingView
from .scenarios import ScenariosView
from .sweep import SweepView


class WhatIfView(View):
    title = "What if"

    def __init__(self, draft: StudyDraft, cache: ResultCache) -> None:
        super().__init__()
        self._pages = (EachSettingView(draft), SweepView(draft), ScenariosView(draft, cache))
        self.each_setting, self.sweep, self.scenarios = self._pages
        self.pages = named(QTabWidget(documentMode=True), "Kind of question")
        for page in self._pages:
            self.pages.addTab(page, page.title)
        self.setLayout(column(self.pages))

    def present(self, result: Result | None, scale: Scale) -> None:
        self.result = result
        for page in self._pages:
            page.present(result, scale)

    def forget(self) -> None:
        super().forget()
        self.pages.setCurrentIndex(0)

    def refresh(self) -> None:
        """Nothing to do: each page draws itself when it is shown."""
