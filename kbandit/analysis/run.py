"""Evaluating every strategy of a study."""

from collections.abc import Generator
from typing import cast

from ..strategies import Strategy
from ..strategies.evaluation import Evaluation
from ..strategies.result import Draft
from ..study.model import Study
from ..workers import Workers, finish
from .result import Progress, Result


def run_live(study: Study, workers: Workers, notes: tuple[str, ...] = ()) -> Generator[Progress, None, Result]:
    """Yield ever better results and return the final one. Raises Cancelled soon after `workers.cancel()`."""
    evaluation = Evaluation(study, workers)
    streams = [cast(Strategy, strategy).evaluate(evaluation) for strategy in study.strategies]
    drafts: list[Draft] = []

    def result() -> Result:
        return Result(study, tuple(draft.result for draft in drafts), notes)

    for stream in streams:  # every strategy is sketched before any is refined
        drafts.append(next(stream))
        yield Progress(0.0, drafts[-1].stage, result())
    for index, stream in enumerate(streams):
        for drafts[index] in stream:
            workers.check()
            yield Progress((index + drafts[index].fraction) / len(streams), drafts[index].stage, result())
    return result()


def run(study: Study, threads: int | None = None) -> Result:
    """Evaluate every strategy. `threads` (default: every core) never changes the result."""
    with Workers(threads) as workers:
        return finish(run_live(study, workers))
