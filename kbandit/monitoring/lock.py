"""Choosing the rule that an experiment follows, and storing it in the study."""

from importlib import metadata

from ..analysis.result import Result
from ..analysis.run import run_to_choose
from ..analysis.strategy_result import StrategyResult
from ..errors import InputError
from ..evaluation.context import Evaluation
from ..notes import Note, Option
from ..policies.base import Policy
from ..policies.description import Rule
from ..strategies import strategies_of
from ..study.file import Document, parse_study, strategy_document, to_document
from ..study.locked_plan import MADE_FOR, checksum
from ..study.model import Study
from ..study.units import Units
from ..words import fold, listed
from ..workers import Workers
from .rule import FollowedRule


def followed(result: Result) -> StrategyResult:
    """The rule that advice follows until one is locked: the study's first, which is the best if it lists none."""
    first, study = result.strategies[0], result.study
    return first if took_the_coin(study) else first.followable


def took_the_coin(study: Study) -> bool:
    """Whether the log has items for the known arm alone, as only a coin could have advised."""
    given = {fold(entry.arm) for entry in study.log if entry.items}
    return study.arms[0].is_known and given == {fold(study.arms[0].name)}


def solved_rule(study: Study, threads: int | None) -> FollowedRule:
    """The rule that a study follows while it is not locked."""
    if len(study.strategies) != 1:
        return rule_within(run_to_choose(study, threads))
    with Workers(threads) as workers:
        design = (strategy := strategies_of(study)[0]).design(Evaluation(study, workers))
    plain = None if took_the_coin(study) else design.coin_free
    return FollowedRule(strategy.title(study, plain is not None), (plain or design).policy, design.warnings)


def rule_within(result: Result) -> FollowedRule:
    """The rule that the result's study follows, without solving it again."""
    if result.study.plan:
        return FollowedRule.stored_in(result.study.plan)
    first, best, notes = followed(result), result.best, []
    if result.is_final and best and best is not first and best.design is not result.strategies[0].followable.design:
        words = (
            "This follows “{first}”, the study's first strategy. The comparison recommends “{best}” ({least} at "
            "worst, against {loss}); to follow that, lock the plan before you start."
        )
        least, loss = (result.units.loss_figure(each.judged_loss or 0) for each in (best, first))
        notes.append(Note("not-recommended", words, first=first.name, best=best.name, least=least, loss=loss))
    return FollowedRule(first.name, first.policy, (*notes, *first.design.warnings))


def to_lock(result: Result) -> StrategyResult:
    """The recommended rule or, once there is a log, the one that was being followed."""
    if not result.study.log and result.ranking and not result.best:
        raise InputError(result.answer, ("guardrails",))
    return followed(result) if result.study.log else result.lead.followable


def plan_of(study: Study, strategy: StrategyResult) -> Document:
    """The [plan] table that locks the study to this rule."""
    document = to_document(study)
    plan = {
        "name": strategy.name,
        "version": metadata.version("kbandit"),
        "seed": study.analysis.seed,
        **({"worst_loss": strategy.worst.regret} if strategy.worst else {}),
        "checksum": "",
        "strategy": strategy_document(strategy.settings),
        **{table: document[table] for table in MADE_FOR if table in document},
        "rule": strategy.policy.to_dict(),
    }
    return plan | {"checksum": checksum(plan)}


def locked_rule(study: Study) -> Rule:
    """The stored rule in words, without evaluating it."""
    assert study.plan
    strategy = next(filter(study.is_locked_to, strategies_of(study)))
    return strategy.rule_of(Policy.from_dict(study.plan.rule), Units.of(study))


def lock(study: Study, strategy: str | None = None, threads: int | None = None) -> Study:
    """The study with the whole rule stored in it, so that its advice can never change.

    `strategy` is a name or a kind. By default it is the recommended one or, once there is a log, the one that was
    being followed. A study that is locked already is returned as it is.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> kbandit.lock(study).plan.strategy["kind"]
    'split-then-commit'
    """
    if study.plan:
        if strategy and fold(strategy) not in (fold(study.plan.name), study.plan.strategy["kind"]):
            words = "is already locked to “{name}”; to plan again, use “kbandit lock {option}”"
            raise InputError(Note("already-locked", words, name=study.plan.name, option=Option("force")))
        return study
    result = run_to_choose(study, threads)
    return _locked_to(study, _named(result, strategy) if strategy else to_lock(result))


def locked_as_followed(study: Study, threads: int | None) -> Study:
    """The study locked to the rule that its advice has been following."""
    return _locked_to(study, followed(run_to_choose(study, threads)))


def _locked_to(study: Study, strategy: StrategyResult) -> Study:
    return parse_study(to_document(study) | {"plan": plan_of(study, strategy)})


def _named(result: Result, name: str) -> StrategyResult:
    offered = result.with_alternatives
    found = [each for each in offered if fold(each.name) == fold(name)]
    found = found or [each for each in result.strategies if fold(name) in (each.kind, fold(each.settings.label))]
    if len(found) != 1:
        problem = f"has {len(found)} strategies that answer to" if found else "has no strategy called"
        names = listed([f"“{each.name}”" for each in found or result.strategies], len(offered))
        raise InputError(f"{problem} {name!r}; name one of {names}")
    return found[0].followable
