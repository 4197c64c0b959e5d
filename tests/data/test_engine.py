"""The engine is kept from one file to the next, and nothing of a file stays with it."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from kbandit import InputError, summarize
from kbandit.data.sources.engine import literal, open_engine


def test_a_kept_engine_has_no_table_and_no_file_of_its_last_use():
    with open_engine("x") as first:
        first.fetch("CREATE TABLE secrets AS SELECT 1")
        (first.folder / "piece.csv").touch()
    assert not first.folder.exists()
    with open_engine("x") as second:
        assert second is first
        assert not second.fetch("FROM duckdb_tables()")
        assert not list(second.folder.iterdir())
        with open_engine("x") as inner:
            assert inner is not second


def test_an_engine_that_could_read_a_file_is_not_lent_to_a_reader_that_may_not(tmp_path):
    (path := tmp_path / "t.csv").write_text("y\n1\n")
    query = f"FROM read_csv({literal(str(path))})"
    with open_engine("x", [str(path)]) as engine:
        assert engine.fetch(query) == [(1,)]
    with pytest.raises(InputError, match="disabled by configuration"), open_engine("x") as engine:
        engine.fetch(query)


def test_a_folder_that_another_has_made_meanwhile_is_neither_used_nor_removed():
    with open_engine("x") as first:
        pass
    first.folder.mkdir()
    with open_engine("x") as second:
        assert second.folder != first.folder
    first.folder.rmdir()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_that_is_written_again_is_read_again(tmp_path, suffix):
    for value in (1, 2):
        duckdb.sql(f"COPY (SELECT 'a' AS arm, {value} AS y) TO {literal(str(path := tmp_path / f't.{suffix}'))}")
        assert summarize(path, "arm", "y").arms[0].mean == value


def test_threads_read_their_own_files(tmp_path):
    def mean(value):
        (path := tmp_path / f"{value}.csv").write_text("arm,y\n" + f"a,{value}\n" * 50)
        return summarize(path, "arm", "y").arms[0].mean

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(mean, range(12))) == list(range(12))


def test_figures_that_are_not_plain_are_read_however_late_they_come(tmp_path):
    (path := tmp_path / "t.csv").write_text("arm,y\n" + "a,1\n" * 2500 + "a,NA\na,$2\na,yes\nb,(3)\n")
    summary = summarize(path, "arm", "y")
    assert [(arm.items, arm.mean) for arm in summary.arms] == [(2502, pytest.approx(2503 / 2502)), (1, -3)]
    assert summary.skipped_rows == 1
