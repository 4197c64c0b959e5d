"""The part of the form that states a prior: a Bayes strategy's, or the study's own."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from ...data.summary import Summary
from ...errors import Key
from ...history.fitted_prior import fit_prior
from ...strategies.prior_drafts import starting_prior
from ...study import limits
from ...study.priors import PriorFamily, PriorPoint
from ..dialogs.import_dialog import with_past_data
from ..dialogs.past_tests_dialog import learn_from_past_tests
from ..widgets.basic import Text, button, remove_button
from ..widgets.layouts import column, row
from .fields import choice_box, keyed
from .rows import Rows

_FAMILIES = {
    "Not stated": None,
    "Even over the range": "uniform",
    "Bell curve (normal)": "normal",
    "Normal × inverse gamma": "normal-inverse-gamma",
    "Weighted points": "points",
}


def prior_editor(rows: Rows, key: Key) -> QWidget:
    """Only the study's own prior may be left unstated."""
    draft, is_optional = rows.draft, key[0] == "experiment"
    prior = draft.get(key) or {"family": None if is_optional else "uniform"}
    family = "points" if isinstance(prior, list) else prior if isinstance(prior, str) else prior["family"]
    has_variance = not rows.is_binary and rows.has_known_arm

    def choose(name: str | None) -> None:
        if name:
            draft.set(key, starting_prior(name, draft.last_valid), reshape=True)
        else:
            rows.reshape(lambda document: [document["experiment"].pop(each, None) for each in ("prior", "goal")])

    def fit(summary: Summary) -> None:
        fitted = fit_prior(summary, draft.get(("experiment", "better")) or "higher")
        plain = {"family": "normal", "mean": fitted["mean"], "sd": fitted["sd"]}
        draft.set(key, fitted if has_variance else plain, reshape=True)

    unsuited = {None: not is_optional, "normal-inverse-gamma": not has_variance}
    offered = {label: name for label, name in _FAMILIES.items() if name == family or not unsuited.get(name)}
    form, title = rows.form(), "Usual lifts" if is_optional else "Prior"
    choice = keyed(choice_box(offered, family, choose), key, title)
    choice.setToolTip("How a challenger's true lift over the first arm is spread, before the experiment")
    rows.add(form, title, key, choice)
    names = ("mean", "sd", "shape", "scale")[: {"normal": 2, "normal-inverse-gamma": 4}.get(family, 0)]
    rows.add_fields(form, key, PriorFamily, names)
    points = _points(rows, key, has_variance) if isinstance(prior, list) else ()
    editor = QWidget()
    from_file = (
        button("Learn from past tests…", partial(learn_from_past_tests, editor, draft))
        if is_optional
        else button(
            "Fit to past data…", lambda: with_past_data(editor, "Fit a prior", draft.last_valid.experiment.noun, fit)
        )
    )
    editor.setLayout(column(form, *points, from_file))
    editor.setEnabled(not (is_optional and rows.is_locked))
    return editor


def _points(rows: Rows, key: Key, has_variance: bool) -> Iterable[QWidget | QLayout]:
    draft, names = rows.draft, ["difference", *(["variance"] if has_variance else []), "weight"]
    count, whole = len(draft.get(key)), rows.whole("difference")
    unit = "" if whole is None else " (points)" if whole == 1 and rows.is_binary else " (% lift)"

    def drop(index: int) -> None:
        draft.set(key, [point for place, point in enumerate(draft.get(key)) if place != index], reshape=True)

    yield row(*(Text(name.capitalize() + unit * (name == "difference"), "faint") for name in names))
    for index in range(count):
        remove = remove_button(f"point {index + 1}", partial(drop, index))
        remove.setEnabled(count > 1)
        yield row(*(rows.editor((*key, index, name), PriorPoint) for name in names), remove)
        yield rows.fault((*key, index))
    add = button("Add point", lambda: draft.set(key, [*draft.get(key), {"difference": 0.0}], reshape=True))
    add.setEnabled(count < limits.PRIOR_POINTS)
    yield add
