"""Drawing batches from a list."""

import csv
import hashlib
import json
import os
from collections import Counter
from pathlib import Path

import duckdb
import pytest

from kbandit import InputError, LogEntry, advise, assign, lock, parse_study, save_study
from kbandit.cli.main import main
from tests.helpers import codes, dated_study, day, days_log, with_tables

IDS = [f"{number:04}" for number in range(400)]
RULE_OF_FOUR = {"kind": "split-then-commit", "boundary": [3.0, 3.0, 0.0]}


def described(arms="AB", **experiment):
    """A first batch of 100, and a second that names the winner."""
    return {
        "experiment": {"items": 300, "batches": 3, "outcome": "binary", "baseline": 0.3} | experiment,
        "arms": [{"name": name} for name in arms],
        "strategies": [{"kind": "split-then-commit", "boundary": [3.0, 0.0]}],
        "analysis": {"runs": 1000},
    }


@pytest.fixture(scope="module")
def study():
    return lock(parse_study(described()), threads=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("list.csv", IDS)


def write(name, ids):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id"], *([each] for each in ids)])


def draw(study, log=None, people="list.csv", output="mail.csv", **options):
    return assign(study, people, log, id="id", output=output, **options)


def rows(name="mail.csv", **dialect):
    with Path(name).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, **dialect))


def drawn(name="mail.csv"):
    return [row["id"] for row in rows(name)]


def results(batches, totals=(15, 16)):
    return [
        LogEntry(batch=batch + 1, arm=arm, items=50, total=total)
        for batch in range(batches)
        for arm, total in zip("AB", totals, strict=True)
    ]


def refused(study, words, log=None, **options):
    before = Path("mail.csv").read_bytes() if Path("mail.csv").exists() else None
    with pytest.raises(InputError, match=words):
        draw(study, log, **options)
    assert (Path("mail.csv").read_bytes() if Path("mail.csv").exists() else None) == before


def test_the_draw_is_the_documented_one_whatever_the_lists_order(study):
    draw(study)
    lots = sorted(IDS, key=lambda each: hashlib.md5(f'[1, 1, "", "A", "B"]{each}'.encode()).hexdigest())
    assert {row["id"]: row["arm"] for row in rows()} == dict(zip(lots, "A" * 50 + "B" * 50, strict=False))
    assert 15 < [row["arm"] for row in rows()[:50]].count("A") < 35  # the arms are mixed
    write("list.csv", IDS[::-1])
    draw(study, output="again.csv")
    assert Path("again.csv").read_bytes() == Path("mail.csv").read_bytes()
    draw(with_tables(study, title="Another mailing"), output="other.csv")
    assert len(set(drawn("other.csv")) & set(drawn())) < 45


def test_each_batch_waits_for_the_last_and_nobody_is_drawn_twice_as_the_list_changes(study):
    for batch, people in enumerate((IDS[:350], IDS, IDS[40:])):
        write("list.csv", people)
        found, content = draw(study, results(batch)), Path("mail.csv").read_bytes()
        advised = advise(study, results(batch)).next
        assert Counter(row["arm"] for row in rows() if row["batch"] == str(batch + 1)) == +Counter(advised)
        assert (found.drawn, found.left) == (advised, len(set(people) - set(drawn())))
        awaited = [LogEntry(batch=batch + 1, arm=arm, items=items) for arm, items in advised.items()]
        for log in (results(batch), results(batch) + awaited):
            assert (draw(study, log).added, Path("mail.csv").read_bytes()) == (0, content)
    assert len(set(drawn())) == 300
    assert "ids-gone" in codes(found.warnings)
    assert draw(study, results(2)).reason == "All the items have been given out."


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_ids_are_written_unchanged(study, suffix):
    odd = [
        "007",
        "7",
        "Ab",
        "ab",
        " padded ",
        "12345678901234567890123",
        'say "hi"',
        "a,b",
        "a;b",
        "Zoë 李",
        "1e5",
        "1.50",
    ]
    ids = odd + IDS[: 200 - len(odd)]
    write("list.csv", ids)
    Path("list.json").write_text(json.dumps([{"id": each} for each in ids]))
    duckdb.execute("COPY (SELECT unnest($1) AS id) TO 'list.parquet'", [ids])
    for batch in range(2):
        draw(study, results(batch), f"list.{suffix}")
    assert sorted(drawn()) == sorted(ids)


def test_repeated_and_blank_ids_count_once_or_not_at_all(study):
    people = [*IDS[:98], "0001 ", "0002", "Ann@x.org", "ann@x.org", "Total", "id", "```", "ë", "e\u0308"]
    Path("list.csv").write_text("id,name\n" + "".join(f"{each},x\n" for each in [*people, "", "NULL"]))
    assert codes(draw(study).warnings) == ["blank-ids", "repeated-ids", "short-list"]
    assert sorted(drawn()) == [*IDS[:98], "Ann@x.org", "e\u0308"]


def test_lists_that_were_joined_end_to_end_are_read_whole(study):
    write("list.csv", [*(f"a{each}" for each in range(10)), "id", *(f"b{each}" for each in range(90))])
    assert (draw(study).left, "id" in drawn()) == (0, False)


def test_formulas_need_force(study):
    write("list.csv", [*IDS[:99], " =1+1"])
    refused(study, "would run the id ' =1\\+1' as a formula")
    draw(study, force=True)
    assert " =1+1" in drawn()
    write("list.csv", IDS)
    refused(parse_study(described(["A", "-10% today"])), "the arm '-10% today'", output="other.csv")


def test_only_a_winners_batch_may_be_cut_short(study):
    write("list.csv", IDS[:160])
    draw(study)
    refused(study, "only 60 who have not been drawn, and batch 2 is for 100", results(1))
    assert draw(study, results(1, (5, 40))).drawn == {"A": 0, "B": 60}


def test_a_hold_and_awaited_results_give_way_only_to_ahead(study):
    draw(study)
    uneven = [LogEntry(batch=1, arm="A", items=90, total=5), LogEntry(batch=1, arm="B", items=10, total=9)]
    refused(study, "No batch is drawn. The decision is held", uneven)
    assert draw(study, uneven, ahead=True).drawn == {"A": 50, "B": 50}
    late = parse_study(described(delay=1))
    assert [draw(late, output="late.csv", ahead=ahead).added for ahead in (False, False, True)] == [100, 0, 100]


def test_a_batch_that_was_logged_first_is_drawn_and_a_lost_one_is_refused(study):
    assert draw(study, [LogEntry(batch=1, arm=arm, items=50) for arm in "AB"]).batch == 1
    refused(study, "lacks batch 1, so some could be drawn twice", results(1), output="second.csv")
    write("rest.csv", sorted(set(IDS) - set(drawn())))
    assert draw(study, results(1), "rest.csv", "second.csv", unsent=True).batch == 2
    write("clicks.csv", drawn("second.csv")[::3])
    refused(study, "lacks batch 1,", output="second.csv", events="clicks.csv")
    Path("mail.csv").write_text("".join(Path("mail.csv").read_text().splitlines(keepends=True)[:-1]))
    refused(study, "lacks some of batch 1,", results(1))


def test_changed_totals_do_not_bring_an_arm_back(study):
    draw(study)
    draw(study, results(1, (5, 40)))
    changed = [*results(1), LogEntry(batch=2, arm="B", items=100, total=30)]
    Path("mail.csv").write_text("".join(Path("mail.csv").read_text().splitlines(keepends=True)[:201]))
    late = lock(parse_study(described(items=400, batches=4) | {"strategies": [RULE_OF_FOUR]}), threads=1)
    refused(late, "“A” was left out from batch 2 on", changed)


def test_ids_keep_their_spaces_beside_untidy_quotes_and_a_line_break_is_refused(study):
    lines = [f' {each}, "Lee, Ann","two\nlines"\n' for each in IDS[:99]]
    Path("list.csv").write_text("".join(["id,name,street\n", *lines, '  "a, b", x,y\n']))
    draw(study)
    assert sorted(drawn()) == [*(f" {each}" for each in IDS[:99]), "a, b"]
    write("list.csv", [*IDS, "two\nlines"])
    refused(study, "row 402: the id holds a line break", results(1))


def test_a_calendar_draws_once_between_looks():
    study = dated_study(strategy={"kind": "split-then-commit", "boundary": [9.0, 9.0, 0.0]}, calendar={"traffic": 10})
    week = days_log(*((number, arm, 5, 0.0) for number in range(7) for arm in range(2)))
    added = [draw(study, week[: 2 * today], today=day(today)).added for today in (0, 3, 7, 8)]
    assert (added, len(set(drawn()))) == ([70, 0, 70, 0], 140)
    refused(study, "lacks 70 items of the log", week, today=day(7), output="second.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_file_that_a_spreadsheet_saved_again_keeps_its_ways(study, encoding):
    write("list.csv", [f"é{each}" for each in IDS[:200]])
    draw(study)
    lines = ["Arm;sent;ID;Batch", *(f"{row['arm']};yes;{row['id']};1" for row in rows())]
    Path("mail.csv").write_bytes("\r\n".join(lines).encode(encoding))
    draw(study, results(1))
    found = rows(delimiter=";")
    assert len({row["ID"] for row in found}) == Path("mail.csv").read_bytes().count(b"\r\n") - 1 == 200
    assert Counter((row["Batch"], row["sent"]) for row in found) == {("1", "yes"): 100, ("2", ""): 100}


@pytest.mark.parametrize(
    ("start", "saved"),
    [
        ("", lambda each: str(int(each))),
        ("1234567890123", lambda each: each[:15] + "00"),
        ("1234567890123", lambda each: f"{int(each):.5E}"),
        ("李", lambda each: f"?{each[1:]}"),
    ],
)
def test_ids_that_a_spreadsheet_changed_are_refused(study, start, saved):
    write("list.csv", [start + each for each in IDS])
    draw(study)
    Path("mail.csv").write_text("id,batch,arm\n" + "".join(f"{saved(row['id'])},1,{row['arm']}\n" for row in rows()))
    refused(study, "spreadsheet seems to have changed", results(1))


def test_other_files_are_left_alone(study):
    refused(study, "is the file being read", output="list.csv", force=True)
    refused(study, "would be written as CSV", output="mail.xlsx")
    Path("mail.csv").write_text("id,name\n1,Ann\n")
    refused(study, "something other than drawn batches", force=True)
    for other in (described("AC"), described(items=330)):
        Path("mail.csv").unlink()
        assert "not-locked" in codes(draw(parse_study(other)).warnings)
        refused(study, "belong to another study")


def test_a_failed_write_loses_nothing(study, monkeypatch):
    draw(study)

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    refused(study, "No space left", results(1))
    assert sorted(each.name for each in Path().iterdir()) == ["list.csv", "mail.csv"]


def test_events_of_people_not_yet_drawn_do_not_pass_for_results(study):
    draw(study)
    write("orders.csv", IDS[::3])
    assert draw(study, events="orders.csv").batch == 2
    os.utime("orders.csv", (0, 0))
    assert "older than the mailer's" in draw(study, events="orders.csv").reason


def test_the_command_follows_events_and_then_the_remembered_export(study, capsys):
    def run(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    save_study(study, "study.toml")
    command = ["assign", "study.toml", "list.csv", "--id", "id", "--output", "mail.csv"]
    assert run(*command, "--events", "clicks.csv")["added"] == 100
    write("clicks.csv", drawn()[::3])
    assert [run(*command, "--events", "clicks.csv")["added"] for _ in range(2)] == [100, 0]
    run("advise", "study.toml", "mail.csv", "--batch", "batch", "--id", "id", "--events", "clicks.csv", "--save")
    assert run(*command)["awaits_results"]
    write("clicks.csv", drawn()[::3])
    assert run(*command)["batch"] == 3
    assert main([*command[:-1], "study.toml"]) == 2
