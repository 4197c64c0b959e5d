"""What if: the worst case over a grid of one or two settings."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..analysis.assess import Solved, assess
from ..errors import Cancelled, InputError
from ..evaluation.context import Evaluation
from ..generators import last
from ..strategies import strategies_of
from ..study import limits
from ..study.file import Document, parse_study, strategy_document, to_document
from ..study.model import BOOKKEEPING, StrategySettings, Study
from ..words import listed
from ..workers import Workers
from .settings import SETTINGS, varied

Point = dict[str, float]

_SWEEP_RUNS = 40_000
_KEPT = 200  # rules: a row of a usual grid, for each of several strategies
_ONLY_THE_WORST_CASE = {"worst_case": True, "differences": [0.0], "means": None}


@dataclass(frozen=True)
class Finding:
    """One strategy at one point. If `failure` is set, the figures are None.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> ((point, (finding,)),) = kbandit.sweep(study, {"traffic": [8000]})
    >>> finding.method, round(finding.worst_regret, -1), finding.failure
    ('exact', 170.0, None)
    """

    strategy: str
    worst_regret: float | None = None
    error: float | None = None
    worst_difference: float | None = None
    at_limit: bool | None = None
    method: str | None = None
    failure: str | None = None


Found = tuple[Point, tuple[Finding, ...]]


def settings_of(study: Study) -> Document:
    """The study without its log, its lock and its other bookkeeping."""
    return {key: value for key, value in to_document(study).items() if key not in BOOKKEEPING}


def swept_document(study: Study, strategies: Sequence[StrategySettings] = ()) -> Document:
    """The study without what a sweep does not need. It keeps its strategies at every point, so that lines compare."""
    return settings_of(study) | {"strategies": [strategy_document(each) for each in strategies or strategies_of(study)]}


def failure_of(error: Exception) -> str:
    """Why one point failed, so that the others can go on. Only a cancellation stops them all."""
    if isinstance(error, Cancelled):
        raise error
    return error.reason if isinstance(error, InputError) else repr(error)


def grid(axes: Mapping[str, Sequence[float]]) -> list[Point]:
    if unknown := [repr(name) for name in axes if name not in SETTINGS]:
        raise InputError(f"{listed(unknown)} cannot be varied; the settings are {listed(list(SETTINGS), 20)}")
    if not 1 <= len(axes) <= 2:
        raise InputError("vary one setting or two")
    if math.prod(map(len, axes.values())) > limits.SWEEP_POINTS:
        raise InputError(f"a sweep may have at most {limits.SWEEP_POINTS:,} points")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*map(dict.fromkeys, axes.values()))]


def evaluate_point(
    document: Document, point: Point, workers: Workers | None = None, solved: Solved | None = None
) -> Found:
    """The one task of every scheduler. A strategy that fails here is reported, and the others go on."""
    findings, workers = [], workers or Workers(1)
    for index, described in enumerate(document["strategies"]):
        alone = parse_study(document | {"strategies": [described]})
        name = strategies_of(alone)[0].title(alone)
        try:
            changed = varied(document, point)
            analysis = {"runs": _SWEEP_RUNS} | changed.get("analysis", {}) | _ONLY_THE_WORST_CASE
            study = parse_study(changed | {"strategies": [changed["strategies"][index]], "analysis": analysis})
            drafts = assess(strategies_of(study)[0], Evaluation(study, workers, brief=True), solved=solved)
            result = last(drafts).result.followable
            assert result.worst
            worst = result.worst
            findings.append(Finding(name, worst.regret, worst.error, worst.difference, worst.at_limit, result.method))
        except Exception as error:
            findings.append(Finding(name, failure=failure_of(error)))
    return point, tuple(findings)


def on_threads(document: Document, points: Iterable[Point], workers: Workers) -> Iterator[Found]:
    solved = Solved(_KEPT)
    return workers.map(lambda point: evaluate_point(document, point, workers, solved), points)


def sweep(study: Study, axes: Mapping[str, Sequence[float]], threads: int | None = None) -> list[Found]:
    """Every strategy's worst case at each point of the grid. `axes` maps names in SETTINGS to their values.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> for point, (finding,) in kbandit.sweep(study, {"traffic": [2000, 8000]}):
    ...     print(point, round(finding.worst_regret, -1))
    {'traffic': 2000} 70.0
    {'traffic': 8000} 170.0
    """
    with Workers(threads) as workers:
        return list(on_threads(swept_document(study), grid(axes), workers))
