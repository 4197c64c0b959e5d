"""Rows and columns of widgets."""

from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget


def _box(
    direction: QBoxLayout.Direction, parts: tuple[QWidget | QLayout | None, ...], grow: object, margin: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: QWidget | QLayout | None, grow: object = None, margin: int = 0) -> QBoxLayout:
    """None is empty space that stretches; otherwise the part `grow` does."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, grow, margin)


def column(*parts: QWidget | QLayout | None, grow: object = None, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, grow, margin)


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def stretched(layout: QBoxLayout, *shares: int) -> QBoxLayout:
    """Shares of the spare room, for the layout's parts in order."""
    for index, share in enumerate(shares):
        layout.setStretch(index, share)
    return layout
