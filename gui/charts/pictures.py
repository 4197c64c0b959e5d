"""A chart's scene on a page, or as PNG or SVG."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, QIODevice, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPicture
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsView

Drawing = Callable[[QPainter, QRectF], None]
"""Paints something into a rectangle."""

_SHARPNESS = 2
_PNG_QUALITY = 80  # the quickest compression


def paint_view(view: QGraphicsView, painter: QPainter, target: QRectF) -> None:
    """pyqtgraph's own SVG exporter fails on PySide6 6.11 and later, so this renders the scene directly."""
    scene: Any = view.scene()
    items, scrap = [item for item in scene.items() if item.isVisible()], QPicture()
    with QPainter(scrap) as measuring:
        for sides in (("bottom", "top"), ("left", "right")):  # a side's labels depend on the height that is left
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            for axis in (item for item in items if isinstance(item, pg.AxisItem) and item.orientation in sides):
                axis.generateDrawSpecs(measuring)  # which has the layout make room for them
    QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    scene.prepareForPaint()
    items = [item for item in items if hasattr(item, "setExportMode")]
    for item in items:
        item.setExportMode(True, {"antialias": True})
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillRect(target, view.backgroundBrush())
    scene.render(painter, target, QRectF(view.rect()))
    for item in items:
        item.setExportMode(False)


def image_from(drawing: Drawing, size: QSize, sharpness: int = _SHARPNESS) -> QImage:
    image = QImage(size * sharpness, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(sharpness)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        drawing(painter, QRectF(0, 0, size.width(), size.height()))
    return image


def as_png(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG", _PNG_QUALITY)  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def image_of(view: QGraphicsView) -> QImage:
    return image_from(partial(paint_view, view), view.size())


def png_of(view: QGraphicsView) -> bytes:
    return as_png(image_of(view))


def svg_of(view: QGraphicsView) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(view.logicalDpiX())
    generator.setSize(view.size())
    generator.setViewBox(view.rect())
    with QPainter(generator) as painter:
        paint_view(view, painter, QRectF(view.rect()))
    return bytes(buffer.data().data())
