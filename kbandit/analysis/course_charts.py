"""Charts of one experiment up to a batch: what is believed, and the path so far."""

import math
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..solvers.corridor import NEVER, Elimination
from ..solvers.one_armed.posterior import grid_posterior, point_posterior
from ..solvers.one_armed.trial import Trial
from ..solvers.priors import Prior
from ..study.units import Units
from .chart import INK, Chart, Heat, Line, LineStyle, Mark
from .course import Course
from .tables import Display

_MOST_DRAWN_POINTS = 60  # a prior with more is a continuous one


def belief_charts(course: Course, index: int, display: Display, prior: Prior | None) -> tuple[Chart, Chart, Chart]:
    """One-armed: the joint posterior and its marginals. Beside a prior's points, shading shows the data alone."""
    assert isinstance(course.policy, Trial)
    step, units, problem = course.steps[index], Units.of(course.study), course.policy.rule.problem
    x_unit, points = (
        units.difference / display.difference,
        prior if prior and len(prior.means) <= _MOST_DRAWN_POINTS else None,
    )
    reach = max(
        min(problem.bandit.reach, 15),
        1.15 * float(np.abs(points.means).max()) if points else 0,
        abs(step.mean[1]) * bool(step.seen[1] > 0.2),
    )
    low = min(problem.lowest_variance, prior.variances.min() if prior else 1)
    high = max(1, points.variances.max() if points else 1)
    means, variances = np.linspace(-reach, reach, 161), np.linspace(low, high, 41) if low < high else np.ones(1)
    data = (step.mean[1] - step.mean[0], step.seen[1], step.estimate, step.freedom, problem.bandit.baseline_variance)
    density = grid_posterior(means, variances, None if points else prior, *data)
    x_label = f"True lead ({display.difference_unit})"
    mean_lines = [
        Line(
            means * x_unit,
            density.sum(axis=1) / density.sum(axis=1).max(),
            "From the data alone" if points or not prior else "",
            0,
        )
    ]
    variance_lines = [
        Line(
            variances * units.variance,
            density.sum(axis=0) / density.sum(axis=0).max(),
            "",
            0,
            "solid" if low < high else "points",
        )
    ]
    marks = (
        [Mark(course.truth[0] * x_unit, course.truth[1] * units.variance if low < high else 0, "truth", INK, 7)]
        if course.truth
        else []
    )
    if points:
        weights = point_posterior(points, *data)
        heights = points.variances * units.variance if low < high else weights
        marks += [
            Mark(x * x_unit, y, "", 1, 5 + 24 * math.sqrt(w))
            for x, y, w in zip(points.means, heights, weights, strict=True)
        ]
        for lines, values, unit in (
            (mean_lines, points.means, x_unit),
            (variance_lines, points.variances, units.variance),
        ):
            distinct, place = np.unique(values, return_inverse=True)
            lines.append(
                Line(
                    distinct * unit,
                    np.bincount(place, weights).astype(float),
                    "Prior's points" * (lines is mean_lines),
                    1,
                    "points",
                )
            )
    x_range, title = (
        (-reach * x_unit, reach * x_unit),
        f"Posterior after {index} of {len(problem.bandit.sizes)} batches",
    )
    if low < high:
        pad = 0.12 * (high - low)
        heat = Heat(means * x_unit, variances * units.variance, density, palette="density")
        joint = Chart(
            title,
            x_label,
            "True variance",
            (),
            tuple(marks),
            heat,
            x_range,
            (max(low - pad, 0) * units.variance, (high + pad) * units.variance),
        )
    else:
        joint = Chart(
            title, x_label, "Weight", (replace(mean_lines[0], name=""),), tuple(marks), None, x_range, (-0.05, 1.1)
        )
    return (
        joint,
        Chart("The lead", x_label, "Belief", tuple(mean_lines), x_range=x_range, y_range=(0, 1.1)),
        Chart("The variance", "True variance", "Belief", tuple(variance_lines), y_range=(0, 1.1)),
    )


def _levels(means: Floats, units: Units) -> Floats:
    return units.levels(means) * (100 if units.is_binary else 1)


def arms_chart(course: Course, index: int) -> Chart:
    """Each arm's posterior under a flat prior, with the score that it is judged by."""
    step, units, lines, marks = course.steps[index], Units.of(course.study), [], []
    for arm, (mean, error) in enumerate(zip(step.mean, step.errors, strict=True)):
        z = np.linspace(-4, 4, 61) if np.isfinite(error) else np.zeros(0)
        height = np.exp(-(z**2) / 2) * (step.errors[step.errors > 0].min() / error if 0 < error < np.inf else 1)
        lines.append(
            Line(_levels(mean + np.nan_to_num(error, posinf=0) * z, units), height, course.study.arms[arm].name, arm)
        )
        if step.scores is not None and step.shares is not None:
            marks.append(
                Mark(float(_levels(step.scores, units)[arm]), 0.04, "best score" * bool(step.shares[arm]), arm)
            )
    title = "Each arm's posterior" + ", and its upper bound" * bool(marks) if step.seen.any() else "Not enough data yet"
    return Chart(
        title, "Rate (%)" if units.is_binary else "Mean outcome", "Belief", tuple(lines), tuple(marks), y_range=(0, 1.1)
    )


def path_chart(course: Course, index: int) -> Chart:
    """Against the boundary where the rule has one, and otherwise each arm's running mean."""
    policy, units, arms = course.policy, Units.of(course.study), course.study.arms
    steps, x = course.steps[: index + 1], np.arange(index + 1.0)
    x_range = (-0.2, max(len(policy.bandit.sizes), index) + 0.2)
    unit = units.outcome_unit
    style: LineStyle = "linked" if len(course.steps) < 40 else "solid"
    if isinstance(policy, Trial):
        looks = np.array([step.seen[1] for step in steps])
        on = np.append(True, np.diff(looks) > 0)
        future = policy.rule.problem.times[index:] if steps[-1].active[1] else np.zeros(0)
        bounds = np.append(
            np.array([course.stopping_bound(step) for step in steps]) * looks,
            policy.bounds_at(future, steps[-1].estimate) * future,
        )
        bounds = (
            np.where((np.abs(bounds) < 1e3) & np.append(on & (looks > 0), future > 0), bounds, np.nan) * units.scale
        )
        totals = np.where(on, [(step.mean[1] - step.mean[0]) * step.seen[1] * units.scale for step in steps], np.nan)
        lines = [
            Line(np.arange(len(bounds), dtype=float), bounds, "Stop at or below", 1, "dashed"),
            Line(x, totals, arms[1].name, 0, style),
        ]
        return Chart(
            "The path against the boundary",
            "After batch",
            f"Gain over the baseline ({unit})",
            tuple(lines),
            x_range=x_range,
            whole_x=True,
        )
    if isinstance(policy, Elimination) and len(arms) == 2 and policy.bounds.min() < NEVER:
        testing = np.append(True, [step.active.all() for step in steps[:-1]]).astype(bool)
        leads = np.where(testing, [(step.mean[1] - step.mean[0]) / np.hypot(*step.errors) for step in steps], np.nan)
        bounds = np.append(
            [course.deciding_lead(step) if step.shares is not None else NEVER for step in steps],
            policy.bounds[steps[-1].update + 1 :] if steps[-1].shares is not None else [],
        )
        looked = np.flatnonzero(bounds < NEVER)
        lines = [
            Line(looked.astype(float), side * bounds[looked], "Commit beyond" * (side > 0), 1, "dashed")
            for side in (1, -1)
        ]
        lines.append(Line(x, leads, f"Lead of “{arms[1].name}”", 0, style))
        return Chart(
            "The path against the boundary",
            "After batch",
            "Standard errors",
            tuple(lines),
            x_range=x_range,
            whole_x=True,
        )
    means = _levels(np.array([np.where(step.seen > 0, step.mean, np.nan) for step in steps]), units)
    lines = [Line(x, means[:, arm], "", arm, style) for arm in range(len(arms))]
    return Chart(
        "Each arm's mean so far",
        "After batch",
        "Rate (%)" if units.is_binary else "Mean",
        tuple(lines),
        x_range=x_range,
        whole_x=True,
    )


def allocation_chart(course: Course, index: int) -> Chart:
    shares = course.given.copy()
    shares[index + 1 :] = np.nan
    heat = Heat(np.arange(1.0, len(shares) + 1), np.arange(float(shares.shape[1])), shares, palette="share")
    ticks = tuple((float(place), arm.name[:14]) for place, arm in enumerate(course.study.arms))
    return Chart("Who gets each batch", "Batch", "", heat=heat, y_ticks=ticks, whole_x=True)
