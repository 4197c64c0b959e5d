"""The command that writes a report. Its docstring is its help."""

import argparse
from dataclasses import replace
from pathlib import Path

from ..data.export_files import paths_of
from ..errors import InputError
from ..files import folder_of
from ..reporting import ReportFile
from ..study.file import load_study
from .advise import add_results_arguments, following_of
from .outputs import add_force_argument
from .qt_libraries import install_advice, missing_packages
from .reading import files_of
from .run import evaluate
from .terminal import show


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    """The results if there are any, what to write, and where."""
    parser.add_argument("--output", required=True, metavar="FILE", help=".pdf, .html, or .ics for the plan's dates")
    parser.add_argument("--summary", action="store_true", help="the first page alone")
    add_results_arguments(parser)
    add_force_argument(parser)


def report(options: argparse.Namespace) -> None:
    """Write a report to sign: on the plan or, once there are results, on the verdict."""
    study = load_study(options.study)
    remembered = paths_of(study.export, folder_of(options.study)) if study.export else []
    sources = [options.study, *(files_of(options) if options.file else remembered)]
    target = ReportFile(Path(options.output), options.summary, options.force, sources)
    target.check(study)
    if not target.is_dates and (missing := missing_packages(x11=False)):
        raise InputError(install_advice(missing))
    following = following_of(options) if options.file or study.log or study.export else None
    target = replace(target, sources=[*sources, *(following.files if following else ())])  # a folder's files too
    target.write(evaluate(study, options.threads), following, options.threads)
    show(options, {"output": str(target.path)}, f"Wrote {target.path}")
