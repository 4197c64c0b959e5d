"""The command that evaluates a study. Its docstring is its help."""

import argparse

from ..analysis.result import Result
from ..analysis.run import run_live
from ..study.file import load_study
from ..study.model import Study
from ..workers import Workers
from . import text
from .progress import with_bar
from .terminal import show


def run(options: argparse.Namespace) -> None:
    """Evaluate every strategy of a study."""
    result = evaluate(load_study(options.study), options.threads)
    show(options, result.to_json(), "" if options.json else text.result(result, options.threads))


def evaluate(study: Study, threads: int | None, notes: tuple[str, ...] = ()) -> Result:
    with Workers(threads) as workers:
        return with_bar(
            run_live(study, workers, notes, is_watched=False), lambda progress: (progress.fraction, progress.stage)
        )
