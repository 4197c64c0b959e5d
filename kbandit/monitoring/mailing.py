"""Whether a batch may be drawn for a mailer now, going by its file and the log, and the draw."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..analysis.json_values import plain
from ..data.mailer_file import Batches, MailerFile
from ..data.pool import Pool
from ..errors import InputError
from ..notes import Note, Option
from ..study.log import LogEntry
from ..study.model import Study
from ..words import aliased, counted, fold, inert, numbered
from .advice import Advice
from .batch_looks import Seen, keep
from .following import Results
from .history import History
from .log_rows import by_batch


@dataclass(frozen=True)
class Assignment:
    """What `kbandit assign` prints.

    >>> import kbandit, pathlib, tempfile
    >>> from kbandit.resources import SAMPLES
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> study = kbandit.parse_study(
    ...     {"experiment": {"items": 6, "batches": 1}, "arms": arms, "strategies": [{"kind": "equal-split"}]}
    ... )
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     found = kbandit.assign(study, SAMPLES / "people.csv", id="member", output=pathlib.Path(folder, "mail.csv"))
    >>> found.batch, found.drawn, found.left
    (1, {'A': 3, 'B': 3}, 4)
    """

    batch: int
    """The batch that was drawn now, or else the last that was."""
    drawn: dict[str, int]
    """Its items, by arm."""
    added: int
    """The rows that were appended: none, if the next batch must wait or there is no other."""
    left: int
    """Those on the list who have not been drawn."""
    output: str
    reason: str
    """Why the batch is split so, or why none was drawn."""
    warnings: tuple[str, ...]
    awaits_results: bool = False
    """Whether the next batch waits for those of the last."""

    def to_json(self) -> dict[str, Any]:
        """What `kbandit assign --json` prints."""
        return plain(self)


@dataclass(frozen=True)
class Draw:
    """An assignment that has not been written yet."""

    assignment: Assignment
    file: MailerFile = field(repr=False)
    rows: bytes = field(default=b"", repr=False)
    seen: Seen | None = field(default=None, repr=False)

    def write(self) -> Assignment:
        if self.rows:
            with self.file.appending(self.rows):  # the record first, as that of a batch not written is never used
                if self.seen or not self.file.table:
                    keep(self.seen, self.file.path)
        return self.assignment


class Mailing:
    """The mailer's file beside the log: the one knows who was given out, and the other what came of it."""

    def __init__(self, study: Study, results: Results | None, pool: Pool, file: MailerFile) -> None:
        self._study, self._results, self._pool, self._file = study, results, pool, file
        self._export = results.export if results else study.export
        self._batches = {number: self._own_arms(counts) for number, counts in pool.batches.items()}
        self._logged: Batches = {}
        self._last, self._notes = max(self._batches, default=0), list(pool.notes)

    def _own_arms(self, counts: Counter[str]) -> Counter[str]:
        names, found = {fold(arm.name): arm.name for arm in self._study.arms}, Counter[str]()
        aliases = (self._export and self._export.alias) or {}
        for name, items in counts.items():
            if (own := names.get(fold(aliased(name, aliases.items())))) is None:
                raise self._foreign(f"has the arm {name!r}, which the study lacks")
            found[own] += items
        return found

    def _foreign(self, why: str) -> InputError:
        text = "{why}, so it seems to belong to another study; choose another name"
        return InputError(Note("other-study", text, why=why), source=self._file.path)

    def squared(self, rows: list[LogEntry], ahead: bool) -> list[LogEntry]:
        """The log with the drawn batches that it lacks, as awaited, and without a last one that is yet to be drawn."""
        last = max((row.batch or 0 for row in rows), default=0)
        if last > self._last and not ahead and all(row.total is None for row in rows if row.batch == last):
            rows = [row for row in rows if row.batch != last]
        for number, row in by_batch(rows)[0]:
            self._logged.setdefault(number, Counter())[row.arm] += row.items
        if any(row.batch is None for row in rows):
            return rows
        unlogged = (each for each in self._batches.items() if each[0] not in self._logged)
        return rows + [LogEntry(batch=at, arm=arm, items=n) for at, counts in unlogged for arm, n in counts.items()]

    def instead(self, advice: Advice, ahead: bool) -> Assignment | None:
        """What stands, if no batch is to be drawn now."""
        history, waits = advice.history, False
        if self._batches and not (self._logged or history.dates or ahead):
            self._check_first(advice)
        if advice.finished or not any(advice.next.values()):
            reason = f"All the {history.units.item.many} have been given out."
        elif history.dates and advice.batch <= self._last:
            reason = f"The next batch is due at the next look. {advice.reason}"
        elif advice.batch <= self._last or (not (ahead or history.dates) and self._is_awaited(history.study.log)):
            reason, waits = "The next batch waits for that one's results.", True
        elif not ahead and self._has_older_events():
            reason, waits = "The next batch waits for newer events: their file is older than the mailer's.", True
        elif advice.holds and not ahead:
            text = "No batch is drawn. {hold} To draw at the standing split all the same, use {option}"
            raise InputError(Note("held", text, hold=advice.holds[0], option=Option("ahead")))
        elif not ahead and (returning := self._returning(advice)):
            raise InputError(returning)
        else:
            return None
        drawn = self._batches.get(self._last, Counter())
        counts = {arm.name: drawn[arm.name] for arm in self._study.arms}
        notes = (*self._notes, *(self._results.warnings if self._results else ()))
        return Assignment(self._last, counts, 0, self._pool.size, str(self._file.path), reason, notes, waits)

    def _check_first(self, advice: Advice) -> None:
        """No results can have changed what the first batch should be."""
        first, decision = self._batches[min(self._batches)], advice.history.steps[0].decision
        assert decision
        advised = zip(self._study.arms, decision.shares[0] * decision.items[0], strict=True)
        if any(abs(first[arm.name] - items) > 1 for arm, items in advised):
            raise self._foreign(f"has a first batch of {first.total():,}, which is not the one that the plan advises")

    def _is_awaited(self, rows: Sequence[LogEntry]) -> bool:
        if any(row.batch is None for row in rows):  # by days, which may hold only the start of a batch
            lacking = _items(self._batches) - sum(row.items for row in rows if row.total is not None)
            return 2 * lacking > self._batches.get(self._last, Counter()).total()
        last, known = max((row.batch or 0 for row in rows), default=0), self._study.arms[0]
        own = [row for row in rows if row.batch == last and row.items]
        needed = [row for row in own if not (known.is_known and fold(row.arm) == fold(known.name))]
        return any(row.total is None for row in needed or own)

    def _has_older_events(self) -> bool:
        """Events that cover people before they are drawn would pass for the last batch's results."""
        if not (self._results and self._batches):
            return False
        has_strays = any(getattr(note, "code", "") == "stray-events" for note in self._results.warnings)
        return has_strays and Path(self._results.files[-1]).stat().st_mtime < self._file.path.stat().st_mtime

    def draw(self, advice: Advice, force: bool, unsent: bool) -> Draw:
        pool, counts = self._pool, dict(advice.next)
        if not force:
            self._check_formulas([name for name, items in counts.items() if items])
        if not unsent:
            self._check_whole(advice.history)
        if (needed := sum(counts.values())) > pool.size:
            counts = self._cut_short(advice)
        elif (due := advice.history.policy.bandit.items - int(advice.history.steps[-1].known.handed[0])) > pool.size:
            text = "The list has {left:,} who have not been drawn, and the rest of the plan is for {due:,}."
            self._notes.append(Note("short-list", text, left=pool.size, due=due))
        pool.draw(self._key(advice.batch), needed := min(needed, pool.size))
        if not (advice.locked or advice.history.study.log):
            self._notes.append(Note("not-locked", "The plan is not locked. Lock it before this batch goes out."))
        notes, output = (*self._notes, *advice.warnings), str(self._file.path)
        found = Assignment(advice.batch, counts, needed, pool.size, output, advice.reason, notes)
        export = self._export if self._batches and self._export and self._export.batch else None
        seen = Seen(batch=advice.batch, export=export, log=advice.history.study.log) if export else None
        return Draw(found, self._file, pool.rows(advice.batch, counts), seen)

    def _key(self, batch: int) -> str:
        """Studies that share the default seed must not send the same people to the same arm."""
        study = self._study
        return json.dumps([study.coin_seed, batch, study.title or "", *(arm.name for arm in study.arms[:2])])

    def _check_formulas(self, arms: list[str]) -> None:
        texts = [("id", self._pool.formula() or ""), ("title", self._file.column), *(("arm", arm) for arm in arms)]
        for what, text in texts:
            if inert(text) != text:
                reason = (
                    "A spreadsheet would run the {what} {text!r} as a formula. If none will open the mailer's file, "
                    "use {option}"
                )
                raise InputError(Note("formula", reason, what=what, text=text, option=Option("force")))

    def _check_whole(self, history: History) -> None:
        """Who was in a batch that the mailer's file lacks cannot be worked out, as the list may have changed since."""
        log, drawn = history.study.log, {number: counts.total() for number, counts in self._batches.items()}
        if self._study.calendar or any(row.batch is None for row in log):
            excess = sum(row.items for row in log if row.total is not None) - sum(drawn.values())
            which = f"{counted(excess, 'item')} of the log" * (excess > 0)
        else:
            sizes = dict.fromkeys(range(1, self._last), 1) | {at: each.total() for at, each in self._logged.items()}
            lost = sorted(number for number, size in sizes.items() if size > drawn.get(number, 0))
            which = "some of " * any(map(drawn.get, lost)) + numbered("batch", "batches", lost) if lost else ""
        if which:
            text = (
                "lacks {which}, so some could be drawn twice. Name the file that holds every batch, or add those "
                "rows. If none of them is on this list, use {option}"
            )
            raise InputError(Note("lost-batches", text, which=which, option=Option("unsent")), source=self._file.path)

    def _returning(self, advice: Advice) -> Note | None:
        """Set if the results were changed since a look dropped an arm, and nothing kept what that look saw."""
        history = advice.history
        for time, step in zip(history.times, history.steps, strict=True) if not history.dates else ():
            if (drawn := self._batches.get(time)) and step.decision and step.decision.look == "taken":
                for arm, due in zip(self._study.arms, step.decision.shares[0] * drawn.total(), strict=True):
                    is_out = not any(each[arm.name] for number, each in self._batches.items() if number >= time)
                    if due >= 1 and is_out and advice.next[arm.name]:
                        text = (
                            "“{arm}” was left out from batch {batch} on, but the results as they now stand would "
                            "bring it back. Restore those that batch {batch} was drawn on, or withdraw the arm (amend "
                            "{drop}). To bring it back, use {option}"
                        )
                        options = {"drop": Option("drop", "ARM"), "option": Option("ahead")}
                        return Note("held", text, arm=arm.name, batch=time, **options)
        return None

    def _cut_short(self, advice: Advice) -> dict[str, int]:
        """Only a winner's batch can be smaller than advised and harm nothing."""
        left, needed = self._pool.size, sum(advice.next.values())
        text = "The list has only {left:,} who have not been drawn, and batch {batch} is for {needed:,}."
        short = Note("short-list", text, left=left, batch=advice.batch, needed=needed)
        if not (left and advice.committed and max(advice.next.values()) == needed):
            mend = "{short} Add to the list, or shorten the plan (amend {option})"
            raise InputError(Note("short-list", mend, short=short, option=Option("items", "N")))
        self._notes.append(short)
        return {name: min(items, left) for name, items in advice.next.items()}


def _items(batches: Batches) -> int:
    return sum(counts.total() for counts in batches.values())
