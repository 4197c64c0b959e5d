"""Holds and amendments from the command line."""

import json

import pytest

from kbandit import load_study, lock, save_study
from kbandit.cli.main import main
from tests.helpers import day, rate_study

COLUMNS = ["--date", "day", "--arm", "arm", "--count", "visitors", "--outcome", "orders"]


@pytest.fixture
def kbandit(tmp_path, monkeypatch, capsys):
    """A week whose export lacks the orders of “arm 1” on two days. Runs a command, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    save_study(lock(rate_study([1.5, 0.0])), "shop.toml")
    orders = [(200, 225), (205, 230), (198, 0), (195, 0), (202, 226), (207, 229), (199, 228)]
    rows = [f"{day(at)},arm {arm},{4000 + at},{each[arm]}\n" for at, each in enumerate(orders) for arm in (0, 1)]
    (tmp_path / "days.csv").write_text("day,arm,visitors,orders\n" + "".join(rows))

    def run(command, *arguments, code=0):
        assert main([command, "shop.toml", *arguments, "--today", "2027-01-18"]) == code
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else " ".join((printed.out + printed.err).split())

    return run


def test_the_way_on_that_a_hold_prints_settles_it_for_good(kbandit):
    said = kbandit("advise", "--save", "days.csv", *COLUMNS)
    assert said.startswith("Held. Keep giving 50% to “arm 0” and 50% to “arm 1”")
    assert "(amend --leave-out 2027-01-13 2027-01-14)" in said
    said = kbandit("amend", "--leave-out", "2027-01-13", "2027-01-14", "--reason", "tracking was down")
    assert "Left out, for every arm: Wed 13 Jan to Thu 14 Jan." in said
    assert "Give 100% to “arm 1”" in said
    kbandit("advise", "--save")
    verdict = kbandit("conclude", "--json")
    assert (verdict["winner"], verdict["holds"], verdict["followed"]) == ("arm 1", [], False)
    assert verdict["amendments"][0].items() >= {"date": "2027-01-18", "reason": "tracking was down"}.items()
    assert "Amended on Mon 18 Jan 2027, after results had been seen." in kbandit("conclude")


def test_a_refused_amendment_changes_nothing(kbandit):
    before = load_study("shop.toml")
    assert "has no arm 'C'" in kbandit("amend", "--drop", "C", "--reason", "legal", code=2)
    assert "--reason" in kbandit("amend", "--days", "42", code=2)
    assert load_study("shop.toml") == before


def test_locking_again_is_an_amendment_only_once_there_are_results(kbandit):
    kbandit("lock", "--force")
    assert not load_study("shop.toml").amendments
    kbandit("advise", "days.csv", *COLUMNS, "--save")
    kbandit("lock", "--force", "--reason", "a new baseline")
    assert [(each.reason, each.after_results) for each in load_study("shop.toml").amendments] == [
        ("a new baseline", True)
    ]


def test_a_skip_that_matches_nothing_says_so(kbandit):
    notes = kbandit("advise", "days.csv", *COLUMNS, "--skip", "2027-01-13", "--skip", "230.0", "--json")["warnings"]
    (note,) = (each for each in notes if "--skip" in each)
    assert note.startswith("No arm or figure is '2027-01-13', so --skip left nothing out")
    assert "amend --leave-out" in note


def test_a_held_look_is_not_taken_as_acted_on_when_the_export_is_mended_later(kbandit, tmp_path, capsys):
    assert kbandit("advise", "days.csv", *COLUMNS, "--save", "--json")["holds"]
    rows = [f"{day(at)},arm {arm},{4000 + at},{200 + 28 * arm}\n" for at in range(10) for arm in (0, 1)]
    (tmp_path / "days.csv").write_text("day,arm,visitors,orders\n" + "".join(rows))
    assert main(["advise", "shop.toml", "--today", "2027-01-21", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["reason"].startswith("“arm 1” is ahead")
