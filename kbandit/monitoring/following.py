"""From a study and its results to a history: finding the rule, and checking the log on the way."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import InputError
from ..notes import Note, Option
from ..study.log import LogEntry
from ..study.model import Study
from ..study.sections import Export
from ..words import fold
from .checks import departures_of, mailing_notes, variance_notes
from .day_clock import clock_of
from .follow import follow
from .history import History
from .metrics import guard_notes
from .restating import acted_on_until, could_be_missed, saved_on, with_log
from .rule import FollowedRule
from .trend import period_notes

_NOT_LOCKED = (
    "This study stores no rule, so “{name}” was solved afresh, and another version or [analysis] could change it. "
    "Lock the plan to keep it."
)
_NEEDS_OWN_OUTCOMES = (
    "{what} on an export of counts by day, since {why}. If each row holds only its own items' outcomes, {mend}. "
    "Otherwise export single units ({id}){or_else}"
)
STILL_COLLECTING = "the older arms still collect late outcomes"
_UNEVEN = "its arms do not keep even shares side by side, and outcomes that come days late would tilt them"


@dataclass(frozen=True)
class Results:
    """What an export or a log file holds.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> results = kbandit.read_export(study, folder=SAMPLES)
    >>> len(results.log), results.export.count, len(results.kept_in(study).log)
    (14, 'visitors', 14)
    """

    log: tuple[LogEntry, ...]
    warnings: tuple[str, ...]
    export: Export
    """Where it was read, how and when."""
    files: tuple[str, ...] = ()
    """The real paths of the files that were read."""

    def kept_in(self, study: Study) -> Study:
        """The study with this log, remembering the file. Give it `advice.history.study` to keep its decisions too."""
        log = tuple(LogEntry.model_construct(**row.stored_keys) for row in self.log)
        return study.model_copy(update={"log": log, "export": self.export})

    def lost_rows(self, study: Study) -> int:
        """How many rows of the study's own log have no successor here."""

        def key(entry: LogEntry) -> object:
            return entry.date if entry.batch is None else entry.batch, fold(entry.arm)

        kept, last = set(map(key, self.log)), {fold(entry.arm): entry.date or "" for entry in self.log}

        def is_merged(entry: LogEntry) -> bool:
            return bool(self.export.cumulative and entry.date and entry.date < last.get(fold(entry.arm), ""))

        rows = with_aliases(study, self.export).log
        return sum(bool(row.items or row.total) and key(row) not in kept and not is_merged(row) for row in rows)


Log = Sequence[LogEntry] | Results
"""What can take the place of a study's own log."""


@dataclass(frozen=True)
class Following:
    """What advice and verdicts are made from. The history's study holds the log that was followed."""

    name: str
    history: History
    reading: tuple[str, ...]
    """Warnings from reading the results."""
    departures: tuple[str, ...]
    """Warnings that the experiment did not go as planned."""
    remarks: tuple[str, ...]
    """All other warnings, such as about the choice of the rule."""
    files: tuple[str, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        return *self.reading, *self.departures, *self.remarks


def rule_of(study: Study, threads: int | None = None) -> FollowedRule:
    """The locked rule; if there is none, the study's first strategy or else the recommended one."""
    if study.plan:
        return FollowedRule.stored_in(study.plan)
    from .lock import solved_rule  # a locked study's advice does not wait for the solvers to load

    return solved_rule(study, threads)


def follow_study(
    study: Study,
    log: Log | None = None,
    today: datetime.date | None = None,
    threads: int | None = None,
    rule: FollowedRule | None = None,
    is_saved: bool = True,
) -> Following:
    """`log` takes the place of the study's own. Unless it `is_saved`, no look of the study counts as seen already."""
    today, reading, files = today or datetime.date.today(), tuple[str, ...](), tuple[str, ...]()
    logged, restated = study, list[Note]()
    if isinstance(log, Results):
        study, reading, files = with_aliases(study, log.export), log.warnings, log.files
        logged = study.model_copy(update={"log": log.log, "export": log.export})
    elif log is not None:
        logged = study.model_copy(update={"log": tuple(log)})
    seen_on = saved_on(study) if is_saved else None
    clock = clock_of(logged, today, seen_on)  # first, as a bad log should not wait for the plan
    rule = rule or rule_of(logged, threads)
    if clock.is_late and not rule.policy.traits.keeps_proportions:
        raise needs_own_outcomes(study, f"“{rule.name}” cannot be followed", _UNEVEN, ", or follow split-then-commit")
    if clock.is_late and any(
        len(look.shares) < len(study.arms) and each.resumes_at for each in study.amendments for look in each.looks
    ):
        raise needs_own_outcomes(study, "An added arm cannot be compared", STILL_COLLECTING)
    if log is not None:
        logged, restated = with_log(study, logged, rule.policy, today)
        if logged.decisions != study.decisions:
            clock = clock_of(logged, today, seen_on)
    history = follow(logged, rule.policy, clock)
    is_in_doubt = log is not None and seen_on and could_be_missed(history)  # or the saved log need not be followed too
    if seen_on and is_in_doubt and (until := acted_on_until(study, rule.policy, seen_on)) != seen_on:
        history = follow(logged, rule.policy, clock := clock_of(logged, today, until))
    if history.dates and any(look.days_late for look in history.looks):
        history = replace(
            history, study=logged.model_copy(update={"decisions": history.dates.decisions_with(history.looks)})
        )
    unlocked = [Note("not-locked", _NOT_LOCKED, name=rule.name)] if logged.log and not study.plan else []
    departures = (*restated, *clock.notes, *guard_notes(logged), *departures_of(history))
    remarks = (*period_notes(history), *mailing_notes(history), *variance_notes(history), *unlocked, *rule.notes)
    return Following(rule.name, history, reading, departures, remarks, files)


def with_aliases(study: Study, export: Export) -> Study:
    """With the study's names in its own log, where that still has an arm's old one."""
    if not export.alias:
        return study
    own = study.arm_places.keys()
    aliases = [(old, new) for old, new in export.alias.items() if fold(old) not in own]
    return study.model_copy(update={"log": tuple(row.renamed(aliases) for row in study.log)})


def needs_own_outcomes(study: Study, what: str, why: str, or_else: str = "") -> InputError:
    """The refusal of something that late outcomes would make wrong."""
    mend = Note("by-exposure", "say so ({option}, which sets by_exposure in [export])", option=Option("by-exposure"))
    note = Note(
        "by-exposure",
        _NEEDS_OWN_OUTCOMES,
        what=what,
        why=why,
        or_else=or_else,
        mend="set by_exposure = true in [calendar]" if study.calendar else mend,
        id=Option("id", "COL"),
    )
    return InputError(note, ("calendar" if study.calendar else "export", "by_exposure"))
