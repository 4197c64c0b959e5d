"""How often all of a verdict's intervals hold and how wide they are, in the plan's own model and in other worlds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import NormalDist
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from kbandit import Lift, Study, Workers, lock, parse_study
from kbandit.arrays import Floats
from kbandit.monitoring.history import History, play
from kbandit.monitoring.lifts import joint_law, lift_of
from kbandit.policies import playing
from kbandit.policies.base import Policy
from kbandit.solvers.many_arms import LargestError
from kbandit.study.file import Document

from .studies import document
from .timing import Rows
from .worlds import START, Standing, Trial, World, follow

SPLIT = {"kind": "split-then-commit"}
BEST_SIZES = SPLIT | {"schedule": "optimal"}
BEST_PLAN = {"kind": "minimax", "schedule": "optimal"}
LEADS = (0, 2, 4, 8)
"""Each challenger's true lift is one of these times -1, 0.3 or 1, in √(D/N)."""
LATE = World(late=0.6)
RETURNING = World("visits", returning=0.1)
FROM_DAY_7 = {"least_days": 7}
CALENDAR_RUNS = 500

_RUNS, _SLOW_RUNS = 2000, 1000  # the second where a verdict may simulate the rule
_FILE_RUNS = 150  # where each look reads a file
_PLAIN = 2 * NormalDist().inv_cdf(0.975)  # a fixed sample's interval, in standard errors
_DAYS = 28


class Check(NamedTuple):
    """One interval against its truth. An interval that was not given has no width, and does not hold."""

    holds: bool
    width: float = np.nan
    """Over that of the plain interval for a fixed sample of the same items."""

    @classmethod
    def of(cls, low: float | None, high: float | None, truth: float, error: float) -> "Check":
        """`error` is the plain standard error."""
        if low is None or high is None:
            return cls(False)
        return cls(bool(low <= truth <= high), (high - low) / (_PLAIN * error))


@dataclass(frozen=True)
class Coverage:
    """The share of experiments in which all intervals held, and the intervals' mean width as a `Check` has it."""

    held: float
    width: float
    runs: int

    @classmethod
    def of(cls, experiments: Iterable[Sequence[Check]]) -> "Coverage":
        holds, widths = np.array(list(experiments), float).transpose(2, 0, 1)
        return cls(float(holds.all(axis=1).mean()), float(np.nanmean(widths)), len(holds))

    def __str__(self) -> str:
        return f"{with_error(self.held, self.runs)}, width {self.width:.2f}"


def with_error(share: float, runs: int) -> str:
    """Such as "95.0% ± 0.5", with one standard error."""
    return f"{share:.1%} ± {100 * (share * (1 - share) / runs) ** 0.5:.1f}"


def _lifts(leads: Sequence[float], runs: int, arms: int, random: np.random.Generator) -> Iterator[Floats]:
    for run in range(runs):
        yield np.append(0, leads[run % len(leads)] * random.choice([-1, 1, 0.3], arms - 1))


def coverage(study: Study, leads: Sequence[float], runs: int, trend: float) -> Coverage:
    """Over experiments that the locked rule plays by itself. The `leads` and the trend are in √(D/N)."""
    locked = lock(study, threads=1)
    assert locked.plan
    policy, random = Policy.from_dict(locked.plan.rule), np.random.default_rng(0)
    template, moved = play(locked, policy, 0, None, 0, Workers(1)), policy.in_world(trend=trend)

    def checks(means: Floats) -> list[Check]:
        steps = tuple(playing.play(moved, playing.model_sampler(moved, means, random), 1, random))
        history = replace(template, steps=steps, latest=steps[-1].known)
        law = joint_law(history)
        return [_played_check(history, arm, law, means[arm]) for arm in range(1, len(means))]

    return Coverage.of(map(checks, _lifts(leads, runs, len(study.arms), random)))


def _played_check(history: History, arm: int, law: LargestError | None, truth: float) -> Check:
    if not (found := lift_of(history, arm, law)):
        return Check(False)
    seen, variances = history.as_compared(arm).latest.seen[0], history.policy.bandit.variances
    error = sum(variances[each] / seen[each] for each in (0, arm) if variances[each]) ** 0.5
    return Check.of(found.inference.low, found.inference.high, truth, error)


def on_calendar(
    rate: float | None,
    guardrails: Document | None = None,
    *,
    arms: int = 2,
    strategy: Document = SPLIT,
    traffic: int = 4000,
    **calendar: Any,
) -> Study:
    """Locked: four weeks in up to four batches, and 36 of roll-out. Without a rate, amounts of mean and variance 1."""
    outcome = {"outcome": "binary", "baseline": rate} if rate else {"baseline": 1.0}
    described = {
        "experiment": outcome | ({} if "changes" in calendar else {"batches": 4}),
        "calendar": {"start": START, "days": _DAYS, "traffic": traffic, "rollout_days": 9 * _DAYS} | calendar,
        "guardrails": guardrails or {},
        "arms": [{"name": name} | ({} if rate else {"variance": 1.0}) for name in "ABC"[:arms]],
        "strategies": [strategy],
    }
    return lock(parse_study(described), threads=1)


def trials(study: Study, world: World, truths: Iterable[Floats], concludes: bool = True) -> Iterator[Trial]:
    """An experiment at each row of true means."""
    random = np.random.default_rng(1)
    with TemporaryDirectory() as folder:
        for means in truths:
            yield follow(study, world, means, random, Path(folder, "export.csv"), concludes)


def _compared(trial: Trial) -> Iterator[tuple[Lift, Standing]]:
    assert trial.verdict
    return zip(trial.verdict.lifts, trial.standings, strict=True)


def coverage_in(study: Study, world: World, runs: int) -> tuple[Coverage, Coverage]:
    """Of the lift in the outcomes that had come when the arms parted, and of the lift once all have come."""
    base = study.experiment.baseline
    step = ((base * (1 - base) if study.experiment.is_binary else 1) / study.items) ** 0.5
    truths = [base + step * each for each in _lifts(LEADS, runs, len(study.arms), np.random.default_rng(0))]
    so_far, in_the_end = list[list[Check]](), list[list[Check]]()
    for means, trial in zip(truths, trials(study, world, truths), strict=True):
        so_far.append([_check(lift, then, then.means[1] - then.means[0]) for lift, then in _compared(trial)])
        in_the_end.append([_check(*pair, means[arm] - base) for arm, pair in enumerate(_compared(trial), 1)])
    return Coverage.of(so_far), Coverage.of(in_the_end)


def _check(lift: Lift, standing: Standing, truth: float) -> Check:
    return Check.of(lift.low, lift.high, truth, standing.doubts.sum() ** 0.5)


def relative_coverage(study: Study, relative: float, runs: int) -> Coverage:
    """Of the relative lift. Its plain interval is by the delta method, at the true means."""

    def check(lift: Lift, standing: Standing) -> Check:
        error = (1 + relative) * (standing.doubts / standing.means**2).sum() ** 0.5
        return Check.of(lift.relative.low, lift.relative.high, relative, error) if lift.relative else Check(False)

    truths = [study.experiment.baseline * np.array([1, 1 + relative])] * runs
    return Coverage.of([check(*pair) for pair in _compared(trial)] for trial in trials(study, World(), truths))


def _study(arms: int, strategy: Document, is_rate: bool, **tables: Any) -> Study:
    rate: dict[str, Any] = {"outcome": "binary", "baseline": 0.03, "items": 100_000, "largest_difference": 0.006}
    described = document(
        [0.0291 if is_rate else 1] * arms, [strategy], batches=5, stable=False, **rate if is_rate else {}
    )
    return parse_study(described | tables)


def _target(arms: int) -> str:
    return "94% to 97%" if arms == 2 else "94% to 98%"


def _in_the_model() -> Rows:
    for name, arms, strategy, tables in (
        ("Split-then-commit", 2, BEST_SIZES, {}),
        ("The same within a harm guardrail", 2, BEST_SIZES, {"guardrails": {"harm": 0.0}}),
        ("The same with a holdback", 2, BEST_SIZES, {"guardrails": {"control_share": 0.05}}),
        ("The best of all plans", 2, BEST_PLAN, {}),
    ):
        runs = _SLOW_RUNS if "holdback" in name or "all plans" in name else _RUNS
        amounts, rates = (
            coverage(_study(arms, strategy, is_rate, **tables), LEADS, runs, trend)
            for is_rate, trend in ((False, 50), (True, 10))
        )
        yield name, f"amounts {amounts}; rates {rates}", _target(arms)


class Setting(NamedTuple):
    """A world, and the arguments of `on_calendar` for the study that meets it."""

    world: World
    rate: float | None = 0.05
    guardrails: Document | None = None
    arms: int = 2
    traffic: int = 4000

    @property
    def runs(self) -> int:
        return CALENDAR_RUNS if self.world.source == "log" else _FILE_RUNS

    def study(self, **guardrails: float) -> Study:
        """With these guardrails too."""
        return on_calendar(self.rate, (self.guardrails or {}) | guardrails, arms=self.arms, traffic=self.traffic)


SETTINGS = {
    "Late orders, daily counts": Setting(LATE),
    "Late orders, running totals": Setting(replace(LATE, source="running totals")),
    "Late orders, 10% holdback": Setting(LATE, guardrails={"control_share": 0.1}),
    "Late orders, 3 arms": Setting(LATE, arms=3),
    "Late orders, after 3 days at 10%": Setting(replace(LATE, ramp_days=3), guardrails=FROM_DAY_7),
    "Returning users": Setting(RETURNING, None, traffic=60),
    "Looks missed by 3 days, then saved": Setting(World(missed_days=3)),
    "Looks missed by 3 days, never saved": Setting(World(missed_days=3, saves=False)),
    "No variance given, twice the plan's": Setting(World(variance=2, gives_variance=False), None, FROM_DAY_7),
    "No variance given, half the plan's": Setting(World(variance=0.5, gives_variance=False), None, FROM_DAY_7),
    "Roll-out at half the rate": Setting(World(rollout_days=28, rollout_level=0.5)),
}


def _in_other_worlds() -> Rows:
    for name, setting in SETTINGS.items():
        so_far, in_the_end = coverage_in(setting.study(), setting.world, setting.runs)
        final = f"; the final lift {with_error(in_the_end.held, in_the_end.runs)}" if setting.world.late else ""
        yield name, f"{so_far}{final}", _target(setting.arms)
    for relative in (0.5, 1.0):
        found = relative_coverage(on_calendar(0.02, FROM_DAY_7, traffic=1000), relative, CALENDAR_RUNS)
        yield f"A relative lift of {relative:+.0%}", str(found), _target(2)


def measure() -> Rows:
    yield from _in_the_model()
    yield from _in_other_worlds()
