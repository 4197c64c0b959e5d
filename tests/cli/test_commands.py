import json
import sys

import pytest

from kbandit.cli import qt_libraries, window
from kbandit.cli.main import main

PAST = "arm,spend\n" + "".join(f"{arm},{step * (index + 1)}\n" for index, arm in enumerate("ab") for step in range(9))
COLUMNS = ["--arm", "arm", "--outcome", "spend"]


@pytest.fixture
def past(tmp_path):
    (tmp_path / "past.csv").write_text(PAST)
    return str(tmp_path / "past.csv")


def test_summarize_prints_the_fixed_names(past, capsys):
    assert main(["summarize", past, *COLUMNS, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["arms"][0] == {"name": "a", "items": 9, "mean": 4, "variance": 7.5}
    assert printed["skipped_rows"] == 0


def test_plan_prints_what_run_prints_for_its_saved_study(past, tmp_path, capsys):
    saved = str(tmp_path / "study.toml")
    assert main(["plan", past, *COLUMNS, "--items", "6,000", "--batches", "6", "--save", saved, "--json"]) == 0
    planned = capsys.readouterr()
    assert main(["run", saved, "--json", "--threads", "3"]) == 0
    assert capsys.readouterr() == planned
    found = json.loads(planned.out)
    assert found["recommended"] == 0
    assert {each["kind"] for each in found["strategies"]} >= {"bather", "equal-split", "test-then-roll", "thompson"}
    assert all(sum(each["batch_sizes"]) == 6000 and each["worst"]["regret"] > 0 for each in found["strategies"])
    assert planned.err == ""


def test_plan_never_overwrites_its_data(past, capsys):
    assert main(["plan", past, *COLUMNS, "--items", "600", "--batches", "6", "--save", past]) == 2
    assert "is the file being read" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"), [(None, "cannot be read"), ("items = = 3", "line 1"), ("format = 9", "newer")]
)
def test_bad_studies_exit_with_2_and_one_line(text, message, tmp_path, capsys):
    if text:
        (tmp_path / "bad.toml").write_text(text)
    assert main(["run", str(tmp_path / "bad.toml"), "--json"]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert "bad.toml" in printed.err
    assert message in printed.err


def test_without_a_display_the_example_is_answered_in_text(monkeypatch, capsys):
    monkeypatch.setattr(window.sys, "platform", "linux")
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert main([]) == 0
    assert "you can expect to lose" in " ".join(capsys.readouterr().out.split())


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's libraries")
def test_missing_qt_libraries_are_named(monkeypatch, capsys):
    monkeypatch.setitem(qt_libraries._QT_LIBRARIES, "libabsent.so.1", "libabsent1")
    assert main([]) == 1
    assert "apt-get install libabsent1" in capsys.readouterr().err
