"""One module for each kind of strategy. Importing it here registers it with the file, the form and the commands."""

from ..study.model import StrategySettings, Study
from . import bather, bayes, equal_split, given_stopping, minimax, split_then_commit, test_then_roll, usual_practice  # noqa: F401
from .base import Strategy


def kinds() -> dict[str, type[Strategy]]:
    """In the order in which they are offered and evaluated."""
    found = {kind: model for kind, model in StrategySettings.kinds.items() if issubclass(model, Strategy)}
    return dict(sorted(found.items(), key=lambda pair: pair[1].rank))


def strategies_of(study: Study) -> list[Strategy]:
    """The study's own strategies or, if it names none, all that apply."""
    own = [strategy for strategy in study.strategies if isinstance(strategy, Strategy)]
    return own or [found for model in kinds().values() if (found := model.suggested(study))]
