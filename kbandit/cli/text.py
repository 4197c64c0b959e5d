"""Results as terminal text."""

import textwrap
from collections.abc import Iterable

from ..analysis.result import Result
from ..data.summary import Summary
from ..monitoring.advice import Advice
from ..monitoring.verdict import Verdict
from ..presentation import tables
from ..presentation.data_tables import arms_table
from ..presentation.display import Display
from ..presentation.next_batch import allocation_table, next_batch_text, parts_text, rule_text
from ..presentation.plan_table import plan_table
from ..presentation.text_table import TextTable
from ..presentation.verdicts import lifts_table, worth_text

_WIDTH = 100


def result(shown: Result) -> str:
    display, lead = Display.of(shown), shown.lead
    parts = [paragraph(shown.study.title), paragraph(shown.answer), paragraph(shown.study.notes)]
    parts.append(paragraph(f"{lead.name}: {lead.instructions}"))
    if lead.policy.boundary(shown.units):
        parts.append(table(plan_table(lead.policy, shown.units)))
    parts += [table(each(shown, display)) for each in (tables.worst_cases, tables.distributions, tables.variance_uses)]
    if shown.study.analysis.differences or not shown.study.analysis.worst_case:
        parts.append(table(tables.curves(shown, display)))
    others = [each for each in shown.with_alternatives if shown.study.strategies and each.design is not lead.design]
    parts += [paragraph(f"{each.name}: {each.instructions}") for each in others]
    return joined(parts, shown.warnings)


def summary(shown: Summary) -> str:
    return joined([table(arms_table(shown))], shown.warnings)


def advice(shown: Advice) -> str:
    allocation = "" if shown.finished else table(allocation_table(shown))
    said = f"{next_batch_text(shown)} {parts_text(shown)}", shown.reason
    return joined([*map(paragraph, said), allocation, paragraph(rule_text(shown))], shown.warnings)


def verdict(shown: Verdict) -> str:
    reasons = [lift.reason for lift in shown.lifts if lift.reason and lift.reason not in shown.answer]
    parts = [paragraph(shown.answer), table(lifts_table(shown)), *map(paragraph, [worth_text(shown), *reasons])]
    return joined(parts, shown.warnings)


def joined(parts: list[str], warnings: Iterable[str]) -> str:
    return "\n\n".join(filter(None, [*parts, *(paragraph(f"Note: {warning}") for warning in warnings)]))


def table(shown: TextTable) -> str:
    if not shown.rows:
        return ""
    rows = [[_printable(cell) for cell in row] for row in (shown.header, *shown.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    aligns = ["<" if index in shown.text_columns else ">" for index in range(len(widths))]
    return "\n".join(
        "  ".join(f"{cell:{align}{width}}" for cell, align, width in zip(row, aligns, widths, strict=True)).rstrip()
        for row in rows
    )


def paragraph(text: str) -> str:
    return textwrap.fill(_printable(text), _WIDTH)


def _printable(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
