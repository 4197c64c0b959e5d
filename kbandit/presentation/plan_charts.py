"""Charts of a plan: its boundary, and its chances of stopping."""

import numpy as np

from ..analysis.result import Result
from ..arrays import Floats
from ..solvers.corridor import Elimination
from ..solvers.one_armed.trial import Trial
from ..strategies.boundaries import leads_in_means, leads_in_totals, totals_to_beat
from ..strategies.result import StrategyResult
from ..study.units import Units
from ..words import figure, percent
from .chart import Chart, Line, LineStyle, batch_chart
from .plan_table import shown_estimates


def boundary_chart(result: Result, strategy: StrategyResult, raw: bool = True) -> Chart:
    """For rules without a boundary, the batch sizes. Unless `raw`, a trial's totals are less the baseline's."""
    policy, sizes = strategy.design.policy, np.array(strategy.batch_sizes, float)
    if isinstance(policy, Trial) and len(sizes) > 1:
        return _trial_boundary(result, policy, strategy.colour, raw)
    if isinstance(policy, Elimination) and policy.can_stop:
        return _deciding_leads(result.units, policy, strategy.colour)
    bars = Line(np.arange(1.0, len(sizes) + 1), sizes, "", strategy.colour, "bars")
    x_range, y_range = (0.5, len(sizes) + 0.5), (0, 1.1 * sizes.max())
    return Chart("Batch sizes", "Batch", "Items", (bars,), x_range=x_range, y_range=y_range, whole_x=True)


def _trial_boundary(result: Result, policy: Trial, colour: int, raw: bool) -> Chart:
    units, batches = result.units, np.arange(1.0, len(policy.bandit.sizes))
    expected = units.baseline * policy.timeline.looks[1:] * policy.bandit.items
    origin = np.zeros(len(batches)) if raw else expected
    lines = [Line(batches, expected - origin, "At the baseline", style="dotted")]
    for offset, estimate in enumerate(shown_estimates(policy)):
        totals = np.nan_to_num(totals_to_beat(policy, units, estimate) - origin, posinf=np.nan, neginf=np.nan)
        name = f"Variance {figure(estimate * units.variance)}" if policy.rule.uses_scatter else "Boundary"
        lines.append(Line(batches, totals, name, colour + offset, _style(batches)))
    title = f"Drop “{result.study.arms[-1].name}” at or {'below' if units.sign > 0 else 'above'} the boundary"
    y_label = f"Total {'so far' if raw else '− baseline'} ({units.outcome_unit})"
    return batch_chart(title, y_label, lines, (0.5, len(batches) + 1.5))


def _deciding_leads(units: Units, policy: Elimination, colour: int) -> Chart:
    batches, looked = np.arange(1.0, len(policy.bandit.sizes)), np.isfinite(leads_in_means(policy, units))
    heights, y_label = policy.bounds[1:], "Standard errors behind the leader"
    if policy.bandit.arms == 2:
        heights, y_label = leads_in_totals(policy, units), f"Lead ({units.outcome_unit})"
    line = Line(batches[looked], heights[looked], "", colour, _style(batches))
    top = 1.15 * float(line.y.max(initial=0)) or 1
    return batch_chart("The lead that decides", y_label, [line], (0.5, len(batches) + 1.5), (0, top))


def _style(batches: Floats) -> LineStyle:
    return "linked" if len(batches) <= 30 else "solid"


def stopping_chart(strategy: StrategyResult, chances: Floats, wrong: float) -> Chart:
    what = "stopping" if isinstance(strategy.design.policy, Trial) else "deciding"
    bars = Line(np.arange(len(chances), dtype=float), 100 * chances, "", strategy.colour, "bars")
    title = f"Ends on a worse arm: {percent(round(wrong, 3))}"
    x_range, y_range = (0.4 - bool(chances[0]), len(chances) - 0.4), (0, 110 * chances.max() or 1)
    return batch_chart(title, f"Chance of {what} (%)", [bars], x_range, y_range)
