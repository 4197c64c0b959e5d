"""Pinned studies beside the present one."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from ...analysis.result import Progress, Result
from ...analysis.run import run_live
from ...presentation.display import Display
from ...presentation.scenarios import scenario_chart, scenario_table
from ...study import limits
from ...study.reshaping import unused_name
from ..charts.view import ChartView
from ..document.draft import StudyDraft
from ..jobs.background import Background
from ..jobs.result_cache import ResultCache
from ..widgets.basic import Text, button, named
from ..widgets.layouts import column, panel, row, stretched
from ..widgets.table_view import TableView
from ..widgets.tick_list import TickBoxes
from .base import View


class ScenariosView(View):
    title = "Scenarios"

    def __init__(self, draft: StudyDraft, cache: ResultCache) -> None:
        super().__init__()
        self._draft, self._cache = draft, cache
        self.chart, self.table = ChartView(), TableView("What differs")
        self.names = named(QListWidget(), "Scenarios")
        self.names.setItemDelegate(TickBoxes(self))
        self.pin_button = button("Pin the present", self.pin)
        self.restore_button, self.delete_button = button("Restore", self.restore), button("Delete", self.delete)
        self._pending: Background[Progress | Result] = Background(self, self.refresh)
        hint = Text("Pin, change anything, and compare. Untick a scenario to hide it; double-click to rename.", "faint")
        side = panel(column(self.pin_button, self.names, row(self.restore_button, self.delete_button), hint))
        side.setFixedWidth(self.fontMetrics().averageCharWidth() * 30)
        main = stretched(column(self.chart, self.table), 2, 1)
        self.setLayout(row(side, main, grow=main, margin=6))
        self.names.itemChanged.connect(self._edited)
        self.names.currentRowChanged.connect(self._enable)
        draft.changed.connect(self._list)

    def pin(self) -> None:
        scenarios = self._draft.get(("scenarios",)) or []
        if self._draft.study and len(scenarios) < limits.SCENARIOS:
            pinned = {"name": unused_name("Scenario", scenarios), "study": self._draft.settings}
            self._draft.set(("scenarios",), [*scenarios, pinned], merge=False)

    def restore(self) -> None:
        pinned = self._draft.get(("scenarios", self.names.currentRow(), "study"))
        self._draft.replace(self._draft.with_settings(pinned))

    def delete(self) -> None:
        kept = [
            each for index, each in enumerate(self._draft.document["scenarios"]) if index != self.names.currentRow()
        ]
        self._draft.set(("scenarios",), kept or None, merge=False)

    def draw(self, result: Result, display: Display) -> None:
        shown = [(each.name, self._cache.get(each.study)) for each in result.study.scenarios if not each.hidden]
        results = [("Now", result), *((name, found) for name, found in shown if found)]
        self.chart.draw(scenario_chart(results, display))
        self.table.fill(scenario_table(results))
        waiting = [each.study for each in result.study.scenarios if not each.hidden and not self._cache.get(each.study)]
        if not (waiting and result.is_final):  # one job at a time leaves the window its core
            self._pending.forget()
        else:
            found = self._pending.get(self, waiting[0].inputs, partial(run_live, waiting[0]))
            if isinstance(found, Result):
                self._cache.put(found)
                self.refresh()

    def _list(self) -> None:
        wanted = [(each["name"], not each.get("hidden")) for each in self._draft.get(("scenarios",)) or []]
        items = map(self.names.item, range(self.names.count()))
        if wanted != [(item.text(), item.checkState() == Qt.CheckState.Checked) for item in items]:
            with QSignalBlocker(self.names):
                while self.names.count() > len(wanted):
                    self.names.takeItem(self.names.count() - 1)
                for index, (name, is_shown) in enumerate(wanted):
                    item = self.names.item(index) or QListWidgetItem(self.names)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsUserCheckable)
                    item.setText(name)
                    item.setCheckState(Qt.CheckState.Checked if is_shown else Qt.CheckState.Unchecked)
                self.names.setCurrentRow(len(wanted) - 1)
        self.pin_button.setEnabled(self._draft.study is not None and len(wanted) < limits.SCENARIOS)
        self._enable()

    def _enable(self) -> None:
        for each in (self.restore_button, self.delete_button):
            each.setEnabled(self.names.currentRow() >= 0)

    def _edited(self, item: QListWidgetItem) -> None:
        key = ("scenarios", self.names.row(item))
        name = item.text().strip()[: limits.NAME_LENGTH] or self._draft.get(key)["name"]
        self._draft.set(
            key,
            self._draft.get(key) | {"name": name, "hidden": item.checkState() != Qt.CheckState.Checked},
            merge=False,
        )
        self._list()
