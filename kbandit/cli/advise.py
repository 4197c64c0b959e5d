"""Following a real experiment's results, and the command that advises. Its docstring is its help."""

import argparse
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial

from ..errors import InputError
from ..files import folder_of, reserved
from ..monitoring.advice import advice_of
from ..monitoring.following import Following, Results, follow_study, rule_of
from ..monitoring.rule import FollowedRule
from ..notes import Note, Option
from ..presentation.text.advice import allocation_table, next_batch_text, parts_text, rule_text, source_text
from ..study.file import load_study, save_study
from ..study.model import Study
from ..study.sections import Export
from ..words import counted
from .progress import with_bar
from .reading import add_column_arguments, add_day_argument, files_of, layout_of
from .terminal import joined, paragraph, show, table

_EXPORT_KEYS = set(Export.model_fields) - {"file"}


def advise(options: argparse.Namespace) -> None:
    """Give the split to set now, under the locked rule or else the study's first strategy."""
    found = advice_of(following_of(options))
    allocation = table(allocation_table(found)) if any(found.next.values()) else ""
    said = f"{next_batch_text(found)} {parts_text(found)}", found.reason
    parts = [*map(paragraph, said), allocation, paragraph(rule_text(found)), paragraph(source_text(found.files))]
    show(options, found.to_json(), joined(parts, found.warnings))


def add_results_arguments(parser: argparse.ArgumentParser) -> None:
    """The results so far, and how to read them."""
    add = parser.add_argument
    add("file", nargs="?", metavar="RESULTS", help="a daily export or a log (default: the study's export, or its log)")
    add("more_files", nargs="*", default=[], metavar="MORE", help="more files of the export")
    add("--date", metavar="COL", help="the column of each row's date, in a daily export")
    add_column_arguments(parser)
    add("--by-exposure", action="store_true", default=None, help="each row of counts holds its own items' outcomes")
    add_day_argument(parser)
    parser.set_defaults(save=False)


def add_advise_arguments(parser: argparse.ArgumentParser) -> None:
    """The results, and whether to write them into the study."""
    add_results_arguments(parser)
    add = parser.add_argument
    add("--force", action="store_true", help="with --save, replace rows of the log that the results lack")
    add("--save", action="store_true", help="keep the results in the study, and remember the file and its columns")


def following_of(options: argparse.Namespace) -> Following:
    """From the options of `add_results_arguments`. With --save, this also writes the study."""
    # A second command that saves waits here, and then builds on the first one's rows.
    with reserved(options.study) if options.save else nullcontext():
        study = load_study(options.study)
        rule = cache(partial(rule_of, study, options.threads))
        results, notes = results_of(options, study, rule)
        try:
            solved = rule() if rule.cache_info().currsize else None
            following = follow_study(study, results, options.today, options.threads, solved)
        except InputError as error:
            raise error.at(source=options.study if error.key else options.file or options.study) from None
        if options.save and results:
            _save(options, study, results, following)
    return replace(following, reading=(*notes, *following.reading))


def _save(options: argparse.Namespace, study: Study, results: Results, following: Following) -> None:
    if (lost := results.lost_rows(study)) and not options.force:
        text = "its log has {rows} that these results lack; give {option} to replace them"
        raise InputError(
            Note("lost-rows", text, rows=counted(lost, "row"), option=Option("force")), source=options.study
        )
    if load_study(options.study) != study:
        raise InputError("was changed while the results were being read; try again", source=options.study)
    save_study(results.kept_in(following.history.study), options.study)


def results_of(
    options: argparse.Namespace, study: Study, rule: Callable[[], FollowedRule]
) -> tuple[Results | None, list[Note]]:
    """None if the study's own log is to be followed, with a note if that is because its export is gone."""
    folder = folder_of(options.study)
    typed = vars(options) | layout_of(options).options if "date" in options else {}
    given = {key: value for key, value in typed.items() if key in _EXPORT_KEYS}
    is_asked_for = options.file or options.save or any(given.values())
    if not (is_asked_for or (study.export and study.export.file)):
        return None, []
    from ..data.export_files import export_of  # slow to import, and the log needs no reading
    from ..monitoring.results import gone_note, read_results

    export = export_of(study, files_of(options) if options.file else [], given, folder)
    if not is_asked_for and (gone := gone_note(export, folder)):
        return None, [gone]
    is_named = bool(options.file and (given.get("events") or not export.events))
    reading = read_results(study, export, folder, options.today, is_named=is_named, rule=rule)
    return with_bar(reading, lambda share: (share, "Reading")), []
