"""What every tab does."""

from typing import ClassVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...presentation.display import Display, Scale
from ..charts.view import ChartView
from ..widgets.basic import Text, named, narrow_combo, set_entries
from ..widgets.table_view import TableView
from .controls import NumberBox


class View(QWidget):
    """Draws the latest result, but only while it can be seen."""

    title: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        self.result: Result | None = None
        self.awaited = ""
        """If set, it is said in place of anything that is made from the log."""
        self._scale: Scale = "own"

    def present(self, result: Result | None, scale: Scale) -> None:
        if scale != self._scale:
            self._clear_numbers()  # they were typed in other units
        self.result, self._scale = result, scale
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        if self.result is None or self.awaited:
            self.clear()
        else:
            self.draw(self.result, Display.of(self.result, self._scale))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def draw(self, result: Result, display: Display) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        for chart in self.findChildren(ChartView):
            chart.draw(None)
        for table in self.findChildren(TableView):
            table.fill(None)

    def forget(self) -> None:
        """Another study is taking this one's place, and nothing that was chosen for this one may linger."""
        self.result = None
        self._clear_numbers()

    def _clear_numbers(self) -> None:
        for box in self.findChildren(NumberBox):
            box.clear()


class StrategyView(View):
    """A view of one strategy: the best, until the user picks another."""

    def __init__(self) -> None:
        super().__init__()
        self.picker = named(narrow_combo(30), "Strategy")
        self.note = Text()
        self.strategy: StrategyResult | None = None
        self._picked: str | None = None
        self.picker.currentTextChanged.connect(self._pick)

    def draw(self, result: Result, display: Display) -> None:
        offered = result.with_alternatives
        names, best = [each.name for each in offered], result.lead.name
        place = next((names.index(name) for name in (self._picked, best) if name in names), 0)
        is_new = set_entries(self.picker, names)
        if is_new or not (self._picked == self.picker.currentText() or self.picker.view().isVisible()):
            with QSignalBlocker(self.picker):
                self.picker.setCurrentIndex(place)
        self.strategy = offered[self.picker.currentIndex()]
        self.draw_strategy(result, display, self.strategy)

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        super().clear()
        self.note.say("")

    def forget(self) -> None:
        super().forget()
        self.strategy = self._picked = None

    def _pick(self, name: str | None) -> None:
        self._picked = name
        self.refresh()
