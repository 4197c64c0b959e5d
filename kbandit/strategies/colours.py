"""Each kind of strategy's place in the charts' palette, so that it looks the same in every study."""

from collections.abc import Sequence
from itertools import count

_KINDS = (
    "split-then-commit",
    "fixed-test",
    "equal-split",
    "minimax",
    "bather",
    "thompson",
    "growthbook",
    "bayes",
    "group-sequential",
    "test-then-roll",
    "greedy",
    "ucb",
    "ocucb",
    "stopping",
)


def colours_of(kinds: Sequence[str]) -> list[int]:
    """A second strategy of one kind, and a kind from outside kbandit, take colours that the study leaves free."""
    free = (place for place in count() if place >= len(_KINDS) or _KINDS[place] not in kinds)
    return [
        _KINDS.index(kind) if kind in _KINDS and kind not in kinds[:index] else next(free)
        for index, kind in enumerate(kinds)
    ]
