"""The Examples menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from ..resources import EXAMPLES
from ..study.file import load_study

CALENDAR_EXAMPLE = EXAMPLES / "checkout-calendar.toml"

_LIVE_VIEWS = (
    ("Live: the papers' loss (regret) curves", "optimal-two-arms", "Compare"),
    ("Live: the posterior of a mean and a variance", "new-supplier", "Posterior"),
    ("Live: the search for a saddle point", "new-supplier", "Saddle point"),
    ("Live: the search for the best of all plans", "best-plan", "Saddle point"),
)

Show = Callable[[Path, str], None]
"""Opens an example on the view with this title."""


def fill_examples(menu: QMenu, show: Show) -> None:
    """The analyst's examples, the papers' live views, and the papers' figures."""
    if not menu.isEmpty():
        return
    _add_studies(menu, EXAMPLES, "Plan", show)
    menu.addSeparator()
    for text, name, view in _LIVE_VIEWS:
        menu.addAction(text, partial(show, EXAMPLES / f"{name}.toml", view))
    _add_studies(menu.addMenu("The papers' figures"), EXAMPLES / "paper-figures", "Compare", show)


def _add_studies(menu: QMenu, folder: Path, view: str, show: Show) -> None:
    for path in sorted(folder.glob("*.toml"), key=lambda path: (path != CALENDAR_EXAMPLE, path.name)):
        menu.addAction(load_study(path).title, partial(show, path, view))
