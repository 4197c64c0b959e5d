"""Records in JSON or JSON Lines. The engine parses them, and a nested object's fields become dotted columns."""

import glob
import json
import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...notes import Note
from ...words import listed
from .engine import Engine, Piece, literal, literals, open_engine
from .grid import FIRST_PIECE, FIRST_RECORD, HEAD_ROWS, Grid, head_of, label_sql
from .text import Text

_LINES = (".jsonl", ".ndjson")
_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"')
_HALF_CHARACTER = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_FAULT = re.compile(r"in record/value (\d+): ([^.\n]+)")
_PAIR_LENGTH = len(r"\ud83d\ude00")
_LARGEST_OBJECT = 20 * 10**6  # in bytes; parsing one takes over ten times as much memory
_MOST_COLUMNS = 2_000
_PIECE_CELLS = 4_000_000
_SHAPE = "save it as an array of records, or as one record on each line"

_Keys = tuple[str, ...]
"""The way to a field, from the outermost object."""


def is_json(text: Text) -> bool:
    """By its name or, as pipes and the parts of a warehouse's export have no extension, by how it opens."""
    return _suffix(text.source) in (".json", *_LINES) or bool(_OPENING.match(next(text.decoded(), "")))


class RecordGrid(Grid):
    """The first row names every field that any record has."""

    has_titles = True

    def __init__(self, text: Text) -> None:
        self._text, self.source, self._name = text, text.source, f"records_{secrets.token_hex(8)}"
        self._wrapper: _Keys | None = None
        with open_engine(self.source) as engine:
            self._stage(engine)
            self._count, shape = self._survey(engine)
            if self._count == 1 and _suffix(self.source) not in _LINES and not self._is_array():
                self._wrapper = self._wrapper_in(shape)
            if self._wrapper:
                self._count, shape = self._survey(engine)
            self._fields = [keys for keys, _ in _fields(shape)]
            if not 0 < len(self._fields) <= _MOST_COLUMNS:
                raise self._refusal(
                    f"has records with {len(self._fields):,} fields; 1 to {_MOST_COLUMNS:,} can be read"
                )
            first = f"(SELECT row_number() OVER () - 1 AS rowid, * FROM ({self._cells(engine, HEAD_ROWS - 1)}))"
            self.head = head_of(engine, list(map(".".join, self._fields)), self._query(first, len(self._fields), ()))

    def pieces(self, engine: Engine, width: int, figures: Collection[int]) -> Iterator[Piece]:
        # JSON can be read only from its start, so its cells are kept for all the pieces and passes.
        if not engine.fetch(f"FROM duckdb_tables() WHERE table_name = '{self._name}'"):
            self._stage(engine)
            engine.fetch(f"CREATE TABLE {self._name} AS {self._cells(engine, self._count)}")
        query, step = self._query(self._name, width, figures), _PIECE_CELLS // width
        for start, end in pairwise([0, *range(step // FIRST_PIECE + 1, self._count, step), self._count]):
            yield Piece(f"{query} WHERE rowid >= {start} AND rowid < {end}", start + FIRST_RECORD, end / self._count)

    def encoding_advice(self, names: Iterable[str]) -> str:
        return self._text.encoding_advice(names)

    def _stage(self, engine: Engine) -> None:
        """Give the engine plain UTF-8, whatever the file's encoding and packing."""
        with _scratch(engine).open("w", encoding="utf-8", errors="replace", newline="") as file:
            last = ""
            for block in _mended(self._text.decoded()):
                file.write(block)
                last = block.rstrip()[-1:] or last
        if last == ",":  # which the engine would take for the end of an array
            raise self._refusal(Note("unreadable", "is not valid JSON (it is cut short after a comma)"))

    def _is_array(self) -> bool:
        return next(self._text.decoded()).lstrip().startswith("[")

    def _records(self, engine: Engine) -> str:
        path, layout = glob.escape(str(_scratch(engine))), "array" if self._is_array() else "unstructured"
        values = f"""read_json_objects(
            {literal(path)}, format = '{layout}', hive_partitioning = false, maximum_object_size = {_LARGEST_OBJECT})"""
        if not self._wrapper:
            return values
        return f"(SELECT unnest(json_extract(json, {literal(_pointer(self._wrapper))})::JSON[]) AS json FROM {values})"

    def _survey(self, engine: Engine) -> tuple[int, dict[str, Any]]:
        """How many records there are, and all their fields, nested as they are."""
        import duckdb

        is_record = "starts_with(json, '{')"
        try:
            ((count, strays, shape),) = engine.fetch(f"""
                SELECT count(*), count_if(NOT {is_record} AND json::VARCHAR <> 'null'),
                    json_group_structure(if({is_record}, json, NULL))
                FROM {self._records(engine)}""")
        except duckdb.InvalidInputException as error:
            if "maximum_object_size" in str(error):
                reason = f"has one JSON object of over {_LARGEST_OBJECT // 10**6} MB; {_SHAPE}"
                raise self._refusal(reason) from None
            if not (found := _FAULT.search(str(error))):
                raise
            cause = f"{found[2]}, near record {max(int(found[1]) - 1, 1):,}"  # the engine counts one too many
            raise self._refusal(Note("unreadable", "is not valid JSON ({cause})", cause=cause)) from None
        if strays:
            raise self._refusal(f"holds JSON lists or bare values where records with named fields belong; {_SHAPE}")
        if not isinstance(fields := json.loads(shape or "null"), dict):
            raise self._refusal("holds no records")
        return count, fields

    def _wrapper_in(self, shape: dict[str, Any]) -> _Keys | None:
        """Where a lone object keeps its array of records. None if the object is itself a record."""
        lists = {keys: kind[0] for keys, kind in _fields(shape) if isinstance(kind, list)}
        found = [keys for keys, kind in lists.items() if isinstance(kind, dict)]
        if found[1:]:
            names = listed([repr(".".join(keys)) for keys in found], 4)
            raise self._refusal(f"holds several arrays of records, {names}; save the one with the results by itself")
        if not found and (lists or all(isinstance(kind, dict) for kind in shape.values())):
            raise self._refusal(f"is a JSON object that holds no array of records; {_SHAPE}")
        return found[0] if found else None

    def _cells(self, engine: Engine, most: int) -> str:
        """A query for each field as JSON, so that a field may be a number in one record and text in the next."""
        columns = ", ".join(f"cells[{index + 1}]::VARCHAR AS j{index}" for index in range(len(self._fields)))
        cells = f"json_extract(json, [{literals(map(_pointer, self._fields))}]) AS cells"
        return f"SELECT {columns} FROM (SELECT {cells} FROM {self._records(engine)} LIMIT {most})"

    def _query(self, cells: str, width: int, figures: Collection[int]) -> str:
        texts, numbers = ["NULL::VARCHAR"] * width, ["NULL::DOUBLE"] * width
        for index in range(len(self._fields)):
            cell = f"j{index}"
            bare = f"nullif(nullif({cell}, 'null'), 'NaN')"
            string = f"if(contains({cell}, '\\'), json_extract_string({cell}, '$'), {cell}[2:-2])"
            texts[index] = f"if(starts_with({cell}, '\"'), {string}, {bare if index in figures else label_sql(bare)})"
            numbers[index] = f"TRY_CAST({bare} AS DOUBLE)"
        columns = [f"{sql} AS {kind}{i}" for kind, part in (("c", texts), ("n", numbers)) for i, sql in enumerate(part)]
        return f"SELECT rowid + {FIRST_RECORD} AS row, {', '.join(columns)} FROM {cells}"

    def _refusal(self, reason: str) -> InputError:
        return InputError(reason, source=self.source)


def _scratch(engine: Engine) -> Path:
    return engine.folder / "records.json"


def _suffix(source: str) -> str:
    return Path(source.lower().removesuffix(".gz")).suffix


def _fields(shape: dict[str, Any], above: _Keys = ()) -> Iterator[tuple[_Keys, Any]]:
    for key, kind in shape.items():
        if isinstance(kind, dict) and 0 < len(kind) <= _MOST_COLUMNS // 2:  # more keys than that are data, such as ids
            yield from _fields(kind, (*above, key))
        else:
            yield (*above, key), kind


def _pointer(keys: _Keys) -> str:
    """As RFC 6901 writes it."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def _mended(blocks: Iterable[str]) -> Iterator[str]:
    """Text cut short within an emoji leaves half of a pair of escapes, for which the engine would refuse the file."""
    rest = ""
    for block in blocks:
        text = rest + block
        end = len(text)
        while (escape := text.find("\\", max(end - _PAIR_LENGTH, 0), end)) >= 0:  # it may go on in the next block
            end = escape
        yield _HALF_CHARACTER.sub(_whole, text[:end]) if "\\u" in text else text[:end]
        rest = text[end:]
    yield _HALF_CHARACTER.sub(_whole, rest)


def _whole(escape: re.Match[str]) -> str:
    return escape[1] or "?"
