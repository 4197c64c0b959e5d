"""Made-up experiments on a calendar, in worlds that break the plan's model. They share no simulation with kbandit.

A user asks on each date that the advice names, sets the split that it gives, and concludes after some roll-out.
At a hold for a ramp's late outcomes the user leaves out the first two weeks. Any other hold is accepted.
"""

import datetime
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

import kbandit
from kbandit import Advice, LogEntry, Results, Study, Verdict
from kbandit.arrays import Floats
from kbandit.study.sections import Export

START = datetime.date(2027, 1, 11)
_MEAN_LAG, _RAMP_SHARE, _WASH_OUT = 4, 0.1, 14
_HORIZON = 100  # days: more than any experiment here and the part of its roll-out that is played


@dataclass(frozen=True)
class World:
    """How things differ from the plan, and how the results reach kbandit."""

    source: Literal["log", "counts", "running totals", "visits"] = "log"
    """A log holds the rows that an export of daily counts gives, and spares reading a file. The others are files."""
    late: float = 0
    """The share of orders that come late, by a geometric lag with a mean of four days."""
    ramp_days: int = 0
    """For so long the challenger gets only 10%, whatever the advice."""
    returning: float = 0
    """A user's chance of coming back on each later day. It needs the source "visits"."""
    missed_days: int = 0
    """The user asks so much later than advised, at every look."""
    saves: bool = True
    traffic: float = 1
    """Over the forecast."""
    variance: float = 1
    """An amount's, over the planned one."""
    gives_variance: bool = True
    rollout_days: int = 7
    """Between the decision and the verdict."""
    rollout_level: float = 1
    """Every arm's mean after the decision, over what it was before."""


@dataclass(frozen=True)
class Standing:
    """An arm and the first as they parted. Each array holds the first arm's figure, then the other's."""

    means: Floats
    """The true means of the outcomes that had come by then."""
    doubts: Floats
    """The variances of the observed means, had the items been fixed in advance."""


@dataclass(frozen=True)
class Trial:
    """One experiment, followed to its end."""

    rolled_out: int
    standings: tuple[Standing, ...]
    """One for each challenger."""
    verdict: Verdict | None


def date_of(day: int) -> datetime.date:
    return START + datetime.timedelta(day)


def late_shares(late: float, days: int) -> Floats:
    """[days] the share of a day's orders that come on that day and on each after it, when some are `late`."""
    return np.append(1 - late, late / _MEAN_LAG * (1 - 1 / _MEAN_LAG) ** np.arange(days - 1))


class _Site(ABC):
    """Serves the arms day by day, and reports on them."""

    def __init__(self, study: Study, world: World, means: Floats, random: np.random.Generator) -> None:
        assert study.calendar
        self.world, self.means, self.random, self.day = world, means, random, 0
        self.names, self.is_rate = [arm.name for arm in study.arms], study.experiment.is_binary
        self.traffic = round(world.traffic * study.items / study.calendar.days)
        self.variance = world.variance * (study.variance_range(study.arms[0])[1] or 0)

    @abstractmethod
    def serve(self, shares: Floats, level: float) -> None:
        """One more day, with each mean `level` times its usual one."""

    @abstractmethod
    def standing(self, arm: int) -> Standing:
        """As of now."""

    @abstractmethod
    def results(self, study: Study, path: Path) -> Results:
        """All the days so far. A file is written to `path`."""

    def _read(self, study: Study, path: Path, lines: list[str], **columns: str) -> Results:
        path.write_text("\n".join(lines), "utf-8")
        options = {"date": "day", "arm": "variant"} | columns
        return kbandit.read_export(study, path, folder=None, today=date_of(self.day), **options)


class _Counts(_Site):
    """Reports each day's new users, and the outcomes that came on that day."""

    def __init__(self, study: Study, world: World, means: Floats, random: np.random.Generator) -> None:
        super().__init__(study, world, means, random)
        self._items, self._totals = np.zeros((2, 2 * _HORIZON, len(means)))
        self._rows: list[LogEntry] = []
        self._lags = late_shares(world.late, _HORIZON)

    def serve(self, shares: Floats, level: float) -> None:
        random, day, variances = self.random, self.day, [None] * len(shares)
        self._items[day] = items = random.multinomial(self.traffic, shares)
        if self.is_rate:
            orders = random.binomial(items, level * self.means)
            self._totals[day : day + _HORIZON] += random.multinomial(orders, self._lags).T
        else:
            self._totals[day] = random.normal(items * level * self.means, np.sqrt(items * self.variance))
            if self.world.gives_variance:
                freedom = np.maximum(items - 1, 1)
                variances = (self.variance * random.chisquare(freedom) / freedom).tolist()
        self._rows += [
            LogEntry(date=date_of(day).isoformat(), arm=name, items=count, total=total, variance=variance)
            for name, count, total, variance in zip(
                self.names, items.tolist(), self._totals[day].tolist(), variances, strict=True
            )
            if count or total
        ]
        self.day += 1

    def standing(self, arm: int) -> Standing:
        items = self._items[: self.day, [0, arm]]
        arrived = np.cumsum(self._lags)[: self.day][::-1] @ items.sum(axis=1) / items.sum()
        means = arrived * self.means[[0, arm]]
        return Standing(means, (means * (1 - means) if self.is_rate else self.variance) / items.sum(axis=0))

    def results(self, study: Study, path: Path) -> Results:
        if self.world.source == "log":
            return Results(tuple(self._rows), (), Export(date="day", count="users", read_on=date_of(self.day)))
        items, totals, columns = self._items, self._totals, {"count": "users", "outcome": "orders"}
        if self.world.source == "running totals":
            items, totals, columns = items.cumsum(axis=0), totals.cumsum(axis=0), columns | {"cumulative": "day"}
        lines = [
            f"{date_of(day)},{name},{items[day, arm]:.0f},{totals[day, arm]:.12g}"
            for day in range(self.day)
            for arm, name in enumerate(self.names)
        ]
        return self._read(study, path, ["day,variant,users,orders", *lines], **columns)


class _Visits(_Site):
    """Reports each visit's amount. A user keeps an arm until that is dropped, and then sees the leading one.

    Only a first visit feels the lift, so that the true lift of a user's sum does not depend on when it is read.
    """

    def __init__(self, study: Study, world: World, means: Floats, random: np.random.Generator) -> None:
        super().__init__(study, world, means, random)
        self._arms, self._sums, self._lines = np.zeros(0, np.int64), np.zeros(0), ["day,variant,user,amount"]

    def serve(self, shares: Floats, level: float) -> None:
        random, known = self.random, len(self._arms)
        back = np.flatnonzero(random.random(known) < self.world.returning)
        new = random.choice(len(shares), self.traffic, p=shares)
        users = np.append(back, known + np.arange(len(new)))
        seen = np.append(np.where(shares[self._arms[back]] > 0, self._arms[back], shares.argmax()), new)
        means = np.append(np.full(len(back), self.means[0]), self.means[new])
        amounts = random.normal(level * means, self.variance**0.5).round(4)
        self._arms, self._sums = np.append(self._arms, new), np.append(self._sums, np.zeros(len(new)))
        self._sums[users] += amounts
        date, visits = date_of(self.day).isoformat(), zip(seen.tolist(), users.tolist(), amounts.tolist(), strict=True)
        self._lines += [f"{date},{self.names[arm]},u{user},{amount}" for arm, user, amount in visits]
        self.day += 1

    def standing(self, arm: int) -> Standing:
        sums = [self._sums[self._arms == each] for each in (0, arm)]
        later = self.world.returning * (self.day - 1) / 2 * self.means[0]
        return Standing(self.means[[0, arm]] + later, np.array([each.var(ddof=1) / len(each) for each in sums]))

    def results(self, study: Study, path: Path) -> Results:
        return self._read(study, path, self._lines, id="user", outcome="amount")


def _past_the_hold(advice: Advice, results: Results, today: datetime.date) -> Study:
    study = advice.history.study
    is_tilted = not study.amendments and any(hold.note.code == "tilted" for hold in advice.history.holds)
    days = [date_of(day) for day in range(_WASH_OUT * is_tilted)]
    return kbandit.amend(study, results, reason="held", today=today, leave_out=days, accept=not days, threads=1)


def follow(
    study: Study, world: World, means: Floats, random: np.random.Generator, path: Path, concludes: bool = True
) -> Trial:
    """One experiment under a locked study, at these true means. Unless it `concludes`, it ends at the decision."""
    site = (_Visits if world.source == "visits" else _Counts)(study, world, means, random)
    advice, standings = kbandit.advise(study, today=START), dict[int, Standing]()
    shares, winner = np.array(list(advice.shares.values())), None

    def serve_until(day: int) -> None:
        while site.day < day:
            split = np.array([1 - _RAMP_SHARE, _RAMP_SHARE]) if site.day < world.ramp_days and not standings else shares
            site.serve(split / split.sum(), 1 if winner is None else world.rollout_level)

    while advice.next_date and (concludes or winner is None):
        serve_until((advice.next_date - START).days + world.missed_days)
        results = site.results(study, path)
        advice = kbandit.advise(study, results, today=date_of(site.day))
        while advice.holds:
            study = _past_the_hold(advice, results, date_of(site.day))
            advice = kbandit.advise(study, results, today=date_of(site.day))
        study = results.kept_in(advice.history.study) if world.saves else study
        shares = np.array(list(advice.shares.values()))
        if winner is None and (advice.committed or not advice.next_date):
            winner = int(shares.argmax())
        for arm in range(1, len(means)):
            if arm not in standings and (winner is not None or not shares[[0, arm]].all()):
                standings[arm] = site.standing(arm)
    assert winner is not None
    verdict = None
    if concludes:
        serve_until(site.day + world.rollout_days)
        verdict = kbandit.conclude(study, site.results(study, path), today=date_of(site.day))
    return Trial(winner, tuple(standings[arm] for arm in sorted(standings)), verdict)
