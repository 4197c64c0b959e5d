"""A rule's boundary in the user's units and words."""

import numpy as np

from .. import words
from ..arrays import Floats
from ..solvers.corridor import NEVER, Elimination
from ..solvers.one_armed.trial import Trial
from ..study.units import Units

MOST_LISTED = 7
"""Instructions spell out the boundary for so many batches, and beyond that point to the table."""


def totals_to_beat(policy: Trial, units: Units, estimate: float = 1.0) -> Floats:
    """After each batch, the total of the outcomes then in at which the trial ends. Infinite if always or never."""
    looks = policy.timeline.looks[1:]
    bounds = policy.bounds_at(looks, estimate)
    totals = np.rint(looks * policy.bandit.items) * units.levels(bounds)
    return np.where(np.abs(bounds) < NEVER / 2, totals, np.copysign(np.inf, units.sign * bounds))


def total_text(total: float, units: Units) -> str:
    """The condition for stopping."""
    if np.isinf(total):
        return "always" if units.sign * total > 0 else "never"
    if not units.is_binary:
        digits = 4 + max(0, int(np.log10(max(abs(total) / units.scale, 1))))
        return f"{words.figure(total, digits)} or {'less' if units.sign > 0 else 'more'}"
    if units.sign > 0:
        return f"{int(total):,} or fewer" if total >= 0 else "never"
    return f"{max(int(np.ceil(total)), 0):,} or more"


def leads_in_means(policy: Elimination, units: Units) -> Floats:
    """After each batch but the last, the gap in means that drops an arm: for the two noisiest, while all are in."""
    seen, bounds = policy.timeline.looks[1:], policy.bounds[1:]
    noise = np.sqrt(sum(sorted(policy.bandit.variances)[-2:]) * policy.bandit.arms / np.maximum(seen, 1e-300))
    return np.where((bounds < NEVER) & (seen > 0), bounds * noise * units.difference, np.inf)


def leads_in_totals(policy: Elimination, units: Units) -> Floats:
    """For two arms: the lead, after each batch but the last, that ends the test. Infinite where there is no look."""
    return leads_in_means(policy, units) * np.maximum(policy.timeline.looks[1:], 1e-300) * policy.bandit.items / 2


def lead_text(lead: float, units: Units) -> str:
    if np.isinf(lead):
        return "no look"
    if not lead:
        return "any lead"
    return f"{int(lead) + 1:,} or more" if units.is_binary else f"over {words.figure(lead)}"
