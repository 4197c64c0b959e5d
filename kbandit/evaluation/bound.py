"""The least worst case that any plan can have."""

from collections import OrderedDict
from dataclasses import replace
from threading import Lock

from ..solvers.bandit import Bandit, World
from ..solvers.plans import search
from ..workers import Workers
from .figures import LeastPossible

_KEPT = 64  # a slider that goes back and forth finds its bounds again
_found: OrderedDict[Bandit, tuple[float, float | None, float]] = OrderedDict()
_lock = Lock()


def least_possible(bandit: Bandit, scale: float, workers: Workers) -> LeastPossible | None:
    """None with a known arm, whose minimax rule has a bound of its own, and where there is nothing to decide."""
    if bandit.has_known_arm or len(bandit.sizes) < 2:
        return None
    free = replace(bandit, world=World())
    with _lock:
        found = _found.get(free)
    found = found or (_of_pair if bandit.arms == 2 else _of_many)(free, workers)
    with _lock:
        _found[free] = found
        if len(_found) > _KEPT:
            _found.popitem(last=False)
    return LeastPossible(found[0] * scale, found[1] and found[1] * scale, found[2] * scale)


def _of_pair(bandit: Bandit, workers: Workers) -> tuple[float, float | None, float]:
    drifting = search.least_possible(bandit, False, workers)
    steady = search.least_possible(bandit, True, workers, drifting.prior)
    # Whatever holds a steady world's plans back holds the others back too.
    return max(drifting.value, steady.value), steady.value, max(drifting.error, steady.error)


def _of_many(bandit: Bandit, workers: Workers) -> tuple[float, float | None, float]:
    """In a steady world, and so in any. If a plan were told that all challengers are alike, it would face two arms."""
    pair = replace(bandit, variances=(bandit.variances[0], min(bandit.variances[1:])))
    bound = search.least_possible(pair, True, workers)
    value = max(bound.value, search.many_armed_bound(bandit))
    return value, value, bound.error
