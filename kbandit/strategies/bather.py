"""Bather's upper-confidence rule, with a given a or the one whose worst case is least."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from .. import words
from ..arrays import Floats
from ..errors import InputError
from ..solvers.bather import Bather
from ..solvers.tuning import Move
from ..study import limits
from ..study.fields import BY_SHAPE, MANY, ONE, Flag, Positive, Real
from ..study.model import Study
from ..study.units import standard_bandit
from .bather_methods import Method, has_exact_method
from .bather_tuning import A_BOUNDS, tune
from .design import Design
from .evaluation import Evaluation
from .scheduled import Opened

Boldness = Annotated[Real, Field(ge=A_BOUNDS[0], le=A_BOUNDS[1])]


class BatherStrategy(Opened):
    label: ClassVar[str] = "Bather's rule"
    rank: ClassVar[int] = 4

    kind: Literal["bather"] = "bather"
    a: Annotated[Annotated[Boldness, ONE] | Annotated[tuple[Boldness, ...], MANY], BY_SHAPE] | None = Field(
        None,
        title="Exploration a",
        description="The weight of the bonus for little-tried arms: one number, or one for each arm. Empty tunes it",
    )
    split: Flag = Field(False, title="Split each batch", description="By each arm's chance of the best score")
    assumed_variances: tuple[Positive, ...] | None = Field(
        None, title="Assumed variances", description="What the rule is told, one for each arm, if not the true ones"
    )
    estimate_variances: Flag = Field(
        False, title="Estimate variances", description="The rule takes each arm's variance from its opening batch"
    )
    variance_floor: Real = Field(
        0.25,
        ge=0.0001,
        le=1,
        title="Variance floor",
        description="An estimate is at least this share of the stated one",
    )
    original: Flag = Field(
        False, title="Original 1983 bonus", description="Bather's own bonus for yes/no outcomes (1.2), which has no a"
    )

    def has_exact_method(self, study: Study) -> bool:
        return has_exact_method(self.rule(study), patient=True)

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
        if study.analysis.method == "limit" and not (self.rule(study).is_plain_pair and self.schedule == "given"):
            reason = "the limit is for two unknown arms, more batches than arms, given sizes and the plain rule"
            raise InputError(f"{reason}; use auto", ("analysis", "method"))
        super().check(study)

    @property
    def default_name(self) -> str:
        values = self.a if isinstance(self.a, tuple) else (self.a,)
        detail = f"a = {', '.join(f'{a:.3g}' for a in values)}" if self.a else "original" if self.original else "tuned"
        return f"{super().default_name}, {detail}" + (", split" if self.split else "")

    def rule(self, study: Study) -> Bather:
        """With the given a, or a first guess at the best."""
        bandit = standard_bandit(study, self.sizes(study))
        stated = np.array(bandit.variances)
        if self.assumed_variances:
            stated = (stated > 0) * np.array(self.assumed_variances) / study.largest_variance
        a = np.full(bandit.arms, self.a or round(0.6 / bandit.arms**0.9, 2))
        floor = self.variance_floor if self.estimate_variances else None
        return Bather(bandit, a, tuple(stated.tolist()), floor, self.original, self.split)

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        rule = self.rule(evaluation.study)
        free_a, free_sizes = not (self.a or self.original), self.schedule == "optimal"
        moves: tuple[Move, ...] = ()
        yield self._design(evaluation, rule, moves)
        if rule.later_sizes and (free_a or free_sizes):
            for tuned, move in tune(evaluation, rule, free_a, free_sizes):
                moves += (move,)
                yield self._design(evaluation, tuned, moves)

    def _design(self, evaluation: Evaluation, rule: Bather, moves: tuple[Move, ...]) -> Design:
        study, method = evaluation.study, Method.of(evaluation, rule)
        facts: dict[str, object] = {"a": None if self.original else tuple(rule.a.tolist()), "warnings": method.warnings}
        if moves:
            facts["prior"] = tuple(map(evaluation.atom, moves[-1].prior_means, moves[-1].prior_weights))
        headline = "Bather's original rule" if self.original else f"Bather's rule with {_a_text(study, rule.a)}"
        design = Design(rule, headline, self._instructions(study, rule), facts=facts, moves=moves, stage="Tuning")
        return replace(design, fraction=moves[-1].fraction if moves else 0, exact=method.exact, preview=method.preview)

    def _instructions(self, study: Study, rule: Bather) -> str:
        higher = study.experiment.better == "higher"
        bonus = "(4 + √n) / (15 n)" if self.original else "a × √(variance / n)"
        stated = [variance * study.largest_variance for variance in rule.stated_variances if variance]
        shown = [words.figure(variance, 4) for variance in (stated if len(set(stated)) > 1 else stated[:1])]
        variances = f"take the {'variances' if len(shown) > 1 else 'variance'} as {words.listed(shown, len(shown))}"
        if self.estimate_variances:
            floor = words.percent(self.variance_floor)
            variances = f"estimate each variance from the opening batch, but keep it above {floor} of the stated one"
        give = "split each batch by the arms' chances of" if self.split else "give each whole batch to the arm with"
        known = (
            f" “{study.arms[0].name}” needs no opening batch: its score is the baseline."
            if study.arms[0].is_known
            else ""
        )
        return (
            f"Run {words.batch_sizes(rule.bandit.sizes)}. Give each arm one opening batch. Then {give} the "
            f"{'highest' if higher else 'lowest'} score: the mean so far {'+' if higher else '−'} {bonus} × (2 + ζ). "
            "Here n is the arm's items so far and ζ a fresh exponential random number of mean 1"
            f"{'' if self.original else f'; {_a_text(study, rule.a)}; {variances}'}.{known}"
        )


def _a_text(study: Study, a: Floats) -> str:
    pairs = [(arm.name, value) for arm, value in zip(study.arms, a, strict=True) if not arm.is_known]
    if len({value for _, value in pairs}) == 1:
        return f"a = {pairs[0][1]:.4g}"
    return "a = " + words.listed([f"{value:.4g} for “{name}”" for name, value in pairs], len(pairs))
