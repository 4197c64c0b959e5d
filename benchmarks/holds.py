"""How often clean experiments are held, and how often a fault names a wrong winner without a hold.

The visitors are simulated with none of kbandit's code. A user asks at every look, and stops at a hold or a decision.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import numpy as np

import kbandit
from kbandit import Advice, LogEntry, Study
from kbandit.arrays import Floats
from kbandit.study.log import ExportedDay

from .coverage import with_error
from .timing import Rows
from .worlds import START, date_of, late_shares

_DAYS, _BATCHES, _NAMES = 28, 8, "ABCD"
_WEEK = np.array([1.3, 1.25, 1.2, 1.15, 1.0, 0.5, 0.6])
_SALE_DAYS, _SALE_TRAFFIC, _SALE_LEVEL = (4, 5), 2.5, 1.6
_BUYERS, _LOG_SPREAD = 0.05, 1.2  # of a skewed amount: most items give nothing, and the rest a log-normal
_SKEWED_VARIANCE = float(np.exp(_LOG_SPREAD**2) / _BUYERS - 1)
_CLEAN_RUNS, _FAULTY_RUNS, _RAMP_RUNS, _TREND_RUNS = 200, 40, 100, 200
_LEADS = (0, 1, -1, 2, -2, 4)


@dataclass(frozen=True)
class Plan:
    """Four weeks of split-then-commit, unless it says otherwise."""

    outcome: Literal["rate", "amount", "skewed"] = "rate"
    arms: int = 2
    traffic: int = 4000
    looks: Literal["weekly", "planned", "at the end", "batches"] = "weekly"
    """Those that are "planned" are on the days that kbandit chooses, the first within a few days."""
    by_exposure: bool = True
    forecasts_week: bool = False
    holdback: float = 0
    kind: str = "split-then-commit"

    @property
    def level(self) -> float:
        return 0.05 if self.outcome == "rate" else 1.0

    @property
    def variance(self) -> float:
        return {"rate": self.level * (1 - self.level), "amount": 1.0, "skewed": _SKEWED_VARIANCE}[self.outcome]

    @property
    def error(self) -> float:
        """Of the lift, in an even test of two arms that runs to its end."""
        return float(2 * (self.variance / (_DAYS * self.traffic)) ** 0.5)


@cache
def locked(plan: Plan) -> Study:
    is_rate = plan.outcome == "rate"
    experiment: dict[str, Any] = {"outcome": "binary" if is_rate else "continuous", "baseline": plan.level}
    described = {
        "experiment": experiment,
        "guardrails": {"control_share": plan.holdback} if plan.holdback else {},
        "arms": [{"name": name} | ({} if is_rate else {"variance": plan.variance}) for name in _NAMES[: plan.arms]],
        "strategies": [{"kind": plan.kind} | ({"schedule": "optimal"} if plan.looks == "planned" else {})],
        "analysis": {"runs": 2000},
    }
    if plan.looks == "batches":
        experiment |= {"items": _DAYS * plan.traffic, "batches": _BATCHES}
        return kbandit.lock(kbandit.parse_study(described), threads=1)
    traffic = np.round(plan.traffic * _WEEK).tolist() if plan.forecasts_week else plan.traffic
    calendar = {"start": START, "days": _DAYS, "traffic": traffic, "rollout_days": 9 * _DAYS}
    if plan.looks == "planned":
        experiment["batches"] = 5
    else:
        step = 7 if plan.looks == "weekly" else _DAYS
        calendar["changes"] = [date_of(day) for day in range(step, _DAYS + 1, step)]
    described["calendar"] = calendar | {"by_exposure": plan.by_exposure}
    return kbandit.lock(kbandit.parse_study(described), threads=1)


@dataclass(frozen=True)
class Fault:
    """On some days, each arm's reported items and outcomes are so many times the real ones."""

    items: tuple[float, float] = (1, 1)
    outcomes: tuple[float, float] = (1, 1)
    length: int = 1
    first_day: int = 0


@dataclass(frozen=True)
class Scene:
    """A plan, and what its visitors do."""

    plan: Plan = Plan()
    swings: bool = False
    """Whether traffic follows the week, with a tenth of noise from day to day."""
    sale: bool = False
    late: float = 0
    """The share of orders that come late, by four days on average."""
    scatter: float = 1
    """The variance of an arm's daily mean, over what its items would give."""
    ramp_days: int = 0
    novelty: float = 0
    """The challengers' extra lift on the first day, over the level. It falls evenly to nothing in four days."""
    fault: Fault = Fault()


class Site:
    """Serves a day or a batch at a time, and keeps the rows that its tracking reports."""

    def __init__(self, scene: Scene, lifts: Floats, random: np.random.Generator) -> None:
        self._scene, self._lifts, self._random = scene, lifts, random
        self._due, self._lags = np.zeros((4 * _DAYS, len(lifts))), late_shares(scene.late, _DAYS)
        self.rows: list[LogEntry] = []
        self.time = 0

    def serve_batch(self, items: list[int]) -> None:
        self._serve(np.array(items), batch=self.time + 1)

    def serve_day(self, shares: Floats) -> None:
        scene, traffic = self._scene, float(self._scene.plan.traffic)
        if scene.swings:
            traffic *= _WEEK[self.time % 7] * self._random.lognormal(0, 0.1)
        if self._is_sale:
            traffic *= _SALE_TRAFFIC
        shares = np.array([0.9, 0.1]) if self.time < scene.ramp_days else shares / shares.sum()
        self._serve(self._random.multinomial(round(traffic), shares), date=date_of(self.time).isoformat())

    @property
    def _is_sale(self) -> bool:
        return self._scene.sale and self.time in _SALE_DAYS

    def _serve(self, items: Any, **when: Any) -> None:
        scene, plan, fault = self._scene, self._scene.plan, self._scene.fault
        novelty = scene.novelty * max(1 - self.time / 4, 0) * (np.arange(plan.arms) > 0)
        means = (plan.level * (1 + novelty) + self._lifts) * (_SALE_LEVEL if self._is_sale else 1)
        means = self._random.normal(means, np.sqrt((scene.scatter - 1) * plan.variance / np.maximum(items, 1)))
        totals, variances = self._outcomes(items, means)
        if fault.first_day <= self.time < fault.first_day + fault.length and plan.arms == 2:
            items, totals = self._scaled(items, fault.items), self._scaled(totals, fault.outcomes)
        for name, count, total, variance in zip(_NAMES, items.tolist(), totals.tolist(), variances, strict=False):
            if count or total:
                keys = {"arm": name, "items": count, "total": total, "variance": variance} | when
                is_late = not plan.by_exposure
                self.rows.append(ExportedDay(**keys, is_late=True) if is_late else LogEntry(**keys))
        self.time += 1

    def _outcomes(self, items: Any, means: Floats) -> tuple[Floats, list[Any]]:
        """Each arm's total, and its variance if it is of amounts."""
        random, outcome = self._random, self._scene.plan.outcome
        if outcome == "rate":
            orders = random.binomial(items, np.clip(means, 0, 1))
            self._due[self.time : self.time + _DAYS] += random.multinomial(orders, self._lags).T
            return self._due[self.time], [None] * len(items)
        totals, variances = [], []
        for count, mean in zip(items, means, strict=True):
            if outcome == "amount":
                amounts = random.normal(mean, 1, count)
            else:
                spent = random.lognormal(-(_LOG_SPREAD**2) / 2, _LOG_SPREAD, count)
                amounts = mean / _BUYERS * spent * (random.random(count) < _BUYERS)
            totals.append(amounts.sum())
            variances.append(float(amounts.var(ddof=1)) if count > 1 else None)
        return np.array(totals), variances

    def _scaled(self, counts: Any, factors: tuple[float, float]) -> Any:
        """What is lost is lost at random, and what is added is in proportion."""
        kept = self._random.binomial(counts.astype(int), np.minimum(factors, 1))
        return np.round(kept * np.maximum(factors, 1)).astype(counts.dtype)


def followed(scene: Scene, lifts: Floats, random: np.random.Generator) -> Advice:
    """The advice at the first hold, or else at the decision or the end. `lifts` are each arm's, the first's too."""
    study, site = locked(scene.plan), Site(scene, lifts, random)
    advice = _first_advice(scene.plan)
    while not (advice.holds or advice.committed or advice.finished):
        if not study.calendar:
            site.serve_batch(list(advice.next.values()))
        elif advice.next_date:
            for _ in range(site.time, max((advice.next_date - START).days, site.time + 1)):
                site.serve_day(np.array(list(advice.shares.values())))
        else:
            break
        advice = kbandit.advise(study, site.rows, today=date_of(site.time))
    return advice


@cache
def _first_advice(plan: Plan) -> Advice:
    return kbandit.advise(locked(plan), today=START)


def _endings(scene: Scene, leads: Callable[[int], float], runs: int, seed: int) -> Iterator[Advice]:
    """In each run, the last arm is better by its lead, in the plan's standard errors."""
    random, plan = np.random.default_rng(seed), scene.plan
    for run in range(runs):
        yield followed(scene, plan.error * leads(run) * (np.arange(plan.arms) == plan.arms - 1), random)


def holds_of(scene: Scene, runs: int, seed: int = 0) -> Counter[str]:
    """How many of the experiments were ever held, by the code of their first hold."""
    endings = _endings(scene, lambda run: _LEADS[run % len(_LEADS)], runs, seed)
    return Counter(each.history.holds[0].note.code for each in endings if each.holds)


def fates(scene: Scene, lead: float, runs: int, seed: int = 0) -> Counter[str]:
    """How many experiments of two arms named the "right" winner or the "wrong" one, or had each code of hold."""
    return Counter(
        each.history.holds[0].note.code if each.holds else "right" if each.history.winner == (lead > 0) else "wrong"
        for each in _endings(scene, lambda _: lead, runs, seed)
    )


def trend_notes(scene: Scene, lead: float, runs: int, seed: int = 0) -> int:
    """How many experiments ended with the note that the lift changes."""
    endings = _endings(scene, lambda _: lead, runs, seed)
    return sum(any(getattr(note, "code", "") == "lift-changes" for note in each.warnings) for each in endings)


COUNTS = Plan(by_exposure=False)
CLEAN = {
    "A rate": Scene(),
    "A rate, planned looks": Scene(Plan(looks="planned")),
    "An amount": Scene(Plan("amount", traffic=400)),
    "A skewed amount": Scene(Plan("skewed", traffic=1000)),
    "A rate in 8 batches": Scene(Plan(looks="batches")),
    "A skewed amount in 8 batches": Scene(Plan("skewed", traffic=1000, looks="batches")),
    "4 arms": Scene(Plan(arms=4)),
    "Weekly swings, forecast": Scene(Plan(forecasts_week=True), swings=True),
    "Weekly swings, not forecast": Scene(swings=True),
    "Weekly swings, not forecast, planned looks": Scene(Plan(looks="planned"), swings=True),
    "A sale": Scene(sale=True),
    "A sale, with swings that are not forecast": Scene(sale=True, swings=True),
    "Late orders": Scene(COUNTS, late=0.6),
    "Late orders, swings and a sale": Scene(COUNTS, late=0.6, swings=True, sale=True),
    "Days scatter twice the binomial": Scene(scatter=2),
    "Days scatter 4 times": Scene(scatter=4),
    "Days scatter 9 times": Scene(scatter=9),
    "Days scatter 9 times, planned looks": Scene(Plan(looks="planned"), scatter=9),
    "60 items a day": Scene(Plan(traffic=60)),
    "A 10% holdback": Scene(Plan(holdback=0.1)),
    "Thompson sampling, 3 arms": Scene(Plan(arms=3, kind="thompson")),
}
FAULTS = {
    "B's outcomes lost for a day": Fault(outcomes=(1, 0)),
    "B's outcomes lost for two days": Fault(outcomes=(1, 0), length=2),
    "Half of B's outcomes lost for two days": Fault(outcomes=(1, 0.5), length=2),
    "B's rows missing for two days": Fault((1, 0), (1, 0), length=2),
    "Bots double B's items for a day": Fault(items=(1, 2)),
    "A's row counted twice": Fault((2, 1), (2, 1)),
    "A day counted twice": Fault((2, 2), (2, 2)),
    "A fifth of a day": Fault((0.2, 0.2), (0.2, 0.2)),
}
WRONG_SPLIT = Fault(items=(1, 53 / 47), length=_DAYS)
"""B's extra items never order."""
LEAD = 3
"""B's, in the experiments with a fault."""


def _clean() -> Rows:
    every = Counter[str]()
    for seed, (name, scene) in enumerate(CLEAN.items()):
        every += (found := holds_of(scene, _CLEAN_RUNS, seed))
        yield f"Clean and held: {name}", f"{found.total()} of {_CLEAN_RUNS} {dict(found) or ''}", ""
    runs = len(CLEAN) * _CLEAN_RUNS
    yield "Clean and held: all", with_error(every.total() / runs, runs), "1% or less"


def _counted(found: Counter[str]) -> str:
    return f"{found['wrong']} wrong, {found.total() - found['wrong'] - found['right']} held"


def _faulty() -> Rows:
    for how, scene in (("by exposure", Scene()), ("late counts", Scene(COUNTS, late=0.6))):
        for name, fault in (("No fault", Fault()), ("53/47 throughout", WRONG_SPLIT)):
            yield f"{name}, {how}", _counted(fates(replace(scene, fault=fault), LEAD, 3 * _FAULTY_RUNS)), ""
        for name, fault in FAULTS.items():
            placed = [replace(fault, first_day=day) for day in (0, 3, 7 - fault.length)]
            found = (fates(replace(scene, fault=each), LEAD, _FAULTY_RUNS, each.first_day) for each in placed)
            yield f"{name}, {how}: first, middle, last", "; ".join(map(_counted, found)), ""


def _ramps() -> Rows:
    ramp = Scene(COUNTS, ramp_days=3)
    for name, scene, lead in (
        ("60% of orders late", replace(ramp, late=0.6), LEAD),
        ("60% late, planned looks", replace(ramp, late=0.6, plan=replace(COUNTS, looks="planned")), LEAD),
        ("60% late, swings and a sale", replace(ramp, late=0.6, swings=True, sale=True), LEAD),
        ("20% late", replace(ramp, late=0.2), LEAD),
        ("none late", ramp, LEAD),
        ("none late, B worse", ramp, -LEAD),
        ("none late, B worse, swings and a sale", replace(ramp, swings=True, sale=True), -LEAD),
        ("none late, B worse, days scatter 4 times", replace(ramp, scatter=4), -LEAD),
    ):
        found, target = fates(scene, lead, _RAMP_RUNS), "none wrong" if scene.late else "none tilted"
        yield f"Three days at 10%: {name}", f"{_counted(found)}, {found['tilted']} as tilted", target


def _trends() -> Rows:
    whole = Plan(looks="at the end")
    for name, scene, lead in (
        ("A novelty of +30%", Scene(whole, novelty=0.3), -1),
        ("A novelty of +60%", Scene(whole, novelty=0.6), -1),
        ("A novelty of +30%, weekly looks", Scene(novelty=0.3), -1),
        ("A novelty of +60%, weekly looks", Scene(novelty=0.6), -1),
        ("A steady lift", Scene(whole), LEAD),
        ("A steady lift, weekly looks", Scene(), LEAD),
        ("A steady lift, days scatter 4 times", Scene(scatter=4), LEAD),
        ("A steady lift, late orders and a sale", Scene(COUNTS, late=0.6, sale=True), LEAD),
    ):
        yield f"Noted as changing: {name}", f"{trend_notes(scene, lead, _TREND_RUNS)} of {_TREND_RUNS}", ""


def measure() -> Rows:
    for part in (_clean, _faulty, _ramps, _trends):
        yield from part()
