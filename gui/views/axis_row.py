"""The choice of one setting to sweep, and its values."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QLabel, QSpinBox, QWidget

from ...analysis.result import Result
from ...presentation.sweeps import shown_value
from ...whatif.settings import SETTINGS
from ..layouts import row
from ..widgets import named
from .controls import NumberBox


class AxisRow(QWidget):
    def __init__(self, label: str, optional: bool, chosen: Callable[[], None]) -> None:
        super().__init__()
        self._names = ["", *SETTINGS] if optional else [*SETTINGS]
        self.setting = named(QComboBox(), label)
        self.setting.addItems([SETTINGS[name].label if name else "(nothing)" for name in self._names])
        self.low, self.high = NumberBox(f"{label} from"), NumberBox(f"{label} to")
        self.points = named(
            QSpinBox(minimum=2, maximum=40, value=6 if optional else 9, suffix=" points"), f"{label} points"
        )
        self._percent = QLabel()
        caption = QLabel(label)
        caption.setMinimumWidth(self.fontMetrics().horizontalAdvance("Vary  "))
        self.setLayout(
            row(caption, self.setting, QLabel("from"), self.low, QLabel("to"), self.high, self._percent, self.points)
        )
        for action in (self.low.clear, self.high.clear, chosen):
            self.setting.currentIndexChanged.connect(lambda _, action=action: action())

    def axis(self, result: Result) -> dict[str, list[float]]:
        name = self._names[self.setting.currentIndex()]
        for field in (self.low, self.high, self.points):
            field.setEnabled(bool(name))
        if not name:
            return {}
        unit, (low, high) = shown_value(name, 1, result.units), SETTINGS[name].suggest(result.study)
        self._percent.setText("%" if unit != 1 else "")
        low, high = self.low.value_or(low * unit) / unit, self.high.value_or(high * unit) / unit
        return {name: SETTINGS[name].values(low, high, self.points.value())}
