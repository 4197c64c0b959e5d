"""A chart's scene as PNG or SVG."""

from typing import Any

from PySide6.QtCore import QBuffer, QEvent, QIODevice, QRectF
from PySide6.QtGui import QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsView

_SHARPNESS = 2


def _paint(view: QGraphicsView, device: QPaintDevice, target: QRectF) -> None:
    """pyqtgraph's own SVG exporter fails on PySide6 6.11 and later, so this renders the scene directly."""
    scene: Any = view.scene()
    for _ in range(3):  # axes measure their labels as they paint, and the layout then follows
        view.grab()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    items = [item for item in scene.items() if hasattr(item, "setExportMode")]
    for item in items:
        item.setExportMode(True, {"antialias": True})
    painter = QPainter(device)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillRect(target, view.backgroundBrush())
    scene.render(painter, target, QRectF(view.rect()))
    painter.end()
    for item in items:
        item.setExportMode(False)


def image_of(view: QGraphicsView) -> QImage:
    image = QImage(view.size() * _SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_SHARPNESS)
    _paint(view, image, QRectF(view.rect()))
    return image


def png_of(view: QGraphicsView) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image_of(view).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def svg_of(view: QGraphicsView) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(view.logicalDpiX())
    generator.setSize(view.size())
    generator.setViewBox(view.rect())
    _paint(view, generator, QRectF(view.rect()))
    return bytes(buffer.data().data())
