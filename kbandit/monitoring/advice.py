"""The next batch of a real experiment, from what has really happened."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..analysis.json_values import plain
from ..analysis.result import Result
from ..analysis.run import run
from ..evaluation.context import Evaluation
from ..policies.base import Policy
from ..solvers.schedule import whole_items
from ..strategies import strategies_of
from ..study.model import Study
from ..study.sections import LogEntry
from ..words import figure
from ..workers import Workers
from .batches import batches_of
from .history import History, follow, rounding_offset
from .locking import followed, took_the_coin
from .log_checks import log_warnings

_NOT_LOCKED = (
    "This study stores no rule, so “{name}” was solved afresh, and another version or [analysis] could change it. "
    "Lock the plan to keep it."
)


@dataclass(frozen=True)
class Advice:
    """What `kbandit advise` prints. The dictionaries are by arm."""

    batch: int
    """The next batch's number."""
    next: dict[str, int]
    shares: dict[str, float]
    """The split to set now. Once all the items are given out, the one that the rule ended on."""
    probabilities: dict[str, float]
    """Each arm's expected share of the batch, before any coin was tossed."""
    parts: tuple[dict[str, int], ...] | None
    """Under a delay, the rows to log the batch in, if a look will see only some of its outcomes."""
    finished: bool
    committed: bool
    """Whether one arm has been chosen for good."""
    rule: str
    locked: bool
    reason: str
    warnings: tuple[str, ...]
    history: History = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """What `kbandit advise --json` prints."""
        return plain(self)


def advise(study: Study, log: Sequence[LogEntry] | None = None, threads: int | None = None) -> Advice:
    """Under the locked rule; if there is none, the study's first strategy or else the recommended one.

    `log` defaults to the study's own.
    """
    study = study if log is None else study.model_copy(update={"log": tuple(log)})
    if study.plan:
        return advice_under(study, Policy.from_dict(study.plan.rule), study.plan.name)
    batches_of(study, study.log)  # a bad log should not wait for the plan
    if len(study.strategies) != 1:
        return advice_from(run(study, threads))
    with Workers(threads) as workers:
        design = (strategy := strategies_of(study)[0]).design(Evaluation(study, workers))
    plain = None if took_the_coin(study) else design.coin_free
    return advice_under(study, (plain or design).policy, strategy.title_of(plain is not None), design.warnings)


def advice_from(result: Result) -> Advice:
    """For a study that is not locked, without solving it again."""
    first, best, notes = followed(result), result.best, []
    if result.is_final and best and (best.judged_loss or 0) < (first.judged_loss or 0):
        losses = f"{figure(best.judged_loss or 0)} at worst, against {figure(first.judged_loss or 0)}"
        notes.append(
            f"This follows “{first.name}”, the study's first strategy. The comparison recommends “{best.name}” "
            f"({losses}); to follow that, lock the plan before the first batch."
        )
    return advice_under(result.study, first.policy, first.name, (*notes, *first.design.warnings))


def advice_under(study: Study, policy: Policy, name: str, notes: Sequence[str] = ()) -> Advice:
    """For the study's own log."""
    batches, warnings = batches_of(study, study.log)
    seed, names = study.plan.seed if study.plan else study.analysis.seed, [arm.name for arm in study.arms]
    history = follow(study, policy, seed, batches)
    step, ended_on = history.steps[-1], next(step.decision for step in history.steps[::-1] if step.decision)
    parts, chances = [np.zeros(len(names), np.int64)], np.zeros(len(names))
    if decision := step.decision:
        offset, chances = rounding_offset(seed, len(batches)), policy.chances(step.known, decision)
        parts = [whole_items(decision.shares[0], int(decision.items[0]), offset)]
        for size in policy.arrivals(step.known, decision)[:-1]:
            first = whole_items(parts[-1].astype(float), size, offset)
            parts[-1:] = first, parts[-1] - first
    warnings += log_warnings(history, batches) + [_NOT_LOCKED.format(name=name)] * bool(batches and not study.plan)
    return Advice(
        batches[-1].number + 1 if batches else 1,
        dict(zip(names, np.sum(parts, axis=0).tolist(), strict=True)),
        dict(zip(names, ended_on.shares[0].tolist(), strict=True)),
        dict(zip(names, chances.tolist(), strict=True)),
        tuple(dict(zip(names, part.tolist(), strict=True)) for part in parts) if len(parts) > 1 else None,
        decision is None,
        bool(ended_on.is_final[0]),
        name,
        study.plan is not None,
        history.reason(),
        (*warnings, *notes),
        history,
    )
