"""Whether a decision must wait, because it rests on results that look wrong."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from ..arrays import Floats
from ..notes import Note, Option
from ..policies.statistics import Decision
from ..study.calendar import WEEK
from ..study.model import Study
from ..words import listed
from .carryover import Carryover, carryover_of
from .clock import Clock, Look
from .day_clock import DayClock
from .phases import Phase
from .suspects import MANY_EVENTS, Periods, Suspect

_WRONG_SPLIT = 3.9  # standard errors: an arm's items are so far off once in 10,000 looks
_LATE, _TILTED, _BEHIND = 2.5, 0.5, 3.0
"""In standard errors: the evidence that outcomes come late, a tilt that matters, and a lead that no tilt explains."""
_PART_DAY = 0.5  # of the quietest day's items: a last day with fewer may be only partly in
_PART_OF_LOOK = 0.05  # of a look's items: if fewer are missing, that holds nothing
_FAULTS = {
    ("split", True): "{arm} had far fewer {items} than its share",
    ("split", False): "{arm} had far more {items} than its share",
    ("level", True): "the {level} of {arm} was far lower than usual beside the other arms",
    ("level", False): "the {level} of {arm} was far higher than usual beside the other arms",
    ("silence", True): "no arm had any outcome",
    ("traffic", True): "there was far less traffic than usual",
    ("traffic", False): "there was far more traffic than usual",
}


@dataclass(frozen=True)
class Hold:
    """One reason why a decision is held."""

    note: Note
    periods: tuple[int, ...] = ()
    """Those that could be left out or accepted. Without any, accepting lifts every hold of this `kind`."""
    about: str = ""
    """What narrows the kind, such as a guard and an arm."""

    @property
    def kind(self) -> str:
        return f"{self.note.code} {self.about}".strip()


class Inspection:
    """The checks on what one look sees. `is_live` marks the arms that are in as it is taken."""

    def __init__(
        self, study: Study, clock: Clock, look: Look, is_live: np.ndarray, decision_at: Callable[[int], Decision | None]
    ) -> None:
        self._study, self._clock, self._look, self._is_live = study, clock, look, is_live
        self._log = log = clock.as_seen_by(look)[: look.periods].whole()
        decisions = [decision_at(time) for time in log.times.tolist()]
        shares = [each.shares[0] if each else 0 * is_live for each in decisions]
        self._advised = np.array(shares, float).reshape(log.given.shape)
        self.periods = Periods(study, log, self._advised, is_live, clock.is_late)
        self._item = study.experiment.noun
        self._accepted = {time for each in study.amendments for time in each.accepted}

    @cached_property
    def _odd(self) -> list[Suspect]:
        if not (len(self._log) and len(self.periods.arms)):
            return []
        return self.periods.suspects(
            self._clock.forecast(self._log.times) if isinstance(self._clock, DayClock) else None
        )

    @property
    def suspects(self) -> list[Suspect]:
        """The odd periods that have not been accepted."""
        return [each for each in self._odd if each.time not in self._accepted]

    def faults_text(self, suspects: Sequence[Suspect]) -> str:
        """Such as "on Wed 13 Jan the rate of “B” was far lower than usual beside the other arms"."""
        clock, level, parts = self._clock, "rate" if self._study.experiment.is_binary else "mean", []
        ordered = sorted(suspects, key=lambda each: (each.kind, each.arm or 0, each.is_low))
        for (kind, arm, is_low), alike in groupby(ordered, lambda each: (each.kind, each.arm, each.is_low)):
            name = f"“{self._study.arms[arm or 0].name}”"
            fault = _FAULTS[kind, is_low].format(arm=name, level=level, items=self._item.many)
            parts.append(f"{clock.preposition} {clock.named(each.time for each in alike)} {fault}")
        return listed(parts, 4)

    def holds(self, phases: Sequence[Phase], losers: Sequence[int], differs: Callable[[set[int]], bool]) -> list[Hold]:
        """`losers` are the arms that the decision drops. `differs` tells whether it would without some periods."""
        found = [self._no_events(), self._part_day(), self._wrong_split(), self._carried_over(phases, losers)]
        holds = [each for each in found if each and each.note.code not in self._study.lifted]
        told = {time for each in holds for time in each.periods}
        suspects = [each for each in self.suspects if each.time not in told]
        if suspects and differs(times := {each.time for each in suspects}):
            text = "The decision is held: {faults}, and it would be different without {these}. {ways}"
            these = self._clock.these(len(times))
            note = Note("suspect-periods", text, faults=self.faults_text(suspects), these=these, ways=self._ways(times))
            holds.insert(0, Hold(note, tuple(sorted(times))))
        return holds

    def _ways(self, times: set[int]) -> Note:
        text = "Leave {them} out (amend {leave_out}), or accept {them} (amend {accept})."
        leave_out = Option("leave-out", " ".join(map(self._clock.typed, sorted(times))))
        return Note(
            "ways-on", text, them="them" if len(times) > 1 else "it", leave_out=leave_out, accept=Option("accept")
        )

    def _no_events(self) -> Hold | None:
        study, whole, baseline = self._study, self._log.outcomes.sum(), self._study.experiment.baseline
        events = whole.count * (baseline if study.experiment.is_binary else baseline**2 / study.largest_variance)
        is_silent = ~self._log.outcomes.total.any(axis=0) & (events >= MANY_EVENTS)
        if not (silent := [f"“{study.arms[arm].name}”" for arm in self.periods.arms if is_silent[arm]]):
            return None
        text = (
            "The decision is held: {arms} had no outcomes at all {when}, where the baseline expects many. Mend the "
            "tracking or the export, leave those out (amend {leave_out}), or accept that (amend {accept})."
        )
        when = f"{self._clock.preposition} {self._clock.spans(set(self._log.times.tolist()))}"
        options = {"leave_out": Option("leave-out"), "accept": Option("accept")}
        return Hold(Note("no-events", text, arms=listed(silent), when=when, **options))

    def _part_day(self) -> Hold | None:
        clock, log = self._clock, self._log
        if not (isinstance(clock, DayClock) and len(log) > 2) or (day := int(log.times[-1])) in self._accepted:
            return None
        sizes, forecast = log.given.sum(axis=1), clock.forecast(log.times)
        before = np.flatnonzero((log.times >= day - WEEK) & (log.times < day) & (sizes > 0) & (forecast > 0))
        if day in clock.left_out or not len(before):
            return None
        # A day that is forecast to be quieter than any of those may be so.
        quietest = sizes[before].min() * min(forecast[-1] / forecast[before].min(), 1)
        if sizes[-1] >= _PART_DAY * quietest or quietest - sizes[-1] <= _PART_OF_LOOK * sizes.sum():
            return None
        if self.periods.has_outcomes_in_full(len(log) - 1):
            return None
        text = (
            "The decision is held: {day} seems to be only partly in, with {items} where the quietest day of "
            "the week before had {usual:,}. Export the results again. If that is all of the day: {ways}"
        )
        values = {
            "day": clock.named([day]),
            "items": self._item.counted(int(sizes[-1])),
            "usual": int(sizes[before].min()),
        }
        return Hold(Note("part-day", text, **values, ways=self._ways({day})), (day,))

    def _wrong_split(self) -> Hold | None:
        """Over the periods that are not odd by themselves, and not those of a ramp."""
        periods, times = self.periods, self._log.times
        is_usual = ~np.isin(times, [each.time for each in self._odd]) & (np.arange(len(times)) >= periods.ramp)
        items, expected, scores = periods.split_scores(is_usual)
        each_alone = [
            periods.split_scores(np.arange(len(times)) == place)[2].max() for place in np.flatnonzero(is_usual)[:2]
        ]
        if scores.max() < _WRONG_SPLIT or (is_usual.sum() == 2 and min(each_alone) < 1):
            return None
        text = (
            "The decision is held: the split is wrong throughout. {when} it was {real}, not {advised} as advised, "
            "which chance cannot explain, so the arms may not hold like {items}. Find the cause, or accept it "
            "(amend {accept})."
        )
        when = f"{self._clock.preposition.capitalize()} {self._clock.spans(set(times[is_usual].tolist()))}"
        real, advised = _told_apart(items[periods.arms], expected[periods.arms])
        values = {"when": when, "real": real, "advised": advised, "items": self._item.many}
        return Hold(Note("wrong-split", text, **values, accept=Option("accept")))

    def carryovers(self, phases: Sequence[Phase]) -> dict[int, Carryover]:
        """By arm, where a ramp left the first arm with late outcomes that tilt the comparison enough to matter."""
        items, ramp = self._served() if phases else (self._advised, 0)
        compared = [np.isin(self._log.times, each.periods.times) for each in phases if each.counts]
        first, *others = self.periods.arms.tolist()
        found = {
            arm: carryover_of(self._log, items, [first, arm], compared, self.periods.variance) for arm in others if ramp
        }
        return {
            arm: each for arm, each in found.items() if each and each.evidence >= _LATE and abs(each.tilt) >= _TILTED
        }

    def _carried_over(self, phases: Sequence[Phase], losers: Sequence[int]) -> Hold | None:
        study, log, first = self._study, self._log, int(self.periods.arms[0])
        for arm, found in self.carryovers(phases if losers else ()).items():
            harmed = arm if study.experiment.sign * found.tilt < 0 else first
            if harmed in losers and found.lead * np.sign(found.tilt) < _BEHIND:
                text = (
                    "The decision is held: since the split changed {when}, “{first}” has had more outcomes than its "
                    "new {items} explain. Late ones from its larger share before then may decide this. Leave out the "
                    "days until they have come in (amend {leave_out}) and lengthen the test, or accept it "
                    "(amend {accept})."
                )
                when = f"{self._clock.preposition} {self._clock.named([log.times[self._served()[1]]])}"
                options = {"leave_out": Option("leave-out"), "accept": Option("accept")}
                return Hold(
                    Note("tilted", text, when=when, first=study.arms[first].name, items=self._item.many, **options)
                )
        return None

    def _served(self) -> tuple[Floats, int]:
        """[period, arm] the items whose outcomes can come later, and how many periods at the start were a ramp.

        Leaving a day out does not stop its items from giving outcomes.
        """
        items, is_out = self._log.given.astype(float), np.isin(self._log.times, list(self._clock.left_out))
        if not is_out.any():
            return items, self.periods.ramp
        logged = self._clock.logged[: self._look.periods].whole()
        ramp = Periods(self._study, logged, self._advised, self._is_live, is_late=True).ramp
        # After the ramp, a day is left out because its figures are in doubt. So it gets the usual ones.
        items[is_out] = np.median(logged.given[ramp:], axis=0)
        items[:ramp] = logged.given[:ramp]
        return items, ramp


class Inspections:
    """Makes each of one experiment's inspections once. A look sees only periods whose decisions are made."""

    def __init__(self, study: Study, clock: Clock, decision_at: Callable[[int], Decision | None]) -> None:
        self._study, self._clock, self._decision_at = study, clock, decision_at
        self._made: dict[object, Inspection] = {}

    def of(self, look: Look, is_live: np.ndarray) -> Inspection:
        if (key := (look.time, look.periods, look.date, is_live.tobytes())) not in self._made:
            self._made[key] = Inspection(self._study, self._clock, look, is_live, self._decision_at)
        return self._made[key]


def _told_apart(real: Floats, advised: Floats) -> tuple[str, str]:
    """Two splits in percent, with enough decimals to differ. Among millions of items, 50.04/49.96 is no chance."""
    percents = [100 * each / each.sum() for each in (real, advised)]
    decimals = max(1, math.ceil(-math.log10(np.abs(percents[0] - percents[1]).max())))
    first, second = ("/".join(f"{round(share, decimals):.9g}" for share in each) for each in percents)
    return first, second
