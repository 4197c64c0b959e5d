"""Results by batch, in place of dates."""

import json
from pathlib import Path

import pytest

from kbandit import InputError, LogEntry, load_study, read_export, summarize
from kbandit.cli.main import main
from kbandit.data.proposal import propose_export, propose_id, propose_import
from kbandit.data.sources.formats import pasted_table, read_table
from tests.data.daily import shop
from tests.helpers import codes

MAILING = {"batch": "batch", "id": "email", "events": "clicks.csv"}


@pytest.fixture
def study(run):
    """With three batches of 100 out, to which the even numbers of A and the odd ones of B belong."""
    rows = (f"{each}@x.org,{each // 100 + 1},{'AB'[each % 2]}\n" for each in range(300))
    Path("mail.csv").write_text("email,batch,arm\n" + "".join(rows))
    return shop(calendar=False)


def click(*numbers):
    Path("clicks.csv").write_text("email,amount\n" + "".join(f"{each}@x.org,{each}\n" for each in numbers))


def totals(results):
    return [row.total for row in results.log]


def test_a_mailers_file_serves_as_the_exposures(study, run, capsys):
    click(0, 2, 2, 3, 101, 200, 201, 203)
    words = ["mail.csv", "--batch", "batch", "--id", "email", "--events", "clicks.csv"]
    run("advise", *words, "--save")
    saved = load_study("shop.toml")
    assert [(row.batch, row.arm, row.items, row.total) for row in saved.log] == [
        *((1, "A", 50, 2), (1, "B", 50, 1), (2, "A", 50, 0), (2, "B", 50, 1), (3, "A", 50, 1), (3, "B", 50, 2))
    ]
    assert (saved.export.batch, saved.export.date) == ("batch", None)
    assert run("conclude")["files"] == [str(Path(name).resolve()) for name in ("mail.csv", "clicks.csv")]
    assert main(["summarize", *words, "--outcome", "amount", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [arm["mean"] * 150 for arm in found["arms"]] == pytest.approx([204, 508])
    assert not any("dates" in warning for warning in found["warnings"])


@pytest.mark.parametrize(
    ("clicks", "expected"),
    [
        ((), [None] * 6),
        ((0, 1), [1, 1, None, None, None, None]),
        ((0, 201), [1, 0, 0, 0, 0, 1]),  # so few that a batch may well have none
        (range(100, 120), [None, None, 10, 10, None, None]),
    ],
)
def test_batches_that_the_events_do_not_cover_are_awaited(study, clicks, expected):
    click(*clicks)
    assert totals(read_export(study, "mail.csv", **MAILING)) == expected
    items = [arm.items for arm in summarize("mail.csv", **MAILING).arms]
    assert sum(items) == (50 * sum(each is not None for each in expected) or 300)


def test_events_of_the_latest_batch_alone_lose_no_saved_results(study):
    click(*range(20))
    study = read_export(study, "mail.csv", **MAILING).kept_in(study)
    click(*range(100, 130))
    assert totals(read_export(study)) == [10, 10, 15, 15, None, None]
    click(0, *range(100, 130), 999)
    assert codes(read_export(study).warnings) == ["restated", "batch-awaited", "stray-events"]


def test_typed_zeros_stand_for_a_batch_that_nobody_answered(study):
    click(0, 101)
    typed = study.model_copy(update={"log": tuple(LogEntry(batch=3, arm=arm, items=50, total=0) for arm in "AB")})
    assert totals(read_export(typed, "mail.csv", **MAILING)) == [1, 0, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("wave,page,n,y\nWave 2,A,3,1\nWave 2,B,3,2\nWave 1,A,2,1\nWave 1,B,2,0\nTotal,,10,4", {"count": "n"}),
        ("wave,page,n,y\n1,A,2,1\n1,B,2,0\n2,A,5,2\n2,B,5,2", {"count": "n", "cumulative": "wave"}),
        ("wave,page,y\n1,A,1\n1.0,A,0\n1,B,0\n1,B,0\n2,A,1\n2,A,0\n2,A,0\n2,B,1\n2,B,1\n2,B,0", {}),
    ],
)
def test_plain_tables_by_batch(study, text, options):
    Path("table.csv").write_text(text)
    options |= {"batch": "wave", "arm": "page", "outcome": "y"}
    log = read_export(study, "table.csv", **options).log
    assert [(row.batch, row.items, row.total) for row in log] == [(1, 2, 1), (1, 2, 0), (2, 3, 1), (2, 3, 2)]
    assert [(arm.items, round(arm.mean, 9)) for arm in summarize("table.csv", **options).arms] == [(5, 0.4), (5, 0.4)]


def test_batches_are_refused_beside_dates(study):
    click(0)
    for setting, more in ((shop(), {}), (study, {"date": "batch"})):
        with pytest.raises(InputError, match="--batch takes the place of --date"):
            read_export(setting, "mail.csv", **MAILING | more)
    for label in ("2027-01-31", "-1", "1.5"):
        Path("mail.csv").write_text(f"email,batch,arm\n0@x.org,{label},A\n")
        with pytest.raises(InputError, match="row 2: column 'batch' must number the batches"):
            read_export(study, "mail.csv", **MAILING)


def test_a_mailings_two_files_are_proposed(study):
    click(0, 1)
    Path("orders.csv").write_text("sku,amount\n1,2\n")
    table = read_table("mail.csv")
    for found, outcome in ((propose_export(study, table), ()), (propose_import(table), ("amount",))):
        assert (found.key, found.layout.arm, found.layout.id) == ("batch", "arm", "email")
        assert (found.layout.events, found.layout.outcome) == ("clicks.csv", outcome)
    measured = propose_import(pasted_table("batch,arm,weight\n1,A,2.5\n1,B,3.5\n2,A,2.25\n2,B,1.5")).layout
    assert (measured.outcome, measured.id) == (("weight",), None)
    assert propose_id(pasted_table("name,country,E-mail\nAnn,DE,a@x\nBo,DE,b@x")) == "E-mail"
