"""The strategy whose worst case is least, with a prior that proves no other does much better."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..errors import InputError
from ..evaluation.context import Evaluation
from ..notes import Note
from ..policies.stopping import Stopping
from ..solvers.crossing import NEVER
from ..solvers.game import Standing
from ..solvers.grids import refined
from ..solvers.one_armed import bayes
from ..solvers.one_armed.box import Box
from ..solvers.one_armed.count_minimax import CountMinimax
from ..solvers.one_armed.counts import CountRecursion, CountRule
from ..solvers.one_armed.mesh import TOLERANCE, resolutions
from ..solvers.one_armed.minimax import Position, Search
from ..solvers.one_armed.plug_in import plug_in_look, simple_regrets
from ..solvers.priors import Prior, merge_neighbours
from ..solvers.two_armed import optimal
from ..study.fields import Flag
from ..study.model import Study
from ..words import percent
from .best_plan import best_plans, may_be_recommended
from .design import PROMISED_GAPS, Certificate, Design, Scope, VarianceUse, in_search
from .optimal import Optimal, baseline_warnings, count_caveat, gaussian_caveat

_NARROW_RANGE = 20  # within it, a low variance is seldom the worst, so the sizes need not allow for one
_NOTABLE = 0.99  # of a lower bound
_WHOLE_BATCH_RIVALS = "No rule that never splits one of these batches, and opens with one for each arm in turn,"


class MinimaxStrategy(Optimal):
    label: ClassVar[str] = "Minimax rule"
    phrase: ClassVar[str] = "minimax rule"
    rank: ClassVar[int] = 3

    kind: Literal["minimax"] = "minimax"
    criterion: Literal["absolute", "relative"] = Field(
        "absolute", title="Criterion", description="Relative judges each loss against the true variance's own scale"
    )
    coin: Flag = Field(True, title="May toss a coin", description="Over whether to try the new arm at all")

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        if not study.arms[0].is_known:
            return cls(schedule="optimal") if study.experiment.goal == "worst" and may_be_recommended(study) else None
        found = super().suggested(study)
        return found and found.with_keys(schedule=cls.suggested_schedule(study), coin=False)

    def name_in(self, study: Study) -> str:
        return super().name_in(study) + ", relative" * (self.criterion == "relative" and study.arms[0].is_known)

    def check(self, study: Study) -> None:
        super().check(study)
        if self.criterion == "relative" and not study.arms[0].is_known:
            raise InputError("relative is for a known first arm and an unknown variance", ("criterion",))

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        if self.is_best_plan(evaluation.study):
            return best_plans(evaluation)
        return self._one_armed(evaluation) if evaluation.bandit.has_known_arm else self._two_armed(evaluation)

    def _one_armed(self, evaluation: Evaluation) -> Iterator[Design]:
        is_wide = self.criterion == "absolute" and evaluation.bandit.largest_gap > _NARROW_RANGE
        lowest = evaluation.study.lowest_variance_share if is_wide else 1.0
        plan = (yield from self.sizings(evaluation, None, lowest)) if self.schedule == "optimal" else None
        box = Box(self.problem(evaluation.study, plan.sizes if plan else None), self.criterion == "relative")
        # The game is for outcomes that arrive at once.
        scores = plan.bounds[1:] if plan and len(plan.sizes) > 1 and not evaluation.bandit.world.delay else None
        if CountRecursion.serves(box.problem.bandit):
            yield from self._on_counts(evaluation, box, None if scores is None or scores.max() == NEVER else scores)
        else:
            yield from self._on_means(evaluation, Search(box, evaluation.workers, scores=scores))

    def _is_coin_idle(self, plain: float, tossing: float) -> bool:
        """Whether the coin gains too little to keep."""
        return plain <= tossing * (1 + 0.6 * PROMISED_GAPS[self.criterion])

    def _on_counts(self, evaluation: Evaluation, box: Box, scores: Floats | None) -> Iterator[Design]:
        """For 0/1 outcomes, with whole-number thresholds."""
        search = CountMinimax(box, evaluation.sizing if self.schedule == "optimal" else None, evaluation.workers)

        def play(
            standings: Iterator[Standing[CountRule]],
        ) -> Generator[Design, None, tuple[Design, Standing[CountRule]]]:
            design = None
            for standing in standings:
                policy = Stopping.of_counts(box.problem.bandit, standing.rule, standing.start)
                before = design if design and design.policy.bandit.sizes == policy.bandit.sizes else None
                prior = Prior.of(box.means, 1.0, standing.prior)
                yield (
                    design := in_search(policy, before, box.levels, box.rows, [standing.losses], standing.lower, prior)
                )
            assert design
            return design, standing

        def certified(design: Design, standing: Standing[CountRule], coin: bool) -> Design:
            def bound(prior: Prior) -> float:
                recursion = CountRecursion.for_search(design.policy.bandit, prior.means)
                risk = prior.weights @ recursion.regret(recursion.bayes(standing.rule.looks, prior.weights))
                return float(min(risk, prior.weights @ np.maximum(prior.means, 0) if coin else risk)) * (1 - 1e-5)

            scope = Scope(_one_armed_rivals(coin), count_caveat(evaluation), ", as its thresholds are whole numbers")
            prior = Prior.of(box.means, 1.0, standing.prior)
            return self._with_bound(evaluation, design, prior, bound, standing.lower, scope)

        plain, standing = yield from play(search.always_trying(scores))
        design = certified(plain, standing, False)
        if self.coin:
            tossed, tossing = yield from play(search.tossing(standing))
            if tossing.start == 1 or self._is_coin_idle(standing.upper, tossing.upper):
                design = certified(plain, tossing, True)
            else:
                design, standing = replace(certified(tossed, tossing, True), coin_free=design), tossing
        yield replace(design, fraction=1, warnings=baseline_warnings(evaluation, standing.upper))

    def _on_means(self, evaluation: Evaluation, search: Search) -> Iterator[Design]:
        design, position = yield from self._play(evaluation, search, self.coin)
        largest = search.top and search.top.last
        if position.rule.start == 1:
            design = self._certified(evaluation, design, position, self.coin)
        else:
            plain, second = yield from self._play(evaluation, search, False)
            tossing = position.standing
            if self._is_coin_idle(second.standing.upper, tossing.lower):
                # The bound over all rules then vouches for the plain one.
                position = replace(second, standing=replace(second.standing, prior=tossing.prior, lower=tossing.lower))
                design = self._certified(evaluation, plain, position, True)
            else:
                design = self._certified(evaluation, design, position, True)
                design = replace(design, coin_free=self._certified(evaluation, plain, second, False))
        warnings = baseline_warnings(evaluation, position.standing.upper) + _boundary_warnings(evaluation, position)
        uses = _variance_uses(evaluation, position, largest) if largest and position.rule.looks else None
        yield replace(
            design, fraction=1, warnings=warnings, certificate=replace(design.certificate, variance_uses=uses)
        )

    def _play(
        self, evaluation: Evaluation, search: Search, coin: bool
    ) -> Generator[Design, None, tuple[Design, Position]]:
        design = None
        for position in search.positions(coin):
            box, standing = position.box, position.standing
            grid = box.levels, box.rows, box.by_level(standing.losses)
            yield (design := in_search(Stopping.of(position.rule), design, *grid, standing.lower, position.prior))
        assert design
        return design, position

    def _certified(self, evaluation: Evaluation, design: Design, position: Position, coin: bool) -> Design:
        box = position.box

        def bound(prior: Prior) -> float:
            risk, error = refined(
                partial(bayes.solve, box.problem, box.for_bayes(prior), evaluation.workers, bounded=1),
                lambda solution: np.array(solution.risk if coin else solution.trial_risk),
                resolutions(box.problem, bool(np.ptp(prior.variances))),
                TOLERANCE,
            )
            return (risk.risk if coin else risk.trial_risk) - float(error)

        # Under a prior of one variance the best of all rules has a boundary anyway.
        rivals = _one_armed_rivals(coin, bool(np.ptp(position.prior.variances)))
        scope = Scope(rivals, gaussian_caveat(evaluation, design.policy))
        # The search's own lower bound is all that its prior can give.
        return self._with_bound(
            evaluation, design, position.prior, bound, position.standing.upper, scope, position.standing.lower
        )

    def _two_armed(self, evaluation: Evaluation) -> Iterator[Design]:
        if len(evaluation.bandit.sizes) == 2:
            yield self._only_rule(evaluation)
            return
        lattice, design = self.lattice(evaluation.study), None
        grid = optimal.differences(lattice)
        for standing in optimal.minimax(lattice, evaluation.workers):
            prior, policy = Prior.of(grid, 1.0, standing.prior), self.threshold(evaluation.study, standing.rule)
            yield (design := in_search(policy, design, np.ones(1), [grid], [standing.losses], standing.lower, prior))
        assert design

        def bound(prior: Prior) -> float:
            coarse, fine = evaluation.workers.map(
                lambda resolution: optimal.solve(lattice, prior, evaluation.workers, resolution).risk,
                optimal.RESOLUTIONS[:2],
            )
            return fine * (1 - lattice.rounding_error) - abs(fine - coarse) - 1e-6

        scope = Scope(_WHOLE_BATCH_RIVALS, gaussian_caveat(evaluation, design.policy))
        yield self._with_bound(evaluation, design, prior, bound, standing.upper, scope)

    def _only_rule(self, evaluation: Evaluation) -> Design:
        """Two batches leave no choice, so the worst prior is the worse end of the range."""
        design = self.openings_only(evaluation.study)
        ends = np.array(evaluation.bandit.span)
        losses = np.abs(ends) * design.policy.bandit.opening_batches[::-1]
        prior, worst = Prior.of(ends, 1.0, np.eye(2)[losses.argmax()]), float(losses.max())
        return self._with_bound(evaluation, design, prior, lambda _: worst, worst, Scope(_WHOLE_BATCH_RIVALS))

    def _with_bound(
        self,
        evaluation: Evaluation,
        design: Design,
        prior: Prior,
        bound: Callable[[Prior], float],
        upper: float,
        scope: Scope,
        most: float = np.inf,
    ) -> Design:
        """Reports the tidied prior, unless tidying costs a visible part of the bound."""
        units, tidy = evaluation.units, merge_neighbours(prior)
        lower, near_enough = bound(tidy), upper * (1 - 0.2 * PROMISED_GAPS[self.criterion])
        if lower < min(near_enough, most / 1.001) and (rough := bound(prior)) > lower * 1.001:
            lower, tidy = rough, prior
        certificate = Certificate(evaluation.atoms(tidy), lower * units.scale, self.criterion, scope=scope)
        return replace(design, prior=tidy, certificate=certificate)


def _one_armed_rivals(coin: bool, has_boundary: bool = False) -> str:
    return (
        "No rule with these looks"
        + " and a stopping boundary" * has_boundary
        + " that always runs the trial" * (not coin)
    )


def _boundary_warnings(evaluation: Evaluation, position: Position) -> tuple[str, ...]:
    """Batch totals tell nothing of the variance at the first look, so one boundary there must serve for all."""
    box, prior, standing = position.box, position.prior, position.standing
    if box.problem.from_items or not (position.rule.looks and np.ptp(prior.variances)):
        return ()
    free = bayes.solve(box.problem, box.for_bayes(prior), evaluation.workers, 0.6, bounded=0).risk
    if free >= _NOTABLE * standing.lower:
        return ()
    words = (
        "A rule with no single boundary could lose up to {less} less. Learning the variance from every item, not from "
        "batch totals, avoids that cost."
    )
    return (Note("boundary-cost", words, less=percent(1 - free / standing.upper, 1)),)


def _variance_uses(evaluation: Evaluation, position: Position, largest: Position) -> tuple[VarianceUse, ...]:
    box, scale = position.box, evaluation.units.scale
    assumed, plugged = simple_regrets(box, largest.rule, evaluation.workers)
    approaches = {
        "This rule": position.standing.losses / box.weight(box.variances),
        "Assume the largest variance": assumed,
        f"Plug in the estimate at look {plug_in_look(box) + 1}": plugged,
    }
    return tuple(
        VarianceUse(name, float(regret.max() * scale), float((regret / np.sqrt(box.variances)).max() * scale))
        for name, regret in approaches.items()
    )
