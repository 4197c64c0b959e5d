"""Asking where to save something, and saving it."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ...errors import InputError
from ...files import write_atomically
from .basic import answer_to, confirmed, message


def choose_target(parent: QWidget, title: str, name_filter: str, proposed: str = "") -> Path | None:
    """A name with one of the filter's suffixes, which the user has agreed to replace if it exists."""
    suffixes = re.findall(r"\*(\.\w+)", name_filter)
    dialog = QFileDialog(parent, title, proposed, name_filter)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffixes[0])
    chosen = Path(dialog.selectedFiles()[0]) if answer_to(dialog) else None
    if chosen is None or chosen.suffix.lower() in suffixes:
        return chosen
    # Qt takes the end of "plan v1.2" for a suffix, so it added none and asked about the wrong name.
    chosen = chosen.with_name(chosen.name + suffixes[0])
    question = f"“{chosen.name}” already exists. Replace it?"
    return chosen if not chosen.exists() or confirmed(parent, question, QMessageBox.StandardButton.Save) else None


def save_as(parent: QWidget, title: str, name_filter: str, content: Callable[[Path], bytes]) -> None:
    """Ask for a name, and write `content` of it there."""
    if path := choose_target(parent, title, name_filter):
        try:
            write_atomically(path, content(path))
        except InputError as error:
            message(parent, str(error))
