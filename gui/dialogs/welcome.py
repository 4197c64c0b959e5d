"""The three ways in, for a first start."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QCommandLinkButton, QDialog, QWidget

from ..widgets.basic import Text
from ..widgets.layouts import column


class Welcome(QDialog):
    """Stays until one of the ways has led to a study, or the user closes it."""

    def __init__(
        self,
        parent: QWidget,
        type_in: Callable[[], object],
        open_data: Callable[[], object],
        see_example: Callable[[], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Welcome to kbandit")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.ways = []
        for text, description, action in (
            ("&Type a rate and traffic", "Answer a few questions about your test.", type_in),
            ("&Open a data file", "Take the arms and their outcomes from past results.", open_data),
            ("&See an example", "A shop tests a new checkout page for six weeks.", see_example),
        ):
            self.ways.append(way := QCommandLinkButton(text, description))
            way.setIcon(QIcon())
            way.clicked.connect(lambda _=False, action=action: action())
        heading = Text("Plan a test that loses little, run it, and get a verdict.", "answer")
        self.setLayout(column(heading, *self.ways, margin=18))
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 72)
