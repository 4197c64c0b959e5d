"""The least worst case that any plan can have."""

from dataclasses import replace

from ..recent import Recent
from ..solvers.bandit import Bandit, World
from ..solvers.plans import search
from ..words import rounded
from ..workers import Workers
from .figures import LeastPossible

_BATCH = 10**12
_found: Recent[tuple[float, float | None, float]] = Recent(64)


def least_possible(bandit: Bandit, scale: float, workers: Workers) -> LeastPossible | None:
    """The bound for arms that are all unknown. None where there is nothing to decide."""
    if len(bandit.sizes) < 2:
        return None
    free = replace(bandit, world=World())
    if not bandit.rates:  # the number of items no longer matters, and a range a hair narrower gives a bound too
        sizes, gap = (_BATCH,) * len(bandit.sizes), rounded(bandit.largest_gap * (1 - 1e-6), 7)
        free = replace(
            free,
            sizes=sizes,
            largest_gap=gap,
            worthwhile=rounded(bandit.worthwhile, 7),
            rollout=round((1 - bandit.own) * sum(sizes)),
        )
    found = _found.get(free) or _found.put(free, (_of_pair if bandit.arms == 2 else _of_many)(free, workers))
    return LeastPossible(found[0] * scale, found[1] and found[1] * scale, found[2] * scale)


def _of_pair(bandit: Bandit, workers: Workers) -> tuple[float, float | None, float]:
    drifting = search.least_possible(bandit, False, workers)
    steady = search.least_possible(bandit, True, workers, drifting.prior)
    # Whatever holds a steady world's plans back holds the others back too.
    return max(drifting.value, steady.value), steady.value, max(drifting.error, steady.error)


def _of_many(bandit: Bandit, workers: Workers) -> tuple[float, float | None, float]:
    """A steady world's bound, which holds in any. A plan told that all challengers are alike would face two arms."""
    value, error = search.many_armed_bound(bandit), 0.0
    batches = min(len(bandit.sizes), 30)
    # Either bound alone is true, and two arms' seldom exceeds this: each look takes a root of the range's effect.
    if value * bandit.own**0.5 < 0.68 * (2 + bandit.largest_gap) ** (1 / (2**batches - 1)) + 0.3 / batches:
        pair = search.least_possible(
            replace(bandit, variances=(bandit.variances[0], min(bandit.variances[1:]))), True, workers
        )
        value, error = max((value, error), (pair.value, pair.error))
    return value, value, error
