"""The file that drawn batches are appended to. A spreadsheet may have saved it again, and its ways are then kept."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import encoding_of, is_plain, open_within, reserved, write_atomically
from ..notes import Note
from ..words import fold
from .batches import ARM, BATCH
from .sources import spreadsheet, text
from .sources.formats import read_table
from .sources.header import with_columns
from .sources.table import Table

_OTHER_FORMATS = {*spreadsheet.SUFFIXES, ".parquet", ".json", ".jsonl", ".ndjson", ".gz"}

Batches = dict[int, Counter[str]]
"""Each arm's items, by the batch's number."""


@dataclass(frozen=True)
class MailerFile:
    """As it was when it was opened."""

    path: Path
    column: str
    """The title of the ids."""
    content: bytes = b""
    table: Table | None = None
    """None until the first batch is written."""
    encoding: str = "utf-8"

    @classmethod
    def open(cls, path: Path, column: str) -> "MailerFile":
        """It need not exist. Any file of another kind is refused."""
        if fold(column) in (BATCH, ARM):
            raise InputError(f"the ids' column cannot be called {column!r}, as the mailer's file has one; rename it")
        if path.suffix.lower() in _OTHER_FORMATS:
            raise InputError("would be written as CSV; give it a name that ends in .csv or .tsv", source=path)
        if not (content := _content(path)) or content.isspace():
            return cls(path, column, content)
        encoding, titles = _encoding(content, path), (column, BATCH, ARM)
        table = with_columns(read_table(path, encoding=encoding), [(title,) for title in titles])
        if not table.grid.delimiter or None in map(table.find, titles):
            reason = "holds something other than drawn batches, with the columns {column!r}, 'batch' and 'arm'"
            raise InputError(Note("other-file", reason + "; choose another name", column=column), source=path)
        return cls(path, column, content, table, encoding)

    @property
    def header(self) -> tuple[str, ...]:
        return self.table.header if self.table else (self.column, BATCH, ARM)

    @property
    def delimiter(self) -> str:
        return (self.table and self.table.grid.delimiter) or ("\t" if self.path.suffix.lower() == ".tsv" else ",")

    @property
    def line_end(self) -> str:
        return "\r\n" if self.content.partition(b"\n")[0].rstrip(b"\0").endswith(b"\r") else "\n"

    @contextmanager
    def appending(self, rows: bytes) -> Iterator[None]:
        """After the block, all of the rows or none. They are in UTF-8, and the whole file then is."""
        if self.table:
            start = self.content if self.encoding == "utf-8" else self.content.decode(self.encoding, "replace").encode()
            start += b"" if start.endswith((b"\n", b"\r")) else self.line_end.encode()
        else:
            csv.writer(line := io.StringIO(), delimiter=self.delimiter, lineterminator="\n").writerow(self.header)
            start = line.getvalue().encode()
        with reserved(self.path):
            if _content(self.path) != self.content:
                raise InputError("was changed while the batch was being drawn; try again", source=self.path)
            yield
            write_atomically(self.path, start + rows)


def _content(path: Path) -> bytes:
    if not path.exists():
        return b""
    with open_within(path, text.MOST_BYTES) as file:
        return file.read()


def _encoding(content: bytes, path: Path) -> str:
    """What kbandit wrote itself is never guessed at, as a wrong guess would hide who has been drawn."""
    if is_plain(content):
        return "utf-8"
    try:
        return encoding_of(content, path) if "\0" in content.decode() else "utf-8"
    except UnicodeError:
        return encoding_of(content, path)
