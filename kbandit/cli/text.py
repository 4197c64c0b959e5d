"""Results as terminal text."""

import textwrap

from ..analysis import tables
from ..analysis.result import Result
from ..data.summary import Summary
from ..words import counted

_WIDTH = 100


def result(shown: Result) -> str:
    display = tables.Display.of(shown)
    parts = [_paragraph(shown.study.title), _paragraph(shown.answer)]
    if shown.study.analysis.worst_case:
        parts.append(table(tables.worst_cases(shown, display)))
    if shown.study.analysis.differences or not shown.study.analysis.worst_case:
        parts.append(table(tables.curves(shown, display)))
    parts += [_paragraph(f"{strategy.name}: {strategy.instructions}") for strategy in shown.strategies]
    parts += [_paragraph(f"Note: {warning}") for warning in shown.warnings]
    return "\n\n".join(filter(None, parts))


def summary(shown: Summary) -> str:
    return f"{table(tables.arms(shown))}\n\n{counted(shown.skipped_rows, 'row')} skipped."


def table(shown: tables.TextTable) -> str:
    rows = [[_printable(cell) for cell in row] for row in (shown.header, *shown.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    aligns = ["<" if index in shown.text_columns else ">" for index in range(len(widths))]
    return "\n".join(
        "  ".join(f"{cell:{align}{width}}" for cell, align, width in zip(row, aligns, widths, strict=True)).rstrip()
        for row in rows
    )


def _paragraph(text: str) -> str:
    return textwrap.fill(_printable(text), _WIDTH)


def _printable(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
