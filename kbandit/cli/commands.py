"""What each command does. A function's docstring is its help."""

import argparse
import json
import sys
from pathlib import Path

from ..analysis.plan import plan as plan_study
from ..analysis.result import Progress, Result
from ..analysis.run import run_live
from ..data import summary as summaries
from ..data.numbers import parse_number
from ..errors import InputError
from ..study.file import load_study, save_study
from ..study.model import Study
from ..workers import Workers, finish
from . import text


def whole_number(typed: str) -> int:
    try:
        value = parse_number(typed, ".")
    except ValueError:
        value = None
    if value is None or not value.is_integer():
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number")
    return int(value)


def run(options: argparse.Namespace) -> None:
    """Evaluate every strategy of a study."""
    _print_result(evaluate(load_study(options.study), options.threads), options.json)


def summarize(options: argparse.Namespace) -> None:
    """Give each arm's items, mean and variance in a data file."""
    summary = _summary(options)
    arms = [vars(arm) for arm in summary.arms]
    print(json.dumps({"arms": arms, "skipped_rows": summary.skipped_rows}) if options.json else text.summary(summary))


def plan(options: argparse.Namespace) -> None:
    """Build a study from past data, and evaluate it."""
    planned = plan_study(_summary(options), options.items, options.batches, options.better)
    if options.save:
        if Path(options.save).exists() and Path(options.save).samefile(options.file):
            raise InputError("is the data file; save the study under another name", source=options.save)
        save_study(planned.study, options.save)
    _print_result(evaluate(planned.study, options.threads, planned.notes), options.json)


def evaluate(study: Study, threads: int | None, notes: tuple[str, ...] = ()) -> Result:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}|"
    with (
        Workers(threads) as workers,
        tqdm(total=1.0, disable=None, leave=False, bar_format=layout, file=sys.stderr) as bar,
    ):

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.stage, refresh=False)
            bar.update(min(progress.fraction, 0.999) - bar.n)

        return finish(run_live(study, workers, notes), show)


def _summary(options: argparse.Namespace) -> summaries.Summary:
    return summaries.summarize(
        options.file, options.arm, options.outcome, options.count, sheet=options.sheet, decimal=options.decimal
    )


def _print_result(result: Result, as_json: bool) -> None:
    print(json.dumps(result.to_json(), allow_nan=False) if as_json else text.result(result))
