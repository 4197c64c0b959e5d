"""A strategy as a plan to carry out: its table, its boundary and its decision map."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..solvers import outlook
from ..solvers.bather import Bather
from ..solvers.corridor import NEVER, Elimination
from ..solvers.one_armed.regret import Regrets
from ..solvers.one_armed.trial import Trial
from ..strategies.result import StrategyResult
from ..strategies.split_then_commit import lead_text, leads_in_means
from ..strategies.stopping import total_text, totals_to_beat
from ..words import figure, percent
from ..workers import Workers
from .chart import Chart, Heat, Line, LineStyle
from .result import Result
from .tables import Display
from .text_table import TextTable

_MAP_POINTS = 121


def _estimates(policy: Trial) -> list[float]:
    """The variance estimates at which a boundary is shown."""
    return [1.0, *np.geomspace(1, policy.rule.looks[-1].typical_lowest, 3)[1:]] if policy.rule.uses_scatter else [1.0]


def plan_table(result: Result, strategy: StrategyResult, stopping: Floats | None = None) -> TextTable:
    policy, units, sizes = strategy.design.policy, result.units, strategy.batch_sizes
    decisions = {}
    if isinstance(policy, Trial) and policy.rule.start:
        for estimate in _estimates(policy):
            title = (
                f"Stop at, if variance seems {figure(estimate * units.variance)}"
                if policy.rule.uses_scatter
                else "Stop if the total is"
            )
            decisions[title] = [total_text(total, units) for total in totals_to_beat(policy, units, estimate)]
    elif isinstance(policy, Elimination) and policy.bounds.min() < NEVER:
        if policy.bandit.arms == 2:
            decisions["Commit this far from the baseline" if policy.bandit.has_known_arm else "Commit at a lead of"] = (
                lead_text(policy, units)
            )
        else:
            decisions["Drop at (standard errors)"] = [figure(bound) for bound in policy.bounds[1:]]
    columns = {"Batch": [str(batch + 1) for batch in range(len(sizes))], "Items": [f"{size:,}" for size in sizes]}
    columns["Items so far"] = [f"{total:,}" for total in np.cumsum(sizes)]
    if policy.bandit.world.delay:
        columns["Outcomes in"] = [*(f"{round(look * policy.bandit.items):,}" for look in policy.timeline.looks[1:]), ""]
    columns |= {title: [*cells, ""] for title, cells in decisions.items()}
    if stopping is not None:
        columns["Chance here"] = [*(percent(round(chance, 4)) for chance in stopping[1:]), ""]
    return TextTable.of(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], *decisions
    )


def boundary_chart(result: Result, strategy: StrategyResult, raw: bool = True) -> Chart:
    """For rules without a boundary, the batch sizes. Unless `raw`, a trial's totals are less the baseline's."""
    policy, units, sizes = strategy.design.policy, result.units, np.array(strategy.batch_sizes, float)
    batches, x_range = np.arange(1.0, len(sizes)), (0.5, len(sizes) + 0.5)
    unit = units.outcome_unit
    if isinstance(policy, Trial) and len(batches):
        expected = units.baseline * policy.timeline.looks[1:] * policy.bandit.items
        lines = [Line(batches, expected * raw, "At the baseline", style="dotted")]
        for offset, estimate in enumerate(_estimates(policy)):
            totals = totals_to_beat(policy, units, estimate) - expected * (not raw)
            name = f"Variance {figure(estimate * units.variance)}" if policy.rule.uses_scatter else "Boundary"
            lines.append(
                Line(
                    batches,
                    np.where(np.isfinite(totals), totals, np.nan),
                    name,
                    strategy.colour + offset,
                    _style(batches),
                )
            )
        title = f"Drop “{result.study.arms[-1].name}” at or {'below' if units.sign > 0 else 'above'} the boundary"
        return Chart(
            title,
            "After batch",
            f"Total {'so far' if raw else '− baseline'} ({unit})",
            tuple(lines),
            x_range=x_range,
            whole_x=True,
        )
    if isinstance(policy, Elimination) and policy.bounds.min() < NEVER:
        leads, label = leads_in_means(policy, units), "Standard errors behind the leader"
        heights = policy.bounds[1:]
        if policy.bandit.arms == 2:
            heights, label = (
                np.minimum(leads, NEVER) * policy.timeline.looks[1:] * policy.bandit.items / 2,
                f"Lead ({unit})",
            )
        looked = np.isfinite(leads)
        line = Line(batches[looked], heights[looked], "", strategy.colour, _style(batches))
        top = 1.15 * float(heights[looked].max(initial=0)) or 1
        return Chart(
            "The lead that decides", "After batch", label, (line,), x_range=x_range, y_range=(0, top), whole_x=True
        )
    bars = Line(np.arange(1.0, len(sizes) + 1), sizes, "", strategy.colour, "bars")
    return Chart(
        "Batch sizes", "Batch", "Items", (bars,), x_range=x_range, y_range=(0, 1.1 * sizes.max()), whole_x=True
    )


def _style(batches: Floats) -> LineStyle:
    return "linked" if len(batches) <= 30 else "solid"


def can_stop(strategy: StrategyResult) -> bool:
    policy = strategy.design.policy
    return isinstance(policy, Trial) or (isinstance(policy, Elimination) and bool(policy.bounds.min() < NEVER))


def stopping_chances(
    result: Result, strategy: StrategyResult, difference: float, workers: Workers
) -> tuple[Floats, float]:
    """The chance that an arm is first dropped after each number of batches, and that of ending on a worse arm."""
    policy, mean = strategy.design.policy, np.array([difference / result.units.difference])
    if isinstance(policy, Trial) and strategy.method == "exact":
        dropped = 1 - Regrets(policy.rule, workers, 1.5).still_on(mean, 1.0)[:, 0]
        wrong = dropped[-1] if difference > 0 else (1 - dropped[-1]) * (difference < 0)
    else:
        found = outlook.sample(policy, policy.bandit.along_curve(mean)[0], result.study.analysis.seed, workers)
        dropped, wrong = found.dropped, found.wrong_winner.regret
    return np.maximum(np.diff(dropped, prepend=0), 0), float(wrong)


def stopping_chart(strategy: StrategyResult, chances: Floats, wrong: float) -> Chart:
    what = "stopping" if isinstance(strategy.design.policy, Trial) else "deciding"
    bars = Line(np.arange(len(chances), dtype=float), 100 * chances, "", strategy.colour, "bars")
    title = f"Ends on a worse arm: {percent(round(wrong, 3))}"
    x_range, y_range = (0.4 - bool(chances[0]), len(chances) - 0.4), (0, 110 * chances.max() or 1)
    return Chart(title, "After batch", f"Chance of {what} (%)", (bars,), x_range=x_range, y_range=y_range, whole_x=True)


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
    time, y_unit = float(policy.bandit.shares[:done].sum()), units.difference / display.difference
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
