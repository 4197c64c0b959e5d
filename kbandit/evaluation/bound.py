"""The least worst case that any plan can have."""

from collections.abc import Iterator
from dataclasses import replace

from ..recent import Recent
from ..solvers.bandit import Bandit, World
from ..solvers.plans import many_arms, two_arms
from ..solvers.plans.search import Bound
from ..words import rounded
from ..workers import Workers
from .figures import LeastPossible

Round = tuple[bool, Bound]
"""Whether the world is steady, and the best bound for it so far."""

_BATCH = 10**12
_found: Recent[tuple[Round, ...]] = Recent(64)


def least_possible(bandit: Bandit, scale: float, workers: Workers) -> LeastPossible | None:
    """The bound for arms that are all unknown. None where there is nothing to decide."""
    if not (found := dict(rounds(bandit, workers))):
        return None
    error = max(each.error for each in found.values())
    return LeastPossible(found[False].value * scale, found[True].value * scale, error * scale)


def rounds(bandit: Bandit, workers: Workers) -> Iterator[Round]:
    """The search for both bounds, in standard units. Each world's last round is its bound."""
    if len(bandit.sizes) < 2 or not bandit.span[0] < 0 < bandit.span[1]:
        return
    free = replace(bandit, world=World())
    if not bandit.rates:  # the number of items no longer matters, and a range a hair narrower gives a bound too
        sizes, gap = (_BATCH,) * len(bandit.sizes), rounded(bandit.largest_gap * (1 - 1e-6), 7)
        rollout, worthwhile = round((1 - bandit.own) * sum(sizes)), rounded(bandit.worthwhile, 7)
        free = replace(free, sizes=sizes, largest_gap=gap, rollout=rollout, worthwhile=worthwhile)
    seen = []
    for each in _found.get(free) or (_of_pair if bandit.arms == 2 else _of_many)(free, workers):
        seen.append(each)
        yield each
    if (found := dict(seen))[True].value > found[False].value:  # what holds a steady world's plans back holds all back
        seen.append((False, found[True]))
        yield seen[-1]
    _found.put(free, tuple(seen))


def _of_pair(bandit: Bandit, workers: Workers) -> Iterator[Round]:
    for drifting in two_arms.bounds(bandit, False, workers):
        yield False, drifting
    if len(bandit.sizes) == 2:  # no drift can come into one batch
        yield True, drifting
        return
    for steady in two_arms.bounds(bandit, True, workers, drifting.prior):
        yield True, steady


def _of_many(bandit: Bandit, workers: Workers) -> Iterator[Round]:
    """A plan that was told that all arms but the noisiest are alike would face two, so their bound holds as well."""
    found: dict[bool, Bound] = {}
    for is_steady in (False, True):
        for bound in many_arms.bounds(bandit, is_steady, workers):
            found[is_steady] = bound
            yield is_steady, bound
    others = [(True, many_arms.by_divergence(bandit))]
    low, high = min(bandit.variances), max(bandit.variances)
    if found[True].value < _most_of_pair(bandit) * (low**0.5 + high**0.5) / 2:
        pair = replace(bandit, variances=(high, low) if bandit.variances[0] == high else (low, high))
        others += dict(_of_pair(pair, workers)).items()
    for is_steady, bound in others:
        if bound.value > found[is_steady].value:
            found[is_steady] = bound
            yield is_steady, bound


def _most_of_pair(bandit: Bandit) -> float:
    """What two arms' bound seldom exceeds, so that it need not be sought. Each look takes a root of the range."""
    batches, own = min(len(bandit.sizes), 30), bandit.own
    usual = (0.69 + 0.3 / batches) * (1 + bandit.largest_gap * own**0.5 / 8) ** (1 / (2**batches - 1))
    return min(usual * (0.55 + 0.45 * own) / own**0.5, bandit.largest_gap / 2)
