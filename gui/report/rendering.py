"""A report as one HTML file or a PDF."""

import base64
import sys
from collections.abc import Callable
from functools import cache, partial

import jinja2
import shiboken6
from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication

from ...presentation.charts.chart import Chart
from ...presentation.report.parts import Report
from ...presentation.tables.text_table import Whisker
from ...resources import REPORT_TEMPLATE
from ...sealing import BLANK_SEAL, sealed
from .. import theme
from ..charts.pictures import png_of
from ..charts.view import ChartView
from ..widgets.whiskers import draw_whisker
from .pages import Pages

_WIDTH, _HEIGHT, _SUMMARY_HEIGHT = 680, 320, 250
_WHISKER_SIZE, _SHARPNESS = (110, 14), 4


def _picture(chart: Chart, height: int) -> str:
    view = ChartView(theme.LIGHT)
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(_WIDTH, height)
    view.show()
    view.draw(chart)
    picture = base64.b64encode(png_of(view)).decode()
    shiboken6.delete(view)  # now, as it must not outlive the application; pyqtgraph's close() crashes PySide6
    return f"data:image/png;base64,{picture}"


def _whisker_picture(whisker: Whisker) -> str:
    width, height = _WHISKER_SIZE
    image, file = QImage(width * _SHARPNESS, height * _SHARPNESS, QImage.Format.Format_RGB32), QBuffer()
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        painter.scale(_SHARPNESS, _SHARPNESS)
        draw_whisker(painter, QRectF(0, 0, width, height), whisker, theme.LIGHT)
    image.save(file, "PNG")  # type: ignore[call-overload]
    return f"data:image/png;base64,{base64.b64encode(file.data().data()).decode()}"


def _renderer(report: Report, in_browser: bool) -> Callable[..., str]:
    """A function that gives the HTML for the parts passed to it as `summary` and `appendix`."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    sizes = {"width": _WIDTH, "height": _HEIGHT, "summary_height": _SUMMARY_HEIGHT, "whisker_size": _WHISKER_SIZE}
    template = environment.from_string(REPORT_TEMPLATE.read_text("utf-8"))
    return partial(
        template.render, sizes, report=report, picture=_picture, whisker_picture=_whisker_picture, in_browser=in_browser
    )


def html_report(report: Report) -> bytes:
    """One self-contained page."""
    page = _renderer(report, in_browser=True)(summary=report.summary, appendix=report.appendix)
    return sealed(page.encode() + b"\n<!-- " + BLANK_SEAL + b" -->\n")


def pdf_report(report: Report) -> bytes:
    """Numbered A4 pages, of which the first is the summary."""
    render, pages = _renderer(report, in_browser=False), Pages(report.title)
    pages.add_page(render(summary=report.summary, appendix=()))
    pieces = (piece for part in report.appendix for piece in part.pieces())
    pages.add_pieces(pieces, lambda piece: render(summary=(), appendix=(piece,)))
    # A comment here comes after everything that the file finds by its offset.
    body, keyword, end = pages.pdf().rpartition(b"startxref")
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
