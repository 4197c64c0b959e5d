"""The next batch of a real experiment, from what has really happened."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..generators import finish
from ..solvers.corridor import Elimination
from ..solvers.ledger import Ledger
from ..solvers.one_armed.trial import Trial
from ..solvers.policy import Policy
from ..solvers.schedule import whole_items
from ..strategies import strategies_of
from ..strategies.evaluation import Evaluation
from ..study.model import Study
from ..study.sections import LogEntry
from ..study.units import Units
from ..workers import Workers
from .batches import Batch, batches_of
from .course import Course, Step
from .json_values import plain
from .log_checks import allocation_warning, baseline_warning, spread_warnings
from .reasons import reason_for
from .run import run_live


@dataclass(frozen=True)
class Advice:
    batch: int
    """The next batch's number."""
    next: dict[str, int]
    probabilities: dict[str, float]
    """Each arm's expected share of the batch, before any coin was tossed."""
    finished: bool
    committed: bool
    """Whether one arm has been chosen for good."""
    reason: str
    warnings: tuple[str, ...]
    course: Course = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return plain(self)


def advise(study: Study, log: Sequence[LogEntry] | None = None, threads: int | None = None) -> Advice:
    """Under the study's first strategy, or the recommended one if it lists none. `log` defaults to the study's own."""
    log = study.log if log is None else log
    batches_of(study, log)  # a bad log should not wait for the plan
    with Workers(threads) as workers:
        if study.strategies:
            design = strategies_of(study)[0].design(Evaluation(study, workers))
        else:
            design = finish(run_live(study, workers)).strategies[0].followable.design
        return follow(study, design.policy, log, workers)


def follow(study: Study, policy: Policy, log: Sequence[LogEntry], workers: Workers) -> Advice:
    """Goes through the log from its start, so that a correction anywhere is taken into account."""
    batches, warnings = batches_of(study, log)
    ledger, total, given = policy.ledger(1), policy.bandit.items, 0
    steps: list[Step] = []
    for count, batch in enumerate(batches):
        workers.check()
        steps.append(_decide(study, policy, ledger, count, given))
        warnings += allocation_warning(study, batch, steps[-1])
        given += int(batch.items.sum())
        _record(study, ledger, batch)
    warnings += spread_warnings(study, batches) + baseline_warning(study, batches)
    if given > total:
        warnings.append(f"The log holds {given:,} items, more than the {total:,} that were planned.")
    step = _decide(study, policy, ledger, len(batches), given) if given < total else Step.of(policy, ledger)
    names, sizes, chances = [arm.name for arm in study.arms], np.zeros(len(study.arms), int), np.zeros(len(study.arms))
    if step.shares is not None and step.chances is not None:
        offset = np.random.default_rng([study.analysis.seed, 5, len(batches)]).random()
        sizes, chances = whole_items(step.shares, _next_size(policy, step.update, given), offset), step.chances
    shares = np.array([batch.items / batch.items.sum() for batch in batches]).reshape(-1, len(names))
    course = Course(study, policy, (*steps, step), shares)
    return Advice(
        batches[-1].number + 1 if batches else 1,
        dict(zip(names, sizes.tolist(), strict=True)),
        dict(zip(names, chances.tolist(), strict=True)),
        given >= total,
        isinstance(policy, Trial | Elimination) and bool((step.active == 0).sum() == len(names) - 1),
        reason_for(course, len(steps)),
        tuple(dict.fromkeys(warnings)),
        course,
    )


def _place_in_plan(policy: Policy, given: int) -> int:
    """The planned batch that starts nearest to the items really given out. A lone test must be all but complete."""
    sizes = np.array(policy.bandit.sizes)
    slack = 0.1 if len(sizes) == 2 else 0.5
    return int((given >= np.cumsum(sizes)[:-1] - slack * np.minimum(sizes[:-1], sizes[1:] * 2)).sum())


def _next_size(policy: Policy, update: int, given: int) -> int:
    """A small gap from the plan is spread over the remaining batches; a batch well under way is completed."""
    sizes, left = policy.bandit.sizes, policy.bandit.items - given
    start = sum(sizes[:update])
    if update == 0 or given > start + sizes[update] / 4:
        return min(max(start + sizes[update] - given, 1), left)
    return max(round(left * sizes[update] / (policy.bandit.items - start)), 1)


def _decide(study: Study, policy: Policy, ledger: Ledger, count: int, given: int) -> Step:
    update, batches = _place_in_plan(policy, given), len(policy.bandit.sizes)
    is_trial = isinstance(policy, Trial)
    seen = float(ledger.seen[0, 1] if is_trial else ledger.seen.sum())
    key = int(np.random.default_rng([study.analysis.seed, 4, count]).integers(2**63))
    asked = min(max(update, count > 0), batches - 1) if is_trial else update  # a trial's coin is tossed only once
    shares = policy.decider(np.full(batches, seen))(asked, ledger, key)
    step = Step.of(policy, ledger, asked, shares)
    return replace(step, update=update)


def _record(study: Study, ledger: Ledger, batch: Batch) -> None:
    is_learnt = (batch.observed > 1) & (ledger.spread[0] > 0) & ((ledger.seen[0] == 0) | (ledger.learning == "items"))
    if ledger.learning in ("items", "opening") and np.isnan(batch.scatter[is_learnt]).any():
        raise InputError(
            f"batch {batch.number}: this rule learns the variance from single items, so it needs a variance column"
        )
    units, items = Units.of(study), ledger.items
    ledger.given = ledger.given + batch.items / items
    # An arm that was dropped but went on getting a fair part of the items is back in play.
    ledger.active = np.maximum(ledger.active, batch.items > 0.05 * batch.items.sum() / len(batch.items))
    ledger.receive(
        batch.observed[None] / items, units.standard_means(batch.means), np.nan_to_num(batch.scatter) / units.variance
    )
