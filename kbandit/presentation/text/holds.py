"""Holds, and other notes that an amendment settles, for readers who have no command line."""

import re

from ...monitoring.verdict import Verdict
from ...monitoring.verdict_text import answer_of
from ...notes import Note

_COMMAND = re.compile(r" \(amend \{\w+\}\)")


def without_commands(text: str) -> str:
    """A note without its asides on what to type. Only templates are searched, so users' text is never touched."""
    if not isinstance(text, Note):
        return text
    values = {name: without_commands(each) if isinstance(each, Note) else each for name, each in text.values.items()}
    return Note(text.code, _COMMAND.sub("", text.template), **values)


def needs_amending(text: str) -> bool:
    """Whether this is a note that offers an amendment."""
    return without_commands(text) != text


def answer_text(verdict: Verdict, beside_figures: bool = False) -> str:
    """The verdict's answer, which opens with any holds. `beside_figures`, it does not repeat the lift."""
    answer = answer_of(verdict.history, verdict.lifts, verdict.metrics, False) if beside_figures else verdict.answer
    return " ".join(map(without_commands, verdict.holds)) + answer.removeprefix(" ".join(verdict.holds))
