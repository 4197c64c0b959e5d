"""What a two-armed rule decides after a batch, over all that it may have seen."""

from dataclasses import replace

import numpy as np

from ..analysis.result import Result
from ..solvers.bather import Bather
from ..solvers.corridor import Elimination
from ..solvers.one_armed.trial import Trial
from ..strategies.result import StrategyResult
from .chart import Chart, Heat
from .display import Display

_MAP_POINTS = 121


def mapped_batches(strategy: StrategyResult) -> range:
    """The numbers of finished batches after which the rule has a decision map."""
    policy, batches = strategy.design.policy, len(strategy.batch_sizes)
    if isinstance(policy, Trial):
        return range(1, batches)
    plain = policy.bandit.arms == 2 and not (policy.bandit.has_known_arm or isinstance(policy, Elimination))
    return range(2, batches if plain else 0)


def decision_map(result: Result, display: Display, strategy: StrategyResult, done: int) -> Chart:
    policy, units = strategy.design.policy, result.units
    first, last = (f"“{arm.name}”" for arm in result.study.arms)
    time, y_unit = float(policy.bandit.shares[:done].sum()), display.standard_difference
    if isinstance(policy, Trial):
        look, lowest = policy.rule.looks[done - 1], policy.rule.problem.lowest_variance
        leads = np.linspace(-3, 3, _MAP_POINTS) / np.sqrt(time)
        spreads = np.linspace(0.5 * min(lowest, look.typical_lowest) ** 0.5, 1.5, _MAP_POINTS)
        goes = look.goes_on(leads[None, :], spreads[:, None] ** 2).astype(float)
        heat = Heat(spreads * units.variance**0.5, leads * y_unit, goes, palette="choice")
        title, x_label = f"After batch {done}: go on (green) or stop (orange)", "Standard deviation seen so far"
        return Chart(title, x_label, f"Lead over the baseline ({display.difference_unit})", heat=heat)
    edge = min(float(policy.bandit.shares[:2].min()) / time, 0.45)
    parts, leads = np.linspace(edge, 1 - edge, _MAP_POINTS), np.linspace(-7, 7, _MAP_POINTS) / np.sqrt(time)
    policy = replace(policy, split=True) if isinstance(policy, Bather) else policy
    ledger = policy.ledger(_MAP_POINTS**2)
    ledger.seen = ledger.given = time * np.repeat(np.column_stack([1 - parts, parts]), _MAP_POINTS, axis=0)
    ledger.mean[:, 1] = np.tile(leads, _MAP_POINTS)
    chances = policy.decider(np.full(len(strategy.batch_sizes), time))(done, ledger, 0)
    heat = Heat(100 * parts, leads * y_unit, chances[:, 1].reshape(_MAP_POINTS, -1), palette="choice")
    title = f"Batch {done + 1} goes to {last} (green) or {first} (orange)"
    return Chart(
        title, f"Items so far that went to {last} (%)", f"Lead of {last} ({display.difference_unit})", heat=heat
    )
