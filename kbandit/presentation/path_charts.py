"""The path of one experiment up to a batch."""

from collections.abc import Sequence

import numpy as np

from ..analysis.course import Course, Step
from ..arrays import Floats
from ..solvers.corridor import NEVER, Elimination
from ..solvers.one_armed.trial import Trial
from ..study.units import Units
from .chart import Chart, Heat, Line, LineStyle, batch_chart


def path_chart(course: Course, index: int) -> Chart:
    """Against the boundary where the rule has one, and otherwise each arm's running mean."""
    policy, units, steps = course.policy, Units.of(course.study), course.steps[: index + 1]
    title, x_range = "The path against the boundary", (-0.2, max(len(policy.bandit.sizes), index) + 0.2)
    if isinstance(policy, Trial):
        y_label = f"Gain over the baseline ({units.outcome_unit})"
        return batch_chart(title, y_label, _trial_path(course, policy, steps, units.scale), x_range)
    if isinstance(policy, Elimination) and policy.bandit.arms == 2 and policy.can_stop:
        return batch_chart(title, "Standard errors", _test_path(course, policy, steps), x_range)
    means = units.levels(np.array([np.where(step.seen > 0, step.mean, np.nan) for step in steps]))
    lines = [_path(course, levels * units.shown_per_unit, "", arm) for arm, levels in enumerate(means.T)]
    return batch_chart("Each arm's mean so far", "Rate (%)" if units.is_binary else "Mean", lines, x_range)


def _path(course: Course, heights: Floats, name: str, colour: int) -> Line:
    style: LineStyle = "linked" if len(course.steps) < 40 else "solid"
    return Line(np.arange(len(heights), dtype=float), heights, name, colour, style)


def _trial_path(course: Course, policy: Trial, steps: Sequence[Step], scale: float) -> list[Line]:
    looks = np.array([step.seen[1] for step in steps])
    on = np.append(True, np.diff(looks) > 0)
    future = policy.rule.problem.times[len(steps) - 1 :] if steps[-1].active[1] else np.zeros(0)
    so_far = np.array([course.stopping_bound(step) for step in steps]) * looks
    bounds = np.append(so_far, policy.bounds_at(future, steps[-1].estimate) * future)
    bounds = np.where((np.abs(bounds) < 1e3) & np.append(on & (looks > 0), future > 0), bounds, np.nan)
    totals = np.where(on, [(step.mean[1] - step.mean[0]) * step.seen[1] for step in steps], np.nan)
    return [
        Line(np.arange(len(bounds), dtype=float), bounds * scale, "Stop at or below", 1, "dashed"),
        _path(course, totals * scale, course.study.arms[1].name, 0),
    ]


def _test_path(course: Course, policy: Elimination, steps: Sequence[Step]) -> list[Line]:
    testing = np.array([True, *(step.active.all() for step in steps[:-1])])
    leads = np.where(testing, [(step.mean[1] - step.mean[0]) / np.hypot(*step.errors) for step in steps], np.nan)
    so_far = [NEVER if step.shares is None else course.deciding_lead(step) for step in steps]
    bounds = np.append(so_far, [] if steps[-1].shares is None else policy.bounds[steps[-1].update + 1 :])
    looked = np.flatnonzero(bounds < NEVER)
    return [
        Line(looked.astype(float), bounds[looked], "Commit beyond", 1, "dashed"),
        Line(looked.astype(float), -bounds[looked], "", 1, "dashed"),
        _path(course, leads, f"Lead of “{course.study.arms[1].name}”", 0),
    ]


def allocation_chart(course: Course, index: int) -> Chart:
    shares = course.given.copy()
    shares[index + 1 :] = np.nan
    heat = Heat(np.arange(1.0, len(shares) + 1), np.arange(float(shares.shape[1])), shares, palette="share")
    ticks = tuple((float(place), arm.name[:14]) for place, arm in enumerate(course.study.arms))
    return Chart("Who gets each batch", "Batch", "", heat=heat, y_ticks=ticks, whole_x=True)
