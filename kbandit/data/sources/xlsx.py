"""What calamine must be spared in an XLSX workbook: a sheet that is nearly all gaps, and an endless duration."""

import io
import re
import zlib
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

_BLOCK_BYTES = 2**20
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>(?!</)')
_DURATION = re.compile(rb'\[(h+|m+|s+)\]|(?<=numFmtId=")46(?=")', re.IGNORECASE)
_TIME_OF_DAY = b"21"  # the built-in format h:mm:ss, as 46 is [h]:mm:ss
_STYLES = "xl/styles.xml"
_NOT_XLSX = (BadZipFile, KeyError, ElementTree.ParseError, zlib.error, EOFError, RuntimeError)


class Extent(NamedTuple):
    """A sheet's last row and column, from 1, and how many of its cells are filled."""

    rows: int
    columns: int
    filled: int


def extent_of(data: bytes, sheet: str) -> Extent:
    """From the cells themselves, as the size that a sheet states is often wrong. Zeros if the data are not XLSX."""
    rows, letters, filled = 0, set[bytes](), 0
    with suppress(*_NOT_XLSX), ZipFile(io.BytesIO(data)) as book, book.open(_member_of(book, sheet)) as file:
        rest = b""
        while block := file.read(_BLOCK_BYTES):
            whole, _, rest = (rest[-_BLOCK_BYTES:] + block).rpartition(b"row>")
            cells = _FILLED_CELL.findall(whole)
            letters.update(column for column, _ in cells)
            rows, filled = max([rows, *map(int, {row for _, row in cells})]), filled + len(cells)
    return Extent(rows, max(map(_column_number, letters), default=0), filled)


def without_durations(data: bytes) -> bytes:
    """The workbook with its durations formatted as times. Any other data are returned as they are."""
    with suppress(*_NOT_XLSX), ZipFile(io.BytesIO(data)) as book:
        styles, copy = _DURATION.sub(lambda found: found[1] or _TIME_OF_DAY, book.read(_STYLES)), io.BytesIO()
        with ZipFile(copy, "w") as changed:
            for member in book.infolist():
                changed.writestr(member, styles if member.filename == _STYLES else book.read(member))
        return copy.getvalue()
    return data


def _member_of(book: ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = {each.get("name"): value for each in sheets for key, value in each.items() if key.endswith("}id")}
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {each.get("Id"): each.get("Target", "") for each in links}
    return str(PurePosixPath("/xl", targets[ids[sheet]])).lstrip("/")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
