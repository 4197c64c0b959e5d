"""One module for each kind of strategy. Importing a kind here registers it with the file, the form and the commands."""

from ..study.model import Study
from .base import Strategy
from .bather import BatherStrategy
from .bayes import BayesStrategy
from .given_stopping import GivenStopping
from .minimax import MinimaxStrategy
from .split_then_commit import SplitThenCommit
from .test_then_roll import EqualSplit, TestThenRoll
from .usual_practice import Greedy, Ocucb, ThompsonSampling, Ucb

# In the order in which they are offered and evaluated.
KINDS: dict[str, type[Strategy]] = {
    model.model_fields["kind"].default: model
    for model in (
        SplitThenCommit,
        TestThenRoll,
        EqualSplit,
        MinimaxStrategy,
        BatherStrategy,
        ThompsonSampling,
        Greedy,
        Ucb,
        Ocucb,
        BayesStrategy,
        GivenStopping,
    )
}


def strategies_of(study: Study) -> list[Strategy]:
    """The study's own strategies or, if it names none, all that apply."""
    own = [strategy for strategy in study.strategies if isinstance(strategy, Strategy)]
    return own or [found for model in KINDS.values() if (found := model.suggested(study))]
