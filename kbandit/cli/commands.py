"""What each command does. A function's docstring is its help."""

import argparse
import json
from functools import partial

import tomli_w

from ..analysis.json_values import plain
from ..analysis.result import Result
from ..analysis.run import run_live
from ..data.control import with_control_first
from ..data.fitted_prior import fit_prior
from ..data.plan import plan as plan_study
from ..presentation.tables import replay_table
from ..replacing import check_output
from ..strategies import strategies_of
from ..study.file import load_study, parse_study, save_study, strategy_document, to_document
from ..study.model import Study
from ..study.units import Units
from ..whatif.replay import replay_live, replay_notes
from ..workers import Workers
from . import text
from .outputs import loss_of_study
from .progress import with_bar
from .reading import files_of, summary_of


def show(options: argparse.Namespace, found: object, words: str) -> None:
    print(json.dumps(found, allow_nan=False) if options.json else words)


def run(options: argparse.Namespace) -> None:
    """Evaluate every strategy of a study."""
    result = evaluate(load_study(options.study), options.threads)
    show(options, result.to_json(), text.result(result))


def summarize(options: argparse.Namespace) -> None:
    """Give each arm's items, mean and variance in a data file."""
    summary = summary_of(options)
    arms = [{key: getattr(arm, key) for key in ("name", "items", "mean", "variance")} for arm in summary.arms]
    found = {"arms": arms, "skipped_rows": summary.skipped_rows, "warnings": summary.warnings}
    show(options, found, text.summary(summary))


def plan(options: argparse.Namespace) -> None:
    """Build a study from past data, and compare the strategies that apply."""
    planned = plan_study(summary_of(options), options.items, options.batches, options.better, options.independent)
    if options.save:
        check_output(options.save, files_of(options), options.force, partial(loss_of_study, planned=planned.study))
    result = evaluate(planned.study, options.threads, planned.notes)
    if options.save:
        ranked = [strategy_document(strategy.settings) for strategy in result.strategies]
        study = parse_study(to_document(planned.study) | {"strategies": ranked})
        check_output(options.save, files_of(options), options.force, partial(loss_of_study, planned=study))
        save_study(study, options.save, like="")
    show(options, result.to_json(), text.result(result))


def prior(options: argparse.Namespace) -> None:
    """Fit a prior for a bayes strategy to past challengers, against the control."""
    summary = with_control_first(summary_of(options))
    fitted = {"prior": fit_prior(summary, options.better)}
    notes = [f"Against “{summary.arms[0].name}”.", *summary.warnings]
    comments = "".join(f"# {' '.join(note.split())}\n" for note in notes)  # so that it can still be pasted into a study
    found = fitted | {"control": summary.arms[0].name, "warnings": summary.warnings}
    show(options, found, comments + tomli_w.dumps({"strategies": fitted}).strip())


def replay(options: argparse.Namespace) -> None:
    """Run the study's strategies on outcomes resampled from a data file, beside the model's prediction."""
    study, summary = load_study(options.study), summary_of(options)
    count = len(strategies_of(study))
    with Workers(options.threads) as workers:
        found = with_bar(replay_live(study, summary, workers), lambda done: (len(done) / count, "Replaying"))
    words = text.joined([text.table(replay_table(found, Units.of(study)))], replay_notes(summary))
    show(options, {"strategies": plain(found), "warnings": list(replay_notes(summary))}, words)


def evaluate(study: Study, threads: int | None, notes: tuple[str, ...] = ()) -> Result:
    with Workers(threads) as workers:
        return with_bar(
            run_live(study, workers, notes, is_watched=False), lambda progress: (progress.fraction, progress.stage)
        )
