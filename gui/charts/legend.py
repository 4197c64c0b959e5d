"""A chart's legend, which flows into as many rows as it needs."""

from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

_SAMPLE, _GAP, _INDENT = 24, 16, 44


@dataclass(frozen=True)
class Entry:
    name: str
    pen: QPen
    is_dot: bool


class Legend(pg.GraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self._placed: list[tuple[QPointF, str, Entry]] = []
        self._ink = QColor()

    def arrange(self, entries: list[Entry], ink: QColor, width: int) -> None:
        metrics = QFontMetrics(self.font())
        height, x, y = metrics.height() + 1, _INDENT, 0
        self._placed, self._ink = [], ink
        for entry in entries:
            name = metrics.elidedText(entry.name, Qt.TextElideMode.ElideMiddle, max(width - _INDENT - 3 * _SAMPLE, 40))
            needed = _SAMPLE + metrics.horizontalAdvance(name) + _GAP
            if x > _INDENT and x + needed > width:
                x, y = _INDENT, y + height
            self._placed.append((QPointF(x, y + height / 2), name, entry))
            x += needed
        self.setFixedHeight(y + height if entries else 0)
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font())
        for place, name, entry in self._placed:
            painter.setPen(entry.pen)
            if entry.is_dot:
                painter.setBrush(entry.pen.color())
                painter.drawEllipse(place + QPointF(_SAMPLE / 2, 0), 3, 3)
            else:
                painter.drawLine(place, place + QPointF(_SAMPLE - 5, 0))
            painter.setPen(self._ink)
            painter.drawText(place + QPointF(_SAMPLE, QFontMetrics(self.font()).capHeight() / 2), name)
