"""The command that gives the verdict. Its docstring is its help."""

import argparse

from ..monitoring.verdict import verdict_of
from ..presentation.tables.metrics import metrics_table
from ..presentation.text.advice import source_text
from ..presentation.text.amendments import amendment_text
from ..presentation.verdicts import (
    arms_table,
    assumptions_text,
    gap_reasons,
    holdback_text,
    lifts_table,
    plain_lead_text,
    runner_up_text,
    worth_text,
)
from .advise import add_advise_arguments, following_of
from .terminal import joined, paragraph, show, table

add_conclude_arguments = add_advise_arguments


def conclude(options: argparse.Namespace) -> None:
    """Give the winner, and each arm's lift over the first with an interval that allows for the rule."""
    found = verdict_of(following_of(options))
    said = [
        runner_up_text(found),
        plain_lead_text(found),
        assumptions_text(found),
        worth_text(found),
        *gap_reasons(found),
        holdback_text(found),
        *map(amendment_text, found.amendments),
        source_text(found.files),
    ]
    tables = [lifts_table(found), *[metrics_table(found, is_drawn=False)] * bool(found.metrics), arms_table(found)]
    parts = [paragraph(found.answer), *map(table, tables), *map(paragraph, said)]
    show(options, found.to_json(), joined(parts, found.warnings))
