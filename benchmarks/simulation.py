"""Bather's rule at K = 50, in batch decisions a CPU second, beside NumPy, Numba and MABWiser."""

import json
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mabwiser.mab import MAB, LearningPolicy

from kbandit.arrays import Floats
from kbandit.policies.bather import Bather
from kbandit.solvers.bandit import Bandit, Rates
from kbandit.solvers.simulation import Estimate
from kbandit.workers import Workers

from .timing import Rows, best_time

BATCHES = 50
CURVE = np.linspace(0, 15, 26)
_ONE_POINT = "One point, 2 arms"


def _rule(arms: int = 2, rate: float = 0, size: int = 20_000) -> Bather:
    rates = Rates(rate, (rate * (1 - rate) / (size * BATCHES)) ** 0.5) if rate else None
    bandit = Bandit((1.0,) * arms, (size,) * BATCHES, 15, rates)
    return Bather(bandit, np.full(arms, 0.3), bandit.variances)


def _job(differences: Floats, runs: int, rule: Bather | None = None, threads: int = 1) -> Callable[[], Estimate]:
    played = rule or _rule()

    def work() -> Estimate:
        with Workers(threads) as workers:
            return played.simulation(played.bandit.along_curve(differences)).estimate(runs, 1, workers)

    return work


def _worth_of_a_run(difference: float, runs: int = 2_000_000, single: int = 100_000) -> float:
    """In independent runs, such as the baselines make, that would give the same error."""
    means = np.array([0, difference])
    losses = _rule().ending_at(means, single, np.random.default_rng(1), Workers(1).flag).given[:, 0] * difference
    return float(losses.var() / runs / _job(means[1:], runs)().error[0] ** 2)


def _mabwiser(runs: int) -> None:
    """It has no Bather's rule; UCB1 is its nearest, with the same work for a decision."""
    random = np.random.default_rng(1)
    means = np.array([1.8, -1.8]) / BATCHES**0.5
    for _ in range(runs):
        bandit = MAB([0, 1], LearningPolicy.UCB1(alpha=0.3))
        bandit.fit([0, 1], random.normal(means))
        for _ in range(BATCHES - 2):
            arm = bandit.predict()
            bandit.partial_fit([arm], [random.normal(means[arm])])


def _peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure() -> Rows:
    script = Path(__file__).with_name("numba_bather.py")
    printed = subprocess.run([sys.executable, script], check=True, capture_output=True).stdout
    speeds = {name: found["steps_per_second"] for name, found in json.loads(printed).items()}
    speeds["MABWiser (UCB1)"] = 40 * BATCHES / best_time(lambda: _mabwiser(40), time.process_time)
    baseline = speeds["numba_vectorised"]

    def against_baseline(speed: float) -> str:
        return f"{speed / 1e6:,.4g} million/s, {speed / baseline:.3g}×"

    for name, speed in speeds.items():
        yield f"Baseline: {name}", against_baseline(speed), ""
    for name, decisions, work, target in (
        ("26-point curve, 2 arms, 400,000 runs", 26 * 400_000, _job(CURVE, 400_000), "15×"),
        (_ONE_POINT, 2_000_000, _job(CURVE[6:7], 2_000_000), "2×"),
        ("26-point curve, 3 arms", 26 * 50_000, _job(CURVE, 50_000, _rule(3)), "2×"),
        ("26-point curve, 8 arms", 26 * 50_000, _job(CURVE, 50_000, _rule(8)), "1×"),
        ("26-point curve, binomial batches of 20,000 at 50%", 26 * 200_000, _job(CURVE, 200_000, _rule(rate=0.5)), ""),
        (
            "26-point curve, binomial batches of 1,000 at 3%",
            26 * 200_000,
            _job(CURVE, 200_000, _rule(rate=0.03, size=1000)),
            "",
        ),
    ):
        speeds[name] = decisions * BATCHES / best_time(work, time.process_time, 5)
        yield name, against_baseline(speeds[name]), target
    worth = _worth_of_a_run(CURVE[6])
    yield "Independent runs that one of ours is worth, at that one point", f"{worth:.2g}", ""
    yield "One point, 2 arms: time to a given error", f"{worth * speeds[_ONE_POINT] / baseline:.3g}× as fast", "3×"
    one, two = (best_time(_job(CURVE, 1_000_000, threads=threads), repeats=5) for threads in (1, 2))
    yield "Two threads against one (wall clock)", f"{one / two:.2f}×", "1.8×"
    few, many = (_peak_bytes(_job(CURVE, runs)) / 1000 for runs in (40_000, 4_000_000))
    yield "Peak memory at 40,000 and 4,000,000 runs", f"{few:.0f} kB and {many:.0f} kB", "no growth"
