"""The spread of true lifts over many past tests, with their sampling noise taken out.

Each challenger's lift y over its own test's control has mean μ and variance τ² + v, where v is its sampling variance.
With weights w = 1 / (τ² + v), τ² is where Q = Σ w (y − μ̂)² equals its expectation (Paule and Mandel's estimate). That
uses two moments only, so it holds for lifts of any shape. The lifts of one test share their control's error.
"""

import math
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Literal

import numpy as np

from ..arrays import Floats
from ..data.layout import Layout, Names
from ..data.sources.formats import read_tables
from ..data.sources.table import Table
from ..data.summarizing import summarize_by
from ..data.summary import ArmSummary, Summary, with_control_first
from ..errors import InputError
from ..files import StrPath
from ..generators import finish
from ..notes import Note, Option
from ..study.file import Document, parse_study, to_document
from ..study.model import Study
from ..words import counted, fold, percent, rounded
from .fitted_prior import ONE_COMPARISON

_COVERED = 0.99  # of the true lifts, by the suggested range
_FAR = 3.0  # standard deviations: a normal fit has 0.27% of the lifts beyond
_HALVINGS = 50  # of the interval that holds τ: to the last digit


@dataclass(frozen=True)
class PastLift:
    """One challenger against the control of its own test.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> past = kbandit.past_tests(SAMPLES / "history.csv", test="test", arm="page", outcome="orders", count="visitors")
    >>> lift = past.lifts[0]
    >>> lift.test, lift.arm, round(lift.estimate, 4), round(lift.error, 4)
    ('banner', 'new', 0.0051, 0.0013)
    """

    test: str
    arm: str
    control: str
    estimate: float
    """The difference of their means, positive if the challenger did better."""
    error: float
    """Its standard error."""
    control_error: float
    """The control's part of that error, which all the lifts of the test share."""
    level: float
    """The control's mean."""
    items: int
    control_items: int


@dataclass(frozen=True)
class PastTests:
    """What a history of tests says about the next challenger's lift, in the outcome's units.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> past = kbandit.past_tests(SAMPLES / "history.csv", test="test", arm="page", outcome="orders", count="visitors")
    >>> past.tests, round(past.spread, 4), round(past.largest_difference, 3)
    (6, 0.0012, 0.008)
    """

    lifts: tuple[PastLift, ...]
    tests: int
    controls: str
    """Which arms the lifts are measured against, in words."""
    mean: float
    mean_error: float
    spread: float
    """The standard deviation of the true lifts; where the noise hides it, as much as could be hidden."""
    spread_error: float
    largest_difference: float
    """About 99 in 100 true lifts are within this, either way."""
    has_heavy_tails: bool
    is_binary: bool
    warnings: tuple[str, ...]

    @property
    def prior(self) -> Document:
        """For a study's `experiment.prior`. Its sd takes in the error of its mean."""
        sd = math.hypot(self.spread, self.mean_error)
        return {"family": "normal", "mean": rounded(self.mean, 4), "sd": rounded(sd, 4)}

    @property
    def usual_arms(self) -> list[str]:
        """The names that are in most tests, of which one may be the control."""
        seen = {(each.test, name) for each in self.lifts for name in (each.control, each.arm)}
        return sorted(name for name, count in Counter(name for _, name in seen).items() if 2 * count > self.tests)


def past_tests(
    path: StrPath | Sequence[StrPath],
    test: str,
    arm: str | None = None,
    outcome: Names = None,
    count: Names = None,
    *,
    better: Literal["higher", "lower"] = "higher",
    sheet: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> PastTests:
    """Fit the lifts of the tests that column `test` tells apart. The other arguments are those of `summarize`.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> past = kbandit.past_tests(SAMPLES / "history.csv", test="test", arm="page", outcome="orders", count="visitors")
    >>> past.prior
    {'family': 'normal', 'mean': 0.004696, 'sd': 0.001321}
    """
    layout = Layout.of(arm=arm, outcome=outcome, count=count, **options)
    return finish(learn(read_tables(path, sheet, encoding), layout, test, better))


def learn(
    tables: Sequence[Table], layout: Layout, column: str | None, better: Literal["higher", "lower"]
) -> Generator[float, None, PastTests]:
    """Fit the lifts of the tests that `column` tells apart. Yields the share read."""
    if not column:
        template = "name the column that tells the tests apart ({option})"
        raise InputError(Note("no-test-column", template, option=Option("test", "COL")))
    tests = yield from summarize_by(tables, layout, column)
    whole = next(iter(tests.values()))
    if whole.mixture:
        raise InputError(whole.mixture, source=whole.source)
    by_test = [_lifts(name, each, layout.control, 1 if better == "higher" else -1) for name, each in tests.items()]
    if not any(by_test):
        reason = f"has no value of {column!r} with a control and another arm of at least 2 items, whose outcomes vary"
        raise InputError(reason, source=whole.source)
    notes = list(whole.notes)
    if unused := by_test.count([]):
        notes.append(f"Left out for want of a name, a control, a second arm or enough data: {counted(unused, 'test')}.")
    return fit_lifts([lift for lifts in by_test for lift in lifts], whole.is_binary, notes)


def fit_lifts(lifts: Sequence[PastLift], is_binary: bool = False, notes: Sequence[str] = ()) -> PastTests:
    """The fit to any lifts, such as half of a history's.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> past = kbandit.past_tests(SAMPLES / "history.csv", test="test", arm="page", outcome="orders", count="visitors")
    >>> recent = kbandit.fit_lifts(past.lifts[2:], is_binary=True)
    >>> recent.tests, round(recent.spread, 4)
    (4, 0.0017)
    """
    notes, count = list(notes), len(lifts)
    seen, noise, shared = np.array([(each.estimate, each.error**2, each.control_error**2) for each in lifts]).T
    _, firsts, test = np.unique([each.test for each in lifts], return_index=True, return_inverse=True)

    def paired(weights: Floats) -> Floats:
        """For each test, the sum of the products of two different lifts' weights."""
        return np.asarray(np.bincount(test, weights) ** 2 - np.bincount(test, weights**2), float)

    def weighed(variance: float) -> tuple[Floats, float, float, Floats]:
        """The weights, μ̂, its variance, and each lift's part of Q less its expectation."""
        weights = 1 / (noise + variance)
        mean = float(np.average(seen, weights=weights))
        doubt = float((weights.sum() + paired(weights) @ shared[firsts]) / weights.sum() ** 2)
        return weights, mean, doubt, weights * ((seen - mean) ** 2 + doubt) - 1

    low, high = 0.0, float(np.ptp(seen))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if weighed(middle**2)[3].sum() > 0 else (low, middle)
    weights, mean, doubt, excess = weighed(low**2)
    # The error of τ²: as the tests really scatter, or as normal lifts would if that is more.
    if_normal = 2 * (count + paired(weights) @ shared[firsts] ** 2)
    error = math.sqrt(max((np.bincount(test, excess) ** 2).sum(), if_normal)) / weights.sum()
    spread = math.sqrt(max(low**2, error)) if count > 1 else 0.0
    if count == 1:
        notes.append(ONE_COMPARISON)
    elif low**2 < error:
        notes.append("The lifts vary little more than their noise would, so the sd is only what that noise could hide.")
    elif error > low**2 / 2:
        notes.append(f"With so few tests, the sd is uncertain by about {percent(error / low**2 / 2, 2)}.")
    far, expected = int((weights * (seen - mean) ** 2 > _FAR**2).sum()), 2 * NormalDist().cdf(-_FAR) * count
    if is_heavy := far > max(2 * expected, expected + 3 * math.sqrt(expected) + 1):
        notes.append(
            f"The tails are heavier than the fit: {percent(far / count, 2)} of the lifts lie over three standard "
            f"deviations out, where it expects {percent(expected / count, 2)}. An average over this prior understates "
            "rare large lifts, so keep an eye on the worst case."
        )
    shrunk = mean + low * np.sqrt(weights) * (seen - mean)  # to the spread of the true lifts, keeping their tails
    by_fit = abs(mean) + NormalDist().inv_cdf((1 + _COVERED) / 2) * math.sqrt(spread**2 + doubt)
    reach = rounded(max(by_fit, float(np.quantile(np.abs(shrunk), _COVERED))), 2)
    spread_error = math.sqrt(spread**2 + error) - spread if count > 1 else 0.0
    names = {each.control for each in lifts}
    controls = "each test's control, or else its first arm" if len(names) > 1 else f"“{lifts[0].control}”"
    return PastTests(
        tuple(lifts),
        len(firsts),
        controls,
        mean,
        doubt**0.5,
        spread,
        spread_error,
        reach,
        is_heavy,
        is_binary,
        tuple(notes),
    )


def learnt(study: Study, found: PastTests, with_range: bool = False) -> Study:
    """The study with the fit as its prior and, if asked, the suggested range as far as a rate allows it."""
    if study.experiment.is_binary and not found.is_binary:
        raise InputError("these tests are of amounts, but the study's outcome is yes or no")
    document, rate = to_document(study), study.experiment.baseline
    reach = min(found.largest_difference, rate, 1 - rate) if study.experiment.is_binary else found.largest_difference
    document["experiment"] |= {"prior": found.prior} | ({"largest_difference": reach} if with_range else {})
    return parse_study(document)


def _lifts(test: str, summary: Summary, control: str | None, sign: int) -> list[PastLift]:
    """One test's lifts. Its arms share one variance, since an arm's own would err together with its mean."""
    first, *others = with_control_first(summary).arms
    rivals = [arm for arm in others if arm.items > 1]
    if not (test and rivals and first.items > 1) or (control and fold(first.name) != fold(control)):
        return []
    arms = (first, *rivals)
    if summary.is_binary:  # half an event either way, or a test with none would seem exact
        rate = (sum(arm.items * (arm.mean or 0) for arm in arms) + 0.5) / (sum(arm.items for arm in arms) + 1)
        variance = rate * (1 - rate)
    else:
        variance = replace(summary, arms=arms).pooled_variance
    level, shared = first.mean or 0, math.sqrt(variance / first.items)

    def lift(arm: ArmSummary) -> PastLift:
        estimate, error = sign * ((arm.mean or 0) - level), math.sqrt(variance / arm.items + shared**2)
        return PastLift(test, arm.name, first.name, estimate, error, shared, level, arm.items, first.items)

    return list(map(lift, rivals)) if variance else []
