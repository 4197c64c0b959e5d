"""Starting the application."""

import gc
import signal
import sys

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from ..resources import ICON
from ..study.model import Study
from .widgets import message
from .window import MainWindow


def start_application() -> QApplication:
    application = QApplication(sys.argv[:1])
    application.setOrganizationName("kbandit")
    application.setApplicationName("kbandit")
    application.setDesktopFileName("kbandit")
    application.setWindowIcon(QIcon(str(ICON)))
    sys.setswitchinterval(0.0005)  # a frame takes the GIL hundreds of times, and must not wait 5 ms for each
    # Collecting on this thread only: otherwise a worker could be the one to destroy a Qt object.
    application.setProperty("collector", GarbageCollector())
    gc.freeze()  # the libraries' own objects would make each full collection last several frames
    return application


def launch(study: Study, path: str | None) -> int:
    application = start_application()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow(study, path)
    window.show()
    QTimer.singleShot(0, window.recovery.offer)
    return application.exec()


def refuse(reason: str) -> None:
    _application = start_application()
    message(None, reason)
