"""Saving a report from the window."""

from PySide6.QtWidgets import QWidget

from ...analysis.result import Result
from ...errors import InputError
from ...files import write_atomically
from ...monitoring.following import follow_study
from ...monitoring.lock import rule_within
from ...presentation.report.contents import report_of
from ...presentation.report.ics import calendar_file, timetable_in
from ...presentation.report.parts import Report
from ...workers import Workers
from ..jobs.waiting import waited_for
from ..widgets import saving
from ..widgets.basic import message

PDF, HTML, DATES = "PDF (*.pdf)", "HTML (*.html)", "Calendar (*.ics)"


def save_report(parent: QWidget, result: Result, name_filter: str, is_summary: bool = False) -> None:
    """Asks where, and returns once the file is written. With a log in the study, it is a report on the verdict."""
    study, is_dates = result.study, name_filter == DATES

    def work(workers: Workers) -> Report | bytes:
        following = follow_study(study, rule=rule_within(result)) if study.log else None
        return calendar_file(result, following) if is_dates else report_of(result, following, workers, is_summary)

    try:
        if is_dates:
            timetable_in(study)  # refuses a study without dates before a name is asked for
        path = saving.choose_target(parent, "Save the dates" if is_dates else "Save the report", name_filter)
        made = path and waited_for(parent, "Report", "Working out the report's figures…", work)
        if isinstance(made, Report):
            from .rendering import rendered  # its template engine is slow to import

            made = rendered(made, as_pdf=name_filter == PDF)
        if path and made:
            write_atomically(path, made)
    except InputError as error:
        message(parent, str(error))
