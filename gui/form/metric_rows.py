"""The part of the form that lists the metrics that do not decide. A lock leaves them free."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from ...study import limits
from ..dialogs.metric_dialog import MetricDialog
from ..document.draft import StudyDraft
from ..document.metric_edits import reads_alike, with_metric
from ..widgets.basic import Text, answer_to, button, message, plain_tip, remove_button
from ..widgets.layouts import row
from . import typed
from .fields import keyed
from .rows import Rows


def metric_rows(rows: Rows, parent: QWidget) -> Iterable[QWidget | QLayout]:
    """`parent` is for the dialogs, and must outlive a rebuild of the form."""
    draft = rows.draft
    metrics = draft.get(("metrics",)) or []
    add = keyed(button("Add…", partial(_edit, parent, draft, len(metrics))), ("metrics", "add"), "Add a metric")
    add.setEnabled(len(metrics) < limits.METRICS)
    yield row(Text("Other metrics", "heading", wrap=False), Text("and guards", "faint", wrap=False), None, add)
    for index, metric in enumerate(metrics):
        name = Text(metric["name"], wrap=False)
        name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # or a long one widens the form
        name.setToolTip(plain_tip(metric["name"]))
        role = Text(f"guard, {typed.write(metric['tolerance'])}" if "tolerance" in metric else "shown", "faint", False)
        edit = button("Edit…", partial(_edit, parent, draft, index))
        keyed(edit, ("metrics", index, "edit"), f"Edit metric {index + 1}")
        remove = remove_button(f"metric {index + 1}", partial(_remove, draft, index))
        remove.setObjectName(f"metrics.{index}.remove")
        yield row(name, role, edit, remove, grow=name)
    yield rows.fault(("metrics",))


def _edit(parent: QWidget, draft: StudyDraft, index: int) -> None:
    if draft.error:
        message(parent, "Mend the field marked in red first.")
        return
    metrics = draft.get(("metrics",)) or []
    old, dialog = metrics[index] if metrics[index:] else None, MetricDialog(parent, draft.document, index)
    if not answer_to(dialog) or dialog.chosen == old:
        return
    if metrics != (draft.get(("metrics",)) or []):
        message(parent, "The study's metrics were changed meanwhile, so this edit was not made.")
        return
    draft.replace(with_metric(draft.document, index, dialog.chosen))
    if not reads_alike(old, dialog.chosen):
        draft.columns_changed.emit()


def _remove(draft: StudyDraft, index: int) -> None:
    draft.replace(with_metric(draft.document, index, None))
