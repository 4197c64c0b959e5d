"""The rule that an experiment follows, and its coins."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..policies.base import Policy
from ..study.locked_plan import LockedPlan

_COINS, _ROUNDING = 4, 5  # streams of a plan's seed


@dataclass(frozen=True)
class FollowedRule:
    """The policy that an experiment follows, with anything to be said about that choice."""

    name: str
    policy: Policy
    notes: tuple[str, ...] = ()

    @classmethod
    def stored_in(cls, plan: LockedPlan) -> "FollowedRule":
        """Needs no solver."""
        return cls(plan.name, Policy.from_dict(plan.rule))


def coin_key(seed: int, batches: int) -> int:
    """For the decision after so many batches."""
    return _bits(seed, _COINS, batches) >> 1


def rounding_offset(seed: int, batches: int) -> float:
    """Uniform on [0, 1), so that an odd item favours no arm."""
    return (_bits(seed, _ROUNDING, batches) >> 11) * 2.0**-53


@lru_cache(1024)  # seeding is slow, and most studies share a seed
def _bits(seed: int, stream: int, batches: int) -> int:
    """From PCG64 itself: NumPy promises to keep its stream, but not those of `Generator`'s methods."""
    return int(np.random.PCG64([seed, stream, batches]).random_raw())
