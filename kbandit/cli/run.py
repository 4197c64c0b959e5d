"""The commands that evaluate a study. A function's docstring is its help."""

import argparse

from ..analysis.json_values import plain
from ..analysis.result import Result
from ..analysis.run import run_live
from ..presentation.tables.comparison import replay_table
from ..strategies import strategies_of
from ..study.file import load_study
from ..study.model import Study
from ..study.units import Units
from ..whatif.replay import replay_live, replay_notes
from ..workers import Workers
from . import text
from .progress import with_bar
from .reading import add_data_arguments
from .summarize import summary_of
from .terminal import joined, show, table


def run(options: argparse.Namespace) -> None:
    """Evaluate every strategy of a study."""
    result = evaluate(load_study(options.study), options.threads)
    show(options, result.to_json(), "" if options.json else text.result(result, options.threads))


add_replay_arguments = add_data_arguments


def replay(options: argparse.Namespace) -> None:
    """Run the study's strategies on outcomes resampled from a data file, beside the model's prediction."""
    study = load_study(options.study)
    if options.cap is None and study.export and not options.count:
        options.cap = study.export.cap
    summary = summary_of(options)
    count = len(strategies_of(study))
    with Workers(options.threads) as workers:
        found = with_bar(replay_live(study, summary, workers), lambda done: (len(done) / count, "Replaying"))
    words = joined([table(replay_table(found, Units.of(study)))], replay_notes(summary))
    show(options, {"strategies": plain(found), "warnings": list(replay_notes(summary))}, words)


def evaluate(study: Study, threads: int | None, notes: tuple[str, ...] = ()) -> Result:
    with Workers(threads) as workers:
        return with_bar(
            run_live(study, workers, notes, is_watched=False), lambda progress: (progress.fraction, progress.stage)
        )
