"""Where things stand in a TOML text. The text must be valid: tomllib alone checks it and says what it means."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import lru_cache

_STRING = (
    r'"""[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"{3,5}'
    r"|'''[\s\S]*?'{3,5}"
    r'|"[^"\\]*(?:\\.[^"\\]*)*"'
    r"|'[^']*'"
)
_KEY = rf"(?:[\w. \t-]|{_STRING})+"
_SPACE = r"\s*(?:#.*\s*)*"
_STATEMENT = re.compile(
    r"(?P<gap>(?:(?:[ \t]*#.*\n)*[ \t]*\n)*)(?P<above>(?:[ \t]*#.*\n)*)"
    rf"(?P<start>[ \t]*(?:(?P<brackets>\[\[?)(?P<header>{_KEY})\]\]?|(?P<key>{_KEY})=[ \t]*))?"
)
_SCALAR = re.compile(rf"{_STRING}|[^,\]}}#\n]*[^,\]}}#\s]")
_MARKS = re.compile(rf"{_STRING}|(?P<comment>#.*)|(?P<opening>[\[{{])|(?P<closing>[\]}}])")
_INLINE_KEY = re.compile(rf"({_KEY})=[ \t]*")
_BETWEEN = re.compile(rf"({_SPACE})(,?)({_SPACE})")
_NOTE = re.compile(r"(?:[ \t]*#.*)?")


@dataclass(slots=True)
class Line:
    """A header, or a key and its value. Its text is its fields in this order."""

    gap: str = ""
    """Blank lines, and the comments that they set apart."""
    above: str = ""
    start: str = ""
    value: str = ""
    end: str = ""
    added: str = ""

    def __str__(self) -> str:
        return f"{self.gap}{self.above}{self.start}{self.value}{self.end}{self.added}"


@dataclass(slots=True)
class Place:
    """The lines that make up one value: a single one, a table's, or those of a list of `[[tables]]`."""

    lines: list[Line] = field(default_factory=list)
    keys: dict[str, "Place"] = field(default_factory=dict)
    rows: list["Place"] = field(default_factory=list)
    is_value: bool = False
    last_key: Line | None = None
    """What a new key would follow; None for a table that only the headers of its subtables imply."""
    dotted: tuple[str, ...] = ()
    """What the keys of a table without a header start with."""


@dataclass(slots=True)
class Item:
    """One entry of an inline array or table."""

    lead: str = ""
    """The space and comments before it."""
    start: str = ""
    value: str = ""
    note: str = ""
    """The comment after it."""
    key: tuple[str, ...] = ()


def layout_of(text: str) -> Place:
    """The top table, whose lines add up to the text. Every line of the text must end in a line feed."""
    opening = Line()
    top, position = Place([opening], last_key=opening), 0
    tables = [top]
    while (found := _match(_STATEMENT, text, position))["start"]:
        value_end = _value_end(text, found.end()) if found["key"] else found.end()
        position = text.index("\n", value_end) + 1
        gap, above, start = found.group("gap", "above", "start")
        line = Line(gap, above, start, text[found.end() : value_end], text[value_end:position])
        if found.start() == 0:  # the opening comment is the whole file's
            opening.gap, line.gap = line.gap, ""
        if found["key"]:
            _enter_key(tables[-1], _key_parts(found["key"]), line)
        else:
            tables = _enter_header(top, _key_parts(found["header"]), found["brackets"] == "[[", line)
        for table in tables:
            table.lines.append(line)
    top.lines.append(Line(text[position:]))
    return top


def items_of(value: str) -> tuple[list[Item], bool, str]:
    """An inline array's or table's entries, whether a comma follows the last, and the space before the bracket."""
    found = _match(_BETWEEN, value, 1)
    items, lead = [], found[0]
    while (position := found.end()) < len(value) - 1:
        item = Item(lead)
        if value[0] == "{":
            key = _match(_INLINE_KEY, value, position)
            item.start, item.key, position = key[0], _key_parts(key[1]), key.end()
        found = _match(_BETWEEN, value, _value_end(value, position))
        space = found[1] + found[3]
        item.value, item.note = value[position : found.start()], _match(_NOTE, space, 0)[0]
        lead = space[len(item.note) :]
        items.append(item)
    return items, bool(found[2]), lead


def has_comments(text: str) -> bool:
    """A # inside a string is none."""
    return any(mark["comment"] for mark in _MARKS.finditer(text))


def _enter_key(table: Place, key: tuple[str, ...], line: Line) -> None:
    for depth, part in enumerate(key, 1):
        table.last_key = line
        table = table.keys.setdefault(part, Place(dotted=key[:depth]))
        table.lines.append(line)
    table.is_value = True


def _enter_header(top: Place, key: tuple[str, ...], is_row: bool, line: Line) -> list[Place]:
    """All that the lines under this header belong to, from the top down."""
    tables = [top]
    for depth, part in enumerate(key, 1):
        tables.append(place := tables[-1].keys.setdefault(part, Place()))
        if is_row and depth == len(key):
            place.rows.append(Place())
        tables += place.rows[-1:]
    tables[-1].last_key = line
    return tables


def _value_end(text: str, start: int) -> int:
    if text[start] not in "[{":
        return _match(_SCALAR, text, start).end()
    depth = 0
    for mark in _MARKS.finditer(text, start):
        depth += (mark.lastgroup == "opening") - (mark.lastgroup == "closing")
        if not depth:
            break
    return mark.end()


@lru_cache
def _key_parts(key: str) -> tuple[str, ...]:
    parts, table = [], tomllib.loads(f"{key} = {{}}")
    while table:
        [(part, table)] = table.items()
        parts.append(part)
    return tuple(parts)


def _match(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    found = pattern.match(text, position)
    assert found
    return found
