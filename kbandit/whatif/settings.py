"""The settings that a sweep can vary, and how each changes a study."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..study import limits
from ..study.file import Document
from ..study.model import Study
from ..study.reshaping import add_arm, remove_arm
from ..words import rounded


@dataclass(frozen=True)
class Setting:
    label: str
    apply: Callable[[Document, float], None]
    suggest: Callable[[Study], tuple[float, float]]
    """A range worth looking at."""
    whole: bool = False
    geometric: bool = False
    is_level: bool = False
    """Whether it is in the outcome's units, and so a percentage for rates."""
    kind: str | None = None
    """The kind of strategy that it belongs to, if only one."""
    dated: bool | None = None
    """Whether it needs a calendar, or needs there to be none."""

    def values(self, low: float, high: float, count: int) -> list[float]:
        spaced = (np.geomspace if self.geometric and low > 0 < high else np.linspace)(low, high, count)
        # Round numbers, with enough digits to keep neighbours apart.
        shared_digits = math.ceil(math.log10(max(abs(low), abs(high)) / abs(high - low) / 2)) if high != low else 13
        digits = 1 + max(shared_digits, 0) + len(str(count // 2))
        values = [low, *(rounded(value, digits) for value in spaced[1:-1]), high][:count]
        return list(dict.fromkeys(round(value) if self.whole else rounded(value, 12) for value in values))


def _key(table: str, key: str) -> Callable[[Document, float], None]:
    return lambda document, value: document.setdefault(table, {}).update({key: value})


def _items(document: Document, items: float) -> None:
    if "calendar" in document:
        raise InputError("a calendar fixes the items; vary its traffic or its length")
    experiment = document["experiment"]
    if isinstance(sizes := experiment["batches"], list):
        ends = np.rint(np.cumsum(sizes) * (items / experiment["items"]))
        experiment["batches"] = np.diff(ends, prepend=0).tolist()
    experiment["items"] = items


def _batches(document: Document, batches: float) -> None:
    document["experiment"]["batches"] = batches
    document.get("calendar", {}).pop("changes", None)


def _in_calendar(key: str) -> Callable[[Document, float], None]:
    def apply(document: Document, value: float) -> None:
        if "calendar" not in document:
            raise InputError("this setting belongs to a calendar, and the study has none")
        calendar, items = document["calendar"], document["experiment"].pop("items", None)
        week = calendar.setdefault("traffic", items and items / calendar["days"])
        is_week = key == "traffic" and isinstance(week, list)  # the weekdays keep their proportions
        calendar[key] = [day * value * 7 / sum(week) for day in week] if is_week else value

    return apply


def _days(study: Study) -> int:
    return study.calendar.days if study.calendar else 28


def _arms(document: Document, count: float) -> None:
    arms = document["arms"]
    if count != int(count) or not 2 <= count <= limits.ARMS:
        raise InputError(f"the number of arms must be a whole number from 2 to {limits.ARMS}")
    while len(arms) < count:
        add_arm(document)
    while len(arms) > count:
        remove_arm(document, len(arms) - 1)


def _variance_ratio(document: Document, ratio: float) -> None:
    if document["experiment"].get("outcome") == "binary":
        raise InputError("a rate fixes its own variance, so the ratio can be varied only for amounts")
    first, last = document["arms"][0], document["arms"][-1]
    last["variance"] = ratio * float(np.max(first.get("variance", last["variance"])))


def _of_kind(document: Document, kind: str) -> list[Document]:
    if not (found := [strategy for strategy in document.get("strategies", []) if strategy["kind"] == kind]):
        raise InputError(f"this setting belongs to the {kind} strategy, which is not being swept")
    return found


def _a(document: Document, a: float) -> None:
    for strategy in _of_kind(document, "bather"):
        strategy["a"] = a


def _prior_shift(document: Document, shift: float) -> None:
    for strategy in _of_kind(document, "bayes"):
        prior = strategy.get("prior", {"family": "uniform"})
        if isinstance(prior, dict) and prior["family"] == "uniform":
            raise InputError("a uniform prior covers the whole range, and cannot be shifted")
        for part, key in [(point, "difference") for point in prior] if isinstance(prior, list) else [(prior, "mean")]:
            part[key] = part.get(key, 0) + shift


def _baselines(study: Study) -> tuple[float, float]:
    baseline = study.experiment.baseline or 1
    return baseline / 3, min(3 * baseline, (1 + baseline) / 2) if study.experiment.is_binary else 3 * baseline


def _drifts(study: Study) -> tuple[float, float]:
    size = max(0.2 * abs(study.experiment.baseline), 10 * study.standard_difference)
    most = (1 - study.experiment.baseline) / 2 if study.experiment.is_binary else 1000 * study.standard_difference
    return 0, min(size, most)


SETTINGS = {
    "batches": Setting("Batches", _batches, lambda study: (2, max(14, len(study.sizes))), whole=True, geometric=True),
    "items": Setting(
        "Items", _items, lambda study: (study.items / 10, study.items * 10), whole=True, dated=False, geometric=True
    ),
    "arms": Setting("Arms", _arms, lambda study: (2, max(5, len(study.arms) + 2)), whole=True),
    "rate": Setting("Baseline", _key("experiment", "baseline"), _baselines, geometric=True, is_level=True),
    "variance-ratio": Setting("Last arm's variance ÷ first's", _variance_ratio, lambda _: (0.25, 4), geometric=True),
    "misstatement": Setting(
        "True ÷ stated variance", _key("analysis", "true_variance_ratio"), lambda _: (0.5, 2), geometric=True
    ),
    "range": Setting(
        "Largest difference",
        _key("experiment", "largest_difference"),
        lambda study: (study.largest_difference / 4, study.largest_difference * 4),
        geometric=True,
        is_level=True,
    ),
    "a": Setting("Exploration a", _a, lambda _: (0.05, 0.6), kind="bather"),
    "prior-shift": Setting(
        "Shift of the prior",
        _prior_shift,
        lambda study: (-2 * study.standard_difference, 2 * study.standard_difference),
        kind="bayes",
        is_level=True,
    ),
    "drift": Setting("Trend", _key("experiment", "trend"), _drifts, is_level=True),
    "delay": Setting(
        "Delay, in batches",
        _key("experiment", "delay"),
        lambda study: (0, min(max(len(study.sizes) - 2, 1), 6)),
        whole=True,
        dated=False,
    ),
    "days": Setting(
        "Length in days",
        _in_calendar("days"),
        lambda study: (_days(study) // 3 + 1, _days(study) * 2),
        whole=True,
        dated=True,
    ),
    "traffic": Setting(
        "Items a day",
        _in_calendar("traffic"),
        lambda study: (study.items / _days(study) / 4, study.items / _days(study) * 4),
        whole=True,
        geometric=True,
        dated=True,
    ),
    "delay-days": Setting(
        "Delay in days",
        _in_calendar("delay_days"),
        lambda study: (0, min(_days(study) // 4, 8)),
        whole=True,
        dated=True,
    ),
    "rollout-days": Setting(
        "Days the winner is kept", _in_calendar("rollout_days"), lambda _: (0, 360), whole=True, dated=True
    ),
    "rollout-items": Setting(
        "Items the winner serves",
        _key("experiment", "rollout_items"),
        lambda study: (0, 10 * study.items),
        whole=True,
        dated=False,
    ),
}


def varied(document: Document, point: Mapping[str, float]) -> Document:
    document = copy.deepcopy(document)
    for name, value in point.items():
        SETTINGS[name].apply(document, value)
    return document
