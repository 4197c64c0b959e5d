"""What a two-armed rule decides after a batch, over all that it may have seen."""

from ...policies.base import Policy
from ..display import Display
from .chart import Chart, Heat


def decision_map(policy: Policy, display: Display, done: int) -> Chart:
    """`done` is one of the policy's `mapped_batches`."""
    found = policy.decision_map(done, display.units)
    heat = Heat(found.x, found.leads * display.standard_difference, found.shares, palette="choice")
    return Chart(found.title, found.x_label, f"{found.lead_label} ({display.difference_unit})", heat=heat)
