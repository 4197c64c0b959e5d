"""JSON, folders of parts, and files that are very wide, sparse or odd."""

import gzip
import json
import sys
from pathlib import Path

import openpyxl
import pytest

from kbandit import InputError, summarize
from kbandit.data.sources import parquet, records, text
from kbandit.data.sources.formats import read_table, read_tables
from tests.data.daily import COUNTS, added_up, counts, saved, shop
from tests.data.test_formats import READ, figures, save_book, save_parquet
from tests.helpers import day

FILES = Path(__file__).parent / "files"
RECORDS = [{"arm": "a", "y": 1}, {"y": "2", "arm": "b"}, {"arm": "a", "y": 3.0}, {"arm": "b", "y": " 6,0"}]
LINES = "".join(json.dumps(record) + "\r\n" for record in RECORDS)


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_part(path, query):
    return save_parquet(save(path, ""), query)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", json.dumps(RECORDS, indent=1)),
        ("t.json", json.dumps({"errors": [], "data": {"next": None, "rows": RECORDS}}).encode("utf-16")),
        ("t.jsonl", "\ufeff" + LINES + "\n"),
        ("t.ndjson.gz", gzip.compress(LINES.encode())),
        ("000000", LINES),
    ],
    ids=["array", "wrapped", "lines", "gzipped", "unnamed"],
)
def test_json(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(records, "_PIECE_CELLS", 6)
    assert figures(summarize(save(tmp_path / name, content), "arm", "y")) == READ


def test_json_fields_that_are_nested_late_or_missing(tmp_path):
    rows = [{"it's/~": 1.0, "order": None}] * 2500 + [{"it's/~": 1, "order": {"sum": y}} for y in (1.234, float("nan"))]
    summary = summarize(save(tmp_path / "t.json", json.dumps(rows)), "it's/~", "order.sum", blank="skip")
    assert (figures(summary), summary.skipped_rows) == ([("1", 1, 1.234, None)], 2501)


def test_half_an_emoji_in_json_stops_nothing_wherever_a_block_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 4)
    rows = [{"arm": "😀\\ud83d", "y": 1, "note": "x" * length + "\ud83d"} for length in range(16)]
    assert figures(summarize(save(tmp_path / "t.json", json.dumps(rows)), "arm", "y")) == [("😀\\ud83d", 16, 1, 0)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[]", "holds no records"),
        ('[["arm", "y"], ["a", 1]]', "lists or bare values"),
        ('{"arm": {"0": "a"}, "y": {"0": 1}}', "no array of records"),
        ('{"old": [{"y": 1}], "new": [{"y": 2}]}', "several arrays of records, 'old' and 'new'"),
        ('{"y": 1}\n{"y": oops}\n', r"not valid JSON \(unexpected character, near record 2\)"),
        ('[{"arm": "a", "y": 1},\n', "cut short"),
        ('[{"arm": "a", "y": 1}', "not valid JSON"),
        ('[{"arm": "a", "y": 1}, {"arm": "a", "y": [2]}]', r"row 3: in column 'y', '\[2\]' is not a number"),
    ],
)
def test_other_json_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        summarize(save(tmp_path / "t.json", content), "arm", "y")


@pytest.mark.parametrize("piece_rows", [1, 2, 100])
def test_a_folder_of_parts_is_one_table(tmp_path, monkeypatch, piece_rows):
    monkeypatch.setattr(parquet, "_PIECE_ROWS", piece_rows)
    folder = tmp_path / "y=7" / "it's [1]"
    save_part(folder / "arm=a%2F1/part-0.parquet", "SELECT 'none' AS y LIMIT 0")
    save_part(folder / "arm=a%2F1/part-1.parquet", "SELECT 'x' AS note, unnest([1, 3]) AS y")
    save_part(folder / "arm=b/hour=1/000000_0", "SELECT 2.0::DOUBLE AS y, 'x' AS note")
    save_part(folder / "arm=b/hour=2/part-0.parquet", "SELECT 6 AS y")
    save_part(folder / "arm=__HIVE_DEFAULT_PARTITION__/part-0.parquet", "SELECT 9 AS y")
    save_part(folder / "_temporary/arm=b/part-0.parquet", "SELECT 9 AS y")
    for name in ("_SUCCESS", ".DS_Store", "arm=b/part-0.parquet.crc", "manifest.json"):
        save(folder / name, "x")
    summary = summarize(folder, "arm", "y")
    assert (figures(summary), summary.skipped_rows) == ([("a/1", 2, 2, 2), ("b", 2, 4, 8)], 1)
    assert read_table(folder).header[2:] == ("arm", "hour")
    with pytest.raises(InputError, match="row 3: in column 'note'"):
        summarize(folder, "arm", "note")


@pytest.mark.parametrize(("stray", "cause"), [("a/more.csv", "'a/more.csv' is not Parquet"), ("_delta_log/0", "Delta")])
def test_a_folder_that_would_be_misread_is_refused(tmp_path, stray, cause):
    save_part(tmp_path / "part-0.parquet", "SELECT 'a' AS arm, 1 AS y")
    save(tmp_path / stray, "arm,y\na,1\n")
    with pytest.raises(InputError, match=cause):
        summarize(tmp_path, "arm", "y")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a symbolic link")
def test_a_link_back_up_counts_no_part_twice(tmp_path):
    save_part(tmp_path / "arm=a/part-0.parquet", "SELECT 1 AS y")
    (tmp_path / "arm=a/again").symlink_to(tmp_path)
    assert figures(summarize(tmp_path, "arm", "y")) == [("a", 1, 1, None)]


def test_dated_downloads_stay_separate_tables(tmp_path):
    for date in ("2027-02-01", "2027-02-02"):
        save_part(tmp_path / f"export-{date}.parquet", "SELECT 'a' AS arm, 1 AS y")
    assert len(read_tables(tmp_path, None, None)) == 2


def test_a_study_remembers_a_folder_of_parts(run, random):
    shop()
    rows = counts(random, range(3))
    for number, arm, items, total in rows:
        save_part(Path(f"parts/day={day(number)}/arm={arm}/part-0.parquet"), f"SELECT {items} AS n, {total} AS y")
    run("advise", "parts", *COUNTS, "--save")
    assert saved() == added_up(rows)
    assert run("advise")["files"] == [str(Path("parts").resolve())]


def test_nan_and_odd_cells_from_pyarrow():
    """Its columns: arm; y, with a NaN that the statistics omit; text that is not UTF-8; a time beyond all range."""
    summary = summarize(FILES / "pyarrow.parquet", "arm", "y")
    assert (figures(summary), summary.skipped_rows) == (READ, 1)
    with pytest.raises(InputError, match="IMPOSSIBLE TIME"):
        summarize(FILES / "pyarrow.parquet", "arm", "time")


def test_hundreds_of_text_columns(read):
    lines = [",".join(["ab"[row % 2], "100", "5", *[f"text{row}"] * 300]) for row in range(4)]
    header = ",".join(["arm", "n", "y", *(f"c{index}" for index in range(300))])
    assert [arm.items for arm in read("\n".join([header, *lines]), "arm", "y", "n").arms] == [200, 200]


def book_with(path, cell, value, number_format="General"):
    book = openpyxl.load_workbook(save_book(path, ("visible", [["arm", "y"], ["a", 1], ["b", 2], ["a", 3], ["b", 6]])))
    book["S0"][cell] = value
    book["S0"][cell].number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize(
    "odd",
    [
        ("C2", "#REF!"),
        ("C2", 1e15, "yyyy-mm-dd"),
        ("C2", 1e15, "[h]:mm:ss"),
        ("C2", 1e15, "[mm]:ss"),
        ("XFD3", "stray"),
        ("XFD1048576", None, "0.00"),
    ],
)
def test_an_odd_cell_in_an_unused_column_stops_nothing(tmp_path, odd):
    path = book_with(tmp_path / "t.xlsx", *odd)
    assert figures(summarize(path, "arm", "y")) == READ
    assert read_table(path).width < 10


def test_a_far_stray_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    with pytest.raises(InputError, match="sheet 'S0' reaches row 100,000 and column 27"):
        read_table(book_with(tmp_path / "t.xlsx", "AA100000", "stray"))


def test_a_tight_gzip_beyond_the_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MOST_BYTES", 10**6)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_table(save(tmp_path / "t.csv.gz", gzip.compress(b"arm,y\n" + b"a,1\n" * 10**6)))
