"""Choosing the columns of a daily export, with the log that they give."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from ...data.export_files import events_path, export_of
from ...data.layout_checks import check_aliases
from ...data.proposal import Proposal, propose_export
from ...data.sources.table import Table
from ...errors import InputError
from ...monitoring.following import Results
from ...monitoring.results import read_results
from ...presentation.tables.data_files import days_table, days_text
from ...study.calendar import Calendar
from ...study.model import Study
from ..widgets.basic import Text
from ..widgets.layouts import column
from ..widgets.table_view import TableView
from .data_dialog import DataDialog
from .layout_form import LayoutForm


class ExportDialog(DataDialog):
    """Once accepted, `results` hold the log and what to remember. `folder` is the study file's."""

    def __init__(self, parent: QWidget, source: Path, study: Study, folder: Path | None) -> None:
        form = LayoutForm(
            "date", study.experiment.noun, sums=not study.experiment.is_binary, undated=not study.calendar
        )
        super().__init__(parent, source, "Use this export", form)
        self.setWindowTitle(f"Open the export {source.name}")
        self.results: Results | None = None
        self._study, self._folder = study, folder
        self.is_binary = study.experiment.is_binary
        self.days, self.extent = TableView("Each day's results"), Text()
        about = Calendar.model_fields["by_exposure"]
        self.by_exposure = QCheckBox(about.title or "")
        self.by_exposure.setToolTip(about.description or "")
        self.by_exposure.setChecked(bool(study.export and study.export.by_exposure))
        self.by_exposure.toggled.connect(self.work_again)
        self.begin(column(self.extent, self.days, self.by_exposure, grow=self.days))
        self.by_exposure.setHidden(bool(study.calendar) and not self.by_exposure.isChecked())  # a calendar has its own

    def proposal(self, tables: list[Table]) -> Proposal:
        found, export = propose_export(self._study, *tables), self._study.export
        if not (export and export.events and found.layout.events == export.events):
            return found
        try:
            events = events_path(export, self._folder, is_named=False)
        except InputError:  # it is gone, and the user must choose another
            return replace(found, layout=replace(found.layout, events=None, outcome=()))
        return replace(found, layout=replace(found.layout, events=str(events)))

    def work(self, tables: list[Table]) -> Generator[float, None, Results]:
        study, files, folder, form = self._study, self.files, self._folder, self.columns
        layout = form.chosen()
        self.by_exposure.setHidden(bool(layout.batch or study.calendar) and not self.by_exposure.isChecked())
        options = (
            layout.options
            | self.opening
            | {
                "batch" if layout.batch else "date": form.chosen_key(),
                "by_exposure": self.by_exposure.isChecked() or None,
            }
        )

        def read() -> Generator[float, None, Results]:
            if not (layout.batch or options["date"]):
                raise InputError(f"Choose the column that holds each row's date{' or batch' * (not study.calendar)}.")
            check_aliases(layout)
            export = export_of(study.model_copy(update={"export": None}), files, options, folder)
            return (yield from read_results(study, export, folder, is_named=True, tables=tables))

        return read()

    def show_found(self, found: Results | None) -> None:
        self.results = found
        self.days.fill(days_table(found.log, self._study.experiment) if found else None)
        self.extent.say(days_text(found.log, self._study.experiment.noun) if found else "")
        if found:
            self.show_ready(found.warnings)
