"""Bather's upper-confidence rule, with a given a or the one whose worst case is least."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..evaluation.method import PATIENCE, exact_method, trusts_gaussian
from ..notes import Note
from ..policies.bather import A_BOUNDS, Bather
from ..study import limits
from ..study.fields import BY_SHAPE, MANY, ONE, Flag, Positive, Real
from ..study.model import Study
from ..study.units import standard_bandit
from ..workers import Workers
from .bather_tuning import tune
from .dates import on_best_dates
from .design import Certificate, Design
from .scheduled import Opened

Boldness = Annotated[Real, Field(ge=A_BOUNDS[0], le=A_BOUNDS[1])]
_SIMULATED = Note("simulated", "With these batches the exact recursion would be slow, so Bather's rule is simulated.")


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
        method = (rule := self.rule(study)).exact(Workers(1), rule.bandit.largest_gap)
        return method is not None and method.seconds <= PATIENCE["exact"]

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
        if study.analysis.method == "limit" and not (
            self.rule(study).is_plain_pair and self.schedule == "given" and not study.rollout
        ):
            reason = (
                "the limit is for two unknown arms, more batches than arms, given sizes, no roll-out and the plain rule"
            )
            raise InputError(f"{reason}; use auto", ("analysis", "method"))
        super().check(study)

    @property
    def default_name(self) -> str:
        values = self.a if isinstance(self.a, tuple) else (self.a,)
        detail = f"a = {', '.join(f'{a:.3g}' for a in values)}" if self.a else "original" if self.original else "tuned"
        return f"{super().default_name}, {detail}" + (", split" if self.split else "")

    def rule(self, study: Study) -> Bather:
        """The policy with the given a, or with a first guess at the best."""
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
        yield (design := Design(rule, 0, "Tuning", warnings=_slowness(evaluation, rule)))
        for tuned, move in (
            tune(evaluation, rule, free_a, free_sizes) if rule.later_sizes and (free_a or free_sizes) else ()
        ):
            certificate = Certificate(tuple(map(evaluation.atom, move.prior_means, move.prior_weights)))
            design = Design(
                tuned, move.fraction, "Tuning", certificate, _slowness(evaluation, tuned), moves=(*design.moves, move)
            )
            yield design
        if rule.later_sizes and free_sizes:
            for dated in on_best_dates(evaluation, design.policy):
                yield replace(design, policy=dated.policy, stage=dated.stage)


def _slowness(evaluation: Evaluation, rule: Bather) -> tuple[str, ...]:
    is_slow = rule.is_plain_pair and trusts_gaussian(evaluation, rule) and not exact_method(evaluation, rule)
    return (_SIMULATED,) * is_slow
