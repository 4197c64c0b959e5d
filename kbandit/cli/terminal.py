"""Printing: paragraphs, tables and notes, or one JSON object."""

import argparse
import json
import textwrap
from collections.abc import Iterable

from ..presentation.tables.text_table import TextTable

_WIDTH = 100


def show(options: argparse.Namespace, found: object, words: str) -> None:
    """Print `found` if --json was given, and otherwise `words`."""
    print(json.dumps(found, allow_nan=False) if options.json else words)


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


def paragraph(text: str, indent: int = 0) -> str:
    """Lines never break at a hyphen, so that an option or a date can be copied whole."""
    space = " " * indent
    return textwrap.fill(
        _printable(text), _WIDTH, initial_indent=space, subsequent_indent=space, break_on_hyphens=False
    )


def _printable(text: str) -> str:
    """The text without control characters, so that a name from a file cannot steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
