"""Following a real experiment's results, and the command that advises. Its docstring is its help."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.parse.dates import ORDERS
from ..errors import InputError
from ..monitoring.advice import advice_of
from ..monitoring.following import Following, follow_study
from ..presentation.text.advice import allocation_table, next_batch_text, parts_text, rule_text
from ..study.file import load_study, save_study
from ..study.model import Study
from ..study.sections import Export
from ..words import counted, day_text
from .progress import with_bar
from .reading import add_column_arguments, date, files_of, layout_of
from .terminal import joined, paragraph, show, table

if TYPE_CHECKING:
    from ..data.export import Results

_EXPORT_KEYS = set(Export.model_fields) - {"file"}


def advise(options: argparse.Namespace) -> None:
    """Give the split to set now, under the locked rule or else the study's first strategy."""
    found = advice_of(following_of(options))
    allocation = "" if found.finished else table(allocation_table(found))
    said = f"{next_batch_text(found)} {parts_text(found)}", found.reason
    parts = [*map(paragraph, said), allocation, paragraph(rule_text(found))]
    show(options, found.to_json(), joined(parts, found.warnings))


def add_results_arguments(parser: argparse.ArgumentParser) -> None:
    """The results so far, and how to read them."""
    add = parser.add_argument
    add("file", nargs="?", metavar="RESULTS", help="a daily export or a log (default: the study's export, or its log)")
    add("more_files", nargs="*", default=[], metavar="MORE", help="more files of the export")
    add("--date", metavar="COL", help="the column of each row's date, in a daily export")
    add("--date-order", choices=ORDERS, help="of day, month and year, where that is ambiguous")
    add_column_arguments(parser)
    add("--today", type=date, metavar="DATE", help="such as 2027-01-31 (default: the real day)")
    parser.set_defaults(save=False)


def add_advise_arguments(parser: argparse.ArgumentParser) -> None:
    """The results, and whether to write them into the study."""
    add_results_arguments(parser)
    add = parser.add_argument
    add("--force", action="store_true", help="with --save, replace rows of the log that the results lack")
    add("--save", action="store_true", help="keep the results in the study, and remember the file and its columns")


def following_of(options: argparse.Namespace) -> Following:
    """From the options of `add_results_arguments`. With --save, this also writes the study."""
    study = load_study(options.study)
    results, notes = _results(options, study)
    try:
        following = follow_study(study, results.log if results else None, options.today, options.threads)
    except InputError as error:
        raise error.at(source=options.file or options.study) from None
    if options.save and results:
        if (lost := results.lost_rows(study)) and not options.force:
            reason = f"its log has {counted(lost, 'row')} that these results lack; give --force to replace them"
            raise InputError(reason, source=options.study)
        if load_study(options.study) != study:
            raise InputError("was changed while the results were being read; try again", source=options.study)
        save_study(results.kept_in(following.history.study), options.study)
    return replace(following, remarks=(*notes, *following.remarks))


def _results(options: argparse.Namespace, study: Study) -> tuple["Results | None", tuple[str, ...]]:
    """None if the study's own log is to be followed. With any warnings."""
    folder = Path(options.study).parent
    given = {key: value for key, value in (vars(options) | layout_of(options).options).items() if key in _EXPORT_KEYS}
    is_asked_for = options.file or options.save or any(given.values())
    if not (is_asked_for or (study.export and study.export.file)):
        return None, ()
    from ..data.remembered import export_of, paths_of, read_results  # slow to import, and the log needs no reading

    export = export_of(study, files_of(options) if options.file else [], given, folder)
    if not is_asked_for and (gone := [path for path in paths_of(export, folder) if not path.is_file()]):
        read_on = f" on {day_text(export.read_on)}" if export.read_on else ""
        return None, (f"The export {gone[0]} is not there, so this follows the log as it was saved{read_on}.",)
    results = with_bar(read_results(study, export, folder, options.today), lambda share: (share, "Reading"))
    return results, results.warnings
