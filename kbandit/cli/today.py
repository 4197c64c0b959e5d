"""The command that says what each test needs. Its docstring is its help."""

import argparse
import datetime
from collections.abc import Generator

from ..errors import InputError
from ..generators import finish
from ..monitoring.today import Standing, files_named, standing_of
from ..presentation.text.today import LABELS, by_urgency, need_text, summary_text, when_text
from .progress import with_bar
from .reading import add_day_argument
from .terminal import paragraph, show

_INDENT = 2 + max(map(len, LABELS.values()))


def today(options: argparse.Namespace) -> None:
    """Say what each running test needs: what to set, what is held, whose export is stale, and the next look."""
    files, day = files_named(options.studies), options.today or datetime.date.today()
    if not (files or options.json):
        where = "in that folder" if options.studies else "in this folder or on the window's Today"
        raise InputError(f"no study {where} is locked or has results; name a study, or a folder of them")

    def reading() -> Generator[tuple[float, str], None, list[Standing]]:
        found: list[Standing] = []
        for file in files:
            yield len(found) / len(files), file
            found.append(finish(standing_of(file, day, options.threads)))
        return found

    found = with_bar(reading(), lambda event: event)
    studies = [each.to_json() | {"need": need_text(each)} for each in found]
    show(options, {"studies": studies}, "\n\n".join([summary_text(found, day), *map(_entry, by_urgency(found))]))


def add_today_arguments(parser: argparse.ArgumentParser) -> None:
    """The tests, and the day."""
    about = "study files, or folders of them (default: those on the window's Today, and those in this folder)"
    parser.add_argument("studies", nargs="*", default=[], metavar="STUDY", help=about)
    add_day_argument(parser)


def _entry(standing: Standing) -> str:
    heading = ", ".join(filter(None, [f"{standing.title} ({standing.file})", when_text(standing)]))
    lines = "\n".join(paragraph(text, _INDENT) for text in (heading, need_text(standing)))
    return f"{LABELS[standing.state]:{_INDENT}}{lines[_INDENT:]}"
