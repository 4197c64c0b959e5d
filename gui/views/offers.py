"""The changes that are offered beside a plan."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from ...analysis.result import Result
from ...presentation.display import Display
from ...presentation.offers import Offer, offers
from ..jobs.background import Background, in_one_step
from ..widgets.basic import Text, button
from ..widgets.layouts import column, panel, row


class Offers(QWidget):
    """A sentence and a button for each offer. They are worked out in the background, and take no room until then."""

    taken = Signal(Offer)

    def __init__(self) -> None:
        super().__init__()
        self.shown: tuple[Offer, ...] = ()
        self.buttons: list[QPushButton] = []
        self._found: Background[tuple[Offer, ...]] = Background(self, lambda: self.offer(*self._asked))
        self._rows: list[QWidget] = []
        self._column = column()
        self.setLayout(self._column)
        self.hide()

    def offer(self, result: Result, display: Display, is_shown: bool) -> None:
        """Show the offers that go with this result, if its recommended plan `is_shown`."""
        self._asked, work = (result, display, is_shown), in_one_step(partial(offers, result, display))
        if not result.is_final:
            self.clear()
            return
        found = self._found.get(self, (result.study.inputs, display.scale), work) if is_shown else ()
        self._list(found or ())
        if found is not None or self._found.failure:
            self.setMinimumHeight(0)
            self.setVisible(bool(found))

    def clear(self) -> None:
        """Keeps their room until the next are in, so that the chart above does not jump at every edit."""
        self._found.forget()
        if self.shown:
            self.setMinimumHeight(self.height())
        self._list(())

    def _list(self, found: tuple[Offer, ...]) -> None:
        if found == self.shown:
            return
        for old in self._rows:
            old.hide()
            old.deleteLater()
        self.shown, self._rows = found, []
        self.buttons = [button(each.label, partial(self.taken.emit, each)) for each in found]
        for each, take in zip(found, self.buttons, strict=True):
            self._rows.append(panel(row(text := Text(each.text), take, grow=text)))
            self._column.addWidget(self._rows[-1])
