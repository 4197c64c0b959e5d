"""One module for each kind of strategy. Importing a kind here registers it with the file, the form and the commands."""

from .base import Strategy
from .bather import BatherStrategy

__all__ = ["BatherStrategy", "Strategy", "strategy_kinds"]


def strategy_kinds() -> dict[str, type[Strategy]]:
    return {kind: model for kind, model in Strategy.kinds.items() if issubclass(model, Strategy)}
