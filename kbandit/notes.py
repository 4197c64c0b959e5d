"""Warnings and reasons that keep their parts, so that each interface can word them without editing finished English."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from .words import figure


@dataclass(frozen=True)
class Option:
    """The option that settles a note, spelt as on the command line. In the window it is a field."""

    name: str
    value: str = ""
    """A value to give it, or a placeholder such as COL."""
    or_else: str = ""
    """A second value, if the user must choose."""
    column: str = ""
    """The column that must hold `value`, if the option is a filter."""

    @classmethod
    def where(cls, column: str, value: str) -> Self:
        """The filter that keeps the rows with this value, or with "*" all of them."""
        return cls("where", value, column=column)

    def __str__(self) -> str:
        value = f"'{self.column}={self.value}'" if self.column else self.value
        return f"--{self.name} {value}".strip() + (f" or --{self.name} {self.or_else}" if self.or_else else "")


@dataclass(frozen=True)
class Amount:
    """A number in the units of the key that a note is about. The window may show that key in percent."""

    value: float
    digits: int = 3

    def __str__(self) -> str:
        return figure(self.value, self.digits)


class Note(str):
    """The sentence that `template` makes of the `values`. Users' text goes in the values, never in the template.

    >>> note = Note("second-table", "Row {row} begins a table; give {option}.", row=9, option=Option("table", "1"))
    >>> note, note.code, note.field
    ('Row 9 begins a table; give --table 1.', 'second-table', 'table')
    """

    code: str
    template: str
    values: dict[str, Any]

    def __new__(cls, code: str, template: str, /, **values: Any) -> Self:
        note = super().__new__(cls, template.format(**values))
        note.code, note.template, note.values = code, template, values
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.code, self.template), self.values

    def with_values(self, **changes: Any) -> "Note":
        """The same note, with some values replaced."""
        return Note(self.code, self.template, **self.values | changes)

    @property
    def field(self) -> str | None:
        """The name of the first option that would settle it."""
        names = (
            each.name if isinstance(each, Option) else getattr(each, "field", None) for each in self.values.values()
        )
        return next(filter(None, names), None)


def worded(text: str, show: Callable[[Any], Any]) -> str:
    """A note with each value as `show` puts it, also within the notes that it holds. Other text is unchanged."""
    if not isinstance(text, Note):
        return text
    values = {name: worded(each, show) if isinstance(each, Note) else show(each) for name, each in text.values.items()}
    return text.template.format(**values)
