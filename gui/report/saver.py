"""Saving a report from the window."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressDialog, QWidget

from ...analysis.result import Result
from ...errors import InputError
from ...files import write_atomically
from ...monitoring.following import follow_study
from ...monitoring.lock import rule_within
from ...presentation.report.contents import report_of
from ...presentation.report.ics import calendar_file, timetable_in
from ...presentation.report.parts import Report
from ...workers import Workers
from ..jobs.background import in_one_step
from ..jobs.runner import JobRunner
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
        made = path and _waited_for(parent, work)
        if isinstance(made, Report):
            from .rendering import rendered  # its template engine is slow to import

            made = rendered(made, as_pdf=name_filter == PDF)
        if path and made:
            write_atomically(path, made)
    except InputError as error:
        message(parent, str(error))


def _waited_for(parent: QWidget, work: Callable[[Workers], Report | bytes]) -> Report | bytes | None:
    """Do the work behind a progress dialog. None if the user cancels it."""
    dialog = QProgressDialog("Working out the report's figures…", "Cancel", 0, 0, parent)
    dialog.setWindowTitle("Report")
    runner, made, failures = JobRunner(dialog), list[Report | bytes](), list[str]()
    runner.finished.connect(made.append)
    runner.failed.connect(failures.append)
    for ended in (runner.finished, runner.failed):
        ended.connect(dialog.accept)
    runner.start(in_one_step(work))
    dialog.exec()
    runner.shut_down()
    dialog.deleteLater()
    if failures:
        raise InputError(failures[0])
    return made[0] if made else None
