"""Small widgets that several parts of the window use."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence, QPalette
from PySide6.QtWidgets import QComboBox, QDialog, QLabel, QMenu, QMessageBox, QPushButton, QToolButton, QWidget

from .layouts import row

Tone = Literal["plain", "faint", "fault", "caution", "heading", "answer", "figure"]

Widget = TypeVar("Widget", bound=QWidget)

_MOST_NOTES = 2
_HEADING_PIXELS = 210
_ROLES = {
    "faint": QPalette.ColorRole.PlaceholderText,
    "fault": QPalette.ColorRole.BrightText,
    "caution": QPalette.ColorRole.LinkVisited,
}


class Text(QLabel):
    """Wrapped, selectable text that is never read as markup, and takes no room while empty."""

    def __init__(self, text: str = "", tone: Tone = "plain", wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setForegroundRole(_ROLES.get(tone, QPalette.ColorRole.WindowText))
        font = self.font()
        font.setBold(tone in ("heading", "figure"))
        font.setPointSizeF(font.pointSizeF() * {"answer": 1.25, "figure": 1.35}.get(tone, 1))
        self.setFont(font)
        self.setText(text)
        if not text:
            self.hide()

    def say(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))


class Notes(QWidget):
    """Warnings: the first two in full, and any others behind a button, so that they cannot squeeze the charts."""

    def __init__(self, plural: str = "notes", tone: Tone = "caution") -> None:
        super().__init__()
        self._plural = plural
        self.notes: tuple[str, ...] = ()
        self._text = Text(tone=tone)
        self._all = button("", lambda: message(self, "\n\n".join(self.notes)))
        self.setLayout(row(self._text, self._all, grow=self._text))
        self.list(())

    def list(self, notes: Iterable[str]) -> None:
        self.notes = tuple(dict.fromkeys(notes))
        self._text.say("\n".join(self.notes[:_MOST_NOTES]))
        self._all.setText(f"All {len(self.notes)} {self._plural}…")
        self._all.setVisible(len(self.notes) > _MOST_NOTES)
        self.setVisible(bool(self.notes))


def named(widget: Widget, name: str) -> Widget:
    """The widget, with a name for screen readers."""
    widget.setAccessibleName(name)
    return widget


def button(text: str, action: Callable[[], object]) -> QPushButton:
    widget = QPushButton(text)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: action())
    return widget


def remove_button(what: str, action: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setText("×")
    widget.setAutoRaise(True)
    widget.setToolTip(f"Remove {what}")
    widget.setAccessibleName(f"Remove {what}")
    widget.clicked.connect(lambda: action())
    return widget


def disclosure(text: str, body: QWidget, is_open: bool) -> QToolButton:
    """A heading that shows and hides `body`."""
    widget = QToolButton()
    shown = widget.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _HEADING_PIXELS)
    widget.setText(shown.replace("&", "&&"))
    widget.setAutoRaise(True)
    widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    widget.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
    if not is_open:
        body.hide()

    def toggle() -> None:
        body.setHidden(not body.isHidden())
        widget.setArrowType(Qt.ArrowType.RightArrow if body.isHidden() else Qt.ArrowType.DownArrow)

    widget.clicked.connect(toggle)
    return widget


def answer_to(dialog: QDialog) -> int:
    """Show the dialog until it is closed. It is deleted once the caller has returned to the event loop."""
    answer = dialog.exec()
    dialog.deleteLater()
    return answer


def message(
    parent: QWidget | None, text: str, buttons: QMessageBox.StandardButton = QMessageBox.StandardButton.Ok
) -> int:
    box = QMessageBox(QMessageBox.Icon.Warning, "kbandit", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return answer_to(box)


def choice(parent: QWidget, question: str, labels: Mapping[QMessageBox.StandardButton, str]) -> int:
    """Which of these buttons was pressed, or Cancel. The first is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, "kbandit", question, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for answer, label in labels.items():
        box.addButton(answer).setText(label)
    box.setDefaultButton(next(iter(labels)))
    return answer_to(box)


def confirmed(parent: QWidget, question: str, yes: QMessageBox.StandardButton = QMessageBox.StandardButton.Yes) -> bool:
    return message(parent, question, yes | QMessageBox.StandardButton.Cancel) == yes


def combo(entries: Iterable[str]) -> QComboBox:
    box = QComboBox()
    box.addItems(list(entries))
    return box


def narrow_combo(characters: int) -> QComboBox:
    """A combo box that a long entry does not widen."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(characters)
    return box


def set_entries(box: QComboBox, names: list[str], chosen: str = "") -> bool:
    """Replace the box's entries silently, if they differ, so that an open list stays open. Returns whether they did."""
    if names == [box.itemText(index) for index in range(box.count())]:
        return False
    with QSignalBlocker(box):
        box.clear()
        box.addItems(names)
        box.setCurrentText(chosen)
    return True


def add_action(
    owner: QWidget, text: str, action: Callable[[], object], shortcut: QKeySequence.StandardKey | str = ""
) -> QAction:
    """Add an action to a menu, or to a widget's context menu, where its shortcut needs the widget's focus."""
    added = owner.addAction(text)
    added.setShortcut(QKeySequence(shortcut))
    added.triggered.connect(lambda: action())
    if not isinstance(owner, QMenu):
        owner.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        added.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    return added


def plain_tip(text: str) -> str:
    """A tooltip that wraps, and is never read as markup."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def halved(text: str) -> tuple[str, ...]:
    """The text as two lines, as even as the words allow. One word stays one line."""
    spaces = [place for place, character in enumerate(text) if character == " "]
    place = min(spaces, key=lambda each: abs(2 * each + 1 - len(text)), default=None)
    return (text,) if place is None else (text[:place], text[place + 1 :])
