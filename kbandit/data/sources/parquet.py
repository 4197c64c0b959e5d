"""A Parquet file, or the parts of one table, which the engine reads in place."""

import glob
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from ...words import fold
from .engine import Engine, Piece, literal, literals, open_engine
from .grid import FIRST_PIECE, FIRST_RECORD, HEAD_ROWS, Grid, head_of, label_sql

MOST_BYTES = 2 * 10**9
START_BYTES = 5
_PIECE_ROWS = 2_000_000  # as much work as a piece of text
_PIECE_CELLS = 20_000_000  # a check may keep every column of a piece
_REAL, _WHOLE = re.compile(r"DOUBLE|FLOAT|DECIMAL\([\d, ]+\)"), re.compile(r"[A-Z]*INT(EGER)?")
_DAMAGED = "#COLUMN HAS AN IMPOSSIBLE TIME!"
# Without can_have_nan, a test for NaN is optimised away wherever the writer left NaN out of its statistics.
_OPTIONS = "hive_partitioning = false, can_have_nan = true, utf8_validation = 'replace'"


def is_parquet(start: bytes) -> bool:
    """By a file's first START_BYTES. The last of them rules out text whose first column is called PAR1."""
    return start.startswith(b"PAR1") and start[-1] < ord(" ") and not start[-1:].isspace()


class Part(NamedTuple):
    """A file, and by title the cells that all its rows share."""

    path: Path
    labels: Mapping[str, str] = {}


class ParquetGrid(Grid):
    """Its column names are the first row. The parts' columns are matched by name."""

    has_titles = True

    def __init__(self, parts: Sequence[Part], source: str) -> None:
        paths = [str(part.path.resolve()) for part in parts]
        patterns = list(map(glob.escape, paths))  # DuckDB takes * ? and [ for a pattern
        self.source, self.readable = source, tuple({*paths, *patterns})
        with open_engine(source, self.readable) as engine:
            sizes = [
                count
                for (count,) in engine.fetch(f"SELECT num_rows FROM parquet_file_metadata([{literals(patterns)}])")
            ]
            # An empty part may have guessed its columns' types.
            kept = [index for index, size in enumerate(sizes) if size] or [0]
            self._starts = [0, *accumulate(sizes[index] for index in kept)]
            files = literals(patterns[index] for index in kept)
            self._reader = f"read_parquet([{files}], union_by_name = {len(kept) > 1}, {_OPTIONS})"
            columns = engine.fetch(f"DESCRIBE FROM {self._reader}")
            titles, self._kinds = [title for title, *_ in columns], [kind for _, kind, *_ in columns]
            self.numeric = {i for i, kind in enumerate(self._kinds) if _REAL.fullmatch(kind) or _WHOLE.fullmatch(kind)}
            self._damaged = {i for i, kind in enumerate(self._kinds) if "TIME" in kind and not self._reads(engine, i)}
            self._labels = _labels([parts[index] for index in kept], titles)
            titles += self._labels
            self.head = head_of(engine, titles, self._query(len(titles), (), 0, min(HEAD_ROWS - 1, self._starts[-1])))

    def pieces(self, engine: Engine, width: int, figures: Collection[int]) -> Iterator[Piece]:
        count, step = self._starts[-1], min(_PIECE_ROWS, _PIECE_CELLS // width)
        for start, end in pairwise([0, *range(step // FIRST_PIECE + 1, count, step), count]):
            yield Piece(self._query(width, figures, start, end), start + FIRST_RECORD, end / max(count, 1))

    def _reads(self, engine: Engine, column: int) -> bool:
        """One time beyond the engine's range fails its whole column, which may never be needed."""
        import duckdb

        try:
            engine.fetch(f"SELECT max(hash(#{column + 1})) FROM {self._reader}")
        except (duckdb.ConversionException, duckdb.InvalidInputException):
            return False
        return True

    def _query(self, width: int, figures: Collection[int], start: int, end: int) -> str:
        texts, numbers = ["NULL::VARCHAR"] * width, ["NULL::DOUBLE"] * width
        for index, kind in enumerate(self._kinds):
            cell = _cell_sql(f"p{index}", kind, is_label=index not in figures)
            texts[index] = literal(_DAMAGED) if index in self._damaged else cell
            if index in self.numeric:
                numbers[index] = f"nullif(p{index}::DOUBLE, 'nan'::DOUBLE)"
        for index, values in enumerate(self._labels.values(), len(self._kinds)):
            texts[index] = f"list_extract([{literals(values)}]::VARCHAR[], file_index::BIGINT + 1)"
        columns = [f"{sql} AS {kind}{i}" for kind, part in (("c", texts), ("n", numbers)) for i, sql in enumerate(part)]
        names = ", ".join(f"p{index}" for index in range(len(self._kinds)))
        place, within = self._rows_between(start, end)
        return f"""SELECT {place} + {FIRST_RECORD} AS row, {", ".join(columns)}
            FROM {self._reader} AS file({names}) WHERE {within}"""

    def _rows_between(self, start: int, end: int) -> tuple[str, str]:
        """A row's place in the whole table, and a test of it by which the engine can pass over parts and row groups."""
        spans = enumerate(pairwise(self._starts))
        first, *others = [index for index, (low, high) in spans if low < end and high > start] or [0]
        if not others:
            offset = self._starts[first]
            within = f"file_row_number >= {start - offset} AND file_row_number < {end - offset}"
            return f"file_row_number + {offset}", f"file_index = {first} AND {within}"
        place = f"file_row_number + {self._starts}[file_index::BIGINT + 1]"
        return place, f"file_index BETWEEN {first} AND {others[-1]} AND {place} BETWEEN {start} AND {end - 1}"


def _labels(parts: Sequence[Part], stored: Sequence[str]) -> dict[str, list[str | None]]:
    """Each part's value in the columns that only paths give. Some writers store those columns as well."""
    taken = set(map(fold, stored))
    titles = dict.fromkeys(title for part in parts for title in part.labels if fold(title) not in taken)
    return {title: [part.labels.get(title) or None for part in parts] for title in titles}


def _cell_sql(stored: str, kind: str, is_label: bool) -> str:
    if _REAL.fullmatch(kind) and is_label:
        return label_sql(f"nullif({stored}::VARCHAR, 'nan')")
    if kind == "TIMESTAMP WITH TIME ZONE":  # in UTC, as it is stored, whatever this computer's zone
        return f"try(make_timestamp(epoch_us({stored})))"
    return stored
