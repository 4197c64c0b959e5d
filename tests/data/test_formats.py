import gzip
import os
import subprocess
import sys
import tempfile
import threading

import duckdb
import numpy as np
import openpyxl
import pytest

from kbandit import InputError, summarize
from kbandit.data.layout import Layout
from kbandit.data.parse.numbers import number_sql, parse_number
from kbandit.data.sources import parquet, text
from kbandit.data.sources.engine import literal, open_engine
from kbandit.data.sources.formats import pasted_table, read_table
from kbandit.data.summarizing import summarize_tables

ROWS = "arm,y\na,1\nb,2\na,3\nb,6\n"
READ = [("a", 2, 2, 2), ("b", 2, 4, 8)]


def figures(summary):
    return [(arm.name, arm.items, arm.mean, arm.variance) for arm in summary.arms]


def save_parquet(path, query):
    with duckdb.connect() as connection:
        connection.execute(f"COPY ({query}) TO {literal(str(path))} (FORMAT parquet)")
    return path


def save_book(path, *sheets, merged=()):
    book = openpyxl.Workbook()
    for place, (state, rows) in enumerate(sheets):
        sheet = book.create_sheet(f"S{place}")
        sheet.sheet_state = state
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    return path


def test_gzip(tmp_path, monkeypatch):
    (path := tmp_path / "t.csv.gz").write_bytes(gzip.compress((ROWS + "\n" * 2000).encode("utf-16")))
    assert figures(summarize(path, "arm", "y")) == READ
    (tmp_path / "cut.gz").write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged gzip"):
        summarize(tmp_path / "cut.gz", "arm", "y")
    monkeypatch.setattr(text, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        summarize(path, "arm", "y")


@pytest.mark.parametrize("outcome", ["y", "y::DOUBLE", "y::DECIMAL(9, 3)", "y || ',0'"])
def test_parquet(tmp_path, monkeypatch, outcome):
    monkeypatch.setattr(parquet, "_PIECE_ROWS", 2)
    rows = "(VALUES ('a', 1), ('b', 2), ('a', 3), ('b', 6), ('b', NULL)) AS t(arm, y)"
    summary = summarize(save_parquet(tmp_path / "t", f"SELECT [y] AS x, arm, {outcome} AS y FROM {rows}"), "arm", "y")
    assert (figures(summary), summary.skipped_rows) == (READ, 1)


def test_parquet_labels_flags_and_faults(tmp_path):
    rows = "FROM (VALUES (1.0::DOUBLE, true, 'nan'::DOUBLE), (2.5, false, 'inf'::DOUBLE)) AS t(dose, won, y)"
    path = save_parquet(tmp_path / "t.parquet", rows)
    assert figures(summarize(path, "dose", "won")) == [("1", 1, 1, None), ("2.5", 1, 0, None)]
    with pytest.raises(InputError, match="row 3: in column 'y', inf is too large"):
        summarize(path, "dose", "y")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"t\.parquet: cannot be read"):
        summarize(path, "dose", "y")


@pytest.mark.skipif(sys.platform == "win32", reason="such names cannot exist")
def test_paths_and_titles_stay_text(tmp_path, monkeypatch):
    (folder := tmp_path / "y=7" / "it's [1]*?").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    title = "y'); DROP \"{0}"
    quoted = '"' + title.replace('"', '""') + '"'
    (decoy := tmp_path / "y=7" / "it's 1x").mkdir()  # which the path would match as a pattern
    save_parquet(decoy / "t1.parquet", f"SELECT 'wrong' AS arm, 9 AS {quoted}")
    save_parquet(tmp_path / "t", f"SELECT 'it''s' AS arm, 2 AS {quoted}").rename(folder / "t[1].parquet")
    (folder / "t*.csv").write_text(f"arm,{quoted}\nit's,2\n")
    for name in ("t[1].parquet", "t*.csv"):
        summary = summarize(folder / name, "arm", title, where={"arm": "it's"}, skip="')\0")
        assert figures(summary) == [("it's", 1, 2, None)]


def test_the_engine_reads_nothing_else_and_fetches_no_extension(tmp_path):
    (tmp_path / "t.csv").write_text(ROWS)
    with pytest.raises(InputError, match="disabled by configuration"), open_engine("x") as engine:
        engine.fetch(f"FROM read_csv({literal(str(tmp_path / 't.csv'))})")
    with open_engine("x") as engine:
        for name in ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"):
            assert engine.fetch(f"SELECT current_setting('{name}')") == [(False,)]


def test_duckdb_is_loaded_only_for_a_file():
    script = "import sys, kbandit.cli.main, kbandit.data.sources.table; assert 'duckdb' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("mark", ".,")
def test_the_engine_reads_numbers_as_python_does(mark):
    cells = [
        *(
            "1",
            "-2.5",
            "1,5",
            "1.234",
            "1,234",
            "1.234,5",
            "1,234.5",
            "12,34,567.8",
            "1'234",
            "1’234",
            "1\xa0234",
            ".5",
        ),
        *(
            "+3",
            "−3",
            "1e3",
            "1,5E-2",
            " 7 ",
            "43.5%",
            "5 %",
            "$ 1,250.50",
            "3,5 €",
            "(12)",
            "( 5% )",
            "-$4",
            "007",
            "１２",
        ),
        *("Yes", " no", "T", "FALSE", "NA", "nan", " NaN", "-", "–", ".", "\\N", " ", "oops", "1.2.3", "1-2", "#REF!"),
    ]
    with open_engine("x") as engine:
        values = ", ".join(f"({literal(cell)})" for cell in cells)
        found = engine.fetch(f"SELECT {number_sql('cell', mark)} FROM (VALUES {values}) AS t(cell)")
    for cell, (value,) in zip(cells, found, strict=True):
        try:
            expected = parse_number(cell.strip(), mark)
        except ValueError:
            expected = float("nan")
        assert value == pytest.approx(expected, nan_ok=True), cell


def test_pieces_change_neither_figures_nor_row_numbers(read, small_pieces):
    values = np.random.default_rng(1).normal(1e9, 1, 60)
    lines = [f'a,{value!r},"one\ntwo"' if row % 7 else f"a,{value!r}\n" for row, value in enumerate(values.tolist())]
    content = "Title\r\n\r\narm,y,note\r\n" + "\r\n".join(lines) + "\n"
    (arm,) = read(content, "arm", "y").arms
    assert (arm.items, arm.variance) == (60, pytest.approx((values - 1e9).var(ddof=1), rel=1e-9))
    with pytest.raises(InputError, match=f"row {3 + 60 + 9 + 1}: in column 'y', 'oops'"):
        read(content + "a,oops\n", "arm", "y")


def test_arms_far_apart_keep_their_variance_and_their_values(read):
    noise = np.random.default_rng(2).normal(size=500)
    levels = {"a": (1e9, 1), "b": (-3e12, 100), "c": (0, 1e-9)}
    rows = [f"{arm},{level + sd * step!r}\n" for arm, (level, sd) in levels.items() for step in noise.tolist()]
    for arm, (_, sd) in zip(read("arm,y\n" + "".join(rows), "arm", "y").arms, levels.values(), strict=True):
        values, chances = arm.outcomes
        assert arm.variance == pytest.approx(sd**2 * noise.var(ddof=1), rel=1e-6)
        assert chances @ (values - arm.mean) ** 2 == pytest.approx(arm.variance, rel=0.01)


def test_reading_reports_progress_and_cancelling_leaves_no_file(tmp_path, monkeypatch, small_pieces):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    work = summarize_tables([pasted_table("arm,y\n" + "a,1\n" * 1000)], Layout("arm", ("y",)))
    assert 0 < next(work) < next(work) < 0.5
    assert list(tmp_path.iterdir())
    work.close()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[ROWS]).start()
    assert figures(summarize(tmp_path / "pipe", "arm", "y")) == READ


def test_the_sheet_is_a_visible_one_with_the_columns(tmp_path):
    def sheet(state, value, title="y"):
        return state, [["arm", title], ["a", value]]

    path = save_book(tmp_path / "t.xlsx", sheet("hidden", 1), sheet("visible", 2, "x"), sheet("visible", 3))
    assert read_table(path).grid.sheets[0] == "S1"
    assert [summarize(path, "arm", "y", sheet=name).arms[0].mean for name in (None, "S0")] == [3, 1]


def test_merged_labels_belong_to_each_row_but_merged_figures_count_once(tmp_path):
    rows = [["arm", "y"], [True, 1.5], [None, "2,5"], [2, 7], [None, None], [None, 9]]
    summary = summarize(
        save_book(tmp_path / "t.xlsx", ("visible", rows), merged=["A2:A3", "A4:A6", "B4:B5"]), "arm", "y"
    )
    assert figures(summary) == [("TRUE", 2, 2, 0.5), ("2", 2, 8, 2)]


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A"])
def test_error_cells_are_not_blanks(tmp_path, error):
    path = save_book(tmp_path / "t.xlsx", ("visible", [["arm", "y"], ["a", 1], ["a", error]]))
    with pytest.raises(InputError, match=f"row 3: in column 'y', '{error}"):
        summarize(path, "arm", "y")
    assert summarize(path, "arm", "y", skip=error.rstrip("!") + "!").skipped_rows == 1
