"""Why a batch went where it did."""

import numpy as np

from ..arrays import Floats
from ..solvers.corridor import NEVER, Elimination
from ..solvers.one_armed.trial import Trial
from ..study.units import Units
from ..words import figure, listed, percent
from .course import Course, Step


def reason_for(course: Course, index: int) -> str:
    step, units = course.steps[index], Units.of(course.study)
    names = [f"“{arm.name}”" for arm in course.study.arms]
    if step.shares is None:
        return "All the items have been given out."
    chosen = listed([name for name, share in zip(names, step.shares, strict=True) if share > 0])
    before = course.steps[index - 1].active if index else np.ones(len(names))
    if isinstance(course.policy, Trial):
        if not before[1]:
            return f"{names[1]} has been dropped, so the rest goes to {names[0]}."
        return _trial_reason(course, step, names) if step.seen[1] else _start_reason(course.policy, step, names)
    if isinstance(course.policy, Elimination):
        return _elimination_reason(course, step, names, chosen, before)
    if not step.seen.all():
        return f"There is not enough data on every arm yet, so this batch goes to {chosen}."
    arm = int(step.shares.argmax())
    mean = units.level_text(units.levels(step.mean)[arm])
    if step.shares[arm] < 1:
        return (
            f"The batch is split by each arm's chance of coming top; {names[arm]} has {percent(step.shares[arm])}, "
            f"with a mean of {mean}."
        )
    if step.scores is None:
        return f"{chosen} has a mean of {mean}, and the decision map favours it for this batch."
    score = units.level_text(units.levels(step.scores)[arm])
    return f"{chosen} has the best score, {score}: its mean of {mean} with its bonus."


def _start_reason(trial: Trial, step: Step, names: list[str]) -> str:
    start, (known, new) = trial.rule.start, names
    advice = f"Try {new}; there is no outcome to judge it by yet." if step.active[1] else f"Stay with {known}."
    return f"The coin, which starts the trial with chance {percent(start)}, says: {advice}" if 0 < start < 1 else advice


def _trial_reason(course: Course, step: Step, names: list[str]) -> str:
    units, bound, (known, new) = Units.of(course.study), course.stopping_bound(step), names
    mean, boundary = map(units.level_text, units.levels(np.array([step.mean[1], bound])))
    against = f" against a boundary of {boundary}" if abs(bound) < NEVER / 1e3 else ""
    outcome = "the trial goes on" if step.active[1] else f"drop it: all the rest goes to {known}"
    return f"{new} has a mean of {mean}{against}, so {outcome}."


def _elimination_reason(course: Course, step: Step, names: list[str], chosen: str, before: Floats) -> str:
    playing, bound, units = np.flatnonzero(before * step.seen), course.deciding_lead(step), Units.of(course.study)
    if before.sum() == 1:
        return f"The test is over: all the rest goes to {chosen}."
    if len(playing) < 2 or bound >= NEVER:
        return f"The plan makes no decision here, so {chosen} share the batch evenly."
    leader, laggard = playing[np.argsort(-step.mean[playing], kind="stable")][[0, -1]]
    lead = units.difference_text((step.mean[leader] - step.mean[laggard]) * units.difference)
    needed = bound * np.hypot(step.errors[leader], step.errors[laggard]) * units.difference
    rule = f"a lead over {figure(needed * units.shown_per_unit)} decides" if bound else "this is the last look"
    outcome = f"all the rest goes to {chosen}" if step.active.sum() == 1 else f"{chosen} share the batch evenly"
    known = " The known arm is taken at the baseline." if course.policy.bandit.has_known_arm else ""
    return f"{names[leader]} is ahead of {names[laggard]} by {lead}, and {rule}, so {outcome}.{known}"
