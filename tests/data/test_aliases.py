"""Rows of an arm under another name."""

import json
from pathlib import Path

import pytest

from kbandit import InputError, load_study, read_export, save_study, summarize
from kbandit.cli.main import main
from tests.helpers import binary_study

DAYS = "day,arm,n,y\n2027-01-11,arm 0,50,1\n2027-01-11,Green,50,2\n2027-01-12,arm 0,50,4\n2027-01-12,arm 1,50,8\n"
COLUMNS = ["--date", "day", "--arm", "arm", "--count", "n", "--outcome", "y"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("past.csv").write_text("user,arm,y\n1,a,1\n2,Old  Name,2\n3,b,4\n2,B,6\n")
    Path("days.csv").write_text(DAYS)


def found(*given, **options):
    return {arm.name: (arm.items, arm.mean) for arm in summarize(*given, **options).arms}


def test_both_names_count_as_one_arm_and_a_unit_under_both_stays():
    assert found("past.csv", "arm", "y", alias={"old name": "B"}) == {"a": (1, 1), "B": (3, 4)}
    assert found("past.csv", "arm", "y", alias="old name=B", id="user") == {"a": (1, 1), "B": (2, 6)}


def test_a_row_is_renamed_once_so_names_can_be_swapped():
    assert found("past.csv", "arm", "y", alias={"a": "b", "b": "a"}, skip="old name") == {"b": (1, 1), "a": (2, 5)}


def test_arms_named_by_their_columns_or_files():
    Path("wide.csv").write_text("x,y,z\n1,2,4\n")
    assert found("wide.csv", outcome=["x", "y", "z"], alias={"Y": "z"}) == {"x": (1, 1), "z": (2, 3)}
    Path("more.csv").write_text("y\n5\n")
    assert found(["wide.csv", "more.csv"], outcome="y", alias={"more": "new"}) == {"wide": (1, 2), "new": (1, 5)}


def test_an_export_with_a_column_for_each_arm_is_still_matched_in_order():
    Path("wide.csv").write_text("day,x,y,z\n2027-01-11,1,0,1\n")
    log = read_export(binary_study(), "wide.csv", date="day", outcome=["x", "y", "z"], alias={"y": "z"}).log
    assert [(row.arm, row.items) for row in log] == [("arm 0", 1), ("arm 1", 2)]


def test_a_log_file_takes_aliases():
    Path("log.csv").write_text("batch,arm,items,total\n1,arm 0,50,1\n1,green,50,2\n")
    assert [row.arm for row in read_export(binary_study(), "log.csv", alias={"Green": "arm 1"}).log] == [
        "arm 0",
        "arm 1",
    ]


def test_a_study_remembers_its_aliases_even_when_the_columns_are_named_again(capsys):
    save_study(binary_study(strategy={"kind": "equal-split"}), "study.toml")
    assert main(["advise", "study.toml", "days.csv", *COLUMNS, "--alias", "Green=arm 1", "--save"]) == 0
    assert load_study("study.toml").export.alias == {"Green": "arm 1"}
    assert [row.total for row in load_study("study.toml").log if row.arm == "arm 1"] == [2, 8]
    assert main(["advise", "study.toml"]) == main(["advise", "study.toml", "days.csv", *COLUMNS]) == 0


def test_the_old_name_may_hold_an_equals_sign(capsys):
    Path("past.csv").write_text("arm,y\nv=1,1\n")
    assert main(["summarize", "past.csv", "--arm", "arm", "--outcome", "y", "--alias", "v=1=one", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["arms"][0]["name"] == "one"


@pytest.mark.parametrize(
    ("aliases", "said"),
    [
        (["a"], "--alias needs the form OLD=NEW, not 'a'"),
        (["a= "], "--alias needs the form OLD=NEW, not 'a'"),
        (["=b"], "--alias needs the form OLD=NEW, not 'b'"),
        (["a=b", "a=c"], "--alias makes 'a' both 'b' and 'c'"),
    ],
)
def test_bad_aliases_are_refused(aliases, said, capsys):
    with pytest.raises(InputError, match=said):
        summarize("past.csv", "arm", "y", alias=aliases)
    save_study(binary_study(), "study.toml")
    assert main(["advise", "study.toml", "days.csv", *COLUMNS, *(f"--alias={each}" for each in aliases)]) == 2
    assert said in capsys.readouterr().err
