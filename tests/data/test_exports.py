"""Daily exports, in every layout and spelling, as logs."""

import datetime
import json

import duckdb
import numpy as np
import pytest

from kbandit import InputError, LogEntry, advise, load_study, read_export, save_study
from kbandit.cli.main import main
from kbandit.data.log_file import pasted_log
from tests.helpers import binary_study, dated_study, day

COUNTS = {"date": "day", "arm": "arm", "count": "n", "outcome": "y"}
RATES = dated_study((None, None), {"kind": "split-then-commit"}, outcome="binary", baseline=0.1)
AMOUNTS = dated_study(strategy={"kind": "split-then-commit"})


@pytest.fixture
def export(tmp_path):
    def read(text, study=RATES, today=9, **options):
        (tmp_path / "days.csv").write_text(text, "utf-8")
        return read_export(study, tmp_path / "days.csv", today=day(today), **options or COUNTS)

    return read


def rows(results):
    return [(int(entry.date[-2:]), int(entry.arm[-1]), entry.items, entry.total) for entry in results.log]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("day,arm,n,y\n12,arm 1,2,2\n12,arm 0,1,0\n11,ARM 1,1,0\n11,arm 0,1,1\n11,arm 0,1,0\n", COUNTS),
        (
            "day,arm,y\n11,arm 0,yes\n11,arm 0,no\n11,arm 1,no\n12,arm 0,no\n12,arm 1,yes\n12,arm 1,yes\n",
            {"arm": "arm", "outcome": "y"},
        ),
        ("day,n_c,y_c,n_t,y_t\n11,2,1,1,0\n12,1,0,2,2\n", {"count": ["n_c", "n_t"], "outcome": ["y_c", "y_t"]}),
        (
            "day,arm,n,rate\n11,arm 0,2,50%\n11,arm 1,1,0%\n12,arm 0,1,0%\n12,arm 1,2,100%\n",
            {"arm": "arm", "count": "n", "mean": "rate"},
        ),
        ("day,arm,n,y\n12,arm 0,3,1\n12,arm 1,3,2\n11,arm 0,2,1\n11,arm 1,1,0\n", COUNTS | {"cumulative": "day"}),
        (
            "day,arm,y,u\n12,arm 0,1,a\n11,arm 0,1,a\n11,arm 0,0,b\n11,arm 1,0,c\n12,arm 1,0,c\n12,arm 0,0,d\n"
            "12,arm 1,1,e\n12,arm 1,1,f\n11,arm 0,1,both\n12,arm 1,1,both\n",
            {"arm": "arm", "outcome": "y", "id": "u"},
        ),
    ],
)
def test_every_layout_gives_the_same_days(export, small_pieces, text, options):
    found = export(text.replace("\n1", "\n2027-01-1"), **{"date": "day"} | options)
    assert rows(found) == [(11, 0, 2, 1), (11, 1, 1, 0), (12, 0, 1, 0), (12, 1, 2, 2)]


@pytest.mark.parametrize(
    "spelt",
    [
        *("2027-01-12", "2027/1/12", "2027-01-12T23:59:59.5-08:00", "20270112", "20270112235959", "2027年1月12日"),
        *("12/01/2027", "1/12/2027", "1/12/27 3:04 PM", "12.01.2027 08:00", "12.1.27", "27-01-12", "12/01"),
        *("12 Jan 2027", "Tuesday, January 12th, 2027", "12-Jan-27", "Tue 12 Jan", "mardi 12 janvier 2027"),
        *("Tue Jan 12 10:00:00 UTC 2027", "Tue, 12 Jan 2027 10:00:00 +0100", "12JAN2027:10:00:00"),
        *("46399", "46399.75", "1799755200", "1799755200123"),
    ],
)
def test_spellings_of_a_date(export, spelt):
    text = f'day,arm,n,y\n"{spelt}",arm 0,5,1\n"{spelt}",arm 1,5,2\n'
    for options in (COUNTS, COUNTS | {"cumulative": "day"}):
        assert {entry.date for entry in export(text, **options).log} == {"2027-01-12"}


def test_swapped_days_and_months_are_settled_or_asked_about(export):
    text, undated = "day,arm,n,y\n01/02/2027,arm 0,5,1\n02/02/2027,arm 0,5,2\n", binary_study()
    assert export(text, today=30).log[0].date == "2027-02-01"
    with pytest.raises(InputError, match=r"'01/02/2027' could be 1 Feb 2027 or 2 Jan 2027.*--date-order dmy or"):
        export(text, undated)
    with pytest.raises(InputError, match="could be"):
        export(text.replace("/02/", "/05/"))
    assert export(text, undated, **COUNTS, date_order="mdy").log[0].date == "2027-01-02"
    assert export(text + "13/02/2027,arm 0,1,1\n", undated).log[0].date == "2027-02-01"


@pytest.mark.parametrize("spelt", ["3", "2027-02-30", "2027-W03", "Jan 2027", "soon"])
def test_what_is_no_date_names_its_row(export, spelt):
    with pytest.raises(InputError, match=f"row 3: in column 'day', '{spelt}' is not a date"):
        export(f"day,arm,n,y\n2027-01-11,arm 0,5,1\n{spelt},arm 1,5,2\n")


def test_amounts_keep_their_variance_through_items_summaries_and_running_totals(export, tmp_path):
    values = np.random.default_rng(1).lognormal(3, 1, (3, 2, 40))
    cells = list(np.ndindex(3, 2))
    items = "".join(f"{day(d)} {i // 2}:{i:02}:00,arm {a},{values[d, a, i]}\n" for d, a in cells for i in range(40))
    so_far = {(d, a): values[: d + 1, a] for d, a in cells}
    running = "".join(f"{day(d)},arm {a},{v.size},{v.mean()},{v.std(ddof=1)}\n" for (d, a), v in so_far.items())
    single = {"date": "day", "arm": "arm", "outcome": "y"}
    logs = [export("day,arm,y\n" + items, AMOUNTS, **single).log]
    query = (
        f"SELECT (day || '+00')::TIMESTAMPTZ AS day, arm, y FROM read_csv('{tmp_path}/days.csv', all_varchar = true)"
    )
    duckdb.sql(query).write_parquet(str(tmp_path / "days.parquet"))
    logs.append(read_export(AMOUNTS, tmp_path / "days.parquet", **single).log)
    logs.append(
        export("day,arm,n,m,sd\n" + running, AMOUNTS, arm="arm", count="n", mean="m", sd="sd", cumulative="day").log
    )
    for log in logs:
        assert [entry.total for entry in log] == pytest.approx(values.sum(axis=2).ravel())
        assert [entry.variance for entry in log] == pytest.approx(values.var(axis=2, ddof=1).ravel())
    capped = export("day,arm,y\n" + items, AMOUNTS, **single, cap=30).log
    assert [entry.total for entry in capped] == pytest.approx(np.minimum(values, 30).sum(axis=2).ravel())


def test_counts_as_a_narrow_spreadsheet_column_shows_them(export):
    assert rows(export("day,arm,n,y\n2027-01-11,arm 0,2.413E+03,71\n")) == [(11, 0, 2413, 71)]


def test_a_day_of_revenue_needs_no_variance(export):
    (entry,) = export("day,arm,n,y\n2027-01-11,arm 0,5,$120.50\n2027-01-11,arm 0,5,-20\n", AMOUNTS).log
    assert (entry.items, entry.total, entry.variance) == (10, 100.5, None)


def test_an_impossible_step_is_merged_with_the_next_for_every_arm(export):
    totals = {11: (10, 1), 12: (11, 5), 13: (30, 6), 14: (29, 6)}
    text = "".join(
        f"2027-01-{d},arm 0,{n},{y}\n2027-01-{d},arm 1,{10 * (d - 10)},{d - 10}\n" for d, (n, y) in totals.items()
    )
    assert rows(export("day,arm,n,y\n" + text, **COUNTS, cumulative="day"))[2] == (12, 0, 1, 4)  # late outcomes
    found = export("day,arm,n,y\n" + text, **COUNTS, cumulative="day", by_exposure=True)
    assert rows(found) == [(11, 0, 10, 1), (11, 1, 10, 1), (13, 0, 20, 5), (13, 1, 20, 2)]
    assert "Tue 12 Jan (“arm 0” gains 4 successes among 1 more items). Each is merged" in found.warnings[0]
    assert "Thu 14 Jan (“arm 0” loses 1 items). That is left out" in found.warnings[1]


@pytest.mark.parametrize(("cumulative", "second"), [(None, "20,3"), ("day", "30,4")])
def test_a_rolling_export_keeps_the_days_before_it(export, cumulative, second):
    study = export("day,arm,n,y\n2027-01-11,arm 0,10,1\n", **COUNTS, cumulative=cumulative).kept_in(RATES)
    found = export(f"day,arm,n,y\n2027-01-12,arm 0,{second}\n", study, **COUNTS, cumulative=cumulative)
    assert rows(found) == [(11, 0, 10, 1), (12, 0, 20, 3)]
    assert "keeps its other 1 day" in found.warnings[0]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("day,arm,n,y\n2027-01-11,arm 0,5,1\n2027-01-11,staff,5,1\n", COUNTS, "--alias 'staff=arm 1'$"),
        (
            "day,arm,n,y\n" + "".join(f"2027-01-11,{arm},5,1\n" for arm in ("arm 0", "arm 1", "staff")),
            COUNTS,
            "--skip 'staff'",
        ),
        ("day,arm,y\n2027-01-11,arm 0,2.5\n", {"date": "day", "arm": "arm", "outcome": "y"}, "other than 0 and 1"),
        ("day,arm,n,y\n2027-01-11,arm 0,5,1\n", COUNTS | {"date": None}, "--date COL"),
        ("day,arm,n,y\n,arm 0,5,1\n", COUNTS, "no row with a date"),
        ("day,arm,n,y,metric\n" + "2027-01-11,arm 0,5,1,a\n2027-01-11,arm 0,5,1,b\n" * 2, COUNTS, "mix"),
    ],
)
def test_refusals(export, text, options, words):
    with pytest.raises(InputError, match=words):
        export(text, **options)


def test_without_a_calendar_each_day_is_a_batch(export):
    study = binary_study({"kind": "equal-split"})
    found = export("day,arm,n,y\n" + "".join(f"{day(d)},arm {a},250,7\n" for d in range(3) for a in range(2)), study)
    assert advise(study, found.log).batch == 4


def test_logs_with_parts_or_only_dates():
    assert pasted_log("batch,arm,items,total,part\n1,a,5,1,2\n") == [
        LogEntry(batch=1, arm="a", items=5, total=1, part=2)
    ]
    dated = [LogEntry(date=datetime.date(2027, 1, 13), arm="a", items=5, total=1)]
    for header in ("date\tarm\titems\ttotal\n", "Day\tvariant\tvisitors\tconversions\n", ""):
        assert pasted_log(header + "13/01/2027\ta\t5\t1\n") == dated


class TestRemembering:
    @pytest.fixture(autouse=True)
    def files(self, tmp_path, monkeypatch):
        (tmp_path / "test").mkdir()
        monkeypatch.chdir(tmp_path)
        self.study, self.days = tmp_path / "test/study.toml", tmp_path / "test/days.csv"
        save_study(RATES, self.study)
        self.study.write_text("# Mine\n" + self.study.read_text())
        self.days.write_text("day,arm,n,y\n2027-01-11,arm 0,500,50\n2027-01-11,arm 1,500,51\n")

    def advise(self, capsys, *words, code=0):
        assert main(["advise", str(self.study), *words, "--today", "2027-01-13", "--json"]) == code
        printed = capsys.readouterr()
        return printed.err if code else " ".join(json.loads(printed.out)["warnings"])

    def first(self, capsys, *words, code=0):
        columns = [f"--{key}={value}" for key, value in COUNTS.items()]
        return self.advise(capsys, "test/days.csv", *columns, *words, code=code)

    def test_the_study_is_written_only_when_asked_and_then_reads_its_export_again(self, capsys, tmp_path):
        before = self.study.read_text()
        self.first(capsys)
        assert self.study.read_text() == before
        self.first(capsys, "--save")
        assert self.study.read_text().startswith("# Mine")
        assert load_study(self.study).export.file == "days.csv"
        moved = (tmp_path / "test").rename(tmp_path / "moved")
        self.study, self.days = moved / "study.toml", moved / "days.csv"
        self.days.write_text(self.days.read_text().replace(",51", ",60"))
        assert "was 51 of 500 and is now 60 of 500" in self.advise(capsys, "--save")
        assert load_study(self.study).log[1].total == 60
        self.days.rename("newer.csv")
        assert "is not there" in self.advise(capsys)
        assert "is not there" not in self.advise(capsys, "newer.csv")

    def test_a_typed_log_is_not_lost(self, capsys):
        self.study.write_text(self.study.read_text() + '\n[[log]]\nbatch = 1\narm = "arm 0"\nitems = 9\n')
        assert "1 row that these results lack" in self.first(capsys, "--save", code=2)
        assert load_study(self.study).log[0].items == 9
        self.first(capsys, "--save", "--force")
        assert len(load_study(self.study).log) == 2
