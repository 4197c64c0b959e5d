"""One table of every metric: each arm's level, the lift with its interval, and the status."""

from collections.abc import Sequence
from dataclasses import replace

from ...metric_form import ROWS
from ...monitoring.stated_lifts import Interval, Lift
from ...monitoring.verdict import Verdict
from ...study.metrics import Metric
from ...study.model import Study
from ...study.units import Units
from ...words import figure
from ..verdicts import DRAWN, deciding_level, interval_text, level_text, own_interval, side_of, signed, whiskers_of
from .text_table import TextTable, Whisker

_Row = tuple[dict[str, str], Whisker | None]


def metrics_table(verdict: Verdict, is_drawn: bool = True) -> TextTable:
    """The metric that decides comes first. With several challengers, each has a row under every metric."""
    study, is_pair = verdict.history.study, len(verdict.lifts) == 1
    found = _deciding_rows(verdict)
    for metric, each in zip(study.metrics, verdict.metrics, strict=True):
        found += _metric_rows(metric, each.lifts)
    whiskers = tuple(whisker for _, whisker in found)
    is_drawn = is_drawn and any(whiskers)
    titles = {
        "metric": "Metric",
        "arm": "Arm" * (not is_pair),
        "first": study.arms[0].name,
        "own": study.arms[1].name if is_pair else "This arm",
        "lift": "Lift (95% interval)",
        "drawn": DRAWN * is_drawn,
        "relative": "Relative" * any(cells["relative"] for cells, _ in found),
        "status": "Status",
    }
    keys = [key for key, title in titles.items() if title]
    table = TextTable(
        tuple(titles[key] for key in keys),
        tuple(tuple(cells.get(key, "") for key in keys) for cells, _ in found),
        tuple(at for at, key in enumerate(keys) if key in ("metric", "arm", "drawn", "status")),
    )
    return replace(table, whiskers=whiskers, whisker_column=keys.index("drawn")) if is_drawn else table


def metrics_text(verdict: Verdict) -> str:
    """How to read the drawn lifts."""
    has_guards = any(metric.is_guard for metric in verdict.history.study.metrics)
    return (
        f"Each metric is drawn to its own scale, about a line at zero{'; a dashed line is a tolerance' * has_guards}."
    )


def planned_metrics_table(study: Study) -> TextTable:
    """What each metric is for, before there are results."""
    rows = [(_deciding_name(study), study.experiment.better.capitalize(), "Decides")]
    for each in study.metrics:
        role = f"Guard: may be worse by at most {figure(each.tolerance or 0)}" if each.is_guard else "Shown"
        rows.append((each.name, each.better.capitalize(), role))
    return TextTable(("Metric", "Better is", "Role"), tuple(rows), (0, 1, 2))


def _deciding_name(study: Study) -> str:
    export, units = study.export, Units.of(study)
    outcome = export.outcome if export and isinstance(export.outcome, str) else None
    name = "events" if outcome == ROWS else outcome or units.level_name.capitalize()
    name += f" of {study.experiment.unit}" if study.experiment.unit and not outcome else ""
    name += f" per {'event' if export.per == ROWS else export.per}" if export and export.per else ""
    return name + ", adjusted" * bool(export and export.before)


def _deciding_rows(verdict: Verdict) -> list[_Row]:
    units, name = verdict.history.units, _deciding_name(verdict.history.study)
    rows = []
    for lift, arm in zip(verdict.lifts, verdict.arms[1:], strict=True):
        shown = (lifted := own_interval(lift)) and lifted.times(units.shown_per_unit)
        first, own = (deciding_level(verdict, each) for each in (verdict.first_level, arm.mean))
        status = "Decides" + ": the winner" * (lift.arm == verdict.winner) + ". No figure yet" * (shown is None)
        text = interval_text(shown) + units.points if shown else ""
        rows.append({"first": first, "own": own, "lift": text, "status": status})
    return _finished(name, rows, verdict.lifts, units.sign, None)


def _metric_rows(metric: Metric, lifts: Sequence[Lift]) -> list[_Row]:
    rows = []
    for lift in lifts:
        shown = own_interval(lift)
        first, own = (level_text(each, shown) for each in lift.levels) if lift.levels else ("", "")
        guard = f"Guard {lift.status} (tolerance {figure(metric.tolerance or 0)})" if lift.status else ""
        status = ". ".join(filter(None, [guard, lift.reason])) or (_direction(metric.sign, shown) if shown else "")
        rows.append({"first": first, "own": own, "lift": interval_text(shown) if shown else "", "status": status})
    limit = None if metric.tolerance is None else -metric.sign * metric.tolerance
    return _finished(metric.name, rows, lifts, metric.sign, limit)


def _finished(
    name: str, rows: list[dict[str, str]], lifts: Sequence[Lift], sign: int, limit: float | None
) -> list[_Row]:
    """Add what all rows have."""
    found: list[_Row] = []
    for cells, lift, whisker in zip(rows, lifts, whiskers_of(lifts, sign, limit), strict=True):
        relative = f"{signed(100 * lift.relative.estimate)}%" if lift.relative else ""
        found.append((cells | {"metric": name, "arm": lift.arm, "relative": relative}, whisker))
    return found


def _direction(sign: int, lift: Interval) -> str:
    return {1: "Better", 0: "No clear change", -1: "Worse"}[side_of(sign, lift)]
