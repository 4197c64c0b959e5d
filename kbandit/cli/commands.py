"""What each command does. A function's docstring is its help."""

import argparse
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
from .outputs import add_force_argument, loss_of_study
from .progress import with_bar
from .reading import add_data_arguments, files_of, summary_of, whole_number
from .terminal import joined, show, table


def run(options: argparse.Namespace) -> None:
    """Evaluate every strategy of a study."""
    result = evaluate(load_study(options.study), options.threads)
    show(options, result.to_json(), text.result(result))


def add_plan_arguments(parser: argparse.ArgumentParser) -> None:
    """The past data, and the experiment to come."""
    add_prior_arguments(parser)
    add = parser.add_argument
    add("--items", type=whole_number, required=True, metavar="N", help="items to split")
    add("--batches", type=whole_number, required=True, metavar="K", help="batches to split into")
    add("--independent", action="store_true", help="single items are randomised, not rows of counts")
    add("--save", metavar="STUDY", help="also save the study, with the best strategy first")
    add_force_argument(parser)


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


def add_prior_arguments(parser: argparse.ArgumentParser) -> None:
    """The past data."""
    add_data_arguments(parser)
    parser.add_argument("--better", choices=["higher", "lower"], default="higher", help="which outcomes are good")


def prior(options: argparse.Namespace) -> None:
    """Fit a prior for a bayes strategy to past challengers, against the control."""
    summary = with_control_first(summary_of(options))
    fitted = {"prior": fit_prior(summary, options.better)}
    notes = [f"Against “{summary.arms[0].name}”.", *summary.warnings]
    comments = "".join(f"# {' '.join(note.split())}\n" for note in notes)  # so that it can still be pasted into a study
    found = fitted | {"control": summary.arms[0].name, "warnings": summary.warnings}
    show(options, found, comments + tomli_w.dumps({"strategies": fitted}).strip())


add_replay_arguments = add_data_arguments


def replay(options: argparse.Namespace) -> None:
    """Run the study's strategies on outcomes resampled from a data file, beside the model's prediction."""
    study, summary = load_study(options.study), summary_of(options)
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
