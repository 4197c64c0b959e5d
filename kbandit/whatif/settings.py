"""The settings that sweeps and what-ifs vary, and how each changes a study."""

import copy
import datetime
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..study import limits
from ..study.file import Document
from ..study.model import Study
from ..study.reshaping import add_arm, remove_arm
from ..study.units import Units
from ..words import rounded


@dataclass(frozen=True)
class Nearby:
    """What gives a setting a chart of its own in What if."""

    now: Callable[[Study], float | None]
    """Its value in a study, or None if it has no chart there."""
    others: Callable[[Study, float], Iterable[float]]
    """Values to try beside that, the most telling first. Those that the study cannot take are passed over."""
    subject: str = ""
    """Its name in a sentence, if the analyst is free to choose it."""
    unit: str = ""
    """In the singular."""
    is_effort: bool = False
    """Whether the analyst wants the least of it that is enough."""
    caveat: Callable[[Study], str] = lambda _: ""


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
    is_difference: bool = False
    """Whether it is a difference of levels, and so in points for rates."""
    kind: str | None = None
    """The kind of strategy that it belongs to, if only one."""
    dated: bool | None = None
    """Whether it needs a calendar, or needs there to be none."""
    is_share: bool = False
    nearby: Nearby | None = None

    def suits(self, study: Study) -> bool:
        return self.dated in (None, study.calendar is not None)

    def shown_per_unit(self, units: Units) -> int:
        """100 if it is shown in percent."""
        return 100 if self.is_share else units.shown_per_unit if self.is_level or self.is_difference else 1

    def title(self, units: Units) -> str:
        return units.item.put_in(self.label) + " (points)" * (self.is_difference and units.is_binary)

    def percent_sign(self, units: Units) -> str:
        """Empty for points, as “0.03%” would read as a relative lift."""
        return "%" * (self.shown_per_unit(units) != 1 and not self.is_difference)

    def label_in(self, units: Units) -> str:
        return self.title(units) + " (%)" * bool(self.percent_sign(units))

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
        calendar[key] = [rounded(day * value * 7 / sum(week), 14) for day in week] if is_week else value

    return apply


def _length(document: Document, days: float) -> None:
    _in_calendar("days")(document, days)
    if changes := (calendar := document["calendar"]).get("changes"):
        start = datetime.date.fromisoformat(str(calendar["start"]))
        calendar["changes"] = [each for each in changes if (datetime.date.fromisoformat(str(each)) - start).days < days]


def _days(study: Study) -> int:
    return study.calendar.days if study.calendar else 28


def _traffic(study: Study) -> float:
    given = study.calendar and study.calendar.traffic
    return float(np.mean(given)) if given else study.items / _days(study)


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


def _times(*factors: float) -> Callable[[Study, float], Iterable[float]]:
    return lambda _, now: [rounded(now * factor, 12) for factor in factors]


def _lengths(study: Study, now: float) -> Iterable[float]:
    """Whole weeks or round numbers, and none beyond the end of a roll-out."""
    end = now * (1 + study.rollout / study.items) if study.rollout else math.inf
    if study.calendar and study.calendar.rollout_days:
        end = now + study.calendar.rollout_days
    for length in (now * factor for factor in (0.5, 2, 4)):
        weeks = length // 7 * 7 or round(length)
        yield int(min(weeks if study.calendar else rounded(length, 2), end))


def _rollouts(study: Study, now: float) -> Iterable[float]:
    length = study.calendar.days if study.calendar else study.items
    return [round(now / 2), 2 * now] if now else [length, 4 * length]


def _looks(study: Study, now: float) -> Iterable[float]:
    most = study.schedule.sizing.most_batches - 1
    counts = dict.fromkeys(min(count, most) for count in (2 * now, now // 2, now // 4, 1, 4, 2, 8))
    return [count for count in counts if count not in (0, now)][:3]


def _looks_caveat(study: Study) -> str:
    if study.experiment.delay:
        return "The delay is counted in looks, so more looks also shorten it."
    return "Other numbers of looks give up the times that you listed." * study.schedule.is_listed


def _free_rate(study: Study) -> float | None:
    """The baseline, if the arms' variances follow from it."""
    is_free = study.experiment.is_binary and not any(arm.variance for arm in study.unknown_arms)
    return study.experiment.baseline if is_free else None


def _cap(label: str, key: str, subject: str, is_set: Callable[[Study], object] | None = None) -> Setting:
    """A guardrail that is a share or a chance. It has a chart if it `is_set`, or else if it is not empty."""

    def now(study: Study) -> float | None:
        return getattr(study.guardrails, key) or None if not is_set or is_set(study) else None

    nearby = Nearby(now, _times(2, 0.5), subject)
    return Setting(label, _key("guardrails", key), lambda _: (0.01, 0.3), geometric=True, is_share=True, nearby=nearby)


LENGTHS = ("days", "items")
SETTINGS = {
    "days": Setting(
        "Length in days",
        _length,
        lambda study: (_days(study) // 3 + 1, _days(study) * 2),
        whole=True,
        dated=True,
        nearby=Nearby(_days, _lengths, "the length", "day", is_effort=True),
    ),
    "items": Setting(
        "Items",
        _items,
        lambda study: (study.items / 10, study.items * 10),
        whole=True,
        dated=False,
        geometric=True,
        nearby=Nearby(lambda study: study.items, _lengths, "the length", "item", is_effort=True),
    ),
    "looks": Setting(
        "Looks",
        lambda document, looks: _batches(document, looks + 1),
        lambda study: (1, max(13, len(study.sizes) - 1)),
        whole=True,
        geometric=True,
        nearby=Nearby(lambda study: len(study.sizes) - 1, _looks, "the number of looks", "", True, _looks_caveat),
    ),
    "batches": Setting("Batches", _batches, lambda study: (2, max(14, len(study.sizes))), whole=True, geometric=True),
    "traffic": Setting(
        "Items a day",
        _in_calendar("traffic"),
        lambda study: (study.items / _days(study) / 4, study.items / _days(study) * 4),
        whole=True,
        geometric=True,
        dated=True,
        nearby=Nearby(_traffic, _times(2, 0.5)),
    ),
    "arms": Setting(
        "Arms",
        _arms,
        lambda study: (2, max(5, len(study.arms) + 2)),
        whole=True,
        nearby=Nearby(
            lambda study: len(study.arms),
            lambda _, now: (now + 1, now - 1, now // 2 if now > 2 else 4),
            "the number of arms",
            caveat=lambda _: "The cost of testing them, and not what another idea might gain.",
        ),
    ),
    "rollout-days": Setting(
        "Days the winner is kept",
        _in_calendar("rollout_days"),
        lambda _: (0, 360),
        whole=True,
        dated=True,
        nearby=Nearby(lambda study: study.calendar.rollout_days if study.calendar else None, _rollouts),
    ),
    "rollout-items": Setting(
        "Items the winner serves",
        _key("experiment", "rollout_items"),
        lambda study: (0, 10 * study.items),
        whole=True,
        dated=False,
        nearby=Nearby(lambda study: study.rollout, _rollouts),
    ),
    "rate": Setting(
        "Baseline",
        _key("experiment", "baseline"),
        _baselines,
        geometric=True,
        is_level=True,
        nearby=Nearby(_free_rate, lambda _, now: (rounded(min(2 * now, (1 + now) / 2), 12), now / 2)),
    ),
    "worthwhile": Setting(
        "Worthwhile lift",
        _key("experiment", "worthwhile"),
        lambda study: (0, study.largest_difference / 2),
        is_difference=True,
        nearby=Nearby(lambda study: study.experiment.worthwhile or None, _times(2, 0.5)),
    ),
    "harm-chance": _cap(
        "Cap on harm",
        "harm_chance",
        "the cap on harm",
        lambda study: study.guardrails.harm is not None,
    ),
    "control-share": _cap("First arm keeps", "control_share", "the first arm's share"),
    "least-days": Setting(
        "Days with no change",
        _key("guardrails", "least_days"),
        lambda study: (0, _days(study) // 2),
        whole=True,
        dated=True,
        nearby=Nearby(
            lambda study: study.guardrails.least_days or None,
            lambda _, now: (now // 2, 2 * now),
            "the wait before a change",
            "day",
        ),
    ),
    "variance-ratio": Setting("Last arm's variance ÷ first's", _variance_ratio, lambda _: (0.25, 4), geometric=True),
    "misstatement": Setting(
        "True ÷ stated variance", _key("analysis", "true_variance_ratio"), lambda _: (0.5, 2), geometric=True
    ),
    "range": Setting(
        "Largest difference",
        _key("experiment", "largest_difference"),
        lambda study: (study.largest_difference / 4, study.largest_difference * 4),
        geometric=True,
        is_difference=True,
    ),
    "a": Setting("Exploration a", _a, lambda _: (0.05, 0.6), kind="bather"),
    "prior-shift": Setting(
        "Shift of the prior",
        _prior_shift,
        lambda study: (-2 * study.standard_difference, 2 * study.standard_difference),
        kind="bayes",
        is_difference=True,
    ),
    "drift": Setting("Trend", _key("experiment", "trend"), _drifts, is_difference=True),
    "delay": Setting(
        "Delay, in looks",
        _key("experiment", "delay"),
        lambda study: (0, min(max(len(study.sizes) - 2, 1), 6)),
        whole=True,
        dated=False,
    ),
    "delay-days": Setting(
        "Delay in days",
        _in_calendar("delay_days"),
        lambda study: (0, min(_days(study) // 4, 8)),
        whole=True,
        dated=True,
    ),
}


def varied(document: Document, point: Mapping[str, float]) -> Document:
    document = copy.deepcopy(document)
    for name, value in point.items():
        SETTINGS[name].apply(document, value)
    return document
