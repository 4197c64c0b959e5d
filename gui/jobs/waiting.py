"""Work that the user must wait for."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QProgressDialog, QWidget

from ...errors import InputError
from ...workers import Workers
from .background import in_one_step
from .runner import JobRunner

Value = TypeVar("Value")


def waited_for(parent: QWidget, title: str, text: str, work: Callable[[Workers], Value]) -> Value | None:
    """Do the work behind a progress dialog. None if the user cancels it, and an InputError if it fails."""
    dialog = QProgressDialog(text, "Cancel", 0, 0, parent)
    dialog.setWindowTitle(title)
    runner, made, failures = JobRunner(dialog), list[Value](), list[str]()
    runner.finished.connect(made.append)
    runner.failed.connect(failures.append)
    for ended in (runner.finished, runner.failed):
        ended.connect(dialog.accept)
    runner.start(in_one_step(work))
    dialog.exec()
    runner.shut_down()
    dialog.deleteLater()
    if failures:
        raise InputError(failures[0])
    return made[0] if made else None
