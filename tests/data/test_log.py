import pytest

from kbandit import InputError, LogEntry
from kbandit.data.log_file import pasted_log, read_log
from kbandit.data.sources.formats import read_table
from kbandit.presentation.text.advice import log_table
from kbandit.study import limits

LOG = [
    LogEntry(batch=1, arm="-10% price", items=1200, total=-12.375, variance=2.5, date="2027-01-11"),
    LogEntry(batch=1, arm="-10% price", items=40, total=17, date="=today"),
    LogEntry(batch=1, arm="Total", items=7, total=0.5),
    LogEntry(batch=2, arm='\'tis "new", too', items=5),
]


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), ("\t", "."), ("\t", ",")])
def test_the_logs_own_export_is_read_back(tmp_path, delimiter, mark):
    text = log_table(LOG).delimited(delimiter, mark)
    (tmp_path / "log.csv").write_text(text, "utf-8-sig")
    assert read_log(read_table(tmp_path / "log.csv")) == LOG
    assert pasted_log(text.partition("\n")[2]) == LOG


@pytest.mark.parametrize(
    ("titles", "cells", "date"), [("day", "3", None), ("Day,batch", "Mon,3", "Mon"), ("day,date", "3,1 May", "1 May")]
)
def test_a_day_is_the_batch_unless_another_column_is(titles, cells, date):
    (entry,) = pasted_log(f"{titles},arm,items,total\n{cells},a,10,2\n")
    assert (entry.batch, entry.date) == (3, date)


def test_a_log_with_export_details_an_sd_and_a_total(tmp_path):
    text = "Отчёт;a;b;c;d\n\nbatch;arm;n;mean;SD\n1;Новая;10;2,5;3\nTotal;;10;;\n"
    (tmp_path / "log.csv").write_text(text, "cp1251")
    assert read_log(read_table(tmp_path / "log.csv", encoding="cp1251")) == [
        LogEntry(batch=1, arm="Новая", items=10, total=25, variance=9)
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,10,2,-1", "row 3: a variance or sd"),
        ("1,a,1,000,2,1", "row 3: has more cells"),
        ("1,a,1,1\n" * 4, "over 3 rows"),
    ],
)
def test_bad_logs_name_the_cause(rows, message, monkeypatch):
    monkeypatch.setattr(limits, "LOG_ROWS", 3)
    with pytest.raises(InputError, match=message):
        pasted_log(f"batch,arm,items,total,sd\n\n{rows}")
