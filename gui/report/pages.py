"""Pieces of rich text on numbered A4 pages. Qt's own paging would cut anywhere, even after a table's first row."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QPicture,
    QPyTextObject,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QApplication

from ...presentation.report.parts import Part
from .. import theme
from ..charts.pictures import Drawing

_DOTS_PER_INCH = 96
_MARGINS = QMarginsF(42, 36, 42, 24)  # points
_FOOTER, _GAP = 28, 6  # dots
_FEWEST_ROWS = 4  # of a table, on either side of a page's end
_MOST_ROWS = 70  # more than a page holds
_WIDENING, _LARGER = 1.04, 1.08


class _Gaps(QPyTextObject):
    """Stands in for Qt's handler of images: it leaves their room free, and notes where that is."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, QRectF]] = []

    def intrinsicSize(self, document: QTextDocument, position: int, format: QTextFormat) -> QSizeF:
        image = format.toImageFormat()
        return QSizeF(image.width(), image.height())

    def drawObject(
        self, painter: QPainter, rect: QRectF | QRect, document: QTextDocument, position: int, format: QTextFormat
    ) -> None:
        self.found.append((format.toImageFormat().name(), QRectF(rect)))


def _draw(drawing: Drawing, painter: QPainter, place: QRectF) -> None:
    """A chart sizes its text for the screen, whose dots need not be the page's. So it is recorded, and then scaled."""
    picture = QPicture()
    with QPainter(picture) as recording:
        drawing(recording, QRectF(0, 0, place.width(), place.height()))
    painter.save()
    painter.translate(place.topLeft())
    painter.scale(picture.logicalDpiX() / _DOTS_PER_INCH, picture.logicalDpiY() / _DOTS_PER_INCH)
    picture.play(painter)
    painter.restore()


class Pages:
    """Takes a document's text piece by piece, and then gives the PDF."""

    def __init__(self, title: str) -> None:
        self._buffer = QBuffer()
        self._buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        self._writer = QPdfWriter(self._buffer)
        self._writer.setTitle(title)
        self._writer.setResolution(_DOTS_PER_INCH)
        self._writer.setPageLayout(
            QPageLayout(QPageSize(QPageSize.PageSizeId.A4), QPageLayout.Orientation.Portrait, _MARGINS)
        )
        self._width, self._height = self._writer.width(), self._writer.height() - _FOOTER
        self._font = QFont(QApplication.font().family(), 9)
        self._pages: list[list[QTextDocument]] = []
        self._room = 0.0
        self._gaps = _Gaps()
        self._drawings: list[Drawing] = []

    def source_of(self, drawing: Drawing) -> str:
        """The `src` of an image in whose place this is drawn, as lines and text."""
        self._drawings.append(drawing)
        return str(len(self._drawings) - 1)

    def add_page(self, html: str) -> None:
        """Add text that has a page to itself, in larger print if there is room."""
        self._place(self._laid_out(html, _LARGER))
        self._room = 0

    def add_pieces(self, pieces: Iterable[Part], html_of: Callable[[Part], str]) -> None:
        """Only a long table is ever cut, and its header is then repeated."""
        for piece in pieces:
            rest: Part | None = piece
            while rest:
                rest = self._add_start(rest, html_of)

    def _add_start(self, piece: Part, html_of: Callable[[Part], str]) -> Part | None:
        """Add as much of a piece as fits on the page, and return what is left."""
        rows = piece.tables[0].rows if piece.tables else ()
        if len(rows) < 3 * _FEWEST_ROWS:
            self._place(self._laid_out(html_of(piece)))
            return None

        @cache
        def start(count: int) -> QTextDocument:
            return self._laid_out(html_of(replace(piece, tables=(replace(piece.tables[0], rows=rows[:count]),))))

        def overflows(count: int) -> bool:
            return self._tall(start(count)) > self._room

        counts = [*range(_FEWEST_ROWS, len(rows) - _FEWEST_ROWS + 1), len(rows)][:_MOST_ROWS]
        if overflows(counts[-1]) and overflows(_FEWEST_ROWS):
            self._turn()
        count = counts[max(bisect_left(counts, True, key=overflows) - 1, 0) if overflows(counts[-1]) else -1]
        self._place(start(count))
        if count == len(rows):
            return None
        self._room = 0
        return Part(tables=(replace(piece.tables[0], rows=rows[count:]),))

    def _laid_out(self, html: str, size: float = 1.0) -> QTextDocument:
        """Text that is too long for a page is set wider, and so comes out smaller."""
        document = QTextDocument()
        document.setLayoutEnabled(False)  # or each setting would lay it out anew
        document.setUndoRedoEnabled(False)
        document.setDefaultFont(self._font)
        document.setDocumentMargin(0)
        document.documentLayout().setPaintDevice(self._writer)
        document.documentLayout().registerHandler(QTextFormat.ObjectTypes.ImageObject, self._gaps)
        document.setHtml(html)
        document.setTextWidth(self._width / size)
        document.setLayoutEnabled(True)
        if document.size().width() > document.textWidth():  # a wide table sets the width for all
            document.setTextWidth(document.size().width())
        while self._tall(document) > self._height:
            document.setTextWidth(document.size().width() * _WIDENING)
        return document

    def _tall(self, document: QTextDocument) -> float:
        return document.size().height() * self._width / document.size().width()

    def _turn(self) -> None:
        self._pages.append([])
        self._room = self._height

    def _place(self, document: QTextDocument) -> None:
        if self._tall(document) > self._room:
            self._turn()
        self._pages[-1].append(document)
        self._room -= self._tall(document) + _GAP

    def pdf(self) -> bytes:
        """Paint the pages and return the file. Call this only once."""
        painter = QPainter(self._writer)
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)  # a map has a dot for each cell
        for number, page in enumerate(self._pages, 1):
            if number > 1:
                self._writer.newPage()
            top = 0.0
            for document in page:
                painter.save()
                painter.translate(0, top)
                painter.scale(*[self._width / document.size().width()] * 2)
                document.drawContents(painter)
                while self._gaps.found:
                    source, place = self._gaps.found.pop(0)
                    _draw(self._drawings[int(source)], painter, place)
                painter.restore()
                top += self._tall(document) + _GAP
            self._draw_footer(painter, f"Page {number} of {len(self._pages)}")
        painter.end()
        return bytes(self._buffer.data().data())

    def _draw_footer(self, painter: QPainter, number: str) -> None:
        place, align = QRectF(0, self._height, self._width, _FOOTER), Qt.AlignmentFlag
        painter.setFont(QFont(self._font.family(), 7))
        painter.setPen(QColor(theme.LIGHT.faint))
        title = painter.fontMetrics().elidedText(
            self._writer.title(), Qt.TextElideMode.ElideRight, self._width * 3 // 4
        )
        painter.drawText(place, align.AlignLeft | align.AlignBottom, " ".join(title.split()))
        painter.drawText(place, align.AlignRight | align.AlignBottom, number)
