"""A row of headline figures."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from ..presentation.headlines import Headline
from .layouts import column, row
from .widgets import Text, plain_tip

_MOST = 5


class _Card(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self._texts = Text(" ", "faint"), Text(" ", "figure"), Text(" ", "faint")
        for text in self._texts:  # equal widths, whatever they say
            policy = text.sizePolicy()
            policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
            text.setSizePolicy(policy)
        self._texts[2].setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self._texts[2].setAlignment(Qt.AlignmentFlag.AlignTop)
        layout = column(*self._texts, None, margin=7)
        layout.setSpacing(1)
        self.setLayout(layout)

    def say(self, headline: Headline) -> None:
        for text, said in zip(self._texts, (headline.title, headline.figure, headline.detail), strict=True):
            text.setText(said)
        self.setToolTip(plain_tip(headline.meaning))
        self.setAccessibleName(f"{headline.title}: {headline.figure}. {headline.detail}")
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
        self.fill([replace(each, figure="…", detail="") for each in self.headlines])

    def fill(self, headlines: Sequence[Headline]) -> None:
        self.headlines = headlines
        for index, card in enumerate(self._cards):
            card.setVisible(index < len(headlines))
            if index < len(headlines):
                card.say(headlines[index])
        self.setVisible(bool(headlines))
