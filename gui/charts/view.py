"""Draws a Chart. Items are kept between frames, so that a live chart costs little."""

import html
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QGraphicsPathItem, QToolTip

from ...presentation.charts.chart import INK, Chart, Line, Mark
from ...words import figure
from .. import theme
from ..widgets.basic import add_action
from ..widgets.saving import save_as
from .frame import Axis, Entry, Legend, dress, extent, tracks_of
from .heat_layer import HeatLayer
from .pictures import image_of, png_of, svg_of

_PENS = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}
_HOVER_PIXELS = 30
_LABEL_PIXELS, _FRAME_PIXELS = 27, 100  # the height of a mark's label, and of the title, axis and legend
_STEPS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Down: (-1, 0),
    Qt.Key.Key_Up: (1, 0),
    Qt.Key.Key_Return: (0, 0),
    Qt.Key.Key_Enter: (0, 0),
}


class _Pool:
    """Items of one sort; those that a frame does not take are hidden."""

    def __init__(self, box: Any, make: Callable[[], Any], depth: int) -> None:
        self._box, self._make, self._depth = box, make, depth
        self._items: list[Any] = []
        self._taken = 0

    def take(self) -> Any:
        if self._taken == len(self._items):
            self._items.append(self._make())
            self._items[-1].setZValue(self._depth)
            self._box.addItem(self._items[-1], ignoreBounds=True)
        self._taken += 1
        return self._items[self._taken - 1]

    def end_frame(self) -> None:
        for index, item in enumerate(self._items):
            item.setVisible(index < self._taken)
        self._taken = 0


class ChartView(pg.GraphicsLayoutWidget):
    """Hover or use the arrow keys to read, scroll to zoom, double-click to see it all again."""

    clicked = Signal(float, float)

    def __init__(self, fixed_theme: theme.Theme | None = None) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._fixed_theme = fixed_theme
        self._zoomed = False
        self._dressed: object = None
        self._is_built = False
        self._cursor = (0, -1)
        self.setAccessibleName("Empty chart")
        self.setMinimumSize(200, 120)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.scene().sigMouseMoved.connect(self._hover)
        self.scene().sigMouseClicked.connect(self._click)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        add_action(self, "Copy picture", lambda: QApplication.clipboard().setImage(image_of(self)))
        add_action(self, "Save as PNG…", lambda: save_as(self, "Save the chart", "PNG (*.png)", lambda _: png_of(self)))
        add_action(self, "Save as SVG…", lambda: save_as(self, "Save the chart", "SVG (*.svg)", lambda _: svg_of(self)))

    def showEvent(self, event: QShowEvent) -> None:
        """Most charts start on hidden tabs, and building them all would hold up the first picture."""
        if not self._is_built:
            self._build()
            self._is_built = True
            self.draw(self.chart)
        super().showEvent(event)

    def _build(self) -> None:
        self.ci.setContentsMargins(6, 4, 12, 4)
        self._plot = self.addPlot(axisItems={side: Axis(side) for side in ("left", "bottom")}, enableMenu=False)
        self._plot.hideButtons()
        self._plot.showGrid(x=True, y=True, alpha=0.12)
        self.box = self._plot.getViewBox()
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.connect(self._note_zoom)
        self._legend = Legend()
        self._heat = HeatLayer(self._plot)
        self._bands = _Pool(self.box, QGraphicsPathItem, 0)
        self._bars = _Pool(self.box, lambda: pg.BarGraphItem(x=[0], height=[0], width=1), 0)
        self._curves = _Pool(self.box, lambda: pg.PlotCurveItem(antialias=True), 1)
        self._dots = _Pool(self.box, pg.ScatterPlotItem, 2)
        self._texts = _Pool(self.box, pg.TextItem, 3)
        self.addItem(self._legend, row=1, col=0)

    def sizeHint(self) -> QSize:
        return QSize(300, 200)  # the same for all, so that layouts share their room by stretch alone

    @property
    def _theme(self) -> theme.Theme:
        return self._fixed_theme or theme.current()

    def draw(self, chart: Chart | None) -> None:
        self.chart = chart
        if not self._is_built:
            return
        self._dress(chart or Chart("", "", ""))
        if chart:
            if not self._zoomed:
                self.box.setRange(xRange=extent(chart, "x"), yRange=extent(chart, "y"), padding=0)
            for line in chart.lines:
                self._draw_line(line)
            self._draw_marks(chart)
        self._heat.draw(chart.heat if chart else None, self._theme, self.fontMetrics())
        for pool in (self._bands, self._bars, self._curves, self._dots, self._texts):
            pool.end_frame()
        named = [line for line in (chart.lines if chart else ()) if line.name]
        entries = [Entry(line.name, self._pen(line), line.style in ("points", "bars")) for line in named]
        self._legend.arrange(entries, self._theme.colour(INK), self.width())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.PaletteChange and getattr(self, "_dressed", None):
            self.draw(self.chart)
        return super().event(event)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self.__dict__.get("chart"):
            self.draw(self.chart)

    def _dress(self, chart: Chart) -> None:
        labels = (chart.title, chart.x_label, chart.y_label, chart.x_ticks, chart.y_ticks, chart.whole_x)
        if (wanted := (self._theme, self.size(), labels)) != self._dressed:
            self._dressed, self._zoomed = wanted, False
            self.setBackground(self._theme.base)
            self.setAccessibleName(chart.title or "Empty chart")
            dress(self._plot, chart, self._theme, self)

    def _pen(self, line: Line) -> Any:
        style = _PENS.get(line.style, Qt.PenStyle.SolidLine)
        is_on_screen = not self.testAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        dots = self.devicePixelRatioF() if is_on_screen else 1  # these pens count the screen's own dots
        width = (1.5 if line.style in _PENS else 2) * dots
        return pg.mkPen(self._theme.colour(line.colour), width=width, style=style)

    def _draw_line(self, line: Line) -> None:
        colour, known = self._theme.colour(line.colour), np.isfinite(line.y)
        if line.margin is not None and known.any():
            x, y, margin = line.x[known], line.y[known], line.margin[known]
            band = self._bands.take()
            band.setPath(pg.arrayToQPath(np.append(x, x[::-1]), np.append(y + margin, (y - margin)[::-1])))
            band.setPen(pg.mkPen(None))
            band.setBrush(self._theme.colour(line.colour, 60))
        if line.style == "bars":
            brush = self._theme.colour(line.colour, 190)
            width = 0.8 * (np.diff(line.x).min() if len(line.x) > 1 else 1)
            self._bars.take().setOpts(x=line.x, height=line.y, width=width, brush=brush, pen=pg.mkPen(None))
        elif line.style != "points":
            self._curves.take().setData(line.x, line.y, pen=self._pen(line), connect="finite", antialias=True)
        if line.style in ("points", "linked"):
            self._dots.take().setData(line.x[known], line.y[known], size=6, brush=colour, pen=None)

    def _draw_marks(self, chart: Chart) -> None:
        if dots := [mark for mark in chart.marks if mark.size]:
            self._dots.take().setData(
                [mark.x for mark in dots],
                [mark.y for mark in dots],
                size=[round(mark.size) for mark in dots],
                brush=[self._theme.colour(mark.colour) for mark in dots],
                pen=pg.mkPen(self._theme.base, width=1.5),
            )
        placed: list[Mark] = []
        (left, right), (bottom, top) = self.box.viewRange()
        for mark in (labelled := [mark for mark in chart.marks if mark.text]):
            near = [
                each
                for each in placed
                if abs(mark.x - each.x) < (right - left) / 9 and abs(mark.y - each.y) < (top - bottom) / 16
            ]
            if near and (len(labelled) > 2 or chart.is_small):
                continue  # its label would cover another
            placed.append(mark)
            across, up = (mark.x - left) / (right - left), (mark.y - bottom) / (top - bottom)
            label = self._texts.take()
            label.fill = pg.mkBrush(_faded(self._theme.base))
            label.setText(mark.text, self._theme.ink if chart.heat else self._theme.colour(mark.colour))
            room = _LABEL_PIXELS / max(self.height() - _FRAME_PIXELS, 1)
            is_covered = any(
                abs(mark.x - each.x) < (right - left) / 16 and 0 < each.y - mark.y < 1.3 * room * (top - bottom)
                for each in chart.marks
            )
            below = mark.below or (not chart.is_small and (is_covered or up > 1 - room))
            width, height = label.textItem.boundingRect().size().toTuple()
            clear = max(mark.size / 2, 0.3 * height)
            if near:  # the second of a pair goes beside its mark
                is_left = across > 0.8 or (across > 0.2 and mark.x < near[0].x)
                label.setAnchor((1 + clear / width if is_left else -clear / width, 0.5))
            else:
                sideways = 0 if across < 0.1 else 1 if across > 0.9 else 0.5
                label.setAnchor((sideways, -clear / height if below else 1 + clear / height))
            label.setPos(mark.x, mark.y)

    def _note_zoom(self) -> None:
        self._zoomed = True

    def _click(self, event: Any) -> None:
        if event.double():
            self._zoomed = False
            self.draw(self.chart)
        elif event.button() == Qt.MouseButton.LeftButton and self.box.sceneBoundingRect().contains(event.scenePos()):
            point = self.box.mapSceneToView(event.scenePos())
            self.clicked.emit(point.x(), point.y())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right read along a line or a map's row, Up and Down take another, and Enter clicks there."""
        tracks, step = tracks_of(self.chart), _STEPS.get(Qt.Key(event.key()))
        if not (tracks and step):
            event.ignore()
            return
        track = tracks[row := (self._cursor[0] + step[0]) % len(tracks)]
        self._cursor = row, min(max(self._cursor[1] + step[1], 0), len(track) - 1)
        point = QPointF(*track[self._cursor[1]])
        self._hover(self.box.mapViewToScene(point))
        self.setAccessibleDescription(self.reading(point))
        if step == (0, 0):
            self.clicked.emit(point.x(), point.y())

    def _hover(self, position: QPointF) -> None:
        inside = self.chart and self.box.sceneBoundingRect().contains(position)
        text = self.reading(self.box.mapSceneToView(position)) if inside else ""
        place = self.mapToGlobal(self.mapFromScene(position))
        QToolTip.showText(place, text and f"<p style='white-space:pre'>{html.escape(text)}</p>", self)

    def reading(self, point: QPointF) -> str:
        """What the chart says near a point."""
        if self.chart is None:
            return ""
        x_pixel, y_pixel = np.ptp(self.box.viewRange(), axis=1) / np.maximum(self.box.size().toTuple(), 1)
        nearest, text = float(_HOVER_PIXELS), ""
        if heat := self.chart.heat:
            value = heat.values[np.abs(heat.x - point.x()).argmin(), np.abs(heat.y - point.y()).argmin()]
            text = f"{heat.label}: {figure(value, 4)}" if heat.label and np.isfinite(value) else ""
        for line in (line for line in self.chart.lines if len(line.x)):
            distances = np.nan_to_num(
                np.hypot((line.x - point.x()) / x_pixel, (line.y - point.y()) / y_pixel), nan=np.inf
            )
            if distances[index := distances.argmin()] < nearest:
                margin = "" if line.margin is None else f" ± {figure(line.margin[index], 2)}"
                x = dict(self.chart.x_ticks).get(line.x[index]) or figure(line.x[index], 4)
                nearest, text = distances[index], f"{line.name}\n{figure(line.y[index], 4)}{margin} at {x}".strip()
        return text


def _faded(name: str) -> QColor:
    colour = QColor(name)
    colour.setAlpha(200)
    return colour
