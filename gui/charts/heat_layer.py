"""A chart's heat map and its colour bar."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFontMetrics

from ...arrays import Floats
from ...presentation.charts.chart import Heat
from ...words import figure, rounded
from ..theme import Theme


def edges(centres: Floats) -> tuple[float, float]:
    half = (centres[1] - centres[0]) / 2 if len(centres) > 1 else 0.5
    return centres[0] - half, centres[-1] + half


class HeatLayer:
    def __init__(self, plot: Any) -> None:
        self._plot, self._image = plot, pg.ImageItem()
        self._bar: Any = None
        self._image.setZValue(-1000)
        plot.getViewBox().addItem(self._image, ignoreBounds=True)

    def draw(self, heat: Heat | None, colours: Theme, metrics: QFontMetrics) -> None:
        known = heat.values[np.isfinite(heat.values)] if heat else np.zeros(0)
        self._image.setVisible(bool(known.size))
        if self._bar and not (known.size and heat and heat.label):
            self._plot.layout.removeItem(self._bar)
            self._bar.scene().removeItem(self._bar)
            self._bar = None
        if not (heat and known.size):
            return
        stops = {
            "loss": ["#fff7e0", "#fdd08a", "#f08c54", "#c8587c", "#7d55b0"],
            "density": [colours.base, colours.colour(0, 170)],
            "share": [colours.base, colours.series[0]],
            "choice": [colours.colour(1, 130), colours.colour(2, 130)],
        }[heat.palette]
        colour_map = pg.ColorMap(None, stops)
        low, high = (0.0, 1.0) if heat.palette in ("choice", "share") else (float(known.min()), float(known.max()))
        high = max(high, low + abs(low) * 1e-9 + 1e-300)
        self._image.setImage(
            (heat.values - low) / (high - low), levels=(0, 1), lut=colour_map.getLookupTable(alpha=True)
        )
        (left, right), (bottom, top) = edges(heat.x), edges(heat.y)
        self._image.setRect(left, bottom, right - left, top - bottom)
        if heat.label:
            if self._bar is None:
                self._bar = pg.ColorBarItem(interactive=False, width=12, colorMapMenu=False)
                self._plot.layout.addItem(self._bar, 2, 4)
                self._plot.layout.setColumnFixedWidth(3, 10)
            self._bar.setColorMap(colour_map)
            self._bar.setLevels((low, high))
            ticks = [(value, figure(rounded(value, 3))) for value in np.linspace(low, high, 9)[1::2]]
            self._bar.axis.setTicks([ticks])
            self._bar.axis.setTextPen(colours.ink)
            self._bar.axis.setWidth(max(metrics.horizontalAdvance(text) for _, text in ticks) + 12)
            self._bar.getAxis("left").setLabel(html.escape(heat.label), color=colours.ink)
            self._bar.getAxis("left").setWidth(metrics.height() + 12)
