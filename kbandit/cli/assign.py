"""The command that draws a batch from a list. Its docstring is its help."""

import argparse
from functools import cache, partial
from pathlib import Path

from ..data.sources.formats import read_table
from ..files import folder_of, reserved
from ..monitoring.assignment import drawing, joined_results
from ..monitoring.following import rule_of
from ..presentation.text.assignment import drawn_table, drawn_text
from ..replacing import check_output
from ..study.file import load_study
from .advise import results_of
from .progress import with_bar
from .reading import add_column_arguments, add_day_argument, layout_of, one_file
from .terminal import joined, paragraph, show, table

_WAYS_ON = "Name their events (--events FILE) or put them in the study's log. --ahead draws without them."


def add_assign_arguments(parser: argparse.ArgumentParser) -> None:
    """The list, the mailer's file, and the results so far."""
    add = parser.add_argument
    add("list", type=one_file, metavar="LIST", help="a table of people or records, whose ids are in column --id")
    add("--output", required=True, metavar="FILE", help="the mailer's file, to which each batch is appended")
    add("--force", action="store_true", help="write ids or arms that a spreadsheet would run as formulas")
    add("--ahead", action="store_true", help="draw although the last batch's results are not in, or there is a hold")
    add("--unsent", action="store_true", help="nobody on the list was in the batches that the mailer's file lacks")
    add_day_argument(parser)
    add_column_arguments(parser, required="id")


def assign(options: argparse.Namespace) -> None:
    """Draw the advised batch at random from a list, and append it to a file for the mailer."""
    study, output = load_study(options.study), Path(options.output)
    check_output(output, [options.study, options.list], True, lambda _: None)
    people = read_table(options.list, options.sheet, options.encoding)
    typed = layout_of(options).options | {"batch": options.batch, "id": None}
    given = {key: value for key, value in typed.items() if value not in (None, (), {})}
    rule, notes = cache(partial(rule_of, study, options.threads)), list[str]()
    with reserved(output):  # a second command waits here, and then finds the batch drawn
        if given:
            results = joined_results(study, output, options.id, given | {"folder": folder_of(options.study)})
        else:
            remembered = argparse.Namespace(study=options.study, file=None, save=False, today=options.today)
            results, gone = results_of(remembered, study, rule)
            notes += gone
        settings = {key: getattr(options, key) for key in ("force", "ahead", "unsent", "today", "threads")}
        work = drawing(study, people, options.id, output, results, **settings)
        found = with_bar(work, lambda share: (share, "Reading")).write()
    warnings, reason = (*notes, *found.warnings), f"{found.reason} {_WAYS_ON * found.awaits_results}"
    parts = [paragraph(drawn_text(found)), paragraph(reason), table(drawn_table(found))]
    show(options, found.to_json() | {"warnings": warnings}, joined(parts, warnings))
