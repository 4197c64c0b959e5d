"""Asking where to save something, and saving it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ..errors import InputError
from ..files import write_atomically
from .widgets import message


def choose_target(parent: QWidget, title: str, name_filter: str, folder: str = "") -> Path | None:
    """The dialog adds the suffix itself, so that its question about overwriting is about the real name."""
    dialog = QFileDialog(parent, title, folder, name_filter)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(name_filter.partition("*.")[2].partition(")")[0].split()[0])
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def save_as(parent: QWidget, title: str, name_filter: str, content: Callable[[Path], bytes]) -> None:
    if path := choose_target(parent, title, name_filter):
        try:
            write_atomically(path, content(path))
        except InputError as error:
            message(parent, str(error))
