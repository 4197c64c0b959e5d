"""Starting the application."""

import gc
import signal
import sys
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from ..resources import ICON
from ..study.model import Study
from .views.today import is_any_running
from .widgets.basic import message
from .window import MainWindow


class Application(QApplication):
    file_opened = Signal(Path)
    """macOS hands over a double-clicked file as an event, and not as an argument."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def start_application() -> Application:
    application = Application(sys.argv[:1])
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
    """Run the window until it is closed."""
    application = start_application()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow(study, path)
    application.file_opened.connect(window.files.take)
    show_first_screen(window)
    return application.exec()


def show_first_screen(window: MainWindow) -> None:
    """The study that was named; else Today, if a test is running; else the last study; else the three ways in."""
    is_named = bool(window.draft.path)
    is_resumed = is_named or window.files.reopen_last()
    if not is_named and is_any_running():
        window.show_today()
        is_resumed = True
    window.show()
    QTimer.singleShot(0, window.recovery.offer if is_resumed else window.welcome)


def refuse(reason: str) -> None:
    _application = start_application()
    message(None, reason)
