"""The fewest batches that keep the worst case within a limit."""

import math
from collections.abc import Generator, Iterable

import numpy as np

from ..study.file import Document
from ..workers import Workers
from .sweep import Finding, Found, evaluate_point

MOST_UPDATES = 200


def least_loss(findings: Iterable[Finding]) -> float:
    return min((each.worst_regret for each in findings if each.worst_regret is not None), default=math.inf)


def fewest_updates(
    document: Document, limit: float, workers: Workers
) -> Generator[list[Found], None, tuple[int | None, list[Found]]]:
    """The fewest batches at which some strategy's worst loss is within `limit`, or None if 200 are not enough,
    and all that was tried.

    Up to 12 every count is tried, as more batches are not always better. Beyond, it brackets and bisects.
    """

    tried: list[Found] = []

    def is_enough(batches: int) -> Generator[list[Found], None, bool]:
        tried.append(found := evaluate_point(document, {"looks": batches - 1}, workers))
        tried.sort(key=lambda each: each[0]["looks"])
        yield list(tried)
        return least_loss(found[1]) <= limit

    low = 0
    for high in [*range(1, 12), *np.rint(np.geomspace(12, MOST_UPDATES, 8)).astype(int).tolist()]:
        if (yield from is_enough(high)):
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (low, middle) if (yield from is_enough(middle)) else (middle, high)
            return high, tried
        low = high
    return None, tried
