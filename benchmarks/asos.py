"""The 78 experiments of ASOS.com, followed as exports of running totals: `python -m benchmarks.asos FILE [ID …]`.

Each experiment's first variant is followed for a rate and for an amount, with one look at the end and day by day.
"""

import csv
import datetime
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import kbandit
from kbandit import InputError, Study, Verdict

RATE, AMOUNT = "1", "4"
"""The file's numbers for the two metrics."""
_START, _ARMS = datetime.date(2019, 1, 7), ("control", "treatment")  # the file has no dates
_CLOSE = 0.25  # standard errors
_BATCHES, _ROLLOUT_DAYS = 5, 180
_USUAL_SPREAD = 8  # metric 4's variance over its squared mean, to plan by where the file never gives one
_RUNS = 4000  # for the simulated rivals, which only have to be ranked


class Totals(NamedTuple):
    """An arm's figures so far. The variance is NaN where the file lacks it."""

    items: int
    mean: float
    variance: float


@dataclass(frozen=True)
class Series:
    """One metric of one experiment."""

    experiment: str
    metric: str
    checkpoints: dict[int, tuple[Totals, ...]]
    """Each day's last, in order of the day's number, which starts from 0."""

    @property
    def days(self) -> int:
        return max(self.checkpoints) + 1

    @property
    def variance(self) -> float:
        """Of one item: the control's latest, or else a usual one."""
        controls = [control for control, _ in reversed(self.checkpoints.values())]
        return next((each.variance for each in controls if each.variance > 0), _USUAL_SPREAD * controls[0].mean ** 2)

    def difference_before(self, day: int) -> tuple[float, float]:
        """The file's own difference and its standard error, at the last checkpoint before that day."""
        control, treatment = arms = self.checkpoints[max(each for each in self.checkpoints if each < day)]
        doubts = ((arm.variance if arm.variance > 0 else self.variance) / arm.items for arm in arms)
        return treatment.mean - control.mean, math.sqrt(sum(doubts))


@dataclass(frozen=True)
class Outcome:
    """How following a series ended: with a verdict on some day, or with a refusal."""

    series: Series
    day: int
    verdict: Verdict | None = None
    refusal: str | None = None

    @property
    def decides(self) -> bool:
        return bool(self.verdict and self.verdict.winner)

    @property
    def holds(self) -> list[str]:
        """The codes of the holds on its decision."""
        return [hold.note.code for hold in self.verdict.history.holds] if self.verdict else []

    @property
    def gap(self) -> float:
        """The verdict's lift less the file's difference on that day, in standard errors. NaN without a lift."""
        if not self.verdict or (estimate := self.verdict.lifts[0].estimate) is None:
            return math.nan
        difference, error = self.series.difference_before(self.day)
        return (estimate - difference) / error

    @property
    def plain_gap(self) -> float:
        """The same for the means that the verdict rests on. A `gap` beyond this is its allowance for the stopping."""
        if not self.verdict:
            return math.nan
        control, treatment = (math.nan if arm.mean is None else arm.mean for arm in self.verdict.arms)
        difference, error = self.series.difference_before(self.day)
        return (treatment - control - difference) / error

    @property
    def is_close(self) -> bool:
        return abs(self.gap) <= _CLOSE

    @property
    def covers(self) -> bool:
        """Whether the interval holds the difference on which the real experiment ended."""
        if not self.verdict or (lift := self.verdict.lifts[0]).low is None or lift.high is None:
            return False
        return lift.low <= self.series.difference_before(self.series.days)[0] <= lift.high

    @property
    def codes(self) -> list[str]:
        """Of the verdict's notes."""
        return sorted({getattr(note, "code", "other") for note in (self.verdict.warnings if self.verdict else ())})


_COUNTS: dict[str, Callable[[Outcome], bool]] = {
    "Decide": lambda each: each.decides,
    "Held": lambda each: bool(each.holds),
    "Lift within ¼ standard error": lambda each: each.is_close,
    "Interval holds the last difference": lambda each: each.covers,
    "Last export refused": lambda each: each.refusal is not None,
}
"""The table's columns."""


def read_series(path: str | Path, metric: str) -> dict[str, Series]:
    """By experiment, each for its first variant."""
    rows: dict[str, list[dict[str, str]]] = defaultdict(list)
    with Path(path).open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["metric_id"] == metric:
                rows[row["experiment_id"]].append(row)
    return {experiment: Series(experiment, metric, _checkpoints(own)) for experiment, own in rows.items()}


def _checkpoints(rows: Sequence[dict[str, str]]) -> dict[int, tuple[Totals, ...]]:
    variant = min(int(row["variant_id"]) for row in rows)
    timed = {round(float(row["time_since_start"]), 3): row for row in rows if int(row["variant_id"]) == variant}

    def totals(row: dict[str, str], arm: str) -> Totals:
        items, mean, variance = (row[f"{name}_{arm}"] for name in ("count", "mean", "variance"))
        return Totals(round(float(items)), float(mean or 0), float(variance or "nan"))

    return {math.ceil(time) - 1: (totals(timed[time], "c"), totals(timed[time], "t")) for time in sorted(timed)}


def _date(day: int) -> datetime.date:
    return _START + datetime.timedelta(day)


def _planned(series: Series, strategies: list[dict[str, Any]], batches: int | None, **calendar: Any) -> Study:
    """Locked. The forecast is the experiment's real length, and its mean traffic on every day alike."""
    last, is_rate = series.checkpoints[series.days - 1], series.metric == RATE
    experiment = {"outcome": "binary" if is_rate else "continuous", "baseline": last[0].mean}
    traffic = round(sum(arm.items for arm in last) / series.days)
    described = {
        "experiment": experiment | ({"batches": batches} if batches else {}),
        "calendar": {"start": _START, "days": series.days, "traffic": traffic, "rollout_days": _ROLLOUT_DAYS}
        | calendar,
        "arms": [{"name": name} | ({} if is_rate else {"variance": series.variance}) for name in _ARMS],
        "strategies": strategies,
        "analysis": {"runs": _RUNS},
    }
    return kbandit.lock(kbandit.parse_study(described), threads=1)


def _export(series: Series, before: int, path: Path) -> dict[str, str]:
    """Writes the running totals of the days before that one, and gives the options that read them."""
    columns = {"date": "day", "arm": "variant", "count": "users"}
    if series.metric == RATE:
        columns["outcome"] = "converted"
    else:
        columns["mean"] = "mean"
        if not any(math.isnan(arm.variance) and arm.items for each in series.checkpoints.values() for arm in each):
            columns["variance"] = "variance"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(columns.values()), extrasaction="ignore")
        writer.writeheader()
        for day in (day for day in series.checkpoints if day < before):
            for name, (items, mean, variance) in zip(_ARMS, series.checkpoints[day], strict=True):
                figures = {"converted": round(items * mean), "mean": mean, "variance": variance if items else 0}
                writer.writerow({"day": _date(day), "variant": name, "users": items} | figures)
    return columns | {"cumulative": "day"}


def _followed(series: Series, study: Study, days: Sequence[int]) -> Outcome:
    """Exports, asks and saves on the morning of each of the days. It ends at a hold, or at the decision.

    After a decision the file would be of no use, as the real split stayed even.
    """
    with TemporaryDirectory() as folder:
        export = Path(folder, "totals.csv")
        for day in days:
            today = _date(day)
            options: dict[str, Any] = _export(series, day, export)
            try:
                results = kbandit.read_export(study, export, today=today, **options)
                advice = kbandit.advise(study, results, today=today)
                if advice.committed or advice.holds or day == days[-1]:
                    break
            except InputError as error:
                if day < days[-1]:  # the user tries again with the next export
                    continue
                return Outcome(series, day, refusal=str(error).replace(folder, ""))
            study = results.kept_in(advice.history.study)
    return Outcome(series, day, kbandit.conclude(study, results, today=today))


def with_one_look(series: Series) -> Outcome:
    """An even test for as long as the real one ran, read once on the day after."""
    study = _planned(series, [{"kind": "split-then-commit"}], None, changes=[_date(series.days)])
    return _followed(series, study, [series.days])


def day_by_day(series: Series) -> Outcome:
    """Under the recommended plan, asked on the morning after each checkpoint."""
    study = _planned(series, [], min(_BATCHES, series.days + 1))
    return _followed(series, study, [day + 1 for day in series.checkpoints])


def _details(outcomes: Sequence[Outcome]) -> Iterator[str]:
    notes = Counter(code for each in outcomes for code in each.codes)
    yield f"Notes: {', '.join(f'{code} ({count})' for code, count in notes.most_common()) or 'none'}."
    for each in outcomes:
        if not (each.decides and each.is_close):
            said = each.refusal or f"lift {each.gap:+.2f}, plain means {each.plain_gap:+.2f}; {', '.join(each.codes)}"
            state = "decides" if each.decides else "is held" if each.holds else "does not decide"
            yield f"- {each.series.experiment} {state} after {each.day} of {each.series.days} days: {said}"
            yield from (f"  {hold}" for hold in (each.verdict.holds if each.verdict else ()))


def main(path: str, *experiments: str) -> None:
    """Prints the counts, and then each experiment that does not decide or is off, by so many standard errors."""
    print(f"| Metric | Followed | Experiments | {' | '.join(_COUNTS)} |\n{'|---' * (len(_COUNTS) + 3)}|")
    details = []
    for way, follow in (("one look", with_one_look), ("day by day", day_by_day)):
        for name, metric in (("Rate", RATE), ("Amount", AMOUNT)):
            found = read_series(path, metric)
            outcomes = [follow(found[experiment]) for experiment in experiments or found]
            counts = (str(sum(map(holds, outcomes))) for holds in _COUNTS.values())
            print(f"| {name} | {way} | {len(outcomes)} | {' | '.join(counts)} |", flush=True)
            details += [f"\n{name}, {way}", *_details(outcomes)]
    print(*details, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
