"""A verdict's lifts as tables, sentences and headline figures."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..monitoring.stated_lifts import Interval, Lift
from ..monitoring.verdict import ArmFigures, Verdict
from ..monitoring.verdict_text import headline_lift
from ..words import figure, listed, rounded
from .tables.text_table import Headline, TextTable, Whisker

DRAWN = "Drawn"
_SMALLEST_SHOWN_P = 0.0001
_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
_CHANCE, _PLAIN = "Chance of being best", "Plain lift"


def lifts_table(verdict: Verdict, has_plain: bool = True) -> TextTable:
    """Every figure of each lift. Columns that no lift fills are left out."""
    units = verdict.history.units
    title = f"Lift over {units.arms[0]}{' (points)' * units.is_binary}"

    def row(lift: Lift) -> dict[str, str]:
        own = own_interval(lift)
        return {
            "Arm": lift.arm,
            title: signed(own.estimate * units.shown_per_unit) if own else "none",
            "95% interval": _ends(own.times(units.shown_per_unit)) if own else "",
            _PLAIN: _plain_cell(verdict, lift) * has_plain,
            "p-value": _p_value(lift),
            "Relative (%)": interval_text(lift.relative.times(100)) if lift.relative else "",
            _worth_title(verdict): interval_text(lift.worth) if lift.worth else "",
        }

    return TextTable.of([row(lift) for lift in verdict.lifts], "Arm")


def arms_table(verdict: Verdict) -> TextTable:
    """What the lifts rest on."""
    return TextTable.of([_arm_cells(verdict, arm) | {_CHANCE: _chance(arm)} for arm in verdict.arms], "Arm")


def result_table(verdict: Verdict, relative: bool = False, is_brief: bool = False) -> TextTable:
    """A row for each arm, the first too, with its lift drawn. With `relative`, that column has its interval.

    A brief one fits a page, and has no relative lifts or p-values.
    """
    units, lifts = verdict.history.units, (Lift(verdict.arms[0].name), *verdict.lifts)
    whiskers = whiskers_of(lifts, units.sign)

    def row(arm: ArmFigures, lift: Lift) -> dict[str, str]:
        own, share = own_interval(lift), lift.relative and lift.relative.times(100)
        return _arm_cells(verdict, arm) | {
            f"Lift{' in points' * units.is_binary} (95% interval)": interval_text(own.times(units.shown_per_unit))
            if own
            else "",
            DRAWN: " " * bool(own),
            _PLAIN: _plain_cell(verdict, lift),
            "Relative (%)": (interval_text(share) if relative else signed(share.estimate))
            if share and not is_brief
            else "",
            "p-value": _p_value(lift) * (not is_brief),
            _CHANCE: _chance(arm),
        }

    table = TextTable.of(list(map(row, verdict.arms, lifts)), "Arm", DRAWN)
    return replace(table, whiskers=whiskers, whisker_column=table.header.index(DRAWN)) if any(whiskers) else table


def whiskers_of(lifts: Sequence[Lift], sign: int, limit: float | None = None) -> tuple[Whisker | None, ...]:
    """One metric's lifts on one scale. `limit` is a guard's."""
    reach = max(abs(end or 0) for lift in lifts for end in (lift.low, lift.high, limit)) or 1

    def whisker(lift: Lift) -> Whisker | None:
        if not (own := own_interval(lift)):
            return None
        side = {"kept": 1, "unclear": 0, "broken": -1}[lift.status] if lift.status else side_of(sign, own)
        shown = own.times(1 / reach)
        return Whisker(shown.low, shown.estimate, shown.high, side, None if limit is None else limit / reach)

    return tuple(map(whisker, lifts))


def side_of(sign: int, lift: Interval) -> int:
    """1 if the whole interval is on the good side of zero, -1 if on the bad, and otherwise 0."""
    return sign * ((lift.low > 0) - (lift.high < 0))


def _arm_cells(verdict: Verdict, arm: ArmFigures) -> dict[str, str]:
    name = verdict.history.units.level_name.capitalize()
    return {
        "Arm": arm.name,
        verdict.history.units.item.title: f"{arm.items:,}",
        name: deciding_level(verdict, arm.mean),
    }


def deciding_level(verdict: Verdict, level: float | None) -> str:
    """An arm's rate or mean, to the digits of the lift that the answer is about."""
    units = verdict.history.units
    own = own_interval(headline_lift(units, verdict.history.winner, verdict.lifts))
    if level is None or own is None:
        return "" if level is None else units.level_text(level)
    return level_text(level * units.shown_per_unit, own.times(units.shown_per_unit)) + "%" * units.is_binary


def level_text(level: float, lift: Interval | None) -> str:
    """With as many digits as the lift's error allows."""
    widths = abs(level) / ((lift.high - lift.low) or math.inf) if lift else 1
    return short(level, min(max(2 + int(math.log10(max(widths, 1))), 3), 9))


def _chance(arm: ArmFigures) -> str:
    chance = arm.chance_best
    return "" if chance is None else "< 1%" if chance < 0.01 else "> 99%" if chance > 0.99 else f"{chance:.0%}"


def _p_value(lift: Lift) -> str:
    if lift.p_value is None:
        return ""
    return "< " * (lift.p_value < _SMALLEST_SHOWN_P) + figure(max(lift.p_value, _SMALLEST_SHOWN_P), 2)


def _worth_title(verdict: Verdict) -> str:
    currency = verdict.history.units.currency
    return f"Worth ({currency})" if currency else "Worth"


def _is_corrected(verdict: Verdict) -> bool:
    """Whether any estimate shows otherwise than its plain lift."""
    return any(signed(lift.estimate or 0) != signed(lift.plain or 0) for lift in verdict.lifts)


def _plain_cell(verdict: Verdict, lift: Lift) -> str:
    is_shown = lift.plain is not None and _is_corrected(verdict)
    return signed((lift.plain or 0) * verdict.history.units.shown_per_unit) * is_shown


def basis_text(verdict: Verdict) -> str:
    """The `arms_table` as a sentence, for where the metrics have the table."""
    item = verdict.history.units.item
    arms = [f"{item.counted(arm.items)} on “{arm.name}”" for arm in verdict.arms if arm.mean is not None]
    best = max(verdict.arms, key=lambda arm: arm.chance_best or 0)
    chance = f" The chance that “{best.name}” is best is {_chance(best)}." * (best.chance_best is not None)
    return f"The figures rest on {listed(arms, 6)}.{chance}" if arms else ""


def uncounted_text(verdict: Verdict) -> str:
    """Why the winner has fewer items here than in the log, if it has."""
    history = verdict.history
    logged = sum(row.items for row in history.study.log if row.arm == verdict.winner)
    is_short = history.deciding and logged > verdict.arms[history.winner or 0].items
    return f"{history.units.item.title} after the decision are not counted." * bool(is_short)


def runner_up_text(verdict: Verdict) -> str:
    """The winner against the best of the others, unless that is one of the lifts over the first arm."""
    lift, units = verdict.runner_up, verdict.history.units
    if not (lift and (own := own_interval(lift))):
        return ""
    if verdict.arms[0].name in (lift.arm, lift.over):
        return f"The runner-up is “{lift.over}”."
    shown = own.times(units.shown_per_unit)
    return (
        f"Over the runner-up, “{lift.over}”, the lift of “{lift.arm}” is {signed(shown.estimate)}{units.points} "
        f"({_ends(shown)}){'' if side_of(1, own) else ', so either may be the better'}."
    )


def plain_lead_text(verdict: Verdict) -> str:
    """Why the lifts are not the plain differences of the arms' levels, where they are not."""
    history, units, said = verdict.history, verdict.history.units, []
    lift = headline_lift(units, history.winner, verdict.lifts)
    if lift.plain is not None and _is_corrected(verdict):
        why = "The lift allows for stopping on a lead, which tends to overstate it"
        if len(verdict.arms) > 2:
            why = f"Each lift draws on all {len(verdict.arms)} arms, and allows for luck in how they ranked"
        plain = f": the plain lift of “{lift.arm}” is {_plain_cell(verdict, lift)}{units.points}"
        said.append(f"{why}{plain * bool(verdict.metrics)}.")  # the table of metrics has no column for it
    first = verdict.first_level or 0
    if any(
        abs(arm.mean - first - each.plain) > 0.02 * ((each.high or 0) - (each.low or 0))
        for arm, each in zip(verdict.arms[1:], verdict.lifts, strict=True)
        if arm.mean is not None and each.plain is not None
    ):
        periods = "days" if history.dates else "batches"
        said.append(f"Arms are compared within the {periods} that both ran, not by their overall {units.level_name}s.")
    return " ".join(filter(None, [*said, _went_on_text(verdict)]))


def _went_on_text(verdict: Verdict) -> str:
    """The arms that raced on once the first was out. Without their later results, the winner can seem to trail."""
    units, known = verdict.history.units, verdict.history.as_decided().latest
    counts, levels = (known.seen[0] * known.items).round(), units.levels(known.mean[0])
    later = [
        f"“{arm.name}” {deciding_level(verdict, float(level))} over {units.item.counted(int(count))}"
        for arm, count, level in zip(verdict.arms[1:], counts[1:], levels[1:], strict=True)
        if count > max(arm.items, verdict.arms[0].items)
    ]
    if len(later) < 2:
        return ""
    return f"The {units.level_name}s shown end where {units.arms[0]} was dropped. Others went on: {listed(later, 3)}."


def assumptions_text(verdict: Verdict) -> str:
    """What the intervals promise, and what the chances suppose."""
    said = []
    if sum(lift.estimate is not None for lift in verdict.lifts) > 1:
        said.append(f"The intervals over {verdict.history.units.arms[0]} hold together 19 times in 20.")
        if wide := [f"“{lift.arm}”" for lift in verdict.lifts if lift.method == "always-valid"]:
            which = "They are" if len(wide) == len(verdict.lifts) else f"For {listed(wide, 4)} they are"
            said.append(f"{which} made to hold under any rule, which is wider.")
    if any(arm.chance_best is not None for arm in verdict.arms):
        said.append(
            "Chances of being best suppose that, beforehand, a huge lift was as likely as none. They need no "
            "allowance for stopping, so can be surer than the p-value."
        )
    return " ".join(said)


def holdback_text(verdict: Verdict) -> str:
    """The winner against the holdback since the decision, if there is one."""
    lift, units = verdict.holdback, verdict.history.units
    if not (lift and (own := own_interval(lift))):
        return (lift and lift.reason) or ""
    shown = own.times(units.shown_per_unit)
    return (
        f"Since the decision, the lift of “{lift.arm}” over the holdback of {units.arms[0]} is "
        f"{signed(shown.estimate)}{' points' * units.is_binary}, with a 95% interval of {_ends(shown)}. That is a "
        "separate check, and no part of the verdict."
    )


def gap_reasons(verdict: Verdict) -> list[str]:
    """Why lifts have no figure, where the answer does not already say."""
    told = headline_lift(verdict.history.units, verdict.history.winner, verdict.lifts).reason
    return [reason for reason in dict.fromkeys(lift.reason for lift in verdict.lifts) if reason and reason != told]


def worth_text(verdict: Verdict) -> str:
    """What the money column is for, if there is one."""
    units = verdict.history.units
    over = f"the roll-out's {units.rollout:,}" if units.rollout else f"{units.items:,} more"
    cost = ", before what the change costs" * bool(units.worthwhile)
    return f"Worth is the gain over {over} {units.item.many}{cost}." * any(lift.worth for lift in verdict.lifts)


def verdict_headlines(verdict: Verdict) -> list[Headline]:
    """The winner, and the lift of the winner or else of the best challenger."""
    units = verdict.history.units
    found = [
        Headline(
            "Winner",
            verdict.winner or ("Held" if verdict.holds else "None yet"),
            _course(verdict),
            "The arm that the plan rolls out. It is the best bet, whether or not its interval excludes zero.",
        )
    ]
    lift = headline_lift(units, verdict.history.winner, verdict.lifts)
    if own := own_interval(lift):
        meaning = "The figures allow for the stopping rule and for drift, and among many arms for the winner's luck."
        absolute = "points" if units.is_binary else units.difference_unit
        for title, interval, sign, unit, more in (
            (f"Lift of “{lift.arm}”", own.times(units.shown_per_unit), "", absolute, ""),
            ("Relative lift", lift.relative and lift.relative.times(100), "%", "", ""),
            ("Worth", lift.worth, "", units.currency, worth_text(verdict)),
        ):
            if interval:
                shown, detail = signed(interval.estimate) + sign, f"95% interval: {_ends(interval, sign)}"
                title += ", interim" * verdict.interim
                found.append(Headline(title, shown, detail, f"{meaning} {more}".strip(), unit))
    return found


def _course(verdict: Verdict) -> str:
    if any(each.after_results for each in verdict.amendments):
        return f"{'Interim. ' * verdict.interim}Amended after results had been seen."
    if verdict.interim:
        return "All figures are interim."
    return "The plan was followed." if verdict.followed else "With departures from the plan."


def own_interval(lift: Lift) -> Interval | None:
    return None if lift.estimate is None else Interval(lift.estimate, lift.low or 0, lift.high or 0)


def signed(value: float) -> str:
    return "+" * (value > 0) + short(value, 3 if abs(value) >= 100 else 2)


def short(value: float, digits: int) -> str:
    """To so many digits, and from ten million up with a letter for the zeros."""
    value = rounded(value, digits)
    size, letter = next((each for each in _LARGE if 1e15 > abs(value) >= max(each[0], 1e7)), (1, ""))
    return figure(value / size, digits) + letter


def _ends(interval: Interval, sign: str = "") -> str:
    return f"{signed(interval.low)}{sign} to {signed(interval.high)}{sign}"


def interval_text(interval: Interval) -> str:
    return f"{signed(interval.estimate)} ({_ends(interval)})"
