"""A one-armed stopping rule's figures and words."""

from dataclasses import replace
from functools import partial

import numpy as np

from .. import words
from ..arrays import Floats
from ..errors import InputError
from ..solvers.one_armed.box import Box
from ..solvers.one_armed.mesh import OneArmed
from ..solvers.one_armed.regret import Regrets
from ..solvers.one_armed.rule import StoppingRule
from ..solvers.one_armed.trial import Trial
from ..solvers.refinement import refined
from ..solvers.simulation import Estimate
from ..study import limits
from ..study.model import Study
from . import by_recursion
from .boundaries import MOST_LISTED, total_text, totals_to_beat
from .design import Design
from .evaluation import Evaluation
from .result import Curve, Figures

_RESOLUTIONS, _RESOLUTIONS_WITH_SCATTER = (2.0, 4.0, 8.0), (1.0, 1.5, 2.25, 3.4, 5.0)
_MOST_WORK = 50_000  # batches^1.5 × resolution³, as a pass with the scatter grows
TOLERANCE = 1e-4
_VARIANCE_CURVES = 3


def resolutions(problem: OneArmed, with_scatter: bool) -> tuple[float, ...]:
    """With hundreds of batches the finest grids would take minutes; the error then says what was reached."""
    if not with_scatter:
        return _RESOLUTIONS
    affordable = sum(len(problem.bandit.sizes) ** 1.5 * each**3 <= _MOST_WORK for each in _RESOLUTIONS_WITH_SCATTER)
    return _RESOLUTIONS_WITH_SCATTER[: max(affordable, 2)]


def check_variance_range(study: Study) -> None:
    low, high = study.variance_range(study.arms[-1])
    if high / low > limits.UNKNOWN_VARIANCE_RATIO:
        most = f"{limits.UNKNOWN_VARIANCE_RATIO:,.0f}"
        raise InputError(f"the top of the range may be at most {most} times its bottom", ("arms", 1, "variance"))
    if low < high and len(study.experiment.sizes) > limits.UNKNOWN_VARIANCE_BATCHES:
        most = f"{limits.UNKNOWN_VARIANCE_BATCHES:,}"
        raise InputError(f"with an unknown variance, use at most {most}", ("experiment", "batches"))


def stopping_design(evaluation: Evaluation, rule: StoppingRule, label: str, relative: bool = False) -> Design:
    bandit = rule.problem.bandit
    totals = totals_to_beat(policy := Trial(bandit, rule), evaluation.units)
    facts = {"start_probability": rule.start, "boundary": tuple(float(x) if np.isfinite(x) else None for x in totals)}
    headline = f"the stopping table of the {label}" if rule.start else f"“{evaluation.study.arms[0].name}” throughout"
    design = Design(policy, headline, _instructions(evaluation, rule, totals), facts=facts)
    if not (bandit.world.is_still and by_recursion.trusts_gaussian(evaluation, bandit)):
        return design

    def preview() -> Figures:
        return by_recursion.preview(
            evaluation, policy, partial(Regrets(rule, evaluation.workers, 0.8).at, variance=1.0)
        )

    return replace(design, exact=partial(_exact_figures, evaluation, policy, relative), preview=preview)


def _instructions(evaluation: Evaluation, rule: StoppingRule, totals: Floats) -> str:
    known, new = (f"“{arm.name}”" for arm in evaluation.study.arms)
    if not rule.start:
        return f"Give every item to {known}: a trial of {new} would cost more than it could gain."
    coin = ""
    if rule.start < 1:
        coin = (
            f"First toss a coin: with chance {words.percent(1 - rule.start)}, keep {known} and try nothing. Otherwise: "
        )
    doubt = f", each time with chance {words.percent(rule.resolve)}" if rule.resolve < 1 else ""
    check = "at the bound in the stopping table"
    if rule.uses_scatter:
        check = "in the stop region of the stop/go map, which also uses the spread seen so far"
    elif 0 < len(totals) <= MOST_LISTED:
        check = words.listed([f"{total_text(x, evaluation.units)} after batch {k}" for k, x in enumerate(totals, 1)])
    return (
        f"{coin}Give {new} {words.batch_sizes(rule.problem.bandit.sizes)}. After each batch, go back to {known} for "
        f"good if the total of {new} so far is {check}{doubt}."
    )


def _exact_figures(evaluation: Evaluation, policy: Trial, relative: bool) -> Figures:
    rule, workers, units = policy.rule, evaluation.workers, evaluation.units
    box, differences = Box(rule.problem, relative, fineness=2), evaluation.means[:, 1]
    levels = np.geomspace(1, rule.problem.lowest_variance, _VARIANCE_CURVES if len(box.levels) > 1 else 1)
    rows, variances, worst = [differences] * len(levels), levels, None
    if evaluation.study.analysis.worst_case:
        regrets = Regrets(rule, workers, 1 if rule.uses_scatter else 2)
        mean, variance = box.worst_point(regrets, box.losses(regrets))
        rows, variances, worst = [*rows, np.array([mean])], np.append(levels, variance), np.array([0, mean])
    regret, error = refined(
        lambda resolution: np.concatenate(Regrets(rule, workers, resolution).over(rows, variances)),
        lambda regret: regret,
        resolutions(rule.problem, rule.uses_scatter),
        TOLERANCE,
    )
    count, weight = len(differences), box.weight(variances[-1])
    found = Estimate(np.append(regret[:count], regret[-1] * weight), np.append(error[:count], error[-1] * weight))
    figures = evaluation.figures(policy, found, worst)
    if len(levels) == 1:
        return figures
    parts = (units.scale * part[: count * len(levels)].reshape(-1, count) for part in (regret, error))
    curves = tuple(
        Curve(evaluation.differences, losses, errors, variance=float(level * units.variance))
        for losses, errors, level in zip(*parts, levels, strict=True)
    )
    top = figures.worst and replace(
        figures.worst,
        variance=float(variances[-1] * units.variance),
        on_curve=figures.worst.on_curve and bool(variances[-1] == 1),
    )
    return replace(figures, curve=curves[0], worst=top, by_variance=curves[1:])
