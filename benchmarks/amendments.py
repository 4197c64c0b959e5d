"""How often the verdict's interval holds for someone who lengthens the test whenever it is not significant."""

import datetime
from collections.abc import Callable
from functools import cache
from statistics import NormalDist

import numpy as np

import kbandit
from kbandit import Study, Verdict
from kbandit.arrays import Floats
from kbandit.study.file import to_document

from .coverage import Check, Coverage, with_error
from .holds import Plan, Scene, Site
from .timing import Rows
from .worlds import START, date_of

_PLAN, _DAYS, _LONGER, _PEEK = Plan(), 28, 56, 26
_BOUNDARY = [2.8, 0]  # standard errors, after two weeks and after four
_SIGNIFICANT = NormalDist().inv_cdf(0.975)
_RUNS = 400


@cache
def _locked() -> Study:
    """With a given boundary and few simulated runs, since each amendment assesses the plan again."""
    calendar = {"start": START, "days": _DAYS, "traffic": _PLAN.traffic, "rollout_days": 9 * _DAYS}
    described = {
        "experiment": {"outcome": "binary", "baseline": _PLAN.level},
        "calendar": calendar | {"changes": [date_of(_DAYS // 2), date_of(_DAYS)], "by_exposure": True},
        "arms": [{"name": "A"}, {"name": "B"}],
        "strategies": [{"kind": "split-then-commit", "boundary": _BOUNDARY}],
        "analysis": {"runs": 1000},
    }
    return kbandit.lock(kbandit.parse_study(described), threads=1)


class Experiment:
    """A study with its log so far. The split stays even, as the user amends on the very day of a decision."""

    def __init__(self, lift: float, random: np.random.Generator) -> None:
        self.study, self._site = _locked(), Site(Scene(_PLAN), np.array([0, lift]), random)
        self.is_amended = False

    @property
    def today(self) -> datetime.date:
        return date_of(self._site.time)

    def run(self, until: int = _LONGER) -> bool:
        """Asks and saves at each look up to that day. Tells whether the test has been decided."""
        while True:
            advice = kbandit.advise(self.study, self._site.rows, today=self.today)
            self.study = advice.history.study
            if advice.holds:
                self.study = kbandit.amend(self.study, reason="no fault", today=self.today, accept=True, threads=1)
                continue
            if advice.committed or not advice.next_date or self._site.time >= until:
                return advice.committed
            for _ in range(self._site.time, min((advice.next_date - START).days, until)):
                self._site.serve_day(np.ones(2))

    def verdict(self) -> Verdict:
        return kbandit.conclude(self.study, today=self.today)

    def plain(self) -> tuple[float, float]:
        """The difference of the rates so far, and its standard error."""
        rows: Floats = np.array([(row.items, row.total) for row in self._site.rows], float)
        items, orders = rows.reshape(-1, 2, 2).sum(axis=0).T
        rates = orders / items
        return float(rates[1] - rates[0]), float(np.sqrt((rates * (1 - rates) / items).sum()))


def never_amending(experiment: Experiment) -> None:
    experiment.run()


def lengthening(experiment: Experiment) -> None:
    """Peeks two days before the last look, and doubles the test unless the plain difference is significant."""
    if not experiment.run(_PEEK):
        difference, error = experiment.plain()
        if abs(difference) < _SIGNIFICANT * error:
            study, experiment.is_amended = experiment.study, True
            experiment.study = kbandit.amend(study, reason="too soon", today=experiment.today, days=_LONGER, threads=1)
        experiment.run()


def reopening(experiment: Experiment) -> None:
    """Waits for the verdict. If its interval holds 0, unlocks the study, doubles the test and locks it again."""
    experiment.run()
    lift = experiment.verdict().lifts[0]
    if lift.low is not None and lift.high is not None and lift.low <= 0 <= lift.high:
        document = to_document(kbandit.unlock(experiment.study, "too soon", experiment.today))
        document["calendar"] |= {"days": _LONGER, "changes": [date_of(_DAYS // 2), date_of(_LONGER)]}
        document["experiment"].pop("items", None)
        experiment.study, experiment.is_amended = kbandit.lock(kbandit.parse_study(document), threads=1), True
        experiment.run()


def coverage_of(user: Callable[[Experiment], None], lead: float, runs: int) -> tuple[Coverage, float, float]:
    """Of the verdict's interval; that of the plain one; and the share amended. `lead` is in planned standard errors."""
    random, truth, checks, plain, amended = np.random.default_rng(round(lead)), lead * _PLAN.error, [], 0, 0
    for _ in range(runs):
        user(experiment := Experiment(truth, random))
        lift, (difference, error) = experiment.verdict().lifts[0], experiment.plain()
        checks.append([Check.of(lift.low, lift.high, truth, error)])
        plain += abs(difference - truth) < _SIGNIFICANT * error
        amended += experiment.is_amended
    return Coverage.of(checks), plain / runs, amended / runs


def measure() -> Rows:
    for name, user in (("Never amends", never_amending), ("Lengthens", lengthening), ("Reopens", reopening)):
        for lead in (0, 2):
            found, plain, amended = coverage_of(user, lead, _RUNS)
            result = f"{found}; the plain interval {with_error(plain, _RUNS)}; {amended:.0%} amended"
            yield f"{name}, a lift of {lead} standard errors", result, "95% or more"
