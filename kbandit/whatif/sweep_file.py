"""A sweep's CSV, which is also its record of what is done, so that a killed sweep can go on."""

import csv
import hashlib
import io
import json
import os
import re
from collections import defaultdict
from dataclasses import astuple, fields
from pathlib import Path

from ..errors import InputError
from ..files import write_atomically
from ..study.file import Document
from ..words import inert
from .sweep import Finding, Found, Point

_Rows = dict[tuple[str, ...], list[list[str]]]


class SweepFile:
    """One row for each point and strategy. The last column marks the study and says how many rows the point has."""

    def __init__(self, path: Path, document: Document, points: list[Point]) -> None:
        self._path, self._names = path, list(points[0])
        self._header = [*self._names, *(field.name for field in fields(Finding)), "study"]
        self._mark = "s" + hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:12]
        self._order = {self._key(point): place for place, point in enumerate(points)}
        self._rows: _Rows = {}

    def loss(self) -> str | None:
        """What `resume` would destroy, if anything."""
        return "holds something other than this sweep" if self._read() is None else None

    def resume(self) -> None:
        """Keep the finished points if the file holds this sweep, and otherwise start it afresh."""
        self._rows = self._read() or {}
        self.tidy()

    def is_done(self, point: Point) -> bool:
        """Whether the file has all of its rows."""
        return self._key(point) in self._rows

    @property
    def failures(self) -> list[str]:
        """Where and why, for each strategy that failed at a point of the grid."""
        rows = (row for key, rows in self._rows.items() if key in self._order for row in rows if row[-2])
        return [
            f"{', '.join(map('='.join, zip(self._names, row, strict=False)))}: {row[len(self._names)]}: {row[-2]}"
            for row in rows
        ]

    def add(self, found: Found) -> None:
        """The point is on the disk when this returns."""
        point, findings = found
        key, mark = self._key(point), f"{self._mark}/{len(findings)}"
        self._rows[key] = [[*key, *map(_cell, astuple(finding)), mark] for finding in findings]
        try:
            with self._path.open("ab") as file:
                file.write(_encoded(self._rows[key]))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot be written ({error.strerror})", source=self._path) from None

    def tidy(self) -> None:
        """Rewrite the file in the grid's order, without any half-written point."""
        keys = sorted(self._rows, key=lambda key: self._order.get(key, len(self._order)))
        write_atomically(self._path, _encoded([self._header, *(row for key in keys for row in self._rows[key])]))

    def _key(self, point: Point) -> tuple[str, ...]:
        return tuple(f"{point[name]:.15g}" for name in self._names)

    def _read(self) -> _Rows | None:
        """The finished points; None unless the file is this sweep's and holds nothing else."""
        try:
            whole, _, cut = self._path.read_bytes().decode("utf-8-sig", "replace").rpartition("\n")
            header, *rows = [row for row in csv.reader(io.StringIO(whole)) if row] or [[]]
        except (OSError, csv.Error):
            return None
        if header != self._header or any(len(row) != len(header) or not row[-1].startswith(self._mark) for row in rows):
            return None
        if not re.fullmatch(r"[-+.e\d\0]*", cut.partition(",")[0]):  # a note, not a row that a kill or crash cut short
            return None
        points = defaultdict(list)
        for row in rows:
            if row[len(self._names)] or not row[-2]:  # kbandit 0.1 stored a Dask outage as a failure of no strategy
                points[tuple(row[: len(self._names)])].append(row)
        return {key: rows for key, rows in points.items() if rows[0][-1].endswith(f"/{len(rows)}")}


def _cell(value: object) -> str:
    if isinstance(value, str):
        return inert(" ".join(value.split()))  # a line break would hide where a kill cut the file
    return "" if value is None else str(value).lower()


def _encoded(rows: list[list[str]]) -> bytes:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue().encode()
