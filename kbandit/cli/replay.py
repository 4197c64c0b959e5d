"""The command that replays a study on real outcomes. Its docstring is its help."""

import argparse

from ..analysis.json_values import plain
from ..presentation.tables.comparison import replay_table
from ..strategies import strategies_of
from ..study.file import load_study
from ..study.units import Units
from ..whatif.replay import replay_live, replay_notes
from ..workers import Workers
from .progress import with_bar
from .reading import add_data_arguments
from .summarize import summary_of
from .terminal import joined, show, table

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
