"""Drawing the advised batch from a list, for a mailer."""

import datetime
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..data.batches import ARM, BATCH
from ..data.mailer_file import MailerFile
from ..data.pool import Pool
from ..data.sources.engine import open_engine
from ..data.sources.formats import read_table
from ..data.sources.header import with_columns
from ..data.sources.table import Table
from ..errors import InputError
from ..files import StrPath
from ..generators import finish
from ..notes import Note, Option
from ..replacing import check_output
from ..study.model import Study
from .advice import advice_of
from .following import Log, Results, follow_study
from .mailing import Assignment, Draw, Mailing
from .results import read_export
from .rule import FollowedRule


def assign(
    study: Study,
    people: StrPath,
    log: Log | None = None,
    *,
    id: str,
    output: StrPath,
    force: bool = False,
    ahead: bool = False,
    unsent: bool = False,
    today: datetime.date | None = None,
    threads: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Assignment:
    """Draw the advised batch at random from column `id` of the list `people`, and append it to the file `output`.

    The results so far are the `log`, or the study's own. With `events` among the `options` of `read_export`, they are
    that file's, joined to `output`. Until the last batch's are in, nothing is drawn unless it is to be drawn `ahead`.
    `force` writes text that a spreadsheet would run. `unsent` says that nobody on the list was in a batch that `output`
    lacks. `sheet` and `encoding` are the list's.

    >>> import kbandit, pathlib, tempfile
    >>> arms, rule = [{"name": name, "variance": 1.0} for name in "AB"], {"kind": "split-then-commit", "boundary": [0]}
    >>> study = kbandit.parse_study({"experiment": {"items": 80, "batches": 2}, "arms": arms, "strategies": [rule]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     people, mail = pathlib.Path(folder, "people.csv"), pathlib.Path(folder, "mail.csv")
    ...     _ = people.write_text("user\\n" + "".join(f"u{number}\\n" for number in range(100)))
    ...     first, again = (kbandit.assign(study, people, id="user", output=mail) for _ in range(2))
    >>> first.drawn, first.left, again.added
    ({'A': 20, 'B': 20}, 60, 0)
    """
    log = log if not options else joined_results(study, output, id, options)
    table = read_table(people, sheet, encoding)
    draw = partial(drawing, study, table, id, Path(output), log, today=today, threads=threads)
    return finish(draw(force=force, ahead=ahead, unsent=unsent)).write()


def joined_results(study: Study, output: StrPath, column: str, options: dict[str, Any]) -> Results | None:
    """With the mailer's file as the exposures. None before the first batch."""
    if not options.get("events"):
        text = "the options for reading results go with {option}; those of the study's own export are remembered"
        raise InputError(Note("no-events", text, option=Option("events", "FILE")))
    if not MailerFile.open(Path(output), column).table:
        return None
    is_remembered = study.export and study.export.is_mailing
    own: dict[str, Any] = {"id": column, "arm": ARM, "batch": None if is_remembered else BATCH}
    return read_export(study, output, **own | options)


def drawing(
    study: Study,
    people: Table,
    column: str,
    output: Path,
    log: Log | None,
    *,
    force: bool = False,
    ahead: bool = False,
    unsent: bool = False,
    today: datetime.date | None = None,
    threads: int | None = None,
    rule: FollowedRule | None = None,
) -> Generator[float, None, Draw]:
    """`assign`, without writing. Yields the share of the list that has been read."""
    check_output(output, [people.source], True, lambda _: None)
    people = with_columns(people, [(column,)])
    file = MailerFile.open(output, people.header[people.column(column)])
    with open_engine(people.source, people.grid.readable) as engine:
        yield from (pool := Pool(engine, people, file)).read()
        results = log if isinstance(log, Results) else None
        rows = list(results.log if results else study.log if log is None else log)  # type: ignore[arg-type]
        mailing = Mailing(study, results, pool, file)
        rows = rows if study.calendar else mailing.squared(rows, ahead)
        advice = advice_of(
            follow_study(study, replace(results, log=tuple(rows)) if results else rows, today, threads, rule)
        )
        if idle := mailing.instead(advice, ahead):
            return Draw(idle, file)
        return mailing.draw(advice, force, unsent)
