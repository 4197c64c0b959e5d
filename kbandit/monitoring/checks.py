"""What in a log should worry the analyst. Each kind of note is given once, however many batches it is about."""

import math
from itertools import compress
from statistics import NormalDist

import numpy as np

from ..arrays import Counts, Floats, Mask
from ..moments import Moments
from ..notes import Note, Option
from ..observations import Observations
from ..solvers.probits import probit
from ..study.calendar import WEEK
from ..study.limits import DAYS
from ..words import figure, listed, percent, split_text
from .clock import Clock
from .history import History
from .phases import Phase
from .scatter import FEWEST_DAYS, MADE_UP, residuals

_SURPRISE = 0.001  # the p-value below which chance is ruled out
_SURPRISING_CHI_SQUARE = 10.83  # the same, at one degree of freedom
_FAR_RATIO = 2.0  # of variances: the loss then moves by a fifth or more
_NEAR_SIZE = 1.25  # batches within this factor of a size are taken to be meant as that size
_USUAL_RISK = 0.05  # of a wrong winner, as an example to scale
_MISMATCHES = {
    "sample-ratio": "Sample-ratio mismatch {how}. The advice uses what really happened.",
    "dropped-arm-served": (
        "A dropped arm still got {items} {how}. The decision stands; the stated loss leaves out their cost."
    ),
}
"""Before the final decision, and after it."""


def departures_of(history: History) -> list[Note]:
    """The gravest first. On a calendar they are about the days that count by now."""
    clock = history.clock
    assert clock
    log = clock.observations.whole()
    if history.dates:
        log = log[: history.dates.on(history.dates.today).periods]
    if not len(log):
        return _kept_decisions(history)
    phases = history.phases.within(len(log)) if clock.is_late else []
    # Late outcomes belong to no one day's items, so only whole phases show their spread.
    strata = Moments.stack([each.periods.outcomes.sum() for each in phases]) if phases else log.outcomes
    return [
        *_kept_decisions(history),
        *_late_looks(history),
        *_running_totals(history, log, clock.planned_items(log.times, history.policy.bandit)),
        *([] if history.dates else _missing_totals(history, clock, log)),
        *_splits(history, clock, log),
        *_carried_over(history, clock, phases),
        *_traffic(history, log),
        *_spreads(history, strata),
        *_baseline(history, log.outcomes.sum()[0]),
        *_excess(history),
    ]


def _kept_decisions(history: History) -> list[Note]:
    text = (
        "The decision of {day} ({split}) stands, as it was acted on; the results as since restated would have led to "
        "another. To follow them, delete it from [[decisions]]."
    )
    timetable = history.dates and history.dates.timetable
    return [
        Note("kept-decision", text, day=timetable.text(timetable.day_of(each.date)), split=split_text(each.shares))
        for each in history.study.decisions
        if timetable and each.shares
    ]


def _late_looks(history: History) -> list[Note]:
    text = "The look of {due} was missed and the split stood, so it was taken on {day}, on all the results by then."
    clock, dates = history.clock, history.dates
    amended = [dates.timetable.day_of(each.date) for each in history.study.amendments if dates]
    # A look that waited for an amendment was held, not missed.
    late = [each for each in history.looks if each.days_late and each.resumes is None and each.time not in amended]
    return [
        Note("missed-look", text, due=clock.named([each.planned]), day=clock.named([each.time]))
        for each in late
        if clock
    ]


def _carried_over(history: History, clock: Clock, phases: list[Phase]) -> list[Note]:
    compared = [each for each in phases if np.count_nonzero(each.periods.given.sum(axis=0)) > 1]
    counted, notes = [each for each in compared if each.counts], []
    if counted[1:]:
        text = (
            "The split changed {when}. The arms are compared within each run of one split, but late outcomes that are "
            "carried over from one can tilt the next, against the arm that had the smaller share."
        )
        when = f"{clock.preposition} {clock.named(each.periods.times[0] for each in counted[1:])}"
        notes.append(Note("carried-over", text, when=when))
    if parted := [time for each in compared if not each.counts for time in each.periods.times]:
        text = (
            "{which} left out of the comparison: the arms had parted from the advised split, so late outcomes of "
            "earlier {items} would tilt it. If each row holds only the outcomes of its own {items}, set by_exposure."
        )
        which = clock.named(parted, ("is", "are"), capital=True)
        notes.append(Note("parted", text, which=which, items=history.units.item.many))
    return notes


def variance_notes(history: History) -> list[Note]:
    """Where an amount's variance comes from, if the results give none or the rule does not use theirs."""
    known = history.latest if history.deciding is None else history.steps[history.deciding].known
    if history.units.is_binary or not known.strata:
        return []
    if known.strata.is_observed[known.seen[0] > 0].all():
        return _unused_variances(history) if known.seen.any() else []
    if scatter := known.strata.scatter:
        text = (
            "The results give no variance, so it is estimated from the scatter of their {days} days, as {ratio} times "
            "the planned one. The margins and intervals allow for so few days."
        )
        return [Note("scatter", text, days=scatter.days, ratio=figure(scatter.ratio, 2))]
    text = (
        "The results give no variance to go by, so the planned one is used. If it is wrong, so are the margins and "
        "intervals. Give a variance column, or results by day for {days} days or more."
    )
    return [Note("planned-variance", text, days=FEWEST_DAYS)]


def _unused_variances(history: History) -> list[Note]:
    traits, learning = history.policy.traits, history.latest.learning
    if not traits.ignores_variances or learning in ("items", "opening"):
        return []
    text = "This rule does not use the variances in the results: it goes by {source}.{mend}"
    source = "the scatter of the batch totals" if learning == "batches" else "the plan alone"
    is_learnable = traits.one_armed and traits.one_armed.lowest_variance < 1 and not traits.one_armed.from_items
    mend = ' In a new plan, a Bayes or minimax rule can learn from them, with variance_from = "items".'
    return [Note("unused-variances", text, source=source, mend=mend * bool(is_learnable))]


def _excess(history: History) -> list[Note]:
    handed, planned = int(history.latest.handed[0]), history.latest.items
    text = "The log holds {handed:,} {items}, more than the {planned:,} that were planned."
    note = Note("too-many-items", text, handed=handed, planned=planned, items=history.units.item.many)
    return [note] if handed > planned else []


def _traffic(history: History, log: Observations) -> list[Note]:
    """A worst case inside the range grows as the root of the items, and one at its edge as the items."""
    forecast = history.dates.counted_forecast() if history.dates else 0
    pace, plan = (int(log.given.sum()) / forecast if forecast else 0) or 1.0, history.study.plan
    if 1 / _NEAR_SIZE < pace < _NEAR_SIZE:
        return []
    factors = [pace**0.5, pace] if pace > 1 else [pace**0.5]
    loss = " to ".join(figure(factor, 2) for factor in factors) + " times the stated one"
    if plan and plan.worst_loss:
        stated, units = plan.worst_loss, history.units
        loss = " to ".join(figure(factor * stated * units.worth, 2) for factor in factors)
        loss += f", not the stated {units.loss_figure(stated)}"
    text = (
        "Traffic is {pace} of the forecast. The dates stay and the margins follow the {items} really seen, but if "
        "this goes on the expected loss at worst is {loss}.{less}"
    )
    less = _shortfall(history, pace) if pace < 1 else ""
    loss = "up to " * (pace < 1) + loss
    return [Note("traffic", text, pace=percent(pace, 2), loss=loss, less=less, items=history.units.item.many)]


def _shortfall(history: History, pace: float) -> str:
    """What fewer items than were first planned cost. Standard errors grow as one over their root."""
    study, share = history.study, pace * history.study.items / history.study.first_plan[0]
    raised = " The lead that replaces the first arm is raised, to keep the harm guardrail." * bool(history.latest.harm)
    if share * _NEAR_SIZE > 1 or not study.calendar:
        return f" The longer test makes up the {history.units.item.many} that were first planned." + raised
    text = (
        " That is less only as it is over fewer {items}: each loses up to {factor} times as much, and a wrong "
        "winner is likelier, about {chance} where the plan risked {planned}.{raised}{offer}"
    )
    days, step = study.calendar.days / share, 1 if study.calendar.days % WEEK else WEEK
    longer = Option("days", str(min(math.ceil(days / step - 0.1) * step, DAYS)))
    offer = Note(
        "lengthen", " A test of {days} days would restore both (amend {option}).", days=longer.value, option=longer
    )
    return Note(
        "shortfall",
        text,
        items=history.units.item.many,
        factor=figure(share**-0.5, 2),
        chance=percent(NormalDist().cdf(probit(_USUAL_RISK) * share**0.5), 2),
        planned=percent(_USUAL_RISK),
        raised=raised,
        offer=offer if history.winner is None else "",
    )


def _running_totals(history: History, log: Observations, planned: Counts) -> list[Note]:
    """Items that only ever rise, by steps that fit the plan or steady traffic where the rows themselves do not."""
    items, totals = log.given, log.outcomes.total
    sizes, planned = items.sum(axis=1), np.maximum(planned, 1)
    steps = np.diff(sizes, prepend=0)
    if len(log) < 2 or (np.diff(items, axis=0) < 0).any() or not steps.all():
        return []
    if history.units.is_binary and (np.diff(totals, axis=0) < -0.5).any():
        return []

    def fits(found: Counts, meant: Counts) -> bool:
        return bool(np.abs(np.log(found / meant)).max() < math.log(_NEAR_SIZE))

    # Steady steps are allowed twice the slack, as traffic swings over a week.
    is_steady = len(log) > 2 and steps.max() < _NEAR_SIZE**4 * steps.min()
    if fits(sizes, planned) or not (fits(steps, planned) or is_steady):
        return []
    text = (
        "These rows look like running totals: each has all the {items} of the one before, and more. If they are "
        "cumulative, this advice is wrong; give each batch's own figures, or read a daily export as running totals."
    )
    return [Note("running-totals", text, items=history.units.item.many)]


def _missing_totals(history: History, clock: Clock, log: Observations) -> list[Note]:
    """Of batches before the last whose outcomes should all be in by now."""
    bandit, ends = history.policy.bandit, np.cumsum(log.given.sum(axis=1))
    is_due = (ends <= bandit.world.seen(ends[-1])) & (ends < ends[-1])
    is_lacking = (log.outcomes.count < log.given) & is_due[:, None] & (np.array(bandit.variances) > 0)
    if not is_lacking.any():
        return []
    names = listed([history.units.arms[arm] for arm in np.flatnonzero(is_lacking.any(axis=0))])
    which = clock.named(log.times[is_lacking.any(axis=1)], ("lacks its total", "lack their totals"), capital=True)
    text = "{which} for {names}. The advice does without those outcomes while they are missing."
    return [Note("missing-totals", text, which=which, names=names)]


def _splits(history: History, clock: Clock, log: Observations) -> list[Note]:
    """A sample-ratio check against the split that was advised, however uneven that was."""
    if history.dates:  # a day on or after a look that is still waiting has no advice to be held to
        log = log[: log.before(history.dates.today if history.upcoming is None else history.upcoming)]
    advised = [(place, each) for place, time in enumerate(log.times.tolist()) if (each := history.decision_at(time))]
    if not advised:
        return []
    is_odd = _are_mismatches(
        log.given[[place for place, _ in advised]], np.array([each.shares[0] for _, each in advised])
    )
    odd = [(log.times[place], log.given[place], each) for place, each in compress(advised, is_odd)]
    notes = []
    for is_final, (code, text) in enumerate(_MISMATCHES.items()):
        if found := [each for each in odd if each[2].is_final[0] == is_final]:
            real, planned = (
                " / ".join(percent(round(share, 3)) for share in shares / shares.sum())
                for shares in (found[0][1], found[0][2].shares[0])
            )
            when = f"{clock.preposition} {clock.named(time for time, _, _ in found)}"
            it = "it" if len(found) == 1 else "in the first of them it"
            how = f"{when}: {it} was split {real}, not {planned} as advised"
            notes.append(Note(code, text, how=how, items=history.units.item.many))
    return notes


def _are_mismatches(items: Counts, shares: Floats) -> Mask:
    """[period] from [period, arm]"""
    expected = shares * items.sum(axis=1, keepdims=True)
    excess = np.maximum(np.abs(items - expected) - 1, 0)  # rounding to whole items is no mismatch
    statistics = (excess**2 / np.maximum(expected, 1)).sum(axis=1)
    if not (is_far := statistics >= _SURPRISING_CHI_SQUARE).any():
        return is_far  # which spares most logs the slow import
    from scipy.special import chdtrc

    return is_far & (chdtrc(np.maximum(np.count_nonzero(expected, axis=1) - 1, 1), statistics) < _SURPRISE)


def _spreads(history: History, outcomes: Moments) -> list[Note]:
    counts, means, squares = outcomes.count.T, outcomes.mean.T, outcomes.squares.T
    study, far = history.study, []
    deviations, free = residuals(
        counts, means, history.policy.spreads**2 if history.policy.traits.is_drift_proof else None
    )
    for arm, count, residual, left, within in zip(study.arms, counts, deviations, free, squares, strict=True):
        low, high = study.variance_range(arm)
        if not (high and count.sum() > 1):
            continue
        known, between = ~np.isnan(within) & (count > 0), left > 1e-9
        freedom = max(between.sum() - 1, 0) + (count[known] - 1).sum()
        estimate = ((count * residual**2)[between] @ (1 / left[between]) + within[known].sum()) / max(freedom, 1)
        planned = min(max(estimate, low), high)
        if study.experiment.is_binary:  # it is the rarer events that carry the evidence
            freedom = 2 * count.sum() * planned
        # The likelihood ratio spares most logs the slow import.
        ratio = max(estimate / planned, 1e-300)
        is_surprising = ratio > MADE_UP and freedom * (ratio - 1 - math.log(ratio)) > _SURPRISING_CHI_SQUARE / 2
        if is_surprising and not 1 / _FAR_RATIO <= ratio <= _FAR_RATIO:
            from scipy.special import chdtr

            if abs(chdtr(max(freedom, 1), freedom * estimate / planned) - 0.5) > (1 - _SURPRISE) / 2:
                far.append((f"“{arm.name}”", f"{figure(estimate)} against {figure(planned)}"))
    if not far:
        return []
    names, variances = map(listed, zip(*far, strict=True))
    text = (
        "The spread of {names} is far from the planned one: a variance of {variances}. The stated worst case may not "
        "hold; plan again with the new figure."
    )
    return [Note("spread", text, names=names, variances=variances)]


def _baseline(history: History, first: Moments) -> list[Note]:
    """No rule looks at a known arm's outcomes, so this is the only place where they can speak."""
    study, units, items = history.study, history.units, float(first.count)
    if not ((known := study.arms[0]).is_known and items):
        return []
    variance = study.planned_variance(known) * (1 / items + 1 / (known.known_from or np.inf))
    if (float(first.mean) - units.baseline) ** 2 < _SURPRISING_CHI_SQUARE * variance:
        return []
    shown, baseline = map(units.level_text, (float(first.mean), units.baseline))
    text = "{arm} is running at {level}, not at its baseline of {baseline}, on which the advice rests. Plan again."
    return [Note("baseline", text, arm=units.arms[0], level=shown, baseline=baseline)]


def mailing_notes(history: History) -> list[Note]:
    """Where a mailing's arms are not compared within each batch alone."""
    study = history.study
    if not (study.export and study.export.is_mailing and history.latest.batches > 1):
        return []
    if history.policy.traits.is_drift_proof and not study.experiment.stable:
        return []
    text = (
        "Older batches have had longer to respond, and this plan compares across batches, which favours the arms that "
        "were sent early. Export only the events within a fixed time of each batch's sending."
    )
    return [Note("older-batches", text)]
