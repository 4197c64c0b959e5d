"""Whole answers to ordinary studies, against the last release. Seeds under 1,000 are for tuning, and never reported."""

from statistics import geometric_mean, median

from .ordinary import described, ordinary_study
from .revisions import before_and_now
from .timing import Rows, duration

_SEEDS, _AT_A_TIME = range(1000, 1050), 5


def measure() -> Rows:
    studies = list(map(ordinary_study, _SEEDS))
    turns = (studies[first : first + _AT_A_TIME] for first in range(0, len(studies), _AT_A_TIME))
    times = [each for turn in turns for each in before_and_now(turn)]
    found = sorted(zip(times, studies, strict=True), key=lambda each: -each[0][0])
    for name, chosen, target in (
        (f"All {len(found)} studies", found, "2×"),
        ("The tenth that were slowest", found[: len(found) // 10], "3×"),
        ("Two arms", [each for each in found if len(each[1]["arms"]) == 2], ""),
        ("Three to twenty arms", [each for each in found if len(each[1]["arms"]) > 2], ""),
    ):
        before, now = zip(*(pair for pair, _ in chosen), strict=True)
        gain = geometric_mean(before) / geometric_mean(now)
        yield name, f"{gain:.3g}×; the median {duration(median(now))} against {duration(median(before))}", target
    for name, ((was, takes), study) in (
        ("The slowest now", max(found, key=lambda each: each[0][1])),
        ("The least gain", min(found, key=lambda each: each[0][0] / each[0][1])),
    ):
        yield f"{name}: {described(study)}", f"{was / takes:.3g}×; {duration(takes)} against {duration(was)}", ""
