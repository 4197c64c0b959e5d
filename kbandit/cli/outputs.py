"""Which files a command may replace: only those that it could make again, unless it is given --force."""

import argparse
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..files import check_writable, open_within, read_text
from ..sealing import is_untouched
from ..study import limits
from ..study.file import study_in
from ..study.model import Study
from ..study.toml_layout import has_comments

_REPORT_BYTES = 200 * 10**6  # over ten times the largest report, and little enough to read whole


def add_force_argument(parser: argparse.ArgumentParser) -> None:
    """For every command that writes a file."""
    parser.add_argument("--force", action="store_true", help="replace an output that could not be made again")


def check_output(output: str, sources: list[str], force: bool, loss: Callable[[Path], str | None]) -> None:
    """Call it before long work, and again before writing. `loss` says what replacing a file would lose, if anything."""
    check_writable(output)
    path = Path(output)
    if not path.exists():
        return
    if any(Path(source).exists() and path.samefile(source) for source in sources):
        raise InputError("is the file being read; save under another name", source=output)
    if not force and path.stat().st_size and (reason := loss(path)):
        raise InputError(f"{reason}; choose another name, or give --force to replace it", source=output)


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


def loss_of_report(path: Path) -> str | None:
    """Any report can be made again from its study, but not what someone has written in it."""
    if path.stat().st_size <= _REPORT_BYTES:
        with open_within(path, _REPORT_BYTES) as file:
            if is_untouched(file.read()):
                return None
    return "is not a report as kbandit wrote it, and may hold someone's work"
