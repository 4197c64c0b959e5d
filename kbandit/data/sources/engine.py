"""DuckDB, which parses and groups every table. A piece at a time keeps memory bounded and lets work stop."""

import glob
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...files import unreadable

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SETTINGS: dict[str, Any] = {
    "threads": 1,  # rows keep their order, so sums never depend on timing
    "memory_limit": "400MB",  # a piece needs far less; only the units of --id can outgrow it, and spill to disk
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,  # it would keep all of a Parquet file
    "python_enable_replacements": False,
}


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

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """Run a statement, and return all its rows."""
        return self._connection.execute(sql).fetchall()

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """Run a query, and yield its rows one at a time. No other statement may run until the last."""
        return iter(self._connection.execute(sql).fetchone, None)

    def arrays(self, sql: str) -> list[Floats]:
        """Run a query for numbers that are never NULL, and return its columns."""
        return [np.asarray(column, float) for column in self._connection.execute(sql).fetchnumpy().values()]


@contextmanager
def open_engine(source: str, readable: Iterable[str] = ()) -> Iterator[Engine]:
    """An engine that can reach no network, and no files but the `readable` ones. Its errors name `source`."""
    import duckdb  # takes longer to import than most commands take to run

    try:
        with tempfile.TemporaryDirectory(prefix="kbandit-") as folder, duckdb.connect(config=_SETTINGS) as connection:
            engine = Engine(connection, Path(folder))
            engine.fetch(f"SET temp_directory = {literal(str(Path(folder, 'spill')))}")
            engine.fetch(f"SET allowed_directories = [{literals([folder, glob.escape(folder)])}]")
            engine.fetch(f"SET allowed_paths = [{literals(readable)}]")
            engine.fetch("SET enable_external_access = false")
            engine.fetch("SET enable_progress_bar = false")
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
