"""One module for each kind of strategy. Listing it here registers it with the file, the form and the commands."""

from typing import Any

from ..study.model import StrategySettings, Study
from .base import Strategy

MODULES = (
    "split_then_commit",
    "test_then_roll",
    "bather",
    "bayes",
    "classic_tests",
    "given_stopping",
    "minimax",
    "usual_practice",
)


def kinds() -> dict[str, type[Strategy]]:
    """The kinds of strategy, in the order in which they are offered and evaluated."""
    found = {kind: model for kind, model in StrategySettings.kinds.every().items() if issubclass(model, Strategy)}
    return dict(sorted(found.items(), key=lambda pair: pair[1].rank))


def newly_written(strategies: list[dict[str, Any]], document: dict[str, Any]) -> list[dict[str, Any]]:
    """Strategies as kbandit writes them into this study: those that can learn an unknown variance use every item.

    That is not the key's default, as it needs a log with variances, which a stored study may lack.
    """
    is_unknown = any(isinstance(arm.get("variance"), list) for arm in document["arms"])
    if document.get("log") or "plan" in document or not is_unknown:
        return strategies
    return [
        each | {"variance_from": each.get("variance_from", "items")}
        if "variance_from" in kinds()[each["kind"]].model_fields
        else each
        for each in strategies
    ]


def strategies_of(study: Study) -> list[Strategy]:
    """The study's own strategies or, if it names none, the usual comparison and the one that it is locked to."""
    own = [strategy for strategy in study.strategies if isinstance(strategy, Strategy)]
    found = own or [each for model in kinds().values() if (each := model.suggested(study))]
    if study.plan and not any(map(study.is_locked_to, found)):
        found.insert(0, kinds()[study.plan.strategy["kind"]].model_validate(study.plan.strategy))
    return found
