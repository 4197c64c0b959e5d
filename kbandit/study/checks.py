"""Whether a study's tables fit one another. Each table checks its own keys."""

import math
from typing import TYPE_CHECKING

from ..errors import InputError, Key
from ..notes import Amount, Note
from ..words import figure
from . import limits
from .priors import PriorFamily, PriorPoint
from .schedule import schedule_of

if TYPE_CHECKING:
    from .model import Study


def check_study(study: "Study") -> None:
    """Raise an InputError about the first fault."""
    study.guardrails.check_dates(study.calendar)
    schedule_of(study.experiment, study.calendar, study.guardrails.least_days)
    _check_arms(study)
    if study.guardrails.harm is not None:
        check_difference(study, -study.guardrails.harm, ("guardrails", "harm"))
    if study.experiment.prior:
        check_prior(study, study.experiment.prior, ("experiment", "prior"))
    for index, kept in enumerate(study.decisions):
        if not study.calendar or len(kept.shares) != len(study.arms) or abs(sum(kept.shares) - 1) > 1e-6:
            raise InputError("needs a calendar, and a share for each arm that add up to 1", ("decisions", index))
    low, high = (study.standard_difference * limits.STANDARD_DIFFERENCE**power for power in (-1, 1))
    if not low <= study.largest_difference <= high:
        raise InputError(
            f"must be between {figure(low)} and {figure(high)} for these items and variances",
            ("experiment", "largest_difference"),
        )
    for key in ("trend", "cycle"):
        if abs(getattr(study.experiment, key)) > (most := limits.STANDARD_DRIFT * study.standard_difference):
            raise InputError(_within(most), ("experiment", key))
    _check_analysis(study)
    for index, strategy in enumerate(study.strategies):
        try:
            strategy.check(study)
        except InputError as error:
            inside = not error.key or error.key[0] not in type(study).model_fields
            raise InputError(error.reason, ("strategies", index, *error.key) if inside else error.key) from None


def check_difference(study: "Study", difference: float, key: Key) -> None:
    """Refuse a true difference that no arm could have."""
    experiment = study.experiment
    rate = experiment.baseline + experiment.sign * difference
    if experiment.is_binary and not -1e-12 <= rate <= 1 + 1e-12:
        raise InputError(f"{figure(difference)} would make a rate of {figure(rate)}, outside 0 to 1", key)
    if abs(difference) > (most := limits.STANDARD_DIFFERENCE * study.standard_difference):
        raise InputError(_within(most), key)


def check_prior(study: "Study", prior: PriorFamily | tuple[PriorPoint, ...], key: Key = ("prior",)) -> None:
    """Refuse a prior that does not fit these arms."""
    own = study.variance_range(study.arms[-1])[1]
    if isinstance(prior, PriorFamily):
        check_difference(study, prior.mean, (*key, "mean"))
        if prior.sd and not 1e-6 <= prior.sd / study.standard_difference <= limits.STANDARD_DIFFERENCE:
            raise InputError("is too far from the differences that this study can show", (*key, "sd"))
        variances = [prior.scale / prior.shape] if prior.scale and prior.shape else []
    else:
        if not any(point.weight for point in prior):
            raise InputError("needs a point with a positive weight", key)
        for index, point in enumerate(prior):
            check_difference(study, point.difference, (*key, index, "difference"))
        variances = [point.variance for point in prior if point.variance and point.variance != own]
    if variances and (not study.arms[0].is_known or study.experiment.is_binary):
        raise InputError("can vary the variance only for a known first arm and a continuous outcome", key)
    if any(not 1 / limits.UNKNOWN_VARIANCE_RATIO <= each / own <= limits.UNKNOWN_VARIANCE_RATIO for each in variances):
        raise InputError(f"has a variance over {limits.UNKNOWN_VARIANCE_RATIO:,.0f} times off the arm's", key)
    if variances and len(study.sizes) > limits.UNKNOWN_VARIANCE_BATCHES:
        raise InputError(f"can vary the variance only up to {limits.UNKNOWN_VARIANCE_BATCHES:,} batches", key)


def _check_analysis(study: "Study") -> None:
    analysis, experiment = study.analysis, study.experiment
    for difference in analysis.differences or ():
        check_difference(study, difference, ("analysis", "differences"))
    _check_means(study)
    is_exact, ratio_key = analysis.method in ("exact", "limit"), ("analysis", "true_variance_ratio")
    if is_exact and not study.is_still:
        raise InputError("a trend, cycle or delay needs simulation; use auto", ("analysis", "method"))
    if analysis.true_variance_ratio != 1 and experiment.is_binary:
        raise InputError("a rate fixes its own variance, so vary the baseline instead", ratio_key)
    if analysis.true_variance_ratio != 1 and is_exact:
        raise InputError("needs simulation; use auto", ratio_key)


def _check_means(study: "Study") -> None:
    key, rows, experiment = ("analysis", "means"), study.analysis.means or (), study.experiment
    if rows and len(study.analysis.differences or rows) != len(rows):
        raise InputError("needs a row for each of the differences, which place the rows on the curve", key)
    for row in rows:
        if len(row) != len(study.arms):
            raise InputError(f"has a row of {len(row)} means for {len(study.arms)} arms; give one for each", key)
        if study.arms[0].is_known and row[0] != experiment.baseline:
            raise InputError("the known arm's mean must be the baseline", key)
        for mean in row:
            check_difference(
                study, experiment.sign * (mean - (experiment.baseline if experiment.is_binary else row[0])), key
            )


def _check_arms(study: "Study") -> None:
    for index, arm in enumerate(study.arms):
        if any(arm.name == other.name for other in study.arms[:index]):
            raise InputError(f"two arms are called {arm.name!r}; rename one", ("arms", index, "name"))
        if arm.is_known and index:
            raise InputError("only the first arm can be known; put this one first", ("arms", index, "known"))
        if not arm.is_known and not study.variance_range(arm)[1]:
            raise InputError("is needed when the outcome is continuous", ("arms", index, "variance"))
        if study.experiment.is_binary and isinstance(arm.variance, tuple):
            raise InputError("follows from the rate when the outcome is binary; remove it", ("arms", index, "variance"))
    first, lowest = study.arms[0], min(study.variance_range(arm)[0] for arm in study.unknown_arms)
    ratio = (study.variance_range(first)[1] or study.largest_variance) / lowest
    if first.known_from and first.known_from < (least := (study.items + study.rollout) * ratio / limits.BASELINE_ERROR):
        reason = f"is too few to call the arm known in this experiment; it takes {math.ceil(least):,}, so run both arms"
        raise InputError(reason, ("arms", 0, "known_from"))
    smallest = max(study.largest_variance / limits.VARIANCE_RATIO, 1 / limits.MAGNITUDE)
    for index, arm in enumerate(study.arms):
        if 0 < study.variance_range(arm)[0] < smallest:
            raise InputError(f"must be at least {figure(smallest)}", ("arms", index, "variance"))


def _within(most: float) -> Note:
    return Note("out-of-range", "must be within ±{most} for these items and variances", most=Amount(most))
