"""Rows and columns of widgets."""

from PySide6.QtWidgets import QBoxLayout, QFormLayout, QLayout, QWidget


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
    """The parts side by side. Spare room goes to a None among them, or to the part `grow`."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, grow, margin)


def column(*parts: QWidget | QLayout | None, grow: object = None, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, grow, margin)


def form_layout() -> QFormLayout:
    """Labelled rows, close together, whose fields take the spare width."""
    form = QFormLayout(verticalSpacing=4, fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    form.setContentsMargins(0, 0, 0, 0)
    return form


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def stretched(layout: QBoxLayout, *shares: int) -> QBoxLayout:
    """Shares of the spare room, for the layout's parts in order."""
    for index, share in enumerate(shares):
        layout.setStretch(index, share)
    return layout
