"""Split-then-commit for many Gaussian arms, many runs at once, with none of kbandit's code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbandit.arrays import Counts, Floats


class Runs(NamedTuple):
    """In √(D/N). A pair of arms is compared on the batches that both were in."""

    winners: Counts
    leads: Floats
    """[run, i, j] arm i's mean less arm j's."""
    errors: Floats
    batches: Counts
    """[run, arm] how many an arm was in, until the winner was named."""
    shares: Floats
    """[batch, run] of all items, for each arm that was in."""
    means: Floats
    """[batch, run, arm]."""


def split_then_commit(
    shares: Sequence[float], bounds: Sequence[float], truth: Floats, runs: int, random: np.random.Generator
) -> Runs:
    """After batch k, an arm that trails the leader by more than `bounds[k]` standard errors is dropped."""
    arms, everyone = len(truth), np.arange(runs)
    is_in, batches = np.ones((runs, arms), bool), np.zeros((runs, arms), int)
    items, totals = np.zeros(runs), np.zeros((runs, arms))
    items_by, means_by, batch_means = [], [], []
    for share, bound in zip(shares, bounds, strict=True):
        batches += is_in & (is_in.sum(axis=1, keepdims=True) > 1)
        each = share / is_in.sum(axis=1)
        items = items + each
        batch_means.append(random.normal(truth, each[:, None] ** -0.5))
        totals += each[:, None] * batch_means[-1]
        means = totals / items[:, None]
        best = np.where(is_in, means, -np.inf).max(axis=1)
        is_in &= means >= (best - bound * np.sqrt(2 / items))[:, None]
        items_by.append(items)
        means_by.append(means)
    seen, found, last = np.array(items_by), np.array(means_by), batches - 1
    both, run = np.minimum(last[:, :, None], last[:, None]), everyone[:, None, None]
    leads = found[both, run, np.arange(arms)[:, None]] - found[both, run, np.arange(arms)]
    errors, given = np.sqrt(2 / seen[both, run]), np.diff(seen, axis=0, prepend=0)
    return Runs(is_in.argmax(axis=1), leads, errors, batches, given, np.array(batch_means))
