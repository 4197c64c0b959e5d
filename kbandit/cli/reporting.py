"""The command that writes a report. Its docstring is its help."""

import argparse
import os
import sys
from pathlib import Path

from ..errors import InputError
from ..files import write_atomically
from ..study.file import load_study
from .commands import evaluate, show
from .outputs import check_output, loss_of_report
from .qt_libraries import install_advice, missing_packages


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    """What to write, and where."""
    parser.add_argument("--output", required=True, metavar="FILE", help=".pdf or .html")


def report(options: argparse.Namespace) -> None:
    """Write a report to sign, as PDF or as one HTML file."""
    study, output = load_study(options.study), Path(options.output)
    if output.suffix.lower() not in (".pdf", ".html", ".htm"):
        raise InputError("a report's name must end in .pdf or .html", source=output)
    check_output(options.output, [options.study], options.force, loss_of_report)
    if missing := missing_packages(x11=False):
        raise InputError(install_advice(missing))
    result = evaluate(study, options.threads)
    if sys.platform == "linux":  # elsewhere Qt needs no display, and finds its fonts only on the native platform
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from ..gui.report import report_without_window

    data = report_without_window(result, as_pdf=output.suffix.lower() == ".pdf")
    check_output(options.output, [options.study], options.force, loss_of_report)
    write_atomically(output, data)
    show(options, {"output": str(output)}, f"Wrote {output}")
