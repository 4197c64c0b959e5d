import json

import pytest

from kbandit import InputError, finish, fit_prior, plan, summarize
from kbandit.cli.main import main
from kbandit.data.aggregate import visits as units
from kbandit.data.layout import Layout
from kbandit.data.sources.formats import pasted_table
from kbandit.data.summarizing import summarize_by
from kbandit.study.sections import Export


def figures(summary):
    return [(arm.name, arm.items, pytest.approx(arm.mean)) for arm in summary.arms]


def test_a_units_rows_are_added_up_and_units_in_two_arms_are_left_out(read, small_pieces, monkeypatch):
    monkeypatch.setattr(units, "_ROWS_AT_ONCE", 50)
    rows = "".join(f"u{user},{'ab'[user % 2]},{user}\n" for _ in range(3) for user in range(30))
    summary = read(f"user,arm,y\n{rows}u0,B,1\nu1,a,NA\n,a,5\nNULL,a,5\n u2 ,A,14\n", "arm", "y", id="user")
    assert figures(summary) == [("a", 14, 46), ("b", 14, 48)]
    assert (summary.skipped_rows, "2 units" in summary.notes[0]) == (3, True)


def test_units_of_yes_and_no_are_binary_only_while_their_sums_are(read):
    rows = "user,arm,y,n\n1,a,1,4\n1,a,0,4\n2,a,0,2\n"
    assert read(rows, "arm", "y", id="user").is_binary
    assert not read(rows + "1,a,1,1\n", "arm", "y", id="user").is_binary
    assert figures(read(rows, "arm", "y", "n", id="user")) == [("a", 10, 0.1)]


def test_a_file_for_each_arm(tmp_path, capsys):
    (tmp_path / "old.csv").write_text("y\n1,5\n2,5\n")
    (tmp_path / "new.tsv").write_text("Export\nuser\ty\n1\t3\n2\t5\n")
    paths = [str(tmp_path / name) for name in ("old.csv", "new.tsv")]
    assert main(["summarize", *paths, "--outcome", "y", "--control", "NEW", "--json"]) == 0
    arms = json.loads(capsys.readouterr().out)["arms"]
    assert [(arm["name"], arm["mean"]) for arm in arms] == [("new", 4), ("old", 2)]
    with pytest.raises(InputError, match="each only once"):
        summarize([paths[0]] * 2, outcome="y")


def test_files_of_one_name_are_called_by_their_folders_and_share_units(tmp_path):
    for arm, rows in (("a", "1,2\n1,3\n7,1\n"), ("b", "2,4\n7,1\n")):
        (tmp_path / arm).mkdir()
        (tmp_path / arm / "data.csv").write_text("user,y\n" + rows)
    summary = summarize(sorted(tmp_path.glob("*/data.csv")), outcome="y", id="user")
    assert figures(summary) == [("a", 1, 5), ("b", 1, 4)]


def test_files_with_an_arm_column_are_pooled(tmp_path):
    for name, rows in (("may", "a,1\nb,2\n"), ("june", "B,4\n")):
        (tmp_path / name).write_text("arm,y\n" + rows)
    assert figures(summarize([tmp_path / "may", tmp_path / "june"], "arm", "y")) == [("a", 1, 1), ("b", 2, 3)]


def test_a_standard_deviation_is_squared(read):
    assert read("arm,n,m,s\na,50,41.2,12\n", "arm", count="n", mean="m", sd="s").arms[0].variance == 144
    with pytest.raises(InputError, match="row 2: 50 items with a standard deviation of -12"):
        read("arm,n,m,s\na,50,41.2,-12\n", "arm", count="n", mean="m", sd="s")


@pytest.mark.parametrize("name", ["Control", "original", "A (baseline)"])
def test_plan_and_prior_take_the_control_by_its_name(read, name):
    text = f"arm,n,hits\nno control,1000,50\n{name},1000,30\n"
    summary = read(text, "arm", "hits", "n")
    planned = plan(summary, 1000, 5)
    assert (summary.arms[1].name, planned.study.arms[0].name) == (name, name)
    assert f"“{name}” is taken as the control" in planned.notes[0]
    assert fit_prior(summary)["mean"] == 0.02
    assert fit_prior(read(text, "arm", "hits", "n", control="no control"))["mean"] == -0.02
    with pytest.raises(InputError, match="has no arm 'x'"):
        read(text, "arm", "hits", "n", control="x")


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("day,arm,y\nMon,a,1\nMon,b,0\nTue,b,1\nTue,a,0\nmon,a,1\n", Layout("arm", ("y",))),
        ("day,arm,y,n\nMon,a,2,2\nMon,b,0,1\nTue,b,1,1\nTue,a,0,1\nTotal,a,2,3\n", Layout("arm", ("y",), ("n",))),
        ("day,a,b\nMon,1,0\nMon,1,\nTue,0,1\n", Layout(outcome=("a", "b"))),
        ("day,arm,y,u\nMon,a,1,1\nMon,b,0,2\nTue,b,1,1\nTue,a,0,2\nMon,a,1,3\n", Layout("arm", ("y",), id="u")),
        (
            "day,arm,y,n,t\nMon,a,1,1,1\nMon,a,2,2,2\nMon,b,0,1,1\nTue,b,1,1,1\nTue,a,0,1,1\n",
            Layout("arm", ("y",), ("n",), cumulative="t"),
        ),
    ],
)
def test_sums_by_another_column(text, layout):
    days = finish(summarize_by([pasted_table(text)], layout, "day"))
    assert {day: figures(summary) for day, summary in days.items()} == {
        "Mon": [("a", 2, 1), ("b", 1, 0)],
        "Tue": [("a", 1, 0), ("b", 1, 1)],
    }


def test_too_many_arms_are_refused(read):
    with pytest.raises(InputError, match="over 1,000 arms"):
        read("arm,y\n" + "".join(f"{row},1\n" for row in range(1001)), "arm", "y")


def test_a_study_can_remember_every_option():
    assert set(Layout().options) <= set(Export.model_fields)


def test_a_pattern_that_the_shell_left_alone_names_its_files(tmp_path, capsys):
    (folder := tmp_path / "export [final]").mkdir()
    for name, rows in (("part-1.csv", "A,1\nB,2"), ("part-2.csv", "A,3\nB,6"), ("other.csv", "A,99")):
        (folder / name).write_text(f"arm,y\n{rows}\n")
    command = ["summarize", "--arm", "arm", "--outcome", "y", "--json"]
    assert main([*command, str(folder / "part-*.csv")]) == 0
    assert [arm["mean"] for arm in json.loads(capsys.readouterr().out)["arms"]] == [2, 4]
    assert main([*command, str(folder / "none-*.csv")]) == 2
    assert "none-*.csv: cannot be read" in capsys.readouterr().err
    assert main([*command, str(folder / "other.csv"), "--events", str(folder / "part-?.csv")]) == 2
    assert "names 2 files" in capsys.readouterr().err
