"""What every kind of strategy provides."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from ..study.model import StrategySettings
from .evaluation import Evaluation
from .result import Draft


class Strategy(StrategySettings):
    label: ClassVar[str]
    """The kind, in the analyst's words."""

    @abstractmethod
    def evaluate(self, evaluation: Evaluation) -> Iterator[Draft]:
        """Yield a rough draft within milliseconds, then better ones."""
