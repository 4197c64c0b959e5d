"""Bather's upper-confidence rule, with a given a or the one whose worst case is least."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, Strict

from .. import words
from ..arrays import Floats
from ..errors import InputError
from ..solvers.bather import Bather
from ..solvers.tuning import NOISY_ROUNDS, Tuner, shared_directions
from ..solvers.worst_case import Terrain
from ..study import limits
from ..study.fields import BY_SHAPE, MANY, ONE, Flag, Positive, Size
from ..study.model import Study, split_evenly
from ..study.units import standard_bandit
from .base import Strategy
from .evaluation import Evaluation, Figures
from .result import Atom, Draft, StrategyResult

A_BOUNDS = (0.001, 100.0)
Boldness = Annotated[float, Strict(), Field(ge=A_BOUNDS[0], le=A_BOUNDS[1])]


class BatherStrategy(Strategy):
    label: ClassVar[str] = "Bather's rule"

    kind: Literal["bather"] = "bather"
    a: Annotated[Annotated[Boldness, ONE] | Annotated[tuple[Boldness, ...], MANY], BY_SHAPE] | None = Field(
        None,
        title="Exploration a",
        description="The weight of the bonus for little-tried arms: one number, or one for each arm. Empty tunes it",
    )
    opening: Size | None = Field(
        None, title="Opening batch", description="Items in each arm's first batch (M₀); later batches share the rest"
    )
    assumed_variances: tuple[Positive, ...] | None = Field(
        None, title="Assumed variances", description="What the rule is told, one for each arm, if not the true ones"
    )
    estimate_variances: Flag = Field(
        False, title="Estimate variances", description="The rule takes each arm's variance from its opening batch"
    )
    variance_floor: Annotated[float, Strict()] = Field(
        0.25,
        ge=0.0001,
        le=1,
        title="Variance floor",
        description="An estimate is at least this share of the stated one",
    )
    original: Flag = Field(
        False, title="Original 1983 bonus", description="Bather's own bonus for yes/no outcomes (1.2), which has no a"
    )

    def check(self, study: Study) -> None:
        for key in ("a", "assumed_variances"):
            values = getattr(self, key)
            if isinstance(values, tuple) and len(values) != len(study.arms):
                raise InputError(f"has {len(values)} values for {len(study.arms)} arms; give one for each", (key,))
        for variance in self.assumed_variances or ():
            if not 1 / limits.VARIANCE_RATIO <= variance / study.largest_variance <= limits.VARIANCE_RATIO:
                raise InputError(f"{variance:g} is too far from the arms' variances", ("assumed_variances",))
        if self.original and not study.experiment.is_binary:
            raise InputError("Bather's original bonus needs a binary outcome", ("original",))
        if self.original and (self.a or self.assumed_variances or self.estimate_variances):
            raise InputError("Bather's original bonus takes no a and no variances; remove them", ("original",))
        opening = self.sizes(study)[: len(study.unknown_arms)]
        if self.estimate_variances and min(opening) < 2:
            raise InputError("needs opening batches of at least 2 items", ("estimate_variances",))

    def sizes(self, study: Study) -> tuple[int, ...]:
        experiment, arms = study.experiment, len(study.unknown_arms)
        later = len(experiment.sizes) - arms
        if later < 0:
            raise InputError(
                f"Bather's rule opens with a batch for each arm, so it needs at least {arms}", ("experiment", "batches")
            )
        if self.opening is None:
            return experiment.sizes
        if isinstance(experiment.batches, tuple):
            raise InputError("cannot be set when the experiment lists its batch sizes", ("opening",))
        if not later:
            raise InputError("needs more batches than arms", ("opening",))
        if self.opening > (most := (experiment.items - later) // arms):
            raise InputError(f"leaves too few items for the other batches; use at most {most:,}", ("opening",))
        return (self.opening,) * arms + split_evenly(experiment.items - self.opening * arms, later)

    def rule(self, study: Study) -> Bather:
        bandit = standard_bandit(study, self.sizes(study))
        stated = np.array(bandit.variances)
        if self.assumed_variances:
            stated = (stated > 0) * np.array(self.assumed_variances) / study.largest_variance
        floor = self.variance_floor if self.estimate_variances else None
        return Bather(bandit, tuple(stated.tolist()), floor, self.original)

    def evaluate(self, evaluation: Evaluation) -> Iterator[Draft]:
        rule = self.rule(evaluation.study)
        bandit = rule.bandit
        a = np.full(bandit.arms, self.a or round(0.6 / bandit.arms**0.9, 2))
        terrain = Terrain(
            bandit, list(zip(bandit.variances, rule.stated_variances, rule.opening_shares, a, strict=True))
        )
        describe = partial(self._result, evaluation, rule)
        prior, start = None, 0.0

        yield Draft(describe(a, evaluation.sketch(terrain, partial(rule.simulation, a)), None), 0, "Sketching")
        if self.a is None and not self.original and rule.later_sizes:
            start = 0.5
            # A known arm has no bonus, so its a merely follows another arm's.
            spreads = np.array(bandit.variances) + 1j * np.array(rule.stated_variances)
            spreads[0] = spreads[0] or spreads[1]
            tuner = Tuner(
                terrain,
                lambda a, means, effort: evaluation.probe(rule.simulation(a, means), effort),
                shared_directions(spreads),
                rule.opening_shares,
                A_BOUNDS,
            )
            for move in tuner.search(a, NOISY_ROUNDS):
                a = np.array([float(f"{each:.3g}") for each in move.settings])
                prior = tuple(map(evaluation.atom, move.prior_means, move.prior_weights))
                sketch = evaluation.sketch(terrain, partial(rule.simulation, a), 2 + 10 * move.fraction)
                yield Draft(describe(a, sketch, prior), start * move.fraction, "Tuning a")
        for figures in evaluation.simulate(terrain, partial(rule.simulation, a)):
            done = (figures.runs or 0) / evaluation.runs
            yield Draft(describe(a, figures, prior), start + (1 - start) * (0.3 + 0.7 * done), "Simulating")

    def _result(
        self, evaluation: Evaluation, rule: Bather, a: Floats, figures: Figures, prior: tuple[Atom, ...] | None
    ) -> StrategyResult:
        study = evaluation.study
        return StrategyResult(
            kind=self.kind,
            name=self.name or self._default_name(),
            method="simulate",
            batch_sizes=rule.bandit.sizes,
            curve=figures.curve,
            worst=figures.worst,
            runs=figures.runs,
            a=None if self.original else tuple(a.tolist()),
            prior=prior,
            headline="Bather's original rule" if self.original else f"Bather's rule with {_a_text(study, a)}",
            instructions=self._instructions(study, rule),
        )

    def _default_name(self) -> str:
        if self.original:
            return "Bather's original rule"
        values = self.a if isinstance(self.a, tuple) else (self.a,)
        return f"Bather's rule, a = {', '.join(f'{a:.3g}' for a in values)}" if self.a else "Bather's rule, tuned"

    def _instructions(self, study: Study, rule: Bather) -> str:
        higher = study.experiment.better == "higher"
        bonus = "(4 + √n) / (15 n)" if self.original else "a × √(variance / n)"
        stated = [variance * study.largest_variance for variance in rule.stated_variances if variance]
        shown = [words.figure(variance, 4) for variance in (stated if len(set(stated)) > 1 else stated[:1])]
        variances = f"take the variance{'s' * (len(shown) > 1)} as {words.listed(shown, len(shown))}"
        if self.estimate_variances:
            floor = words.percent(self.variance_floor)
            variances = f"estimate each variance from the opening batch, but keep it above {floor} of the stated one"
        known = f" {study.arms[0].name} needs no opening batch: its score is the baseline." * study.arms[0].is_known
        return (
            f"Run {words.batch_sizes(rule.bandit.sizes)}. Give each arm one opening batch. Then give each whole batch "
            f"to the arm with the {'highest' if higher else 'lowest'} score: its mean so far {'+' if higher else '−'} "
            f"{bonus} × (2 + ζ). Here n is the arm's items so far and ζ a fresh exponential random number of mean 1"
            f"{'' if self.original else f'; {variances}'}.{known}"
        )


def _a_text(study: Study, a: Floats) -> str:
    pairs = [(arm.name, value) for arm, value in zip(study.arms, a, strict=True) if not arm.is_known]
    if len({value for _, value in pairs}) == 1:
        return f"a = {pairs[0][1]:.4g}"
    return "a = " + words.listed([f"{value:.4g} for “{name}”" for name, value in pairs], len(pairs))
