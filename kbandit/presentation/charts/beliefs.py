"""What is believed about the arms, part of the way through one experiment."""

import math
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...monitoring.history import History
from ...solvers.one_armed.posterior import Evidence, grid_posterior, point_posterior
from ...solvers.priors import Prior
from ..display import Display
from .chart import INK, Chart, Heat, Line, Mark

_MOST_DRAWN_POINTS = 60  # a prior with more is a continuous one


def belief_charts(history: History, index: int, display: Display, prior: Prior | None) -> tuple[Chart, ...]:
    """For a one-armed rule, the joint posterior and its marginals; otherwise one chart, of each arm's posterior.

    Beside a prior's points, shading shows the data alone.
    """
    if (problem := history.policy.traits.one_armed) is None:
        return (_arms_chart(history, index),)
    known = history.steps[index].known
    seen, estimate, freedom = (float(each[0, 1]) for each in (known.seen, known.estimate, known.freedom))
    evidence = Evidence(float(known.mean[0, 1] - known.known_mean[0]), seen, estimate, freedom, problem)
    points = prior if prior and len(prior.means) <= _MOST_DRAWN_POINTS else None
    means, variances = _grid(evidence, prior, points)
    density = grid_posterior(means, variances, None if points else prior, evidence)
    y_unit, is_joint = display.units.variance, len(variances) > 1
    x, y, of_mean, of_variance = display.lifts(means), variances * y_unit, density.sum(axis=1), density.sum(axis=0)

    mean_lines = [Line(x, of_mean / of_mean.max(), "From the data alone" if points or not prior else "", 0)]
    variance_lines = [Line(y, of_variance / of_variance.max(), "", 0, "solid" if is_joint else "points")]
    marks = []
    if points:
        weights = point_posterior(points, evidence)
        places = zip(
            display.lifts(points.means), points.variances * y_unit if is_joint else weights, weights, strict=True
        )
        marks += [Mark(mean, height, "", 1, 5 + 24 * math.sqrt(weight)) for mean, height, weight in places]
        mean_lines.append(_pooled(display.lifts(points.means), weights, "Prior's points"))
        variance_lines.append(_pooled(points.variances * y_unit, weights, ""))
    if truth := history.truth:
        marks.append(Mark(display.lifts(truth[0]), truth[1] * y_unit if is_joint else 0, "truth", INK, 7))

    when = "at the end" if index >= len(problem.bandit.sizes) else f"at look {index}" if index else "at the start"
    title, x_label = (
        "The posterior so far" if history.dates else f"The posterior {when}",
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


def _grid(evidence: Evidence, prior: Prior | None, points: Prior | None) -> tuple[Floats, Floats]:
    """Means and variances that take in the range, the prior's points and, once it has settled, the running mean."""
    problem = evidence.problem
    extent = max(min(problem.bandit.largest_gap, 15), abs(evidence.lead) if evidence.time > 0.2 else 0)
    low, high = min(problem.lowest_variance, prior.variances.min() if prior else 1), 1.0
    if points:
        extent, high = max(extent, 1.15 * np.abs(points.means).max()), max(high, points.variances.max())
    return np.linspace(-extent, extent, 161), np.linspace(low, high, 41) if low < high else np.ones(1)


def _pooled(values: Floats, weights: Floats, name: str) -> Line:
    distinct, place = np.unique(values, return_inverse=True)
    return Line(distinct, np.bincount(place, weights).astype(float), name, 1, "points")


def _arms_chart(history: History, index: int) -> Chart:
    """Each arm's posterior under a flat prior, with the score that it is judged by."""
    step, units, lines, marks = history.steps[index], history.units, [], []
    means, errors = step.known.first_run()
    scores = history.policy.scores(step.known, step.decision) if step.decision else None
    for arm, (mean, error) in enumerate(zip(means, errors, strict=True)):
        z = np.linspace(-4, 4, 61) if np.isfinite(error) else np.zeros(0)
        height = np.exp(-(z**2) / 2) * (errors[errors > 0].min() / error if 0 < error < np.inf else 1)
        levels = units.levels(mean + np.nan_to_num(error, posinf=0) * z, arm) * units.shown_per_unit
        lines.append(Line(levels, height, history.study.arms[arm].name, arm))
        if scores is not None and step.decision:
            score = units.levels(scores)[arm] * units.shown_per_unit
            marks.append(Mark(float(score), 0.04, "best score" if step.decision.shares[0, arm] else "", arm))
    title = "Each arm's posterior, and its upper bound" if marks else "Each arm's posterior"
    title, x_label = (
        title if np.isfinite(errors).any() else "Not enough data yet",
        "Rate (%)" if units.is_binary else "Mean outcome",
    )
    return Chart(title, x_label, "Belief", tuple(lines), tuple(marks), y_range=(0, 1.1))
