"""Which files a command may replace: only those that it could make again, unless it is given --force."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..files import read_text
from ..study import limits
from ..study.file import study_in
from ..study.model import Study
from ..study.toml_layout import has_comments


def add_force_argument(parser: argparse.ArgumentParser) -> None:
    """For every command that writes a file."""
    parser.add_argument("--force", action="store_true", help="replace an output that could not be made again")


def loss_of_study(path: Path, planned: Study) -> str | None:
    """Even an unedited plan may be the one that an experiment is following, so only the same plan replaces it.

    The strategies are compared once `planned` has some.
    """
    try:
        found = study_in(text := read_text(path, limits.FILE_BYTES))
    except InputError:
        return "holds something other than this plan"
    if found.log:
        return "holds the log of an experiment"
    if found != planned.model_copy(update={"strategies": planned.strategies or found.strategies}):
        return "holds another study, or this one with changes"
    return "holds this plan with someone's comments" if has_comments(text) else None
