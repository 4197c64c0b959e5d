"""Retakes the manual's pictures from the real window: `make screenshots`."""

from pathlib import Path

from kbandit.gui.views.plan import PlanView
from kbandit.gui.views.posterior import PosteriorView
from kbandit.gui.views.run import RunView
from kbandit.gui.views.saddle import SaddleView
from kbandit.gui.window import MainWindow
from kbandit.resources import EXAMPLES

from kbandit import load_study
from kbandit.study.file import to_document

from .driving import settle, show_view, window_on

_IMAGES = Path(__file__).parents[1] / "docs" / "images"


def _open(window: MainWindow, example: str) -> None:
    window.tabs.setCurrentIndex(0)
    window.draft.open(to_document(load_study(EXAMPLES / f"{example}.toml")))
    settle(window)


def _take(window: MainWindow, name: str) -> None:
    settle(window)
    window.grab().save(str(_IMAGES / f"{name}.png"))


def main(window: MainWindow) -> None:
    _IMAGES.mkdir(exist_ok=True)
    window.set_appearance("Light")
    _take(window, "compare")
    window.tabs.setCurrentWidget(window.what_if)
    window.what_if.sweep.start.click()
    _take(window, "sweep")
    run = show_view(window, RunView)
    for first, totals in ((0, ("240", "262")), (2, ("171", "180"))):
        run.log_advised()
        for row, total in enumerate(totals, first):
            run.model.setData(run.model.index(row, 3), total)
        settle(window)
    _take(window, "run")

    _open(window, "optimal-two-arms")
    saddle = show_view(window, SaddleView)
    saddle.picker.setCurrentIndex(1)
    saddle.a.setValue(60)
    _take(window, "saddle-bather")

    _open(window, "new-supplier")
    _take(window, "compare-variances")
    show_view(window, PlanView)
    _take(window, "plan")
    show_view(window, SaddleView)
    _take(window, "saddle-minimax")
    window.set_appearance("Dark")
    posterior = show_view(window, PosteriorView)
    posterior.picker.setCurrentText("Bayes rule")
    settle(window)
    posterior.batch.setValue(6)
    _take(window, "posterior")


if __name__ == "__main__":
    with window_on() as opened:
        main(opened)
