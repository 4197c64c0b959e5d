"""The strategy whose worst case is least, with a prior that proves no other does much better."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from .. import words
from ..arrays import Floats
from ..errors import InputError
from ..solvers.one_armed import bayes
from ..solvers.one_armed.box import Box
from ..solvers.one_armed.minimax import Position, Search
from ..solvers.one_armed.plug_in import plug_in_look, simple_regrets
from ..solvers.priors import Prior, merge_neighbours
from ..solvers.refinement import refined
from ..solvers.two_armed import optimal
from ..study.fields import Flag
from ..study.model import Study
from . import by_recursion, stopping
from .baseline import baseline_warnings
from .design import Contest, Design
from .evaluation import Evaluation
from .optimal import LATTICE_RESOLUTIONS, Optimal, duel_design
from .result import Figures, StrategyResult, VarianceUse
from .stopping_figures import TOLERANCE, resolutions

_PROMISED_GAPS = {"absolute": 0.005, "relative": 0.02}
_MOST_SUGGESTED_BATCHES = 60  # for two arms; beyond, the search would keep the comparison waiting


class MinimaxStrategy(Optimal):
    label: ClassVar[str] = "Minimax rule"
    rank: ClassVar[int] = 3

    kind: Literal["minimax"] = "minimax"
    criterion: Literal["absolute", "relative"] = Field(
        "absolute", title="Criterion", description="Relative judges each loss against the true variance's own scale"
    )
    coin: Flag = Field(True, title="May toss a coin", description="Over whether to try the new arm at all")

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        if not super().suggested(study):
            return None
        if study.arms[0].is_known:
            return cls.model_validate({"schedule": cls.suggested_schedule(study), "coin": False})
        return cls() if len(study.experiment.sizes) <= _MOST_SUGGESTED_BATCHES else None

    @property
    def default_name(self) -> str:
        return super().default_name + (", relative" if self.criterion == "relative" else "")

    def check(self, study: Study) -> None:
        super().check(study)
        if self.criterion == "relative" and not study.arms[0].is_known:
            raise InputError("relative is for a known first arm and an unknown variance", ("criterion",))

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        return self._one_armed(evaluation) if evaluation.bandit.has_known_arm else self._two_armed(evaluation)

    def _result(self, evaluation: Evaluation, design: Design, figures: Figures) -> StrategyResult:
        result = super()._result(evaluation, design, figures)
        if not (result.worst and result.lower_bound and result.method == "exact"):
            return result
        if (gap := result.worst.regret / result.lower_bound - 1) <= _PROMISED_GAPS[self.criterion]:
            return result
        short = (f"The minimax search stopped with its bounds {words.percent(gap, 2)} apart.",)
        return replace(result, warnings=result.warnings + short)

    def _one_armed(self, evaluation: Evaluation) -> Iterator[Design]:
        sizes = None
        for design in self.sizings(evaluation, None) if self.schedule == "optimal" else ():
            sizes = design.policy.bandit.sizes
            yield design
        search = Search(Box(self.problem(evaluation.study, sizes), self.criterion == "relative"), evaluation.workers)
        design, position = yield from self._play(evaluation, search, self.coin)
        largest = search.top and search.top.last
        design = self._certified(evaluation, design, position, self.coin)
        if position.rule.start < 1:
            plain, second = yield from self._play(evaluation, search, False)
            tossing = position.standing
            if second.standing.upper <= tossing.lower * (1 + 0.6 * _PROMISED_GAPS[self.criterion]):
                # The coin gains too little to keep, and the bound over all rules vouches for the plain one.
                position = replace(second, standing=replace(second.standing, prior=tossing.prior, lower=tossing.lower))
                design = self._certified(evaluation, plain, position, True)
            else:
                design = replace(design, coin_free=self._certified(evaluation, plain, second, False))
        warnings = baseline_warnings(evaluation, position.standing.upper)
        uses = _variance_uses(evaluation, position, largest) if largest and position.rule.looks else None
        yield replace(design, fraction=1, facts={**design.facts, "warnings": warnings, "variance_uses": uses})

    def _play(
        self, evaluation: Evaluation, search: Search, coin: bool
    ) -> Generator[Design, None, tuple[Design, Position]]:
        contest = None
        for position in search.positions(coin):
            box, standing = position.box, position.standing
            history = contest if contest and len(contest.levels) == len(box.levels) else None
            contest = _contest(history, box.levels, box.rows, box.by_level(standing.losses), standing.lower)
            design = stopping.stopping_design(evaluation, position.rule, "minimax rule", search.box.relative)
            yield (design := _in_search(evaluation, design, contest, position.prior))
        return design, position

    def _certified(self, evaluation: Evaluation, design: Design, position: Position, coin: bool) -> Design:
        box = position.box

        def bound(prior: Prior) -> float:
            risk, error = refined(
                lambda resolution: bayes.solve(box.problem, box.for_bayes(prior), evaluation.workers, resolution),
                lambda solution: np.array(solution.risk if coin else solution.trial_risk),
                resolutions(box.problem, bool(np.ptp(prior.variances))),
                TOLERANCE,
            )
            return (risk.risk if coin else risk.trial_risk) - float(error)

        rivals = "No rule" if coin else "No rule that always runs the trial"
        return self._with_bound(evaluation, design, position.prior, bound, position.standing.upper, rivals)

    def _two_armed(self, evaluation: Evaluation) -> Iterator[Design]:
        lattice, contest = self.lattice(evaluation.study), None
        grid = optimal.differences(lattice)
        for standing in optimal.minimax(lattice, evaluation.workers):
            prior = Prior.of(grid, 1.0, standing.prior)
            contest = _contest(contest, np.ones(1), [grid], [standing.losses], standing.lower)
            design = _in_search(evaluation, duel_design(evaluation, standing.rule, "minimax rule"), contest, prior)
            yield design

        def bound(prior: Prior) -> float:
            coarse, fine = evaluation.workers.map(
                lambda resolution: optimal.solve(lattice, prior, evaluation.workers, resolution).risk,
                LATTICE_RESOLUTIONS[:2],
            )
            return fine * (1 - lattice.rounding_error) - abs(fine - coarse) - 1e-6

        rivals = "No rule that gives whole batches, opening with one each,"
        yield self._with_bound(evaluation, design, prior, bound, standing.upper, rivals)

    def _with_bound(
        self,
        evaluation: Evaluation,
        design: Design,
        prior: Prior,
        bound: Callable[[Prior], float],
        upper: float,
        rivals: str,
    ) -> Design:
        """Reports the tidied prior, unless tidying costs a visible part of the bound."""
        units, tidy = evaluation.units, merge_neighbours(prior)
        lower, near_enough = bound(tidy), upper * (1 - 0.2 * _PROMISED_GAPS[self.criterion])
        if lower < near_enough and (rough := bound(prior)) > lower * 1.001:
            lower, tidy = rough, prior
        remark = f"{rivals} can promise less than {words.figure(lower * units.scale, 4)}"
        remark += "." if design.exact else " with Gaussian outcomes in a still world."
        facts = {"lower_bound": lower * units.scale, "prior": evaluation.atoms(tidy), "criterion": self.criterion}
        return replace(design, prior=tidy, facts={**design.facts, **facts, "remark": remark})


def _contest(before: Contest | None, levels: Floats, rows: list[Floats], losses: list[Floats], lower: float) -> Contest:
    lowers, uppers = (before.lowers, before.uppers) if before else ((), ())
    return Contest(levels, rows, losses, (*lowers, lower), (*uppers, float(max(map(np.max, losses)))))


def _in_search(evaluation: Evaluation, design: Design, contest: Contest, prior: Prior) -> Design:
    """The search already has the curve, so a preview costs nothing."""
    row, losses = np.append(contest.rows[-1], 0), np.append(contest.losses[-1], 0)
    order, preview = np.argsort(row), design.preview
    if preview:

        def preview() -> Figures:
            return by_recursion.preview(evaluation, design.policy, lambda x: np.interp(x, row[order], losses[order]))

    fraction = 1 - 0.7 / (1 + len(contest.lowers) / 10)
    return replace(design, contest=contest, prior=prior, preview=preview, fraction=fraction, stage="Seeking the saddle")


def _variance_uses(evaluation: Evaluation, position: Position, largest: Position) -> tuple[VarianceUse, ...]:
    box, scale = position.box, evaluation.units.scale
    assumed, plugged = simple_regrets(box, largest.rule, evaluation.workers)
    approaches = {
        "This rule": position.standing.losses / box.weight(box.variances),
        "Assume the largest variance": assumed,
        f"Plug in the estimate after batch {plug_in_look(box) + 1}": plugged,
    }
    return tuple(
        VarianceUse(name, float(regret.max() * scale), float((regret / np.sqrt(box.variances)).max() * scale))
        for name, regret in approaches.items()
    )
