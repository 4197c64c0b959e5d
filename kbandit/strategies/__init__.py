"""One module for each kind of strategy. Importing a kind here registers it with the file, the form and the commands."""

from .base import Strategy
from .bather import BatherStrategy

__all__ = ["BatherStrategy", "Strategy"]
