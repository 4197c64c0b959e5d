"""What is believed about the arms, part of the way through one experiment."""

import math
from dataclasses import replace

import numpy as np

from ..analysis.course import Course, Step
from ..arrays import Floats
from ..solvers.one_armed.mesh import OneArmed
from ..solvers.one_armed.posterior import Evidence, grid_posterior, point_posterior
from ..solvers.one_armed.trial import Trial
from ..solvers.priors import Prior
from ..study.units import Units
from .chart import INK, Chart, Heat, Line, Mark
from .display import Display

_MOST_DRAWN_POINTS = 60  # a prior with more is a continuous one


def belief_charts(course: Course, index: int, display: Display, prior: Prior | None) -> tuple[Chart, Chart, Chart]:
    """One-armed: the joint posterior and its marginals. Beside a prior's points, shading shows the data alone."""
    assert isinstance(course.policy, Trial)
    step, problem = course.steps[index], course.policy.rule.problem
    points = prior if prior and len(prior.means) <= _MOST_DRAWN_POINTS else None
    means, variances = _grid(problem, step, prior, points)
    evidence = Evidence(
        step.mean[1] - step.mean[0], step.seen[1], step.estimate, step.freedom, problem.bandit.baseline_variance
    )
    density = grid_posterior(means, variances, None if points else prior, evidence)
    x_unit, y_unit, is_joint = display.standard_difference, display.units.variance, len(variances) > 1
    x, y, of_mean, of_variance = means * x_unit, variances * y_unit, density.sum(axis=1), density.sum(axis=0)

    mean_lines = [Line(x, of_mean / of_mean.max(), "From the data alone" if points or not prior else "", 0)]
    variance_lines = [Line(y, of_variance / of_variance.max(), "", 0, "solid" if is_joint else "points")]
    marks = []
    if truth := course.truth:
        marks.append(Mark(truth[0] * x_unit, truth[1] * y_unit if is_joint else 0, "truth", INK, 7))
    if points:
        weights = point_posterior(points, evidence)
        places = zip(points.means * x_unit, points.variances * y_unit if is_joint else weights, weights, strict=True)
        marks += [Mark(mean, height, "", 1, 5 + 24 * math.sqrt(weight)) for mean, height, weight in places]
        mean_lines.append(_pooled(points.means * x_unit, weights, "Prior's points"))
        variance_lines.append(_pooled(points.variances * y_unit, weights, ""))

    title, x_label = (
        f"Posterior after {index} of {len(problem.bandit.sizes)} batches",
        f"True lead ({display.difference_unit})",
    )
    joint = Chart(title, x_label, "Weight", marks=tuple(marks), x_range=(x[0], x[-1]), y_range=(-0.05, 1.1))
    if is_joint:
        pad, heat = 0.12 * (y[-1] - y[0]), Heat(x, y, density, palette="density")
        joint = replace(joint, y_label="True variance", heat=heat, y_range=(max(y[0] - pad, 0), y[-1] + pad))
    else:
        joint = replace(joint, lines=(replace(mean_lines[0], name=""),))
    return (
        joint,
        Chart("The lead", x_label, "Belief", tuple(mean_lines), x_range=joint.x_range, y_range=(0, 1.1)),
        Chart("The variance", "True variance", "Belief", tuple(variance_lines), y_range=(0, 1.1)),
    )


def _grid(problem: OneArmed, step: Step, prior: Prior | None, points: Prior | None) -> tuple[Floats, Floats]:
    """Means and variances that take in the range, the prior's points and, once it has settled, the running mean."""
    reach = max(min(problem.bandit.reach, 15), abs(step.mean[1]) if step.seen[1] > 0.2 else 0)
    low, high = min(problem.lowest_variance, prior.variances.min() if prior else 1), 1.0
    if points:
        reach, high = max(reach, 1.15 * np.abs(points.means).max()), max(high, points.variances.max())
    return np.linspace(-reach, reach, 161), np.linspace(low, high, 41) if low < high else np.ones(1)


def _pooled(values: Floats, weights: Floats, name: str) -> Line:
    distinct, place = np.unique(values, return_inverse=True)
    return Line(distinct, np.bincount(place, weights).astype(float), name, 1, "points")


def arms_chart(course: Course, index: int) -> Chart:
    """Each arm's posterior under a flat prior, with the score that it is judged by."""
    step, units, lines, marks = course.steps[index], Units.of(course.study), [], []
    for arm, (mean, error) in enumerate(zip(step.mean, step.errors, strict=True)):
        z = np.linspace(-4, 4, 61) if np.isfinite(error) else np.zeros(0)
        height = np.exp(-(z**2) / 2) * (step.errors[step.errors > 0].min() / error if 0 < error < np.inf else 1)
        levels = units.levels(mean + np.nan_to_num(error, posinf=0) * z) * units.shown_per_unit
        lines.append(Line(levels, height, course.study.arms[arm].name, arm))
        if step.scores is not None and step.shares is not None:
            score = units.levels(step.scores)[arm] * units.shown_per_unit
            marks.append(Mark(float(score), 0.04, "best score" if step.shares[arm] else "", arm))
    title = "Each arm's posterior, and its upper bound" if marks else "Each arm's posterior"
    title, x_label = (
        title if step.seen.any() else "Not enough data yet",
        "Rate (%)" if units.is_binary else "Mean outcome",
    )
    return Chart(title, x_label, "Belief", tuple(lines), tuple(marks), y_range=(0, 1.1))
