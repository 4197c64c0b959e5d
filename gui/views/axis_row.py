"""The choice of one setting to sweep, and its values."""

from collections.abc import Callable

from PySide6.QtWidgets import QLabel, QSpinBox, QWidget

from ...analysis.result import Result
from ...presentation.sweeps import shown_value
from ...whatif.settings import SETTINGS
from ..widgets.basic import named, narrow_combo, set_entries
from ..widgets.layouts import row
from .controls import NumberBox

_FOR_AMOUNTS = ("variance-ratio", "misstatement")  # a rate fixes its own variance


class AxisRow(QWidget):
    def __init__(self, label: str, optional: bool, chosen: Callable[[], None]) -> None:
        super().__init__()
        self._names: list[str] = []
        self._is_optional = optional
        self.setting = named(narrow_combo(20), label)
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

    def _offer(self, result: Result) -> None:
        """Only the settings that this study has."""
        study, kinds = result.study, {None, *(each.kind for each in result.strategies)}
        names = [""] * self._is_optional + [
            name
            for name, setting in SETTINGS.items()
            if setting.dated in (None, study.calendar is not None)
            and setting.kind in kinds
            and not (study.experiment.is_binary and name in _FOR_AMOUNTS)
        ]
        if result.is_final or not self._names:
            labels = [SETTINGS[name].label if name else "(nothing)" for name in names]
            set_entries(self.setting, labels, self.setting.currentText())
            self._names = names

    def axis(self, result: Result) -> dict[str, list[float]]:
        self._offer(result)
        name = self._names[self.setting.currentIndex()]
        for field in (self.low, self.high, self.points):
            field.setEnabled(bool(name))
        if not name:
            return {}
        unit, (low, high) = shown_value(name, 1, result.units), SETTINGS[name].suggest(result.study)
        self._percent.setText("%" if unit != 1 else "")
        low, high = self.low.value_or(low * unit) / unit, self.high.value_or(high * unit) / unit
        return {name: SETTINGS[name].values(low, high, self.points.value())}
