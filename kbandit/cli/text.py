"""Results as terminal text."""

import textwrap
from collections.abc import Iterable

from ..analysis import tables
from ..analysis.advice import Advice
from ..analysis.plans import can_stop, plan_table
from ..analysis.result import Result
from ..data.summary import Summary

_WIDTH = 100


def result(shown: Result) -> str:
    display, lead = tables.Display.of(shown), shown.best or shown.strategies[0]
    parts = [paragraph(shown.study.title), paragraph(shown.answer), paragraph(shown.study.notes)]
    parts += [paragraph(f"{lead.name}: {lead.instructions}"), table(plan_table(shown, lead)) * can_stop(lead)]
    parts += [table(each(shown, display)) for each in (tables.worst_cases, tables.outlooks, tables.variance_uses)]
    if shown.study.analysis.differences or not shown.study.analysis.worst_case:
        parts.append(table(tables.curves(shown, display)))
    others = [
        each for each in tables.with_alternatives(shown) if shown.study.strategies and each.design is not lead.design
    ]
    parts += [paragraph(f"{each.name}: {each.instructions}") for each in others]
    return joined(parts, shown.warnings)


def summary(shown: Summary, warnings: Iterable[str]) -> str:
    return joined([table(tables.arms(shown))], warnings)


def advice(shown: Advice) -> str:
    return joined(
        [
            paragraph(tables.next_batch_text(shown.batch, shown.next)),
            paragraph(shown.reason),
            table(tables.allocation(shown.next, shown.probabilities)) * (not shown.finished),
        ],
        shown.warnings,
    )


def joined(parts: list[str], warnings: Iterable[str]) -> str:
    return "\n\n".join(filter(None, [*parts, *(paragraph(f"Note: {warning}") for warning in warnings)]))


def table(shown: tables.TextTable) -> str:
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
