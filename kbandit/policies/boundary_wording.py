"""A rule that drops arms, and its decisions, in words."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..study.units import Units
from ..words import counted, figure, in_column, listed, percent
from .boundaries import BoundaryPolicy
from .description import MOST_LISTED, Boundary, Rule
from .statistics import Decision, Statistics


@dataclass(frozen=True)
class Wording:
    """What the rule says of itself and of its decisions, in the user's units."""

    policy: BoundaryPolicy
    units: Units

    @property
    def _added(self) -> float:
        """The worthwhile lift that two arms' margins include, as shown. More arms' margins are net of it."""
        return self.units.worthwhile * self.units.shown_per_unit * (self.policy.bandit.arms == 2)

    @property
    def _is_even(self) -> bool:
        """Whether one margin serves every arm."""
        return self.policy.shifts is None and not self._added

    def explain(self, known: Statistics, decision: Decision) -> str:
        """Why the batch goes where it does."""
        policy, units = self.policy, self.units
        chosen = listed([name for name, active in zip(units.arms, decision.active[0], strict=True) if active])
        held = decision.shares[0, 0] * (not decision.active[0, 0])
        kept = f", but for the {percent(held)} that {units.arms[0]} keeps until the experiment ends" * bool(held)
        if known.active.sum() == 1:
            return f"The test is over: all the rest goes to {chosen}{kept}."
        evenly = " evenly" * bool(np.ptp(decision.shares[0, decision.active[0] > 0]) < 1e-6)
        outcome = f"all the rest goes to {chosen}" if decision.is_final[0] else f"{chosen} share the batch{evenly}"
        found, (lower, upper) = self._lead(known, decision.is_final[0]), policy.limits(known, decision)
        if found is None:
            if decision.look == "awaited":
                return f"{policy.no_look_text(known, decision, units)}, so {outcome}."
            return f"There is nothing to compare yet, so {outcome}."
        end = f"so {outcome}{kept}.{policy.known_arm_text(units)}"
        if np.isinf(upper):
            return f"{found[0]}. {policy.no_look_text(known, decision, units)}, {end}"
        margin = f"{figure(upper * found[1])}{' points' * units.is_binary} ({figure(upper)} standard errors)"
        rule = f"a lead over {margin} decides" if upper else "this is the last look"
        if units.worthwhile and upper:
            rule = f"{figure(upper)} standard errors either way decide"
        if not upper and decision.is_final[0] and (policy.standing(known).gaps[known.active[0] > 0] == 0).sum() > 1:
            rule += ", at which a coin settles a tie"
        return f"{found[0]}, and {rule if lower == -upper else self._uneven(lower, upper)}, {end}"

    def progress(self, known: Statistics, decision: Decision) -> str:
        """How things stand between two looks."""
        if decision.is_final[0]:
            return self.explain(replace(known, active=decision.active), decision)
        if (found := self._lead(replace(known, active=decision.active))) is None:
            return "No outcomes count yet."
        coming = self.policy.planned_limits[:, decision.place + 1 :].T
        if not len(coming := coming[np.isfinite(coming[:, 0])]):
            return f"So far {found[0]}."
        lower, upper = coming[0]
        rule = f"{figure(upper) if upper else 'any lead'} decides" if lower == -upper else self._uneven(lower, upper)
        return f"So far {found[0]}; at the next look, {rule}."

    def rule(self, name: str) -> Rule:
        """The whole plan."""
        policy, units = self.policy, self.units
        sizes, level, is_pair = policy.bandit.sizes, units.level_name, policy.bandit.arms == 2
        limits, points = policy.planned_limits, " points" * (units.is_binary and is_pair)
        lower, upper = self._margins if is_pair else limits

        written = in_column(np.append(lower[1:], upper[1:]))

        def margin(leads: Floats, zero: str = "any lead") -> str:
            steps = [
                f"{written(leads[batch]) + points if leads[batch] else zero} {units.look_text(sizes, batch)}"
                for batch in np.flatnonzero(policy.looks).tolist()
            ]
            return f": {listed(steps)}" if 0 < len(steps) <= MOST_LISTED else ", which the plan's table gives"

        first, last = units.arms[0], units.arms[-1]
        if self._is_even:
            rule = f"Roll out an arm as soon as its {level} leads by more than the margin{margin(upper)}."
            if not is_pair:
                rule = (
                    f"At each look, drop any arm whose {level} trails the leader's by more than a number of standard "
                    f"errors of their difference{margin(upper)}."
                )
        elif is_pair:
            rule = (
                f"Roll out {last} as soon as its lead over {first} is above the upper margin{margin(upper)}. Keep "
                f"{first} as soon as that lead is below the lower margin{margin(lower, '0')}."
            )
        else:
            rule = (
                f"At each look, give {first} a head start, in standard errors of its difference from the best of the "
                f"others{margin((upper + lower) / 2, 'none')}. Then drop any arm that trails the "
                f"leader by more than a number of standard errors{margin((upper - lower) / 2)}."
            )
        unlisted = "" if is_pair else f"Split {self.split()}{self._among}. "
        if not is_pair:  # the table of uneven margins does not show the head start, so that rule is kept whole
            unlisted += "Drop any arm that trails the leader by the table's standard errors." if self._is_even else rule
        lows, highs = (tuple(None if np.isnan(each) else each for each in line[1:].tolist()) for line in limits)
        return Rule(
            sizes,
            name,
            f"{self._start} {rule}",
            boundary=highs,
            lower_boundary=None if policy.shifts is None else lows,
            includes_worthwhile=is_pair,
            beside_table=unlisted,
        ).with_more(self._basis * is_pair + self._holdback + policy.known_arm_text(units))

    def lone_test(self, name: str) -> Rule:
        """The plan with one look."""
        policy, units = self.policy, self.units
        (test, rest), level = policy.bandit.sizes, units.level_name
        length, steps = (
            f"on {units.item.counted(test)}",
            f"Split the first {units.item.counted(test)} {self.split()}. Then give the other {rest:,} to",
        )
        if timetable := units.timetable:
            day = timetable.days_of(policy.bandit.sizes)[1]
            length = f"of {counted(day, 'day')}"
            steps = f"Split {self.split()} from {timetable.text(0)}. On {timetable.text(day)}, roll out"
        choice = f"the arm with the best {level}; a coin settles a tie"
        if not self._is_even:
            lead = f"{figure(self._margins[1, 1])}{units.points}"
            if policy.shifts is not None:
                lead += (
                    f" ({figure(policy.shifts[1])} standard errors{' over the worthwhile lift' * bool(self._added)})"
                )
            rival = units.arms[1] if len(units.arms) == 2 else "the best of the others"
            choice = f"{rival} if its lead over {units.arms[0]} is above {lead}; otherwise keep {units.arms[0]}"
        return Rule(
            policy.bandit.sizes,
            f"{name} {length}, then a roll-out",
            f"{steps} {choice}.",
            test_items=test,
            includes_worthwhile=bool(self._added),
            beside_table=None if len(units.arms) > 2 else "A coin settles a tie." if self._is_even else self._basis,
        ).with_more(self._holdback + policy.known_arm_text(units))

    def boundary(self) -> Boundary:
        """The margins for the plan's table and chart."""
        units, (lower, upper), errors = self.units, self._margins[:, 1:], self.policy.planned_limits[:, 1:]
        unit, label = " (points)" * units.is_binary, f"Lead ({units.difference_unit})"
        score, written = in_column(errors.ravel()), in_column(np.append(lower, upper))
        lows, highs = (["" if np.isnan(each) else score(each) for each in line] for line in errors)

        def cells(margins: Floats, side: str, zero: str) -> list[str]:
            return ["no look" if np.isnan(each) else f"{side} {written(each)}" if each else zero for each in margins]

        if self._is_even:
            title = f"Lead that {'decides' if len(units.arms) == 2 else 'drops any arm'}{unit}"
            columns = {title: cells(upper, "over", "any lead"), "Standard errors": highs}
            return Boundary("The lead that decides", label, {"": upper}, columns)
        first, is_pair = units.arms[0], len(units.arms) == 2
        names = (f"Roll out {units.arms[1]}", f"Keep {first}") if is_pair else (f"Drop {first}", "Drop the other arm")
        columns = {
            f"{names[0]}: lead{unit}": cells(upper, "over", "over 0"),
            f"{names[1]}: lead{unit}": cells(lower, "under", "under 0"),
            "Standard errors": [
                f"±{high}" if low == f"−{high}" else low and f"{high} / {low}"
                for low, high in zip(lows, highs, strict=True)
            ],
        }
        return Boundary(f"The lead over {first} that decides", label, {names[0]: upper, names[1]: lower}, columns)

    def _uneven(self, lower: float, upper: float) -> str:
        first, rival = self.units.arms[0], self.units.arms[1] if len(self.units.arms) == 2 else "another arm"
        replaces = f"{rival} replaces {first} with a lead above {figure(upper)} standard errors"
        replaces += " over the worthwhile lift" * bool(self.units.worthwhile)
        return replaces + (f" and is dropped below {figure(lower)}" if lower < upper else " and is otherwise dropped")

    def _lead(self, known: Statistics, is_final: bool = False) -> tuple[str, float] | None:
        """The leader's lead in words, and its standard error as shown.

        It is over the arm that is furthest behind or, if the decision `is_final`, over the nearest, which settled it.
        """
        standing, units = self.policy.standing(known), self.units
        rivals = (known.active[0] > 0) & np.isfinite(standing.errors) & (np.arange(len(units.arms)) != standing.leader)
        if not rivals.any():
            return None
        leads = standing.gaps / np.maximum(standing.errors, 1e-300)
        rival = int(np.where(rivals, -leads if is_final else leads, -np.inf).argmax())
        gap, error = float(standing.gaps[rival]), float(standing.errors[rival])
        return units.lead_text(standing.leader, rival, gap, error), error * units.difference * units.shown_per_unit

    @property
    def _margins(self) -> Floats:
        """The planned limits as leads: for the two noisiest arms while all are in."""
        policy = self.policy
        seen = np.where(policy.looks, policy.timeline.looks, np.nan)
        shown = self.units.difference * self.units.shown_per_unit
        return policy.planned_limits * np.sqrt(policy.noisiest_pair.variance / seen) * shown + self._added

    def split(self, evenly: str = "evenly") -> str:
        """How a batch is shared while all arms are in."""
        shares = self.policy.first_shares
        if shares[0] > shares[1]:
            return f"with {percent(shares[0])} for {self.units.arms[0]} and {percent(shares[1])} for each other arm"
        return "50/50" if len(shares) == 2 and self.units.timetable else evenly

    @property
    def _among(self) -> str:
        shares = self.policy.first_shares
        return (", and in those proportions" * bool(np.ptp(shares)) + " among the arms still in") * (len(shares) > 2)

    @property
    def _basis(self) -> str:
        basis = "rate" if self.units.is_binary else "variances"
        start = f" Those count from the worthwhile lift, {self.units.worthwhile_text}." * bool(self._added)
        return f" Margins are for the planned sizes and {basis}; the table's standard errors hold for any.{start}"

    @property
    def _start(self) -> str:
        units, among = self.units, self._among
        if units.timetable:
            return f"Split {self.split()}{among}{',' * bool(among)} from {units.timetable.text(0)}."
        return f"{units.schedule_text(self.policy.bandit.sizes)} Split each batch {self.split()}{among}."

    @property
    def _holdback(self) -> str:
        share = self.policy.control_share
        return f" If {self.units.arms[0]} loses, it keeps {percent(share)} until the experiment ends." * bool(share)
