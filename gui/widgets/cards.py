"""A row of headline figures."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from ...presentation.tables.text_table import Headline
from .basic import Text, plain_tip
from .layouts import column, row

_MOST = 4


class CardFrame(QFrame):
    """An empty card."""

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)


class _Card(CardFrame):
    def __init__(self) -> None:
        super().__init__()
        title, figure, unit, detail = Text(" ", "faint"), Text(" ", "figure", False), Text(" "), Text(" ", "faint")
        self._texts = {"title": title, "figure": figure, "unit": unit, "detail": detail}
        unit.setAlignment(Qt.AlignmentFlag.AlignBottom)
        unit.setContentsMargins(4, 0, 0, 1)
        detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        detail.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        policy = self.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)  # equal widths, whatever the cards say
        self.setSizePolicy(policy)
        layout = column(title, row(figure, unit, grow=unit), detail, None, margin=7)
        layout.setSpacing(1)
        self.setLayout(layout)

    def say(self, headline: Headline) -> None:
        for part, text in self._texts.items():
            text.setText(getattr(headline, part))
        self.setToolTip(plain_tip(headline.meaning))
        self.setAccessibleName(f"{headline.title}: {headline.text}. {headline.detail}")
        self.setAccessibleDescription(headline.meaning)


class Cards(QWidget):
    """Takes no room while it has nothing to show."""

    def __init__(self) -> None:
        super().__init__()
        self.headlines: Sequence[Headline] = ()
        self._cards = [_Card() for _ in range(_MOST)]
        layout = row()
        for card in self._cards:
            layout.addWidget(card, 1)
        self.setLayout(layout)
        self.fill(())

    def blank(self) -> None:
        """Keeps the cards' places while their figures are worked out again."""
        self.setMinimumHeight(self.height() if self.isVisible() else 0)
        self.fill([replace(each, figure="…", unit="", detail="") for each in self.headlines], is_final=False)

    def fill(self, headlines: Sequence[Headline], is_final: bool = True) -> None:
        if is_final:
            self.setMinimumHeight(0)
        self.headlines = headlines
        for index, card in enumerate(self._cards):
            card.setVisible(index < len(headlines))
            if index < len(headlines):
                card.say(headlines[index])
        self.setVisible(bool(headlines))
