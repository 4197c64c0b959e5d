"""Working out a what-if: the study planned afresh at a few values of each setting, like for like."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..analysis.assess import Solved, assess
from ..analysis.ranking import ranked
from ..analysis.result import Result
from ..analysis.run import efforts_of, run_live
from ..analysis.strategy_result import StrategyResult
from ..errors import InputError
from ..evaluation.context import Evaluation
from ..evaluation.distribution import telling_means
from ..evaluation.endings import operating_characteristics
from ..generators import finish, last
from ..strategies import strategies_of
from ..study.file import Document, parse_study
from ..study.model import Study
from ..study.units import Units, standard_bandit
from ..words import rounded
from ..workers import Workers
from .nearby import Alternative, Varied, WhatIf
from .settings import LENGTHS, SETTINGS, varied
from .sweep import failure_of, settings_of, swept_document

NO_WORST_CASE = "What if compares worst cases, and this study asks for none"

_USUAL_WINNERS = ("split-then-commit", "test-then-roll")
_IN_THE_RUNNING = 1.2  # times the best loss
_ROUGH_EFFORT = 1 / 16
_CLEARLY_WORSE = 1.06  # likewise; between closer plans, the further figures decide


def like_for_like(document: Document, study: Study, name: str, value: float) -> Document:
    """The study's document with one setting changed, the same range of differences, and the same end of a roll-out."""
    changed = varied(document, {name: value})
    experiment = changed["experiment"]
    if name in LENGTHS and study.calendar and study.calendar.rollout_days:
        changed["calendar"]["rollout_days"] = study.calendar.days + study.calendar.rollout_days - value
    elif name in LENGTHS and study.rollout:
        experiment["rollout_items"] = max(study.items + study.rollout - _alone(changed).items, 0)
    if _alone(changed).largest_difference != study.largest_difference:
        experiment["largest_difference"] = rounded(study.largest_difference, 4)
    return changed


def _alone(document: Document) -> Study:
    return parse_study(document | {"strategies": []})


@dataclass(frozen=True)
class Question:
    """All that a what-if takes from a result. Two are equal if they have the same answer."""

    inputs: str
    plan: str
    kinds: frozenset[str]
    """Of the strategies that are planned at each point: those that could be the one recommended there."""
    difference: float

    @classmethod
    def of(cls, result: Result) -> "Question | None":
        """None until the result has a final worst case."""
        if not (result.settled and result.ranking and (worst := (lead := result.ranking[0].followable).worst)):
            return None
        study, goal, is_scaled = result.study, result.study.experiment.goal, lead.criterion == "relative"
        close = (
            each.kind
            for each in result.ranking
            if (study.experiment.stable or each.drift_proof)
            and each.suits(study)
            and (each.criterion == "relative") == is_scaled  # a chart must not mix scaled losses with plain ones
            and not each.followable.breaks
            and each.loss_by(goal) <= _IN_THE_RUNNING * lead.loss_by(goal)
        )
        evaluation = Evaluation(study, Workers(1))
        means = telling_means(evaluation, worst)
        lift = evaluation.units.lift(float(means[1] - means[0] if len(means) == 2 else np.ptp(means)))
        kinds = frozenset({lead.kind, *_USUAL_WINNERS * (not is_scaled), *close})
        return cls(study.inputs, lead.settings.model_dump_json(), kinds, rounded(lift, 3))


def what_if_live(
    result: Result, workers: Workers, is_watched: bool = False, solved: Solved | None = None
) -> Generator[WhatIf, None, WhatIf]:
    """Yield the what-if as its points come in. Today's is the result's own plan, so the two always agree.

    A guardrail makes each plan slow to find, so then, if it `is_watched`, every point comes roughly first.
    """
    if not (question := Question.of(result)):
        raise InputError(NO_WORST_CASE, ("analysis", "worst_case"))
    study, lead = result.study, result.ranking[0].followable
    document = swept_document(study, [lead.settings]) if study.plan else settings_of(study)
    today = _figures(lead, _at(study, question.difference), workers)
    points: dict[str, dict[float, Alternative]] = {}
    todays, tasks = {}, []
    for name, setting in SETTINGS.items():
        if setting.nearby and setting.suits(study) and (now := setting.nearby.now(study)) is not None:
            for place, (value, other) in enumerate(_others(document, study, name, now)):
                todays[name] = now
                points.setdefault(name, {now: replace(today, value=now)})[value] = _pending(other, value)
                tasks.append((place, name, value, other))
    tasks.sort(key=lambda task: task[0])  # every chart gets a line before any gets more

    def so_far() -> WhatIf:
        found = {
            name: Varied(name, todays[name], tuple(each[key] for key in sorted(each))) for name, each in points.items()
        }
        return WhatIf(study, question.difference, lead.criterion == "relative", found)

    def planned(task: tuple[int, str, float, Study], is_rough: bool) -> Alternative:
        *_, value, other = task
        try:
            bare = _at(other, 0)
            best = _rough(bare, workers) if is_rough else _recommended(bare, question.kinds, workers, solved)
            if best.breaks and not lead.breaks:
                raise InputError("no strategy here keeps the guardrails")
            return replace(_figures(best, _at(other, question.difference), workers), value=value, is_rough=is_rough)
        except Exception as error:
            failure = failure_of(error)
            return replace(_pending(other, value), failure=None if is_rough else failure)

    yield so_far()
    is_slow = study.guardrails.favours_the_first and lead.kind in _USUAL_WINNERS
    for is_rough in (True, False) if is_watched and is_slow else (False,):
        found = workers.map(partial(planned, is_rough=is_rough), tasks)
        for (_, name, value, _), point in zip(tasks, found, strict=True):
            points[name][value] = point
            yield so_far()
    return so_far()


def _others(document: Document, study: Study, name: str, now: float) -> Iterator[tuple[float, Study]]:
    """The setting's other values that the study can take, each with the study that it makes."""
    nearby = SETTINGS[name].nearby
    assert nearby
    for value in dict.fromkeys(nearby.others(study, now)):
        try:
            other = parse_study(like_for_like(document, study, name, value))
        except InputError:
            continue
        if value != now and math.isclose(nearby.now(other) or 0, value):
            yield value, other


def _at(study: Study, difference: float) -> Study:
    """The study with a curve of one point, if an arm can be there. Its worst case is found and measured as before."""
    possible = Units.of(study).lift(np.array(standard_bandit(study).possible_means))
    difference = float(np.clip(difference, *possible))
    analysis = study.analysis.model_copy(update={"differences": (difference,), "means": None})
    return study.model_copy(update={"analysis": analysis})


def _recommended(study: Study, kinds: frozenset[str], workers: Workers, solved: Solved | None) -> StrategyResult:
    """Each strategy gets the runs that it would in the whole comparison, so that it has the same figures."""
    every, solved = strategies_of(study), solved or Solved()
    efforts = list(zip(every, efforts_of(study, every), strict=True))
    efforts = [pair for pair in efforts if pair[0].kind in kinds] or efforts

    def ranking(brief: bool) -> tuple[StrategyResult, ...]:
        drafts = (assess(each, Evaluation(study, workers, effort, brief), solved=solved) for each, effort in efforts)
        return ranked(study, [last(each).result for each in drafts])

    goal, (best, *others) = study.experiment.goal, ranking(brief=True)
    is_clear = all(each.loss_by(goal) > _CLEARLY_WORSE * best.loss_by(goal) for each in others)
    return (best if is_clear else ranking(brief=False)[0]).followable


def _rough(study: Study, workers: Workers) -> StrategyResult:
    every = strategies_of(study)
    strategy = next(each for kind in _USUAL_WINNERS for each in every if each.kind == kind)
    return last(assess(strategy, Evaluation(study, workers, _ROUGH_EFFORT, brief=True, is_rough=True))).result


def _pending(study: Study, value: float) -> Alternative:
    return Alternative(value, study.items + study.rollout)


def _figures(plan: StrategyResult, study: Study, workers: Workers) -> Alternative:
    loss = plan.figure_for(study.experiment.goal)
    assert loss
    evaluation = Evaluation(study, workers)
    policy = plan.policy.in_world(variance_ratio=study.analysis.true_variance_ratio)
    ends = operating_characteristics(evaluation, policy)
    wrong = ends.winning[0] @ (evaluation.means[0] < evaluation.means[0].max())
    time = ends.items[0] * (study.calendar.days / study.items if study.calendar else 1)
    return Alternative(0, study.items + study.rollout, loss.regret, loss.error, float(wrong), float(time), plan.name)


def what_if(study: Study, threads: int | None = None) -> WhatIf:
    """The recommended plan's loss at a few values of the length, the looks and each other setting that applies.

    >>> import kbandit
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> study = kbandit.parse_study({"experiment": {"items": 10_000, "batches": 2}, "arms": arms})
    >>> found = kbandit.what_if(study)
    >>> {looks: round(loss) for looks, loss in found.settings["looks"].losses.items()}
    {1: 104, 2: 89, 4: 81, 8: 78}
    """
    with Workers(threads) as workers:
        return finish(what_if_live(finish(run_live(study, workers, is_watched=False)), workers))
