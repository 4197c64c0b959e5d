"""What every tab does."""

from typing import ClassVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ...analysis.result import Result
from ...analysis.tables import Display


class View(QWidget):
    """Draws the latest result, but only while it can be seen."""

    title: ClassVar[str]

    def __init__(self) -> None:
        super().__init__()
        self.result: Result | None = None
        self._standard_units = False

    def present(self, result: Result | None, standard_units: bool) -> None:
        self.result, self._standard_units = result, standard_units
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        if self.result is None:
            self.clear()
        else:
            self.draw(self.result, Display.of(self.result, self._standard_units))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def draw(self, result: Result, display: Display) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        raise NotImplementedError
