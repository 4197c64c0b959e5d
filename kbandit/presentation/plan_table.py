"""A strategy as a table to carry out, batch by batch."""

import numpy as np

from ..analysis.result import Result
from ..arrays import Floats
from ..solvers.corridor import Elimination
from ..solvers.one_armed.trial import Trial
from ..solvers.policy import Policy
from ..strategies.boundaries import lead_text, leads_in_totals, total_text, totals_to_beat
from ..strategies.result import StrategyResult
from ..study.units import Units
from ..words import figure, percent
from .text_table import TextTable


def shown_estimates(policy: Trial) -> list[float]:
    """The variance estimates at which a boundary is shown."""
    return [1.0, *np.geomspace(1, policy.rule.looks[-1].typical_lowest, 3)[1:]] if policy.rule.uses_scatter else [1.0]


def plan_table(result: Result, strategy: StrategyResult, stopping: Floats | None = None) -> TextTable:
    policy, sizes = strategy.design.policy, strategy.batch_sizes
    decisions = _decisions(policy, result.units)
    columns = {
        "Batch": [str(batch + 1) for batch in range(len(sizes))],
        "Items": [f"{size:,}" for size in sizes],
    }
    has_room = len(decisions) < 2
    if has_room:
        columns["Items so far"] = [f"{total:,}" for total in np.cumsum(sizes)]
    if policy.bandit.world.delay:
        columns["Outcomes in"] = [*(f"{round(look * policy.bandit.items):,}" for look in policy.timeline.looks[1:]), ""]
    columns |= {title: [*cells, ""] for title, cells in decisions.items()}
    if stopping is not None:
        columns["Chance here" if has_room else "Chance"] = [*(percent(round(chance, 4)) for chance in stopping[1:]), ""]
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return TextTable.of(rows, *decisions)


def _decisions(policy: Policy, units: Units) -> dict[str, list[str]]:
    """Columns with a cell for after each batch but the last."""
    if isinstance(policy, Trial) and policy.rule.start:
        columns: dict[str, list[str]] = {}
        for estimate in shown_estimates(policy):
            title = "Stop if the total is"
            if policy.rule.uses_scatter:
                title = f"Stop (variance {figure(estimate * units.variance)})"
            columns[title] = [total_text(total, units) for total in totals_to_beat(policy, units, estimate)]
        return columns
    if not (isinstance(policy, Elimination) and policy.can_stop):
        return {}
    if policy.bandit.arms > 2:
        return {"Drop at (standard errors)": [figure(bound) for bound in policy.bounds[1:]]}
    title = "Commit this far from the baseline" if policy.bandit.has_known_arm else "Commit at a lead of"
    return {title: [lead_text(lead, units) for lead in leads_in_totals(policy, units)]}
