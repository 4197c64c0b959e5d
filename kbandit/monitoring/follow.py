"""The one loop that takes an experiment through its looks."""

from bisect import bisect_right
from dataclasses import replace
from typing import Literal

import numpy as np

from ..arrays import Floats
from ..policies.base import Policy
from ..policies.statistics import Decision, Statistics, Step
from ..study.amendments import Amendment, TakenLook
from ..study.model import Study
from .accrual import Accrual
from .clock import Clock, Look
from .history import History, best_arm
from .holds import Hold, Inspections
from .metrics import daily_edge, guard_holds, planned_edge
from .phases import Phase
from .rule import coin_key


def follow(study: Study, policy: Policy, clock: Clock) -> History:
    """Every decision that is due. It starts from the first, so that a correction anywhere is taken into account.

    The looks from before an amendment are not taken again: they stand as the amendment records them.
    """
    return _Follower(study, policy, clock).history()


class _Follower:
    def __init__(self, study: Study, policy: Policy, clock: Clock) -> None:
        self._study, self._policy, self._clock = study, policy, clock
        self._steps, self._looks, self._times = list[Step](), list[Look](), list[int]()
        self._accrual = Accrual(study, policy, clock, self._decision_at)
        self._inspections, self._holds = Inspections(study, clock, self._decision_at), list[Hold]()
        self._ahead: tuple[Look, Step, Look | None] | None = None
        self._is_withdrawn = np.isin(np.arange(len(study.arms)), study.withdrawn)

    def history(self) -> History:
        look, allocated = self._after_the_record()
        while look and look.is_due:
            self._take(look, allocated)
            if self._holds and look.forecast is not None:  # a held look on a calendar stays due
                break
            look, allocated = self._next()
        latest = self._accrual.at(self._clock.now(self._looks[-1]), self._steps[-1].known)
        found = History(
            self._study,
            self._policy,
            tuple(self._steps),
            latest,
            self._clock,
            tuple(self._looks),
            look.time if look else None,
        )
        if found.is_finished and found.deciding is None and not self._holds:
            self._holds = self._holds_at_the_end(found)
        if found.deciding is None and not any(hold.about for hold in self._holds):
            is_in = self._steps[-1].active[0] if found.winner is None else np.eye(len(self._study.arms))[found.winner]
            self._holds += self._broken_guards(self._clock.now(self._looks[-1]), is_in, daily_edge(self._study))
        return replace(found, holds=tuple(self._holds)).with_findings(self._accrual.phases, self._inspections)

    def _broken_guards(self, look: Look, is_in: Floats, edge: float) -> list[Hold]:
        arms = (1 + np.flatnonzero(is_in[1:])).tolist()
        return guard_holds(self._study, self._clock, look, self._accrual, arms, edge)

    def _decision_at(self, time: int) -> Decision | None:
        return self._steps[max(bisect_right(self._times, time) - 1, 0)].decision

    def _add(self, look: Look, step: Step) -> None:
        self._steps.append(step)
        self._looks.append(look)
        self._times.append(look.time)

    def _next(self) -> tuple[Look | None, Statistics]:
        look = self._after(self._looks[-1], self._steps[-1])
        return look, self._allocated_by(look)

    def _after(self, look: Look, step: Step) -> Look | None:
        """The checks on a look ask this before the loop does."""
        if not (self._ahead and self._ahead[0] is look and self._ahead[1] is step):
            self._ahead = look, step, self._clock.after(look, step, self._policy.bandit)
        return self._ahead[2]

    def _allocated_by(self, look: Look | None) -> Statistics:
        known, decision = self._steps[-1].known, self._steps[-1].decision
        if look is None or look.given is None:
            return known.after(decision, np.zeros(known.given.shape, np.int64)).but(batches=known.batches)
        return known.after(decision, look.given[None])

    # The looks that are not on the record

    def _take(self, look: Look, allocated: Statistics) -> None:
        before = self._steps[-1].decision if self._steps else None
        step = self._decided(look, self._accrual.at(look, allocated))
        if (
            before
            and step.decision
            and look.resumes is None
            and (later := self._clock.if_missed(look, before, step.decision))
        ):
            look, step = later, self._decided(later, self._accrual.at(later, allocated))
        self._holds = self._holds_on(look, step) if before and step.decision else self._holds
        if self._holds and before and step.decision:
            is_same = np.array_equal(before.active, allocated.active)
            shares = before.shares if is_same else allocated.active / allocated.active.sum()
            items = np.maximum(np.minimum(before.items, step.decision.items), 1)
            standing = replace(step.decision, shares=shares, active=allocated.active, items=items, path=allocated.path)
            step = Step(step.known, replace(standing, look="awaited"))
        self._add(look, step)

    def _decided(self, look: Look, known: Statistics) -> Step:
        if look.forecast is None and known.handed[0] >= known.items:
            return Step(known)
        decision = self._policy.decide(known, coin_key(self._study.coin_seed, len(self._steps)))
        if self._study.withdrawn:  # not every rule knows of arms that are out
            active = decision.active * known.active if (decision.active * known.active).any() else known.active
            shares = decision.shares * ~self._is_withdrawn
            shares = shares if (shares * active).any() else active
            decision = replace(decision, active=active, shares=shares / shares.sum())
        return Step(known, decision if look.resumes is not None else self._clock.as_acted_on(look, decision))

    def _holds_on(self, look: Look, step: Step) -> list[Hold]:
        decision, is_live, names_winner = step.decision, step.known.active[0] > 0, step.names_winner[0]
        assert decision
        is_look = decision.look == "taken" or names_winner
        if not is_look or np.count_nonzero(is_live) < 2 or not step.known.seen.any() or self._clock.is_kept(look):
            return []
        goes_on = not names_winner and decision.active.tolist() == step.known.active.tolist()
        if goes_on and self._is_overtaken(self._after(look, step)):
            return []

        def outcome(step: Step) -> tuple[list[float], int | None]:
            return step.active[0].tolist(), step.chosen

        def differs(times: set[int]) -> bool:
            known = Accrual(self._study, self._policy, self._clock.without(times), self._decision_at).at(
                look, step.known
            )
            return outcome(self._decided(look, known)) != outcome(step)

        losers = np.flatnonzero(step.known.active[0] > decision.active[0]).tolist()
        holds = self._inspections.of(look, is_live).holds(self._phases(look), losers, differs)
        # Once the first arm is gone, no later day could show a guard to be broken.
        if names_winner or 0 in losers:
            is_in = decision.active[0] if step.chosen is None else np.eye(len(is_live))[step.chosen]
            holds += self._broken_guards(look, is_in, planned_edge(self._study, self._policy))
        return holds

    @staticmethod
    def _is_overtaken(following: Look | None) -> bool:
        """Whether a look that says to go on need not be held, as the next is due and sees the same periods."""
        return bool(following and following.is_due and following.forecast is not None)

    def _holds_at_the_end(self, history: History) -> list[Hold]:
        """For a plan that names its winner only when all the results are in."""
        look, winner = self._clock.now(self._looks[-1]), history.winner

        def differs(times: set[int]) -> bool:
            accrual = Accrual(self._study, self._policy, self._clock.without(times), self._decision_at)
            return best_arm(replace(history, latest=accrual.at(look, history.latest))) != winner

        losers = [arm for arm in range(len(self._study.arms)) if arm != winner]
        return self._inspections.of(look, history.latest.active[0] > 0).holds(self._phases(look), losers, differs)

    def _phases(self, look: Look) -> list[Phase]:
        return self._accrual.phases.within(look.periods) if self._clock.is_late else []

    # The looks that amendments record

    def _after_the_record(self) -> tuple[Look | None, Statistics]:
        """Replays the recorded looks, and gives the next look with what has been given out by then."""
        amendments, clock, bandit = self._study.amendments, self._clock, self._policy.bandit
        records = [record for each in amendments for record in each.looks]
        if not records:
            return clock.first(), self._policy.start()
        for record in records:
            look, allocated = clock.first(), self._policy.start()
            if self._steps:
                look = clock.recorded(self._looks[-1], self._steps[-1], bandit, record.time, record.days_late)
                allocated = self._allocated_by(look)
                if clock.is_future(look.time):
                    return look, allocated
            if record.resumes is not None:
                allocated = self._policy.resumed(allocated, self._looked_at())
            decision = self._as_recorded(record)
            if record.resumes is not None or not self._steps:
                allocated = replace(allocated, active=np.maximum(decision.active, allocated.active * bool(self._steps)))
            self._add(
                replace(look, resumes=record.resumes, reason=record.reason),
                Step(self._accrual.at(look, allocated), decision),
            )
        replans = [(number, each) for number, each in enumerate(amendments) if each.resumes_at is not None]
        if not replans or replans[-1][0] in {record.resumes for record in records}:
            return self._next()
        number, amendment = replans[-1]
        last, time = self._looks[-1], max(amendment.resumes_at or 0, self._times[-1])
        look = replace(clock.recorded(last, self._steps[-1], bandit, time, time - last.planned), resumes=number)
        return look, self._resumed(self._allocated_by(look), amendment)

    def _as_recorded(self, record: TakenLook) -> Decision:
        arms = range(len(self._study.arms))
        shares = np.array([[*record.shares, *[0.0] * (len(arms) - len(record.shares))]])
        active = np.array([[arm < len(record.shares) and arm not in record.dropped for arm in arms]], float)
        path = None if record.path is None else np.array([record.path])
        look: Literal["taken", "none"] = "taken" if record.could_drop else "none"
        limits = record.limits or (-np.inf, np.inf)
        return Decision(np.array([record.items]), shares, active, record.place, look, path=path, limits=limits)

    def _looked_at(self) -> int:
        """The items that were out at the last look that could drop an arm."""
        return max(
            (int(step.known.handed[0]) for step in self._steps if step.decision and step.decision.look == "taken"),
            default=0,
        )

    def _resumed(self, allocated: Statistics, amendment: Amendment) -> Statistics:
        """With the arms that are in as the new plan takes over."""
        active, records = allocated.active[0].copy(), [look for each in self._study.amendments for look in each.looks]
        active[len(records[-1].shares) :] = 1
        known = self._policy.resumed(allocated, self._looked_at())
        if self._reopens(amendment):
            active = np.maximum(
                active, next(step.known.active[0] for step in self._steps[::-1] if step.known.active.sum() > 1)
            )
        if not (active := active * ~self._is_withdrawn).any():  # the winner is withdrawn
            active[np.argmin(self._is_withdrawn)] = 1
        return replace(known, active=active[None])

    def _reopens(self, amendment: Amendment) -> bool:
        """A decided test goes on only under a plan that is longer, and has a decision still to come."""
        if not (amendment.may_reopen and amendment.replaced and self._steps[-1].active.sum() == 1):
            return False
        sizes, is_longer = self._policy.bandit.sizes, self._study.items > amendment.items_before
        return bool(
            is_longer and (len(sizes) == 1 or sum(sizes[:-1]) > self._clock.items_by(amendment.resumes_at or 0))
        )
