"""A one-armed stopping rule as a design, with its instructions."""

from dataclasses import replace
from functools import partial

import numpy as np

from .. import words
from ..arrays import Floats
from ..errors import InputError
from ..solvers.one_armed.regret import Regrets
from ..solvers.one_armed.rule import StoppingRule
from ..solvers.one_armed.trial import Trial
from ..study import limits
from ..study.model import Study
from . import by_recursion
from .boundaries import MOST_LISTED, total_text, totals_to_beat
from .design import Design
from .evaluation import Evaluation
from .result import Figures
from .stopping_figures import exact_figures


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

    return replace(design, exact=partial(exact_figures, evaluation, policy, relative), preview=preview)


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
