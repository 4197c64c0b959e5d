"""The icon in the formats of Windows and macOS."""

from pathlib import Path

from layout import ICON
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

_SIDE = 1024


def draw_icon(target: Path) -> None:
    """The target's suffix, .ico or .icns, chooses the format. Pillow adds the smaller sizes."""
    from PIL import Image  # type: ignore[import-not-found, unused-ignore]  # not installed on Linux

    image = QImage(_SIDE, _SIDE, QImage.Format.Format_RGBA8888)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    Image.frombytes("RGBA", (_SIDE, _SIDE), bytes(image.constBits())).save(target)
