"""A report as one HTML file or a PDF."""

import base64
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import jinja2
import shiboken6
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication

from ...presentation.charts.chart import Chart
from ...presentation.report.parts import Report
from ...presentation.tables.text_table import Whisker
from ...resources import REPORT_TEMPLATE
from ...sealing import BLANK_SEAL, sealed
from .. import theme
from ..charts.pictures import Drawing, as_png, image_from, paint_view
from ..charts.view import ChartView
from ..widgets.whiskers import draw_whisker
from .pages import Pages

_WIDTH, _HEIGHT, _SUMMARY_HEIGHT = 680, 320, 250
_WHISKER_SIZE = 110, 14


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    sizes = {"width": _WIDTH, "height": _HEIGHT, "summary_height": _SUMMARY_HEIGHT, "whisker_size": _WHISKER_SIZE}
    return environment.from_string(REPORT_TEMPLATE.read_text("utf-8"), sizes)


@contextmanager
def _renderer(report: Report, pages: Pages | None = None) -> Iterator[Callable[..., str]]:
    """A function that gives the HTML for the parts passed to it as `summary` and `appendix`.

    It is for these `pages`, which must be painted before the block ends, or else for a browser.
    """
    view = ChartView(theme.LIGHT)
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)

    def source(drawing: Drawing, size: QSize, sharpness: int) -> str:
        if pages:
            return pages.source_of(drawing)
        return f"data:image/png;base64,{base64.b64encode(as_png(image_from(drawing, size, sharpness))).decode()}"

    def picture(chart: Chart, height: int) -> str:
        def draw(painter: QPainter, target: QRectF) -> None:
            view.resize(_WIDTH, height)
            view.show()
            view.draw(chart)
            paint_view(view, painter, target)

        return source(draw, QSize(_WIDTH, height), 2)

    def whisker_picture(whisker: Whisker) -> str:
        return source(partial(draw_whisker, whisker=whisker, theme=theme.LIGHT), QSize(*_WHISKER_SIZE), 4)

    try:
        yield partial(
            _template().render, report=report, picture=picture, whisker_picture=whisker_picture, in_browser=not pages
        )
    finally:
        shiboken6.delete(view)  # now, as it must not outlive the application; pyqtgraph's close() crashes PySide6


def html_report(report: Report) -> bytes:
    """One self-contained page."""
    with _renderer(report) as render:
        page = render(summary=report.summary, appendix=report.appendix)
    return sealed(page.encode() + b"\n<!-- " + BLANK_SEAL + b" -->\n")


def pdf_report(report: Report) -> bytes:
    """Numbered A4 pages, of which the first is the summary."""
    with _renderer(report, pages := Pages(report.title)) as render:
        pages.add_page(render(summary=report.summary, appendix=()))
        pieces = (piece for part in report.appendix for piece in part.pieces())
        pages.add_pieces(pieces, lambda piece: render(summary=(), appendix=(piece,)))
        body, keyword, end = pages.pdf().rpartition(b"startxref")
    # A comment here comes after everything that the file finds by its offset.
    return sealed(body + b"% " + BLANK_SEAL + b"\n" + keyword + end)


@cache
def _application() -> object:
    # Elsewhere Qt needs no display, and finds its fonts only on the native platform.
    return QApplication(["kbandit", *(("-platform", "offscreen") if sys.platform == "linux" else ())])


def rendered(report: Report, as_pdf: bool) -> bytes:
    """The report's file. Starts Qt if it is not running."""
    if not QApplication.instance():
        _application()
    return (pdf_report if as_pdf else html_report)(report)
