"""The sweep command."""

import argparse
import math
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..presentation.sweeps import fewest_text, loss_name, sweep_table
from ..replacing import check_output
from ..study import limits
from ..study.file import load_study
from ..study.model import Study
from ..study.units import Units
from ..whatif import sweep as sweeps
from ..whatif.cluster import on_dask
from ..whatif.fewest_updates import fewest_updates
from ..whatif.settings import SETTINGS
from ..whatif.sweep_file import SweepFile
from ..words import counted
from ..workers import Workers
from .outputs import add_force_argument
from .progress import with_bar
from .terminal import joined, paragraph, show, table

_VARY_HELP = f"once or twice; VALUES is 2,5,10 or LOW:HIGH:COUNT; the settings are {', '.join(SETTINGS)}"


def add_sweep_arguments(parser: argparse.ArgumentParser) -> None:
    """The question, and where its answer goes."""
    question = parser.add_mutually_exclusive_group(required=True).add_argument
    question("--vary", action="append", metavar="SETTING=VALUES", help=_VARY_HELP)
    question("--fewest-updates", type=float, metavar="LOSS", help="the fewest looks within this worst loss")
    parser.add_argument("--output", metavar="CSV", help="with --vary; a sweep that was killed goes on from here")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run the points on this Dask cluster")
    add_force_argument(parser)


def sweep(options: argparse.Namespace) -> None:
    """Find the worst case over a grid of settings, or the fewest updates that keep it under a limit."""
    study = load_study(options.study)
    with Workers(options.threads) as workers:
        (_grid if options.vary else _fewest)(options, study, workers)


def _axis(typed: str) -> tuple[str, list[float]]:
    name, _, values = typed.partition("=")
    try:
        numbers = [float(part) for part in values.split(":" if ":" in values else ",")]
        if not all(map(math.isfinite, numbers)):
            raise ValueError
        if ":" in values and name in SETTINGS:
            low, high, count = numbers if len(numbers) == 3 else (*numbers, 0)
            if not 0 <= count <= limits.SWEEP_POINTS or abs(high - low) > limits.SWEEP_POINTS > count == 0:
                raise InputError(f"--vary {typed}: a sweep may have at most {limits.SWEEP_POINTS:,} points")
            every = not count and SETTINGS[name].whole
            numbers = [*range(int(low), int(high) + 1)] if every else SETTINGS[name].values(low, high, int(count) or 9)
    except InputError:
        raise
    except ValueError:
        numbers = []
    if not numbers:
        raise InputError(f"--vary {typed} needs the form SETTING=2,5,10 or SETTING=LOW:HIGH:COUNT")
    return name, numbers


def _grid(options: argparse.Namespace, study: Study, workers: Workers) -> None:
    if not options.output:
        raise InputError("--vary needs --output, the CSV file to write")
    axes = dict(map(_axis, options.vary))
    if len(axes) < len(options.vary):
        raise InputError("--vary names one setting twice")
    document, points = sweeps.swept_document(study), sweeps.grid(axes)
    file = SweepFile(Path(options.output), document, points)
    check_output(options.output, [options.study], options.force, lambda _: file.loss())
    file.resume()
    left = [point for point in points if not file.is_done(point)]

    def work() -> Generator[int, None, None]:
        found = (
            on_dask(document, left, options.scheduler)
            if options.scheduler and left
            else sweeps.on_threads(document, left, workers)
        )
        for done, each in enumerate(found, len(points) - len(left) + 1):
            file.add(each)
            yield done

    with_bar(work(), lambda done: (done / len(points), f"{done:,} of {len(points):,} points"))
    file.tidy()
    words = (
        f"Wrote {counted(len(points), 'point')} to {options.output}; {len(points) - len(left):,} were there already."
    )
    found = {"output": options.output, "points": len(points), "computed": len(left), "failures": file.failures}
    show(options, found, joined([words], (f"failed at {failure}" for failure in file.failures)))


def _unpriced(study: Study) -> Units:
    """The limit that is typed and the CSV are in the outcome's units, so the table is too."""
    return replace(Units.of(study), value_per_unit=None)


def _fewest(options: argparse.Namespace, study: Study, workers: Workers) -> None:
    limit, units = options.fewest_updates, _unpriced(study)
    if not 0 < limit < math.inf:
        raise InputError("--fewest-updates needs a positive loss")
    document = sweeps.swept_document(study)
    search, loss = fewest_updates(document, limit, workers), loss_name(document)
    batches, found = with_bar(search, lambda tried: (len(tried) / 25, "Trying more looks"))
    parts = [paragraph(fewest_text(batches, found, limit, units, loss)), table(sweep_table(found, units, loss))]
    show(options, {"batches": batches}, joined(parts, ()))
