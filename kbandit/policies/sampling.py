"""The outcomes of played experiments: drawn from the model, and held back while they are delayed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Counts, Floats
from ..solvers.bandit import Bandit
from ..solvers.schedule import whole_items

Sampler = Callable[[Counts, Floats], tuple[Floats, Floats | float]]
"""([run, arm] items, [run, 1] the common level) → their mean outcomes, and their sums of squares about those or NaN."""


def model_sampler(bandit: Bandit, means: Floats, random: np.random.Generator, with_squares: bool) -> Sampler:
    """Outcomes at one row of true means."""
    variances = bandit.true_variances

    def sample(counts: Counts, level: Floats) -> tuple[Floats, Floats | float]:
        some = np.maximum(counts, 1)
        if rates := bandit.rates:
            successes = random.binomial(counts, np.clip(rates.base + rates.step * (means + level), 0, 1))
            within = successes * (1 - successes / some) / (rates.step**2 * bandit.items)
            return (successes / some - rates.base) / rates.step, within
        noise = np.sqrt(variances * bandit.items / some) * random.standard_normal(counts.shape)
        return means + level + noise, 2 * variances * random.standard_gamma((some - 1) / 2) if with_squares else np.nan

    return sample


@dataclass
class Pending:
    """The items of a batch whose outcomes have not arrived yet, in each run."""

    start: Counts
    """Of the first of them, counted from the experiment's first item."""
    end: Counts
    counts: Counts
    offsets: Floats

    def arrive(self, until: Counts, bandit: Bandit) -> tuple[Counts, Floats] | None:
        """Take out the items before `until`, if there are any, and give them with the level that they met."""
        sliver, start, reached, counts = bandit.world.sliver, self.start, self.end, self.counts
        if not (is_whole := until >= self.end - sliver).all():
            reached = np.where(is_whole, self.end, np.where(until > start + sliver, until, start))
            counts = whole_items(counts.astype(float), (reached - start)[:, None], self.offsets)
        if not (reached > start).any():
            return None
        self.start, self.counts = reached, self.counts - counts
        return counts, bandit.world.levels(start / bandit.items, reached / bandit.items)[:, None]
