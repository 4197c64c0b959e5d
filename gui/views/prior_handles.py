"""Draggable points over the joint posterior, which edit a Bayes strategy's prior."""

from typing import Any

import pyqtgraph as pg

from ...errors import Key
from ...words import rounded
from .. import theme
from ..charts.view import ChartView
from ..document.draft import StudyDraft

_MOST_HANDLES = 60


class PriorHandles:
    """A weighted point moves in difference, and in variance or weight. A normal prior has its centre and one spread."""

    def __init__(self, chart: ChartView, draft: StudyDraft) -> None:
        self._chart, self._draft = chart, draft
        self.handles: list[Any] = []
        self._key: Key = ()
        self._x_unit, self._by_variance = 1.0, False

    def show(
        self, key: Key | None, x_unit: float = 1.0, by_variance: bool = False, usual_variance: float = 1.0
    ) -> None:
        if any(handle.moving for handle in self.handles):
            return
        prior, places = self._draft.get(key) if key else None, []
        self._key, self._x_unit, self._by_variance = key or (), x_unit, by_variance
        if isinstance(prior, list):
            total = sum(point.get("weight", 1) for point in prior)
            places = [
                (
                    point["difference"],
                    point.get("variance", usual_variance) if by_variance else point.get("weight", 1) / total,
                )
                for point in prior[:_MOST_HANDLES]
            ]
        elif prior and "sd" in prior:
            height = sum(self._chart.box.viewRange()[1]) / 2
            places = [(prior.get("mean", 0) + side * prior["sd"], height) for side in (0, 1)]
        while len(self.handles) < len(places):
            handle = pg.TargetItem(size=16, symbol="d", brush=(0, 0, 0, 1))
            handle.setZValue(10)
            handle.sigPositionChangeFinished.connect(self._dropped)
            self._chart.box.addItem(handle, ignoreBounds=True)
            self.handles.append(handle)
        for index, handle in enumerate(self.handles):
            handle.setVisible(index < len(places))
            if index < len(places):
                handle.setPen(pg.mkPen(theme.current().ink, width=1.5))
                handle.setPos(places[index][0] / x_unit, places[index][1])

    def _dropped(self, handle: Any) -> None:
        index, prior = self.handles.index(handle), self._draft.get(self._key)
        x, y = rounded(handle.pos().x() * self._x_unit, 3), handle.pos().y()
        if not isinstance(prior, list):
            moved = {"sd": rounded(abs(x - prior.get("mean", 0)), 3) or prior["sd"]} if index else {"mean": x}
            self._draft.set(self._key, prior | moved, reshape=True)
            return
        if self._by_variance:
            height = {"variance": rounded(max(y, self._chart.box.viewRange()[1][1] / 100), 3)}
        else:
            share = min(max(y, 0.01), 0.99)
            others = sum(point.get("weight", 1) for point in prior) - prior[index].get("weight", 1)
            height = {"weight": rounded(share / (1 - share) * others, 3) or 1.0}
        self._draft.set((*self._key, index), prior[index] | {"difference": x} | height, reshape=True)
