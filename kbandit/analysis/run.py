"""Evaluating every strategy of a study."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from ..evaluation.context import Evaluation
from ..evaluation.evaluate import stress_trend
from ..generators import finish
from ..policies.base import Policy
from ..strategies import strategies_of
from ..strategies.base import Strategy
from ..strategies.colours import colours_of
from ..study.model import Study
from ..workers import Workers
from .assess import Draft, Solved, assess
from .protection import protected
from .result import Progress, Result

_MANY = 6  # strategies: as many as the usual comparison has at least
_USUAL_EFFORT = 3 / 8  # errors of about 0.3%
_RIVAL_EFFORT = 1 / 32  # and of 1%, which is enough for a plan that loses about twice as much


def run_live(
    study: Study, workers: Workers, notes: tuple[str, ...] = (), is_watched: bool = True, solved: Solved | None = None
) -> Generator[Progress, None, Result]:
    """Yield ever better results and return the final one. Raises Cancelled soon after `workers.cancel()`.

    Unless it `is_watched`, a strategy's result is only its first sketch and then the final one. What is `solved`
    already is taken from there, and what is not is added.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> with kbandit.Workers() as workers:
    ...     first = next(kbandit.run_live(study, workers))
    >>> first.fraction < 1, first.result.is_final
    (True, False)
    """
    return _answering(Evaluation(study, workers, is_watched=is_watched), notes, solved)


def _answering(
    evaluation: Evaluation, notes: tuple[str, ...] = (), solved: Solved | None = None, only_ranks: bool = False
) -> Generator[Progress, None, Result]:
    study, workers = evaluation.study, evaluation.workers
    strategies = strategies_of(study)
    locked = next((index for index, each in enumerate(strategies) if study.is_locked_to(each)), None)
    stored = Policy.from_dict(study.plan.rule) if study.plan else None
    efforts = efforts_of(study, strategies)
    shared = {effort: replace(evaluation, effort=effort) for effort in efforts}
    streams = [
        assess(each, shared[efforts[index]], stored if index == locked else None, solved)
        for index, each in enumerate(strategies)
    ]
    drafts: list[Draft] = []
    least, fraction = None, 0.0
    colours = colours_of([each.kind for each in strategies])
    trend = stress_trend(evaluation) * evaluation.units.difference if evaluation.with_drift else None

    def result(settled: int) -> Result:
        found = tuple(
            replace(draft.result, colour=colours[index], locked=index == locked) for index, draft in enumerate(drafts)
        )
        return Result(study, found, notes, trend, settled, len(streams), least)

    def sketches(count: int, settled: int) -> Iterator[Progress]:
        for stream in streams[len(drafts) : count]:
            drafts.append(next(stream))
            yield Progress(fraction, "Sketching", result(settled))

    # Every strategy is sketched before any is refined, except that two arms' usual plan is finished about as soon.
    yield from sketches(1 if len(study.arms) == 2 and not study.strategies else len(streams), 0)
    for index, stream in enumerate(streams):
        for draft in stream:
            workers.check()
            drafts[index], fraction = draft, max(fraction, (index + draft.fraction) / len(streams))
            yield Progress(fraction, f"{draft.stage}: {draft.result.name}", result(index))
        if index == 0:  # the first answer does not wait for the bound
            yield from sketches(len(streams), 1)
            yield Progress(fraction, "Bounding all plans", result(min(1, len(streams) - 1)))
            least = None if only_ranks else evaluation.least_possible
    final = result(len(streams))
    if not only_ranks and (plan := final.best) and (practice := final.practice):
        yield Progress(fraction, "Matching the usual test's protection", result(len(streams) - 1))
        final = replace(final, protected=protected(shared[max(efforts)], plan, practice.followable, solved))
    # Where kbandit chose the strategies, it leads with the best.
    return final if study.strategies else replace(final, strategies=final.ranking or final.strategies)


def efforts_of(study: Study, strategies: list[Strategy]) -> list[float]:
    """Each strategy's share of the default runs."""
    if len(strategies) < _MANY:
        return [min(1.0, 3 / len(strategies))] * len(strategies)
    usual = min(3 / len(strategies), _USUAL_EFFORT)
    return [_RIVAL_EFFORT if each.is_rival and not study.is_locked_to(each) else usual for each in strategies]


def run(study: Study, threads: int | None = None) -> Result:
    """Evaluate every strategy. `threads` (default: every core) never changes the result.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> worst = kbandit.run(study).best.worst
    >>> print(f"{worst.regret:.0f} conversions, if the pages differ by {abs(worst.difference):.1%}")
    102 conversions, if the pages differ by 0.6%
    """
    with Workers(threads) as workers:
        return finish(_answering(Evaluation(study, workers, is_sketched=False)))


def run_to_choose(study: Study, threads: int | None) -> Result:
    """As `run`, without `least_possible` and `protected`, which take long and never change the ranking."""
    with Workers(threads) as workers:
        return finish(_answering(Evaluation(study, workers, is_sketched=False), only_ranks=True))
