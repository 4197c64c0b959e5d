"""The report as one HTML file or a PDF."""

import base64
from collections.abc import Callable
from pathlib import Path

import jinja2
import shiboken6
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QSizeF, Qt
from PySide6.QtGui import QFont, QPageLayout, QPageSize, QPdfWriter, QTextDocument
from PySide6.QtWidgets import QApplication

from ..analysis.result import Result
from ..files import write_atomically
from ..presentation.chart import Chart
from ..presentation.report import report_of
from ..resources import REPORT_TEMPLATE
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
    return _html(result).encode()


def pdf_report(result: Result) -> bytes:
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
    return bytes(buffer.data().data())


def maker_for(path: Path) -> Callable[[Result], bytes]:
    return pdf_report if path.suffix.lower() == ".pdf" else html_report


def write_report(result: Result, path: Path) -> None:
    """For use without the window."""
    _application = QApplication.instance() or QApplication(["kbandit"])
    write_atomically(path, maker_for(path)(result))
