"""Records in JSON or JSON Lines. The engine parses them, and a nested object's fields become dotted columns."""

import glob
import json
import os
import re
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
_LARGEST_RECORD = 2 * 10**6  # in bytes; the engine parses twice as much at a time, in far more memory
_LARGEST_WRAPPER = 50 * 10**6  # it is held in memory, like a workbook
_MOST_COLUMNS = 2_000
_HEAD_CELLS, _PIECE_CELLS = 200_000, 4_000_000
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
        self._text, self.source, self._name = text, text.source, f"records_{os.urandom(8).hex()}"
        with open_engine(self.source) as engine:
            self._stage(engine)
            self._count, shape = self._survey(engine)
            self._fields = list(_fields(shape))
            if not 0 < len(self._fields) <= _MOST_COLUMNS:
                raise self._refusal(
                    f"has records with {len(self._fields):,} fields; 1 to {_MOST_COLUMNS:,} can be read"
                )
            most = min(HEAD_ROWS - 1, _HEAD_CELLS // len(self._fields))
            first = f"(SELECT row_number() OVER () - 1 AS rowid, * FROM ({self._cells(engine, most)}))"
            self.head = head_of(engine, list(map(".".join, self._fields)), self._query(first, len(self._fields)))

    def pieces(self, engine: Engine, width: int, figures: Collection[int]) -> Iterator[Piece]:
        # JSON can be read only from its start, so its cells are kept for all the pieces and passes.
        if not engine.fetch(f"FROM duckdb_tables() WHERE table_name = '{self._name}'"):
            self._stage(engine)
            engine.fetch(f"CREATE TABLE {self._name} AS {self._cells(engine, self._count)}")
        query, step = self._query(self._name, width), _PIECE_CELLS // width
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
        self._is_array = next(self._text.decoded()).lstrip().startswith("[")
        is_small = _scratch(engine).stat().st_size <= _LARGEST_WRAPPER
        if is_small and not self._is_array and _suffix(self.source) not in _LINES:
            self._unwrap(_scratch(engine))
        if last == ",":  # which the engine would take for the end of an array
            raise self._refusal(Note("unreadable", "is not valid JSON (it is cut short after a comma)"))

    def _records(self, engine: Engine) -> str:
        path, layout = glob.escape(str(_scratch(engine))), "array" if self._is_array else "unstructured"
        return f"""read_json_objects(
            {literal(path)}, format = '{layout}', hive_partitioning = false, maximum_object_size = {_LARGEST_RECORD})"""

    def _survey(self, engine: Engine) -> tuple[int, dict[str, Any]]:
        """How many records there are, and all their fields, nested as they are."""
        import duckdb

        count, shape = 0, dict[str, Any]()
        try:  # json_group_structure would hold every record in memory
            for text, records in engine.stream(f"""
                SELECT shape, count(*)
                FROM (SELECT row_number() OVER () AS place, json_structure(json) AS shape FROM {self._records(engine)})
                GROUP BY shape ORDER BY min(place)"""):
                if not isinstance(own := json.loads(text or '"NULL"'), dict) and own != "NULL":
                    raise self._refusal(f"holds JSON lists or bare values where records belong; {_SHAPE}")
                count, shape = count + records, _merged(shape, own)
        except duckdb.InvalidInputException as error:
            if "maximum_object_size" in str(error):
                reason = f"has a JSON object that is too large to read at once; {_SHAPE}"
                raise self._refusal(reason) from None
            if not (found := _FAULT.search(str(error))):
                raise
            cause = f"{found[2]}, near record {max(int(found[1]) - 1, 1):,}"  # the engine counts one too many
            raise self._refusal(Note("unreadable", "is not valid JSON ({cause})", cause=cause)) from None
        if not shape:
            raise self._refusal("holds no records")
        return count, shape

    def _unwrap(self, path: Path) -> None:
        """If the file is a lone object around an array of records, leave only those."""
        try:
            whole = json.loads(path.read_bytes())
        except (ValueError, RecursionError):  # several records, or a fault that the engine will name
            return
        if not isinstance(whole, dict):
            return
        lists = dict(_lists(whole))
        found = [name for name, items in lists.items() if any(isinstance(item, dict) for item in items)]
        if found[1:]:
            names = listed(list(map(repr, found)), 4)
            raise self._refusal(f"holds several arrays of records, {names}; save the one with the results by itself")
        if found:
            path.write_text(json.dumps(lists[found[0]]), "ascii")
            self._is_array = True
        elif lists or all(isinstance(value, dict) for value in whole.values()):  # anything else is a lone record
            raise self._refusal(f"is a JSON object that holds no array of records; {_SHAPE}")

    def _cells(self, engine: Engine, most: int) -> str:
        """A query for each record's `texts` and `numbers`. A field may hold either, from record to record."""
        cells = f"json_extract(json, [{literals(map(_pointer, self._fields))}])::VARCHAR[]"
        bare = "nullif(nullif(cell, 'null'), 'NaN')"
        string = "if(contains(cell, '\\'), json_extract_string(cell, '$'), cell[2:-2])"
        text = (
            f"CASE WHEN cell ^@ '\"' THEN {string} WHEN contains(cell, '.0') THEN {label_sql('cell')} ELSE {bare} END"
        )
        return f"""
            SELECT list_transform(cells, lambda cell: {text}) AS texts,
                list_transform(cells, lambda cell: TRY_CAST({bare} AS DOUBLE)) AS numbers
            FROM (SELECT {cells} AS cells FROM {self._records(engine)} LIMIT {most})"""

    def _query(self, cells: str, width: int) -> str:
        columns = [f"texts[{index + 1}] AS c{index}" for index in range(width)]
        columns += [f"numbers[{index + 1}] AS n{index}" for index in range(width)]
        return f"SELECT rowid + {FIRST_RECORD} AS row, {', '.join(columns)} FROM {cells}"

    def _refusal(self, reason: str) -> InputError:
        return InputError(reason, source=self.source)


def _scratch(engine: Engine) -> Path:
    return engine.folder / "records.json"


def _suffix(source: str) -> str:
    return Path(source.lower().removesuffix(".gz")).suffix


def _merged(known: Any, found: Any) -> Any:
    """Two shapes of one field. It is an object if it is never anything else but null."""
    if isinstance(known, dict) and isinstance(found, dict):
        known.update({key: _merged(known.get(key, "NULL"), kind) for key, kind in found.items()})
        return known
    return found if known == "NULL" else known if found in ("NULL", known) else "JSON"


def _fields(shape: dict[str, Any], above: _Keys = ()) -> Iterator[_Keys]:
    for key, kind in shape.items():
        if isinstance(kind, dict) and 0 < len(kind) <= _MOST_COLUMNS // 2:  # more keys than that are data, such as ids
            yield from _fields(kind, (*above, key))
        else:
            yield (*above, key)


def _lists(value: dict[str, Any], above: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, inner in value.items():
        if isinstance(inner, dict):
            yield from _lists(inner, f"{above}{key}.")
        elif isinstance(inner, list):
            yield above + key, inner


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
