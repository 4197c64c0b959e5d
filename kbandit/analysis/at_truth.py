"""Further figures of a result's strategies, at a true difference that the user picks."""

import numpy as np

from ..arrays import Floats
from ..evaluation import endings
from ..evaluation.context import Evaluation
from ..evaluation.distribution import distribution_at
from ..evaluation.figures import OperatingCharacteristics
from ..evaluation.method import exact_method
from ..policies.base import Policy
from ..workers import Workers
from .result import Result


def operating_characteristics(result: Result, policy: Policy, workers: Workers) -> OperatingCharacteristics:
    """Each arm's chance of winning and the expected items to a decision, over the differences of the curves.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> result = kbandit.run(study)
    >>> with kbandit.Workers() as workers:
    ...     found = kbandit.operating_characteristics(result, result.best.policy, workers)
    >>> round(float(found.difference[-1]), 3), found.winning[-1].round(2).tolist()
    (0.006, [0.0, 1.0])
    """
    return endings.operating_characteristics(Evaluation(result.study, workers), policy)


def dropped_by_batch(result: Result, policy: Policy, difference: float, workers: Workers) -> Floats:
    """The chance that an arm has been dropped after each number of batches."""
    evaluation = Evaluation(result.study, workers)
    means, method = evaluation.means_at(difference), exact_method(evaluation, policy)
    found, shares = method and method.endings(means[None]), policy.bandit.shares
    if not found or found.looks is None or found.deciding is None:
        return distribution_at(evaluation, policy, means).dropped
    batches = (np.cumsum(shares) - shares / 2).searchsorted(found.looks)
    return np.bincount(batches, np.maximum(found.deciding[:, 0], 0), len(shares)).cumsum(dtype=float)
