"""A Parquet file, which the engine reads in place."""

import glob
import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path

from .engine import Engine, Piece, literal, open_engine, text_of
from .grid import FIRST_PIECE, HEAD_ROWS, Grid

MAGIC = b"PAR1"
_PIECE_ROWS = 2_000_000  # as much work as a piece of text
_FIRST_ROW = 2  # the column names count as row 1, as in any other table
_REAL, _WHOLE = re.compile(r"DOUBLE|FLOAT|DECIMAL\([\d, ]+\)"), re.compile(r"[A-Z]*INT(EGER)?")


class ParquetGrid(Grid):
    """Its column names are the first row."""

    def __init__(self, path: Path, source: str) -> None:
        whole = str(path.resolve())
        self.source, self.readable = source, (whole, glob.escape(whole))  # DuckDB takes * ? and [ for a pattern
        self._reader = f"read_parquet({literal(glob.escape(whole))}, hive_partitioning = false, file_row_number = true)"
        with open_engine(source, self.readable) as engine:
            *self._columns, _ = engine.fetch(f"DESCRIBE FROM {self._reader}")
            self._count = engine.fetch(f"SELECT count(*) FROM {self._reader}")[0][0]
            width, kinds = len(self._columns), [kind for _, kind, *_ in self._columns]
            self.numeric = {i for i, kind in enumerate(kinds) if _REAL.fullmatch(kind) or _WHOLE.fullmatch(kind)}
            columns = ", ".join([*map(text_of, range(width)), *(f"n{index}" for index in range(width))])
            rows = engine.fetch(f"SELECT {columns} FROM ({self._query(width, (), 0, HEAD_ROWS - 1)})")
        cells = (zip(row[:width], row[width:], strict=True) for row in rows)
        self.head = [[name for name, *_ in self._columns]]
        self.head += [[text or "" if number is None else number for text, number in row] for row in cells]

    def pieces(self, engine: Engine, width: int, figures: Collection[int]) -> Iterator[Piece]:
        for start, end in pairwise([0, *range(_PIECE_ROWS // FIRST_PIECE + 1, self._count, _PIECE_ROWS), self._count]):
            yield Piece(self._query(width, figures, start, end), start + _FIRST_ROW, end / max(self._count, 1))

    def _query(self, width: int, figures: Collection[int], start: int, end: int) -> str:
        texts, numbers = ["NULL::VARCHAR"] * width, ["NULL::DOUBLE"] * width
        for index, (_, kind, *_) in enumerate(self._columns):
            texts[index] = f"p{index}"
            if _REAL.fullmatch(kind) and index not in figures:
                texts[index] = rf"regexp_replace(p{index}::VARCHAR, '\.0+$', '')"  # as a label, 1.0 is 1
            if kind == "TIMESTAMP WITH TIME ZONE":  # in UTC, as it is stored, whatever this computer's zone
                texts[index] = f"make_timestamp(epoch_us(p{index}))"
            if index in self.numeric:
                numbers[index] = f"nullif(p{index}::DOUBLE, 'nan'::DOUBLE)"
        columns = [f"{sql} AS {kind}{i}" for kind, part in (("c", texts), ("n", numbers)) for i, sql in enumerate(part)]
        names = "".join(f"p{index}, " for index in range(len(self._columns)))
        return f"""SELECT place + {_FIRST_ROW} AS row, {", ".join(columns)} FROM {self._reader} AS file({names}place)
            WHERE place >= {start} AND place < {end}"""
