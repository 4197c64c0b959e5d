"""The part of the form that states a Bayes strategy's prior."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLayout, QWidget

from ...data.fitted_prior import fit_prior
from ...data.summary import Summary
from ...errors import Key
from ...strategies.prior_drafts import starting_prior
from ...study import limits
from ...study.priors import PriorFamily, PriorPoint
from ..dialogs.import_dialog import with_past_data
from ..draft import StudyDraft
from ..layouts import column, row
from ..widgets import Text, button, named, remove_button
from .fields import choice_box, editor

_FAMILIES = {
    "Uniform": "uniform",
    "Normal": "normal",
    "Normal × inverse gamma": "normal-inverse-gamma",
    "Weighted points": "points",
}


def prior_editor(
    parent: QWidget, draft: StudyDraft, key: Key, percent: bool, fault: Callable[[Key, QWidget | None], Text]
) -> QLayout:
    prior = draft.get(key) or {"family": "uniform"}
    family = "points" if isinstance(prior, list) else prior["family"]
    has_variance = not percent and bool(draft.get(("arms", 0, "known")) or draft.get(("arms", 0, "known_from")))

    def put(new: object) -> None:
        draft.set(key, new, reshape=True)

    def drop(index: int) -> None:
        put([point for place, point in enumerate(draft.get(key)) if place != index])

    def fit(summary: Summary) -> None:
        fitted = fit_prior(summary, draft.get(("experiment", "better")) or "higher")
        put(fitted if has_variance else {"family": "normal", "mean": fitted["mean"], "sd": fitted["sd"]})

    form = QFormLayout()
    offered = {
        label: name
        for label, name in _FAMILIES.items()
        if has_variance or name != "normal-inverse-gamma" or name == family
    }
    choice = choice_box(offered, family, lambda name: put(starting_prior(name, draft.last_valid)))
    form.addRow("Prior", named(choice, "Prior"))
    rows: list[QWidget | QLayout] = [form]
    if isinstance(prior, list):
        names = ["difference", *(["variance"] if has_variance else []), "weight"]
        rows.append(
            row(
                *(
                    Text(name.capitalize() + (" (%)" if percent and name == "difference" else ""), "faint")
                    for name in names
                )
            )
        )
        for index in range(len(prior)):
            remove = remove_button("this point", partial(drop, index))
            remove.setEnabled(len(prior) > 1)
            fields = (
                editor(draft, (*key, index, name), PriorPoint.model_fields[name], percent and name == "difference")
                for name in names
            )
            rows += [row(*fields, remove), fault((*key, index), None)]
        add = button("Add point", lambda: put([*draft.get(key), {"difference": 0.0}]))
        add.setEnabled(len(prior) < limits.PRIOR_POINTS)
        rows.append(add)
    else:
        for name in ("mean", "sd", "shape", "scale")[: {"uniform": 0, "normal": 2}.get(family, 4)]:
            field, in_percent = PriorFamily.model_fields[name], percent and name in ("mean", "sd")
            widget = editor(draft, (*key, name), field, in_percent)
            form.addRow(f"{field.title}{' (%)' if in_percent else ''}", column(widget, fault((*key, name), widget)))
    return column(*rows, button("Fit to past data…", partial(with_past_data, parent, "Fit a prior", fit)))
