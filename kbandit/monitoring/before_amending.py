"""What stood when a plan was amended, as keys of the amendment."""

import numpy as np

from ..policies.elimination import Elimination
from ..study import limits
from ..study.amendments import Reached, TakenLook
from ..study.file import Document
from .backward_image import looks_left
from .following import Following
from .history import History
from .replanning import batches_taken
from .verdict import verdict_of


def standing_record(following: Following) -> Document:
    """The looks that are not yet on the record, and the verdict if one has been reached."""
    history, study = following.history, following.history.study
    recorded, places = sum(len(each.looks) for each in study.amendments), list(range(len(history.steps)))
    last = history.steps[-1].decision
    # The decision for a batch that is not yet logged can still change, unless it took a look or is the first.
    is_open = (
        last is None or (bool(history.holds) and last.look == "awaited") or not (history.dates or last.look == "taken")
    )
    looks = [_taken_look(history, place) for place in places[recorded : max(len(places) - is_open, 1)]]
    reached = None
    if (winner := history.winner) is not None:
        ends = [() if each.low is None else (each.low, each.high, each.p_value) for each in verdict_of(following).lifts]
        reached = Reached(winner=winner, lifts=tuple(ends))
    return {
        "looks": list(filter(None, looks)),
        "reached": reached,
        "after_results": any(row.total is not None for row in study.log),
    }


def _taken_look(history: History, place: int) -> TakenLook | None:
    step, look, policy = history.steps[place], history.looks[place], history.policy
    if (decision := step.decision) is None:
        return None
    bounded = Elimination.matching(policy)
    leads = bounded.limits(step.known, decision) if bounded else (-np.inf, np.inf)
    keys = {
        "days_late": look.days_late,
        "dropped": tuple(np.flatnonzero(decision.active[0] == 0).tolist()),
        "place": decision.place,
        "could_drop": decision.look == "taken",
        "limits": leads if np.isfinite(leads).all() else None,
        "path": None if decision.path is None else int(decision.path[0]),
    }
    return TakenLook(
        time=look.time,
        items=int(decision.items[0]),
        shares=tuple(decision.shares[0].tolist()),
        reason=history.reason(place)[: limits.SENTENCE_LENGTH],
        **{key: value for key, value in keys.items() if value},
        **{} if look.resumes is None else {"resumes": look.resumes},
    )


def resumption(following: Following) -> Document:
    """When a new plan takes over, and what the old one still had to come."""
    history, policy = following.history, Elimination.matching(following.history.policy)
    time = max(history.dates.today, 0) if history.dates else history.times[-1]
    if not (policy and policy.bandit.arms == 2 and history.winner is None):
        return {"resumes_at": time}
    return {"resumes_at": time, "looks_left": looks_left(policy, history.latest, batches_taken(history)).tolist()}
