"""Outcomes that come in after the next batch was sent change no look that was acted on."""

import csv
import json
from pathlib import Path

import pytest

from kbandit import InputError, LogEntry, conclude, load_study, lock, parse_study, read_export, save_study
from kbandit.cli.main import main
from tests.helpers import codes, with_tables

COLUMNS = ["mail.csv", "--batch", "batch", "--id", "id", "--events", "clicks.csv"]
OPTIONS = {"batch": "batch", "id": "id", "events": "clicks.csv"}
DRAW = ["list.csv", "--id", "id", "--output", "mail.csv", "--events", "clicks.csv"]


@pytest.fixture(scope="module")
def study():
    described = {
        "experiment": {"items": 600, "batches": 3, "outcome": "binary", "baseline": 0.3},
        "arms": [{"name": name} for name in "AB"],
        "strategies": [{"kind": "split-then-commit", "boundary": [2.0, 0.0]}],
        "analysis": {"runs": 1000},
    }
    return lock(parse_study(described), threads=1)


@pytest.fixture
def run(study, tmp_path, monkeypatch, capsys):
    def run(command, *words):
        assert main([command, "study.toml", *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    save_study(study, "study.toml")
    Path("list.csv").write_text("id\n" + "".join(f"u{number}\n" for number in range(700)))
    run("assign", *DRAW)
    return run


def click(*batches):
    """Each batch's clicks on A and on B."""
    rows = list(csv.DictReader(Path("mail.csv").read_text().splitlines()))
    ids = [
        each
        for batch, counts in enumerate(batches, 1)
        for arm, count in zip("AB", counts, strict=True)
        for each in [row["id"] for row in rows if (row["batch"], row["arm"]) == (str(batch), arm)][:count]
    ]
    Path("clicks.csv").write_text("\n".join(["id", *ids, ""]))


def test_a_winner_stands_though_nothing_was_saved(run):
    click((20, 45))
    assert run("assign", *DRAW)["drawn"]["A"] == 0
    verdict = run("conclude", *COLUMNS)
    click((60, 46), (0, 50))
    later = run("conclude", *COLUMNS, "--save")
    assert "before batch 2 stands" in later["warnings"][0]
    assert run("assign", *DRAW)["drawn"]["A"] == 0
    Path("mail.csv").unlink()
    for found in (later, run("conclude")):  # the saved log holds what the look saw
        assert (found["winner"], found["lifts"], found["arms"]) == ("B", verdict["lifts"], verdict["arms"])


def test_a_look_that_went_on_stands_and_the_next_sees_the_late_clicks(run):
    click((30, 31))
    run("assign", *DRAW)
    click((62, 33), (20, 25))
    assert run("assign", *DRAW)["drawn"] == {"A": 200, "B": 0}
    click((62, 70), (20, 60), (50, 0))
    found = run("conclude", *COLUMNS)
    assert (found["winner"], [round(arm["mean"] * arm["items"]) for arm in found["arms"]]) == ("A", [82, 58])


def test_a_batch_drawn_ahead_is_not_decided_afterwards(run):
    click((0, 0))
    run("assign", *DRAW, "--ahead")
    click((20, 45), (45, 15))
    assert run("assign", *DRAW)["drawn"] == {"A": 200, "B": 0}


@pytest.mark.parametrize("saved", [(20, 45), (20, 21)])
def test_without_the_record_the_saved_log_serves_if_it_was_acted_on(run, saved):
    click(saved)
    run("advise", *COLUMNS, "--save")
    click((20, 45))
    run("assign", *DRAW)
    Path("mail.csv.looks").unlink()
    click((60, 46) if saved == (20, 45) else (21, 47), (0, 50))
    study = load_study("study.toml")
    assert conclude(study, read_export(study)).winner == "B"


def test_a_new_mailing_forgets_the_record_and_a_damaged_one_is_named(run, study):
    click((20, 45))
    run("assign", *DRAW)
    Path("mail.csv.looks").write_text("{")
    with pytest.raises(InputError, match=r"mail\.csv\.looks.*is damaged"):
        read_export(study, "mail.csv", **OPTIONS)
    Path("mail.csv").unlink()
    run("assign", *DRAW)
    assert not Path("mail.csv.looks").exists()


@pytest.mark.parametrize("stable", [False, True])
def test_an_older_batchs_head_start_favours_no_arm_or_is_warned_of(study, stable):
    def found(*rates):
        sizes = [(1, "A", 110), (1, "B", 90), (2, "A", 90), (2, "B", 110)]
        log = [LogEntry(batch=at, arm=arm, items=n, total=round(n * rates[at - 1])) for at, arm, n in sizes]
        return conclude(with_tables(own, export={"file": "mail.csv", **OPTIONS}), log)

    own = lock(with_tables(study, plan=None, experiment=dict(study.experiment.model_dump(), stable=stable)), threads=1)
    verdict = found(0.6, 0.1)
    assert ("older-batches" in codes(verdict.warnings)) == stable
    assert stable or verdict.lifts[0].plain == pytest.approx(0, abs=1e-9)
