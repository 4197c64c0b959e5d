"""Adding or editing one of the metrics that do not decide."""

from typing import Any

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QWidget

from ...data.layout import filters_in
from ...errors import InputError
from ...study.file import Document, parse_study
from ...study.metrics import Metric
from ...study.reshaping import unused_name
from ..document.metric_edits import with_metric
from ..form import typed
from ..form.fields import choice_box
from ..widgets.basic import Text, named
from ..widgets.layouts import column, form_layout

_NUMBERS = ("cap", "tolerance", "variance")
_EMPTY = {
    "outcome": "A column, or * for the number of events",
    "per": "Each unit; or a column, or * for each event",
    "before": "Nothing",
    "cap": "No cap",
    "where": "Such as kind=refund; country=DE",
    "tolerance": "None: it is only shown. 0.02 is 2 points of a rate",
    "variance": "Not known",
}
_ABOUT = "It is read from the same export as the metric that decides. A tolerance makes it a guard."
_ON_RECORD = "There are results already, so a new or changed guard must then go on the record, with “Amend…”."


class MetricDialog(QDialog):
    """For the metric at `index` of a valid document, or a new one after the last. `chosen` is what the fields say."""

    def __init__(self, parent: QWidget, document: Document, index: int) -> None:
        super().__init__(parent)
        metrics = document.get("metrics", [])
        self.setWindowTitle("Edit the metric" if index < len(metrics) else "Add a metric")
        self.chosen: Document = dict(metrics[index]) if metrics[index:] else {"name": unused_name("metric", metrics)}
        self._document, self._index = {key: value for key, value in document.items() if key != "log"}, index
        self.edits: dict[str, QLineEdit] = {}
        self.better = choice_box(
            {"Higher": "higher", "Lower": "lower"},
            self.chosen.get("better", "higher"),
            lambda better: self._set("better", None if better == "higher" else better),
        )
        form = form_layout()
        for key, field in Metric.model_fields.items():
            widget = self.better if key == "better" else self._edit(key)
            widget.setToolTip(field.description or "")
            form.addRow(field.title or "", named(widget, field.title or ""))
        self.fault = Text(tone="fault")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton(QDialogButtonBox.StandardButton.Ok)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        about = Text(" ".join([_ABOUT, *[_ON_RECORD] * ("log" in document)]), "faint")
        self.setLayout(column(about, form, self.fault, None, buttons, margin=12))
        self.resize(520, self.heightForWidth(520) + 2 * self.fontMetrics().lineSpacing())
        self.edits["name"].selectAll()

    def _edit(self, key: str) -> QLineEdit:
        value = self.chosen.get(key)
        text = "; ".join(map("=".join, filters_in(value))) if key == "where" else typed.write(value)
        edit = self.edits[key] = QLineEdit(text, placeholderText=_EMPTY.get(key, ""))
        edit.textChanged.connect(lambda text: self._set(key, _value(key, text.strip())))
        return edit

    def _set(self, key: str, value: object) -> None:
        self.chosen = {name: each for name, each in (self.chosen | {key: value}).items() if each is not None}
        fault = self._fault()
        self.fault.say(fault)
        self.use.setEnabled(not fault)

    def _fault(self) -> str:
        if "name" not in self.chosen:
            return "The metric needs a name."
        if isinstance(self.chosen.get("where"), str):
            return "Write each filter as column=value, with semicolons between them."
        try:
            parse_study(with_metric(self._document, self._index, self.chosen))
        except InputError as error:
            field = Metric.model_fields.get(error.field or "")
            return f"{field.title}: {error.reason}." if field else f"{error}."
        return ""


def _value(key: str, text: str) -> Any:
    """Text that cannot be read is kept, for the check to name."""
    if not text or key not in (*_NUMBERS, "where"):
        return text or None
    if key in _NUMBERS:
        return typed.read_number(text)
    where: dict[str, list[str]] = {}
    for part in filter(str.strip, text.split(";")):
        name, sign, value = part.partition("=")
        if not (sign and name.strip()):
            return text
        where.setdefault(name.strip(), []).append(value.strip())
    return {name: values if values[1:] else values[0] for name, values in where.items()} or None
