"""The report as one HTML file or a PDF."""

import base64

import jinja2
import shiboken6
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QSizeF, Qt
from PySide6.QtGui import QFont, QPageLayout, QPageSize, QPdfWriter, QTextDocument
from PySide6.QtWidgets import QApplication

from ..analysis.result import Result
from ..presentation.chart import Chart
from ..presentation.report import report_of
from ..resources import REPORT_TEMPLATE
from ..sealing import BLANK_SEAL, sealed
from . import theme
from .charts.pictures import png_of
from .charts.view import ChartView

_WIDTH, _HEIGHT, _DOTS_PER_INCH = 660, 330, 96


def _picture(chart: Chart) -> str:
    view = ChartView(theme.LIGHT)
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(_WIDTH, _HEIGHT)
    view.show()
    view.draw(chart)
    picture = base64.b64encode(png_of(view)).decode()
    shiboken6.delete(view)  # now, as it must not outlive the application; pyqtgraph's close() crashes PySide6
    return f"data:image/png;base64,{picture}"


def _html(result: Result) -> str:
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        REPORT_TEMPLATE.read_text("utf-8")
    )
    return template.render(report=report_of(result), picture=_picture, width=_WIDTH, height=_HEIGHT)


def html_report(result: Result) -> bytes:
    """One self-contained page."""
    return sealed(_html(result).encode() + b"\n<!-- " + BLANK_SEAL + b" -->\n")


def pdf_report(result: Result) -> bytes:
    """A4 pages."""
    buffer, document = QBuffer(), QTextDocument()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(result.study.title)
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageLayout(
        QPageLayout(QPageSize(QPageSize.PageSizeId.A4), QPageLayout.Orientation.Portrait, QMarginsF(42, 42, 42, 42))
    )
    document.setDefaultFont(QFont(QApplication.font().family(), 9))
    document.documentLayout().setPaintDevice(writer)
    document.setPageSize(QSizeF(writer.width(), writer.height()))
    document.setHtml(_html(result))
    document.print_(writer)
    # A comment here comes after everything that the file finds by its offset.
    body, keyword, end = bytes(buffer.data().data()).rpartition(b"startxref")
    return sealed(body + b"% " + BLANK_SEAL + b"\n" + keyword + end)


def report_without_window(result: Result, as_pdf: bool) -> bytes:
    """Starts Qt if it is not running."""
    _application = QApplication.instance() or QApplication(["kbandit"])
    return (pdf_report if as_pdf else html_report)(result)
