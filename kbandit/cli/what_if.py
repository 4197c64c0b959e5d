"""The what-if command."""

import argparse

from ..analysis.run import run_live
from ..presentation.display import Display
from ..presentation.what_if import caption_of, meaning_text, what_if_table
from ..study.file import load_study
from ..whatif.live import what_if_live
from ..whatif.settings import SETTINGS
from ..workers import Workers
from .progress import with_bar
from .terminal import joined, paragraph, show, table


def what_if(options: argparse.Namespace) -> None:
    """Show the loss at other lengths, looks, traffic and so on, and say which matters most."""
    with Workers(options.threads) as workers:
        planning = run_live(load_study(options.study), workers, is_watched=False)
        result = with_bar(planning, lambda progress: (progress.fraction, progress.stage))
        found = with_bar(what_if_live(result, workers), lambda so_far: (so_far.fraction, "Trying other settings"))
    display = Display.of(result)
    meaning = f"{meaning_text(found, display, 'loss')} The rest is if {display.truth_text(found.difference)}."
    units = result.units
    captions = ((SETTINGS[name].title(units), caption_of(found, each, units)) for name, each in found.settings.items())
    notes = "\n".join(paragraph(f"{label}: {caption}") for label, caption in captions if caption)
    parts = [paragraph(found.answer), table(what_if_table(found, display)), paragraph(meaning), notes]
    show(options, found.to_json(), joined(parts, ()))
