"""The result of a real experiment: who won, by how much, and how sure that is."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..analysis.json_values import plain
from ..solvers.inference import Inference
from ..solvers.many_arms import LargestError
from ..study.model import Study
from .allowances import less_luck, over_first
from .following import Following, Log, follow_study
from .history import History
from .lifts import Measured, joint_law, lift_of
from .record import Amended, amendments_of
from .standings import Standings, runner_up, standings_of
from .stated_lifts import Lift, MetricLifts, holdback_lift, metric_lifts, stated_lift
from .verdict_text import answer_of


@dataclass(frozen=True)
class ArmFigures:
    """What a verdict's figures rest on: an arm's items and mean at the last look that compared it.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> verdict = kbandit.conclude(kbandit.load_study(SAMPLES / "shop.toml"))
    >>> [(arm.name, arm.items, round(arm.mean, 4)) for arm in verdict.arms]
    [('old', 14103, 0.0295), ('new', 13897, 0.0377)]
    """

    name: str
    items: int
    mean: float | None
    """None without items. A known arm that is taken at its baseline has that."""
    chance_best: float | None = None
    """The chance that its true mean is the best, if nothing was known of the arms beforehand."""


@dataclass(frozen=True)
class Verdict:
    """What `kbandit conclude` prints.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> verdict = kbandit.conclude(kbandit.load_study(SAMPLES / "shop.toml"))
    >>> verdict.winner, verdict.interim, verdict.followed
    ('new', False, True)
    """

    winner: str | None
    """None while the plan has not decided; the figures are then `interim`."""
    interim: bool
    answer: str
    holds: tuple[str, ...]
    """Why the decision that is due is held, if it is. There is then no winner."""
    first_level: float | None
    """The first arm's observed mean, or its baseline if it is known."""
    arms: tuple[ArmFigures, ...]
    lifts: tuple[Lift, ...]
    runner_up: Lift | None
    """With three or more arms, the winner's lift over the best of the others. Its interval holds by itself."""
    metrics: tuple[MetricLifts, ...]
    holdback: Lift | None
    """The winner against the first arm's holdback since the decision. It never enters `lifts`."""
    rule: str
    locked: bool
    followed: bool
    """Whether the log shows no departure from the plan, and the plan was not amended once there were results."""
    amendments: tuple[Amended, ...]
    warnings: tuple[str, ...]
    files: tuple[str, ...] | None
    """The results that were read, unless the study's own log was followed."""
    history: History = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """What `kbandit conclude --json` prints."""
        return plain(self)


def conclude(
    study: Study,
    log: Log | None = None,
    threads: int | None = None,
    *,
    today: datetime.date | None = None,
) -> Verdict:
    """The winner and each arm's lift over the first, allowing for the stopping rule and for drift.

    It takes what `advise` takes.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> verdict = kbandit.conclude(kbandit.load_study(SAMPLES / "shop.toml"))
    >>> print(f"{verdict.winner} wins, by {verdict.lifts[0].relative.estimate:.0%}")
    new wins, by 28%
    """
    return verdict_of(follow_study(study, log, today, threads))


def verdict_of(following: Following) -> Verdict:
    """All its intervals hold together, 19 times in 20."""
    history = following.history
    study, units, winner = history.study, history.units, history.winner
    pairs = [history.as_compared(arm) for arm in range(1, len(study.arms))]
    law, standings = joint_law(history), standings_of(history)
    measured = [over_first(history, arm, law, standings) for arm in range(1, len(study.arms))]
    lifts = tuple(stated_lift(pairs[arm - 1], arm, found) for arm, found in enumerate(measured, 1))
    longest = max(pairs, key=lambda each: each.latest.seen[0, 0])
    arms = tuple(_arm_figures(each, arm, standings) for arm, each in enumerate([longest, *pairs]))
    metrics = metric_lifts(history, pairs)
    return Verdict(
        None if winner is None else study.arms[winner].name,
        winner is None,
        answer_of(history, lifts, metrics),
        tuple(hold.note for hold in history.holds),
        units.baseline if arms[0].mean is None and study.arms[0].is_known else arms[0].mean,
        arms,
        lifts,
        _runner_up(history, measured, law, standings),
        metrics,
        holdback_lift(history),
        following.name,
        study.plan is not None,
        not (following.departures or history.holds or any(each.after_results for each in study.amendments)),
        amendments_of(study),
        following.warnings,
        following.files or None,
        history,
    )


def _runner_up(
    history: History, measured: Sequence[Measured | None], law: LargestError | None, standings: Standings
) -> Lift | None:
    winner, second, arms = history.winner, runner_up(history, standings), history.study.arms
    if winner is None or second is None or len(arms) < 3:
        return None
    if winner and second:
        found = lift_of(history, winner, law, second)
        found = found and less_luck(found, standings, winner, second)
    elif (found := measured[max(winner, second) - 1]) and not winner:
        now = found.inference
        found = replace(found, inference=Inference(-now.estimate, -now.high, -now.low, now.p_value), plain=-found.plain)
    return replace(stated_lift(history, winner, found), relative=None, over=arms[second].name) if found else None


def _arm_figures(history: History, arm: int, standings: Standings) -> ArmFigures:
    own, known = history.study.arms[arm], history.latest
    chance = None if math.isnan(standings.chances[arm]) else float(standings.chances[arm])
    if history.trusts_baseline and not arm:
        return ArmFigures(own.name, own.known_from or 0, history.units.baseline, chance)
    items = round(known.seen[0, arm] * known.items)
    return ArmFigures(own.name, items, float(history.units.levels(known.mean[0])[arm]) if items else None, chance)
