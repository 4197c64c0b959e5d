"""A lift and its interval, drawn in a table's cell."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from ...presentation.tables.text_table import Whisker
from ..theme import Theme

WIDTH = 130
_MARGIN, _DOT = 8, 3.5


def draw_whisker(painter: QPainter, cell: QRectF, whisker: Whisker, theme: Theme) -> None:
    """Zero is in the middle of the cell."""

    def x(value: float) -> float:
        return cell.center().x() + value * (cell.width() / 2 - _MARGIN)

    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(theme.faint), 1))
    painter.drawLine(QLineF(x(0), cell.top(), x(0), cell.bottom()))
    if whisker.limit is not None:
        painter.setPen(QPen(QColor(theme.caution), 1.2, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(x(whisker.limit), cell.top() + 1, x(whisker.limit), cell.bottom() - 1))
    colour, middle = QColor({1: theme.series[0], 0: theme.faint, -1: theme.fault}[whisker.side]), cell.center().y()
    painter.setPen(QPen(colour, 2))
    painter.drawLine(QLineF(x(whisker.low), middle, x(whisker.high), middle))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawEllipse(QPointF(x(whisker.estimate), middle), _DOT, _DOT)
    painter.restore()
