"""Fields and sliders that steer a view, not the study."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QSlider, QWidget

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...presentation.display import Display
from ...words import rounded
from ..form import typed
from ..widgets.basic import Text
from ..widgets.layouts import row

_LONGEST_UNIT, _NAME_PIXELS = 16, 120


class NumberBox(QLineEdit):
    """A number that steers a view. Empty or unreadable, it is None."""

    def __init__(self, name: str, edited: Callable[[], None] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("-0.000000") + 14)
        if edited:
            self.textEdited.connect(edited)

    def value(self) -> float | None:
        number = typed.read_number(self.text().strip())
        return number if isinstance(number, float) else None

    def value_or(self, default: float) -> float:
        self.setPlaceholderText(typed.write(rounded(default, 3)))
        value = self.value()
        return default if value is None else value


def slider(name: str, moved: Callable[[], None]) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setAccessibleName(name)
    widget.valueChanged.connect(moved)
    return widget


class TrueDifference(QWidget):
    """A box for the true difference at which figures are shown, in a sentence."""

    def __init__(self, edited: Callable[[], None]) -> None:
        super().__init__()
        self.box, self._before = NumberBox("True difference", edited), Text(" ", wrap=False)
        self._unit = Text(" ", wrap=False)
        self.setLayout(row(self._before, self.box, self._unit, None))

    def value(self, result: Result, display: Display, default: float) -> float:
        """The typed difference or the `default`, in the user's units, and kept to what is possible."""
        name = self.fontMetrics().elidedText(result.study.arms[-1].name, Qt.TextElideMode.ElideRight, _NAME_PIXELS)
        self._before.say(f"If “{name}” is truly better by")
        unit = display.short_difference_unit
        self._unit.say(unit if len(unit) <= _LONGEST_UNIT else f"per {result.units.item.one}")
        typed_in = self.box.value_or(default / display.difference)
        return result.possible_difference(typed_in * display.difference)


def hard_difference(strategy: StrategyResult) -> float:
    """A true difference that is hard for this strategy. Among three arms or more, the last leads by it."""
    difference = strategy.outlook.difference if strategy.outlook else 0.0
    return difference if strategy.policy.bandit.arms == 2 else abs(difference)
