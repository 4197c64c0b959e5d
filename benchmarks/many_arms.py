"""The verdict among three or more arms: how often its intervals hold together, and the bias of the winner's lift."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from kbandit import LogEntry, Study, Verdict, Workers, advise, amend, conclude, lock, parse_study
from kbandit.arrays import Floats
from kbandit.monitoring.history import play
from kbandit.monitoring.lifts import joint_law, lift_of
from kbandit.policies import playing
from kbandit.policies.base import Policy
from kbandit.study.file import Document

from .coverage import BEST_SIZES, SPLIT, with_error
from .eliminating import Runs, split_then_commit
from .studies import document
from .timing import Rows, duration
from .worlds import START

_ITEMS, _RUNS, _CONCLUDED, _PLAYED = 10**6, 20_000, 400, 600
_FEW_RUNS = {"analysis": {"runs": 1000}}  # only a plan's own figures rest on these


def truths(arms: int) -> dict[str, Floats]:
    """In standard errors of a pair's difference, in an even test of all the items."""
    places = np.arange(arms)
    return {
        "all equal": 0.0 * places,
        "one better": 3.0 * (places == 1),
        "two better": 3.0 * (places > arms - 3),
        "first better": 3.0 * (places == 0),
        "graded": np.linspace(0, 4, arms),
        "far apart": 8.0 * places,
    }


@cache
def locked(arms: int, batches: int = 5) -> Study:
    return lock(parse_study(document([1] * arms, [BEST_SIZES], batches=batches, stable=False) | _FEW_RUNS), threads=1)


def runs_of(study: Study, truth: Floats, runs: int) -> tuple[Runs, Floats]:
    """With the true means in √(D/N)."""
    assert study.plan
    rule, means = study.plan.rule, truth * (2 * len(truth)) ** 0.5
    shares = np.array(rule["bandit"]["sizes"][:-1]) / _ITEMS
    bounds = Policy.from_dict(rule).bounds[1:]  # type: ignore[attr-defined]
    return split_then_commit(shares, bounds, means, runs, np.random.default_rng(2)), means


def verdicts(study: Study, runs: Runs) -> Iterator[Verdict]:
    """Of each run's log."""
    for run, batches in enumerate(runs.batches):
        log = []
        for arm, batch in ((arm, batch) for arm, count in enumerate(batches) for batch in range(count)):
            items = round(runs.shares[batch, run] * _ITEMS)
            total = items * runs.means[batch, run, arm] / _ITEMS**0.5
            log.append(LogEntry(batch=batch + 1, arm=str(arm), items=items, total=total))
        yield conclude(study, sorted(log, key=lambda row: row.batch or 0), threads=1)


def edge_of(study: Study) -> float:
    """The standard errors that `conclude` reaches to."""
    runs, _ = runs_of(study, np.zeros(len(study.arms)), 1)
    lift = next(verdicts(study, runs)).lifts[0]
    assert lift.high is not None and lift.low is not None
    return float((lift.high - lift.low) / 2 * _ITEMS**0.5 / runs.errors[0, 1, 0])


def held_together(study: Study, truth: Floats, edge: float, count: int = _RUNS) -> float:
    runs, means = runs_of(study, truth, count)
    errors = np.abs(runs.leads[:, 1:, 0] - (means[1:] - means[0])) / runs.errors[:, 1:, 0]
    return float((errors.max(axis=1) <= edge).mean())


class Concluded(NamedTuple):
    """Errors are of a winning challenger's lift, in the unit of `truths`."""

    held: float
    runner_up_held: float
    plain_errors: Floats
    errors: Floats

    def __str__(self) -> str:
        before, after = (f"{each.mean():+.2f}" for each in (self.plain_errors, self.errors))
        spreads = " → ".join(f"{(each**2).mean() ** 0.5:.2f}" for each in (self.plain_errors, self.errors))
        bias = f"bias {before} → {after} ± {self.plain_errors.std() / len(self.errors) ** 0.5:.2f}"
        return f"held {self.held:.1%}, over the runner-up {self.runner_up_held:.1%}; {bias}; root mean square {spreads}"


def _holds(lift: Any, means: Floats) -> bool:
    return bool(lift.low <= means[int(lift.arm)] - means[int(lift.over or 0)] <= lift.high)


def concluded(study: Study, truth: Floats, count: int) -> Concluded:
    runs, means = runs_of(study, truth, count)
    found, means, unit = list(verdicts(study, runs)), means / _ITEMS**0.5, (2 * len(truth) / _ITEMS) ** 0.5
    won = [(each.lifts[winner - 1], means[winner] - means[0]) for each in found if (winner := each.history.winner)]
    return Concluded(
        float(np.mean([all(_holds(lift, means) for lift in each.lifts) for each in found])),
        float(np.mean([_holds(each.runner_up, means) for each in found if each.runner_up])),
        *np.array([[(lift.plain or 0) - true, (lift.estimate or 0) - true] for lift, true in won]).T / unit,
    )


def played(study: Study, count: int) -> tuple[float, float]:
    """How often all held over the `truths` in turn, with the rule playing itself; and the mean edge."""
    assert study.plan
    policy, random, arms = Policy.from_dict(study.plan.rule), np.random.default_rng(0), len(study.arms)
    template, held, edges, rows = play(study, policy, 0, None, 0, Workers(1)), 0, [], list(truths(arms).values())
    for run in range(count):
        means = (rows[run % len(rows)] - rows[run % len(rows)][0]) * (2 * arms / policy.bandit.own) ** 0.5
        steps = tuple(playing.play(policy, playing.model_sampler(policy, means, random), 1, random))
        history = replace(template, steps=steps, latest=steps[-1].known)
        law = joint_law(history)
        lifts = [(lift_of(history, arm, law), means[arm]) for arm in range(1, arms)]
        held += all(not found or found.inference.low <= true <= found.inference.high for found, true in lifts)
        edges.append(law.edge if law else np.nan)
    return held / count, float(np.mean(edges))


def emails(count: int, change: dict[str, str] | None = None) -> tuple[float, float, float]:
    """Five e-mails at a rate of 3%, one of them 10% better, to 200,000 addresses in four waves, by `advise`.

    Gives how often all held, and how often the better one won and excluded zero. A `change` is made after one wave.
    """
    experiment = {"outcome": "binary", "baseline": 0.03, "items": 200_000, "batches": 4}
    described = {"experiment": experiment, "arms": [{"name": str(arm)} for arm in range(5)], "strategies": [SPLIT]}
    first = lock(parse_study(described | _FEW_RUNS), threads=1)
    rates, random, found = 0.03 * np.array([1, 1.1, 1, 1, 1, 1]), np.random.default_rng(3), []
    for _ in range(count):
        study, log = first, list[LogEntry]()
        while not (advice := advise(study, log, threads=1)).committed and not advice.finished:
            if change and advice.batch == 2 and study is first and advice.next[change.get("drop", "1")]:
                study = amend(study, log, reason="changed", today=START, threads=1, **change)  # type: ignore[arg-type]
                continue
            for arm, items in filter(lambda each: each[1], advice.next.items()):
                total = random.binomial(items, rates[int(arm)])
                log.append(LogEntry(batch=advice.batch, arm=arm, items=items, total=total))
        verdict = conclude(study, log, threads=1)
        held = all(lift.reason or _holds(lift, rates) for lift in verdict.lifts)
        found.append((held, verdict.winner == "1", (verdict.lifts[0].low or 0) > 0))
    return tuple(np.mean(found, axis=0).tolist())


def _real_studies() -> Iterator[tuple[str, Document]]:
    def four(strategy: Document = BEST_SIZES, variances: list[Any] | None = None, **keys: Any) -> Document:
        return document(variances or [1] * 4, [strategy], **{"batches": 5, "stable": False} | keys)

    rate: Document = {"outcome": "binary", "baseline": 0.03, "items": 100_000, "largest_difference": 0.006}
    yield "Rates", four(variances=[0.0291] * 4, **rate)
    yield "Variances of 1, 0.25, 1 and 4", four(variances=[1, 0.25, 1, 4])
    yield "A delay of one batch", four(SPLIT, delay=1)
    yield "A holdback and a harm guardrail", four() | {"guardrails": {"control_share": 0.3, "harm": 0.002}}
    yield "Favouring the leader", four(BEST_SIZES | {"favour_leader": True})
    yield "A known first arm", four(variances=[0, 1, 1, 1], stable=True)
    yield "28 batches", four(SPLIT, batches=28)
    yield "A fixed test", four({"kind": "fixed-test"})
    yield "GrowthBook's bandit", four({"kind": "growthbook"}, batches=10)
    yield "Thompson sampling", four({"kind": "thompson"}, batches=10)


def first_verdict_time(arms: int) -> float:
    """In CPU seconds, for a plan that has not been played yet."""
    study = lock(parse_study(document([1] * arms, [SPLIT], batches=5, stable=False) | _FEW_RUNS), threads=1)
    runs, start = runs_of(study, np.zeros(arms), 1)[0], time.process_time()
    next(verdicts(study, runs))
    return time.process_time() - start


def measure() -> Rows:
    for arms in (4, 20, 100):
        yield f"The verdict for {arms} arms", duration(first_verdict_time(arms)), "0.5 s" * (arms < 100)
    for arms in (3, 4, 5, 8):
        edge = edge_of(study := locked(arms))
        held = ", ".join(f"{name} {held_together(study, each, edge):.1%}" for name, each in truths(arms).items())
        yield f"{arms} arms", f"±{edge:.2f} standard errors: {held}", "94% to 98%"
    for arms, name in ((arms, name) for arms in (3, 5) for name in ("all equal", "one better", "graded", "far apart")):
        yield f"{arms} arms, {name}, by conclude", str(concluded(locked(arms), truths(arms)[name], _CONCLUDED)), ""
    for name, described in _real_studies():
        together, edge = played(lock(parse_study(described | _FEW_RUNS), threads=1), _PLAYED)
        yield f"4 arms: {name}", f"±{edge:.2f}: {with_error(together, _PLAYED)}", "94% to 98%"
    for name, count, change in (
        ("", 400, None),
        (", one withdrawn", 100, {"drop": "2"}),
        (", one added", 100, {"add": "5"}),
    ):
        together, wins, is_clear = emails(count, change)
        result = f"held {with_error(together, count)}; the better won {wins:.0%} and excluded zero {is_clear:.0%}"
        yield f"Five e-mails{name}", result, "94% to 98%"
