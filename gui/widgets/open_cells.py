"""Cells that are still being typed in. Qt hands their text over only when the focus leaves, which a shortcut skips."""

from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QWidget

from ..views.log_table import LogModel
from .basic import message


def open_cells(window: QWidget) -> list[tuple[QAbstractItemView, QWidget]]:
    """Each table or list that is being edited, with its editor."""
    views = window.findChildren(QAbstractItemView)
    editing = (view for view in views if view.state() == QAbstractItemView.State.EditingState)
    return [(view, editor) for view in editing if (editor := view.indexWidget(view.currentIndex()))]


def finish_typing(window: QWidget) -> bool:
    """Put what is being typed into the study. If it is refused, say why and return False."""
    refusals: list[str] = []
    for view, editor in open_cells(window):
        view.commitData(editor)
        view.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)
        if isinstance(model := view.model(), LogModel) and model.refusal:
            refusals.append(model.refusal)
    if refusals:
        message(window, f"The log cell that you were typing was not taken. {refusals[0]}")
    return not refusals
