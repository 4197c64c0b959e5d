"""Writing a study's report, or its plan's dates, to a file."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .analysis.result import Result
from .analysis.run import run, run_to_choose
from .errors import InputError
from .files import StrPath, open_within, write_atomically
from .monitoring.following import Following, Log, follow_study
from .monitoring.lock import rule_within
from .presentation.report.contents import report_of
from .presentation.report.ics import calendar_file, timetable_in
from .replacing import check_output
from .sealing import is_untouched
from .study.model import Study
from .workers import Workers

_REPORT_BYTES = 200 * 10**6  # over ten times the largest report, and little enough to read whole


def write_report(
    study: Study,
    output: StrPath,
    log: Log | None = None,
    threads: int | None = None,
    *,
    summary: bool = False,
    today: datetime.date | None = None,
    force: bool = False,
) -> None:
    """What `kbandit report` writes: a .pdf, an .html page, or the plan's dates as .ics.

    `log` and `today` are as in `conclude`. A `summary` is the first page alone. Only with `force` is a file replaced
    that is not a report as kbandit wrote it.

    >>> import kbandit, pathlib, tempfile
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     kbandit.write_report(study, path := pathlib.Path(folder, "looks.ics"))
    ...     path.read_text("utf-8").splitlines()[0]
    'BEGIN:VCALENDAR'
    """
    target = ReportFile(Path(output), summary, force)
    target.check(study)
    result = (run_to_choose if target.is_dates else run)(study, threads)
    following = follow_study(study, log, today, rule=rule_within(result)) if log or study.log else None
    target.write(result, following, threads)


@dataclass(frozen=True)
class ReportFile:
    """Where a report goes. The name's ending says in which form."""

    path: Path
    is_summary: bool = False
    force: bool = False
    sources: Sequence[StrPath] = ()
    """The files being read, which not even `force` replaces."""

    @property
    def is_dates(self) -> bool:
        return self.path.suffix.lower() == ".ics"

    def check(self, study: Study) -> None:
        """Refuses at once what would otherwise fail after all the work."""
        if self.path.suffix.lower() not in (".pdf", ".html", ".htm", ".ics"):
            raise InputError("a report's name must end in .pdf or .html, or in .ics for the dates", source=self.path)
        if self.is_dates:
            timetable_in(study)
        check_output(self.path, self.sources, self.force, _loss_of_report)

    def write(self, result: Result, following: Following | None, threads: int | None) -> None:
        """Starts Qt, unless only the dates are wanted."""
        if self.is_dates:
            data = calendar_file(result, following)
        else:
            from .gui.report.rendering import rendered  # Qt is slow to import, and needs system libraries

            with Workers(threads) as workers:
                report = report_of(result, following, workers, self.is_summary)
            data = rendered(report, as_pdf=self.path.suffix.lower() == ".pdf")
        self.check(result.study)
        write_atomically(self.path, data)


def _loss_of_report(path: Path) -> str | None:
    """Any report can be made again from its study, but not what someone has written in it."""
    if path.stat().st_size <= _REPORT_BYTES:
        with open_within(path, _REPORT_BYTES) as file:
            if is_untouched(file.read()):
                return None
    return "is not a report as kbandit wrote it, and may hold someone's work"
