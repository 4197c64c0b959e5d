"""A chart's title, axes and legend, fitted to the room that it has."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QWidget

from ...presentation.charts.chart import Chart
from ...words import figure
from ..theme import Theme
from ..widgets.basic import halved
from .heat_layer import edges

_SAMPLE, _GAP, _INDENT = 24, 16, 44


class Axis(pg.AxisItem):
    is_whole = False
    colours: Theme | None = None

    def boundingRect(self) -> QRectF:
        """A tick's label that reaches outside this is dropped, so it overhangs the ends."""
        return super().boundingRect().adjusted(-24, 0, 12, 0)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        """One level of round ticks, as many as there is room for."""
        per_pixel = abs(high - low) / max(size, 1)
        rough = max(26 * per_pixel, self.is_whole or 1e-300)
        margin = min(size / 20, 40) if self.orientation == "bottom" else 0
        power = 10.0 ** math.floor(math.log10(rough))
        for step in (each * power for each in (1, 2, 5, 10, 20, 50, 100)):
            ends = [step * (round(end / step) + beside) for end in (low, high) for beside in (0, 1)]
            widest = max(map(len, self.tickStrings(ends, 1, step))) if self.orientation == "bottom" else 0
            if step >= max(rough, (7 * widest + margin) * per_pixel):
                break
        return [(step, 0.0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [figure(value if abs(value) > spacing * 1e-6 else 0, 12) for value in values]


def dress(plot: Any, chart: Chart, colours: Theme, view: QWidget) -> None:
    metrics, beside = view.fontMetrics(), 20 if chart.is_small else 70
    room = {"bottom": max(view.width() - beside, 60), "left": max(view.height() - 40, 60)}

    def fitted(text: str, side: str) -> str:
        """A label that is too long is broken in two, before its unit or near its middle, and only then cut."""
        if metrics.horizontalAdvance(text) > room[side] - 8:
            text = (
                text.replace(" (", "\n(", 1)
                if text.count(" (") == 1 and text.endswith(")")
                else "\n".join(halved(text))
            )
        cut = (metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, room[side]) for line in text.split("\n"))
        return "<br>".join(map(html.escape, cut))

    title = fitted(chart.title, "bottom")
    plot.showAxis("left", not chart.is_small)
    plot.setOpacity(bool(chart.x_label or chart.is_small))  # hiding it would collapse the layout
    plot.setTitle(title or None, color=colours.ink, size=f"{view.font().pointSizeF()}pt")
    plot.titleLabel.setMinimumWidth(0)
    for side, label, ticks in (("bottom", chart.x_label, chart.x_ticks), ("left", chart.y_label, chart.y_ticks)):
        axis = plot.getAxis(side)
        axis.is_whole = chart.whole_x and side == "bottom"
        if axis.colours != colours:  # each of these sets the label anew, which is slow
            axis.colours = colours
            axis.enableAutoSIPrefix(False)
            axis.setPen(colours.faint)
            axis.setTextPen(colours.ink)
        axis.setLabel(fitted(label, side), color=colours.ink)
        axis.resizeEvent()  # only this centres a new label
        sizes = [metrics.horizontalAdvance(text) + 10 if side == "bottom" else metrics.height() for _, text in ticks]
        low, high = extent(chart, "x" if side == "bottom" else "y") if ticks else (0, 0)
        axis.setTicks([_thinned(ticks, [size * (high - low) / room[side] for size in sizes])] if ticks else None)


def _thinned(ticks: Sequence[tuple[float, str]], widths: Sequence[float]) -> list[tuple[float, str]]:
    """The ticks without those whose label would touch the one before. The widths are in the axis's units."""
    kept, edge = [], -math.inf
    for tick, width in sorted(zip(ticks, widths, strict=True)):
        if tick[0] - width / 2 >= edge:
            kept.append(tick)
            edge = tick[0] + width / 2
    return kept


def extent(chart: Chart, axis: str) -> tuple[float, float]:
    if given := getattr(chart, f"{axis}_range"):
        return given
    if chart.heat:
        return edges(getattr(chart.heat, axis))
    values = np.concatenate([[], *(np.ravel(getattr(part, axis)) for part in (*chart.lines, *chart.marks))])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    pad = (high - low) * (0.02 if axis == "x" else 0.08) or abs(high) * 0.1 or 1.0
    return low - pad, high + pad


def tracks_of(chart: Chart | None) -> list[list[tuple[float, float]]]:
    """The points that the keyboard can visit: each row of a map, or each line but the dotted guides."""
    if chart and (heat := chart.heat):
        return [[(x, y) for x in heat.x.tolist()] for y in heat.y.tolist()]
    lines = [line for line in chart.lines if line.style != "dotted"] if chart else []
    found = ([(x, y) for x, y in zip(line.x, line.y, strict=True) if np.isfinite(y)] for line in lines)
    return [track for track in found if track]


@dataclass(frozen=True)
class Entry:
    name: str
    pen: QPen
    is_dot: bool


class Legend(pg.GraphicsWidget):
    """A legend that flows into as many rows as it needs."""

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
