"""Delimited text: a file, gzipped or not, or pasted cells. It is streamed, never held."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from itertools import islice
from typing import BinaryIO

from ...errors import InputError
from ...files import encoding_of, is_plain
from ...notes import Note, Option
from .engine import Engine, Piece
from .grid import HEAD_ROWS, LONGEST_CELL, Grid, staged
from .quoting import Rows

MOST_BYTES = 2 * 10**9
_BLOCK_BYTES = 2**17  # stays in the processor's cache while it is decoded and checked
_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 50_000  # detecting the delimiter in more is slow, and no surer
_GZIP = b"\x1f\x8b"
_TIGHT_RATIO, _ALWAYS_MEASURED = 30, 4 * 10**6  # real tables pack to a tenth or so; the second is in packed bytes
_ADVICE = Note("encoding", "name the file's encoding ({option})", option=Option("encoding", "cp1251", "shift_jis"))


class Text:
    """A file's bytes as text, as often as needed. `opened` opens it anew."""

    def __init__(
        self, opened: Callable[[], AbstractContextManager[BinaryIO]], source: str, encoding: str | None = None
    ) -> None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"{encoding!r} is not an encoding; try utf-8, cp1252, cp1251 or shift_jis") from None
        self._opened, self.source, self._stated = opened, source, encoding
        self.guessed: str | None = None
        """The encoding, if none was stated, once a block has shown it."""
        self.progress, self._is_measured = 0.0, False

    def blocks(self) -> Iterator[str]:
        """Whole lines, each ending in a bare line feed."""
        line_ends, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
        for decoded in self.decoded():
            text = rest + line_ends.decode(decoded)
            text = text.replace("\0", "")  # fixed-width exports pad with it
            end = text.rfind("\n") + 1
            rest = text[end:]
            if len(rest) > 2 * LONGEST_CELL:
                raise InputError(f"has a line of over {2 * LONGEST_CELL:,} characters", source=self.source)
            if end:
                yield text[:end]
        if rest:
            yield rest + "\n"

    def encoding_advice(self, names: Iterable[str]) -> str:
        """A sentence if these names, read from the text, may be garbled."""
        is_legacy = self.guessed == "cp1252"
        if doubtful := next((name for name in names if "\ufffd" in name or (is_legacy and not name.isascii())), None):
            read_as = "Windows-1252" if is_legacy else "Unicode"
            template = "The text was read as {read_as}. If “{name}” looks wrong, {advice}."
            return Note("guessed-encoding", template, read_as=read_as, name=doubtful, advice=_ADVICE)
        return ""

    def decoded(self) -> Iterator[str]:
        """The text in blocks that may end anywhere, without a byte-order mark."""
        blocks = self._decoded()
        yield next(blocks).removeprefix("\ufeff")
        yield from blocks

    def _decoded(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self._stated)() if self._stated else None
        try:
            for block in self._bytes():
                if decoder is None and not is_plain(block):
                    decoder = codecs.getincrementaldecoder(self._guess(block))("replace")
                yield decoder.decode(block) if decoder else block.decode()
            yield decoder.decode(b"", final=True) if decoder else ""
        except UnicodeError:
            reason = Note(
                "unreadable", "is not {stated} text; check {option}", stated=self._stated, option=Option("encoding")
            )
            raise InputError(reason, source=self.source) from None

    def _guess(self, block: bytes) -> str:
        try:
            self.guessed = self.guessed or codecs.lookup(encoding_of(block, self.source)).name
        except InputError as error:
            reason = Note(error.code, "{reason}, or {advice}", reason=error.reason, advice=_ADVICE)
            raise InputError(reason, source=self.source) from None
        return self.guessed

    def _bytes(self) -> Iterator[bytes]:
        with self._opened() as file:
            is_zipped, size = file.read(len(_GZIP)) == _GZIP, file.seek(0, io.SEEK_END)
            file.seek(0)
            stream = gzip.GzipFile(fileobj=file) if is_zipped else file
            try:
                if is_zipped and not self._is_measured:
                    self._measure(stream, file)
                while block := stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
                    self._check_size(stream.tell())
                    self.progress = file.tell() / size
                    yield block
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                damage = Note("unreadable", "is a damaged gzip file ({cause})", cause=str(error))
                raise InputError(damage, source=self.source) from None

    def _measure(self, stream: gzip.GzipFile | BinaryIO, file: BinaryIO) -> None:
        """Unpacking is far quicker than parsing, so run ahead for as long as the file is packed unusually tightly."""
        while stream.read(_BLOCK_BYTES) and stream.tell() > _TIGHT_RATIO * (file.tell() - _ALWAYS_MEASURED):
            self._check_size(stream.tell())
        stream.seek(0)
        self._is_measured = True

    def _check_size(self, unpacked: int) -> None:
        if unpacked > MOST_BYTES:
            raise InputError(f"unpacks to more than the limit of {MOST_BYTES // 10**6:,} MB", source=self.source)


class TextGrid(Grid):
    """`delimiter` defaults to the one that the first lines show."""

    delimiter: str

    def __init__(self, text: Text, delimiter: str | None = None) -> None:
        self._text, self.source = text, text.source
        sample = next(text.blocks(), "")[:_SAMPLE_CHARACTERS]
        lines = list(filter(str.strip, sample.splitlines()[:_SAMPLE_LINES]))
        self.quotes_names = all(line.startswith('"') for line in lines)
        self.delimiter = delimiter or _delimiter(lines)
        self.head = list(islice(self._rows(), HEAD_ROWS))

    def pieces(self, engine: Engine, width: int, figures: Collection[int]) -> Iterator[Piece]:
        blocks = ((block, self._text.progress) for block in self._rows().regular_blocks())
        return staged(engine, blocks, self.delimiter, width)

    def alternatives(self) -> Iterator[Grid]:
        for delimiter in _DELIMITERS:
            if delimiter != self.delimiter:
                with suppress(InputError):  # its quotes make no sense with this delimiter
                    yield TextGrid(self._text, delimiter)

    def encoding_advice(self, names: Iterable[str]) -> str:
        return self._text.encoding_advice(names)

    def _rows(self) -> Rows:
        return Rows(self._text.blocks(), self.delimiter, self.source)


def _delimiter(lines: list[str]) -> str:
    first = next(iter(lines), "")
    if first.lower().startswith("sep=") and len(first) == 5 and first.isascii():  # Excel's own hint
        return first[4]
    if first.startswith('"') and '" "' in first and not any(f'"{each}' in first for each in _DELIMITERS):
        return " "  # R's write.table
    sample = "\n".join(lines)
    present = [each for each in _DELIMITERS if each in sample]
    if len(present) < 2:
        return next(iter(present), ",")
    import clevercsv  # takes longer to import than most files take to read

    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ","
