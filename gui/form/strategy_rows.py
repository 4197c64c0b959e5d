"""The part of the form that lists the strategies to compare."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QLabel, QLayout, QMenu, QPushButton, QWidget

from ...errors import Key
from ...presentation.tables.meanings import STRATEGIES
from ...strategies import kinds, newly_written, strategies_of
from ...strategies.base import Strategy
from ...strategies.colours import colours_of
from ...study import limits
from ...study.experiment import Experiment
from ...study.file import strategy_document
from .. import theme
from ..document.best_plan import add_best_plan, lacks_best_plan
from ..widgets.basic import Text, named, plain_tip, remove_button
from ..widgets.layouts import row
from .fields import options
from .prior_editor import prior_editor
from .rows import Rows

_FOR_A_KNOWN_ARM = ("coin", "variance_from", "trust_baseline")


def strategy_rows(rows: Rows) -> Iterable[QWidget | QLayout]:
    strategies = rows.draft.get(("strategies",)) or []
    add = named(QPushButton("Add" if strategies else "Choose"), "Add a strategy")
    add.setObjectName("strategies")
    add.setMenu(menu := QMenu(add))
    add.setEnabled(len(strategies) < limits.STRATEGIES)
    menu.setToolTipsVisible(True)
    menu.aboutToShow.connect(partial(_fill, rows, menu))
    heading = Text("Strategies", "heading", wrap=False)
    yield row(heading, Text("" if strategies else "chosen for you", "faint", wrap=False), None, add)
    if not strategies or rows.given(("experiment",), ["practice"]):
        yield rows.form(("experiment",), Experiment, ["practice"])
    for index, colour in enumerate(colours_of([strategy["kind"] for strategy in strategies])):
        yield from _strategy(rows, index, kinds()[strategies[index]["kind"]], colour)


def _fill(rows: Rows, menu: QMenu) -> None:
    """Fill the menu with the kinds of strategy that would work for this study."""
    draft, key = rows.draft, ("strategies",)
    listed = draft.get(key) or ([draft.get(("plan", "strategy"))] if rows.is_locked else [])
    menu.clear()
    for kind, model in kinds().items():
        suggested = model.suggested(draft.last_valid)
        tried = newly_written([{"kind": kind}, *([strategy_document(suggested)] if suggested else [])], draft.document)
        own = [draft.get(("plan", "strategy"))] * rows.is_locked
        if entry := next((each for each in tried if draft.allows(key, [*own, each])), None):
            action = menu.addAction(model.label, partial(draft.set, key, [*listed, entry], True))
            action.setToolTip(plain_tip(STRATEGIES.get(kind, model.label)))
    if lacks_best_plan(draft):
        menu.addAction("The best of all plans", partial(add_best_plan, draft))
    menu.addSeparator()
    if draft.get(key):
        menu.addAction("Let kbandit choose", partial(draft.set, key, None, True))
    else:
        chosen = newly_written([*map(strategy_document, strategies_of(draft.last_valid))], draft.document)
        menu.addAction("List kbandit's choice, to edit it", partial(draft.set, key, chosen, True))


def _applies(rows: Rows, key: Key, model: type[Strategy]) -> bool:
    """Whether to show a strategy's setting: it is given, or some other value of it would work."""
    field, draft = model.model_fields[str(key[-1])], rows.draft
    if draft.get(key) is not None:
        return True
    if key[-1] in _FOR_A_KNOWN_ARM and not rows.has_known_arm:
        return False
    others = [value for value in options(field) if value != field.default]
    return not others or draft.error is not None or rows.is_locked or any(draft.allows(key, each) for each in others)


def _strategy(rows: Rows, index: int, model: type[Strategy], colour: int) -> Iterable[QWidget | QLayout]:
    key, study = ("strategies", index), rows.draft.study
    names = [name for name, field in model.model_fields.items() if field.title and name not in ("prior", "name")]
    settings = rows.form(key, model, [*(name for name in names if _applies(rows, (*key, name), model)), "name"])
    prior = [prior_editor(rows, (*key, "prior"))] if "prior" in model.model_fields else []
    strategy = study.strategies[index] if study else None
    title = strategy.title(study) if study and isinstance(strategy, Strategy) else model.label
    heading, body = rows.folded(title, *prior, settings, name=f"strategy {index}")
    heading.setToolTip(plain_tip(STRATEGIES.get(rows.draft.get((*key, "kind")), model.label)))
    swatch, chip = QPixmap(14, 14), QLabel()
    swatch.fill(theme.current().colour(colour))
    chip.setPixmap(QIcon(swatch).pixmap(14, 14))
    remove = remove_button(model.label, partial(rows.reshape, lambda document: document["strategies"].pop(index)))
    for widget in (body, remove):
        widget.setEnabled(not (study and strategy and study.is_locked_to(strategy)))
    yield row(chip, heading, None, remove)
    yield body
    yield rows.fault(key)
