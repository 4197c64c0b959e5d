"""DuckDB, which parses and groups every table. A piece at a time keeps memory bounded and lets work stop."""

import glob
import os
import shutil
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...errors import InputError
from ...files import unreadable
from ...recent import Recent

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, Statement

_SETTINGS: dict[str, Any] = {
    "threads": 1,  # rows keep their order, so sums never depend on timing
    "memory_limit": "400MB",  # a piece needs far less; only the units of --id can outgrow it, and spill to disk
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,  # it would keep all of a Parquet file
    "python_enable_replacements": False,
}
_SPILL = "spill"
_LIGHT = 0.5  # seconds of work. After more, a start is cheap beside it, and only closing gives the memory back
_MOST_STATEMENTS, _LONGEST_KEPT = 32, 20_000  # those of a few layouts; in characters, as a longer one lists data


@dataclass(frozen=True)
class Piece:
    """Consecutive rows of a file."""

    sql: str
    """A query for `row`, the cells as c0, c1, … (see `text_of`), and as n0, n1, … those stored as numbers."""
    first_row: int
    progress: float
    """The share of the file read, once this piece is."""
    broken: Mapping[int, int] = field(default_factory=dict)
    """By column, the last row in which a line end became a space."""


@dataclass(frozen=True)
class Engine:
    """A private database, and a folder for its scratch files."""

    _connection: "DuckDBPyConnection"
    folder: Path
    _parsed: "Recent[list[Statement]]" = field(default_factory=lambda: Recent(_MOST_STATEMENTS))

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """Run a statement, and return all its rows."""
        return self._run(sql).fetchall()

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """Run a query, and yield its rows one at a time. No other statement may run until the last."""
        return iter(self._run(sql).fetchone, None)

    def arrays(self, sql: str) -> list[Floats]:
        """Run a query for numbers that are never NULL, and return its columns."""
        return [np.asarray(column, float) for column in self.columns(sql)]

    def columns(self, sql: str) -> list[NDArray[Any]]:
        """Run a query, and return its columns. Those that hold a NULL are masked."""
        return list(self._run(sql).fetchnumpy().values())

    def _run(self, sql: str) -> "DuckDBPyConnection":
        """Parsing is a fifth of a small file's queries, and files of one layout have the same ones."""
        if len(sql) > _LONGEST_KEPT:
            return self._connection.execute(sql)
        (statement,) = self._parsed.get(sql) or self._parsed.put(sql, self._connection.extract_statements(sql))
        return self._connection.execute(statement)


_idle: deque[tuple[object, Engine]] = deque(maxlen=1)
"""What the last engine may reach, and itself, without its tables and folder. A start costs as much as a small file."""


@contextmanager
def open_engine(source: str, readable: Sequence[str] = ()) -> Iterator[Engine]:
    """An engine that can reach no network, and no files but the `readable` ones. Its errors name `source`."""
    import duckdb  # takes longer to import than most commands take to run

    try:
        with _borrowed(readable) as engine:
            yield engine
    except duckdb.Error as error:
        raise InputError(unreadable(str(error).splitlines()[0]), source=source) from None
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB's word for Ctrl+C
            raise KeyboardInterrupt from None
        raise
    except OSError as error:
        reason = f"cannot be read without room in the temporary folder ({error.strerror})"
        raise InputError(reason, source=source) from None


@contextmanager
def _borrowed(readable: Sequence[str]) -> Iterator[Engine]:
    """No other thread has it meanwhile. It is kept only if all went well, and its work was light."""
    reach = tempfile.gettempdir(), [(path, os.path.realpath(path)) for path in readable]
    engine, is_kept = _woken(reach) or _started(readable), False
    start = time.process_time()
    try:
        engine.fetch("ATTACH ':memory:' AS work")
        engine.fetch("USE work")
        yield engine
        engine.fetch("USE memory")
        engine.fetch("DETACH work")
        is_kept = time.process_time() - start < _LIGHT and not (engine.folder / _SPILL).exists()
    finally:
        if not is_kept:
            engine._connection.close()
        shutil.rmtree(engine.folder, ignore_errors=True)
    if is_kept:
        _idle.append((reach, engine))


def _woken(reach: object) -> Engine | None:
    with suppress(IndexError, OSError):  # there is none, or its folder's name is taken
        own, engine = _idle.pop()
        if own == reach:
            engine.folder.mkdir(0o700)
            return engine
    return None


def _started(readable: Sequence[str]) -> Engine:
    import duckdb

    connection, folder = duckdb.connect(config=_SETTINGS), tempfile.mkdtemp(prefix="kbandit-")
    connection.execute(f"""
        SET temp_directory = {literal(str(Path(folder, _SPILL)))};
        SET allowed_directories = [{literals([folder, glob.escape(folder)])}];
        SET allowed_paths = [{literals(readable)}];
        SET enable_external_access = false;
        SET enable_progress_bar = false""")
    return Engine(connection, Path(folder))


def text_of(column: int) -> str:
    """A piece's cell as text. Cells keep their stored type until then, as few of them are ever needed as text."""
    return f"c{column}::VARCHAR"


def literal(value: str | float | None) -> str:
    """A value as an SQL literal. This is the only way that a user's text gets into SQL."""
    if value is None:
        return "NULL"
    if not isinstance(value, str):
        return f"'{float(value)!r}'::DOUBLE"
    text = value.encode(errors="replace").decode().replace("'", "''")
    parts = [f"'{part}'" for part in text.split("\0")]  # a NUL would end the statement
    return f"concat({', chr(0), '.join(parts)})" if parts[1:] else parts[0]


def literals(values: Iterable[str | float | None]) -> str:
    """The values as SQL literals, separated by commas."""
    return ", ".join(map(literal, values))
