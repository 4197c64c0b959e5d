"""The help that ships with the app."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from ...resources import HELP
from ..widgets.basic import named
from ..widgets.layouts import column


def show_help(parent: QWidget) -> QDialog:
    dialog, browser = QDialog(parent), named(QTextBrowser(openLinks=False), "Help")
    browser.document().setDocumentMargin(14)
    browser.setMarkdown(HELP.read_text("utf-8"))
    dialog.setWindowTitle("kbandit help")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(column(browser))
    dialog.resize(760, 600)
    dialog.show()
    return dialog
