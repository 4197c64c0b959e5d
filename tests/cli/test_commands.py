import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kbandit import load_study, parse_study, save_study, summarize
from kbandit.cli import qt_libraries, window
from kbandit.cli.main import main
from tests.helpers import document, real_file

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
    found = json.loads(planned.out)
    assert "variance of 'a' and 'b' uncertain" in found["warnings"].pop(0)  # a note on the data, not the study
    assert main(["run", saved, "--json", "--threads", "3"]) == 0
    assert json.loads(capsys.readouterr().out) == found
    assert found["recommended"] == 0
    assert {each["kind"] for each in found["strategies"]} >= {"bather", "equal-split", "test-then-roll"}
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
    assert "the expected loss is at worst" in " ".join(capsys.readouterr().out.split())


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's libraries")
def test_missing_qt_libraries_are_named(monkeypatch, capsys):
    monkeypatch.setitem(qt_libraries._QT_LIBRARIES, "libabsent.so.1", "libabsent1")
    assert main([]) == 1
    assert "apt-get install libabsent1" in capsys.readouterr().err


def test_a_plan_from_real_donations_is_locked_and_followed_to_its_last_batch(tmp_path, capsys):
    source, path, results = real_file("rondeau.csv"), tmp_path / "letters.toml", tmp_path / "results.csv"

    def command(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    command(
        "plan", source, "--arm", "treattype", "--outcome", "donation", "--items", 60_000, "--batches", 5, "--save", path
    )
    path.write_text("# Signed off.\n" + path.read_text("utf-8"), "utf-8")
    assert command("lock", path)["rule"] == "Split, then commit, best sizes"
    assert path.read_text("utf-8").startswith("# Signed off.\n")
    arms, random, rows = summarize(source, "treattype", "donation").arms, np.random.default_rng(0), []
    advice = command("advise", path)
    while not advice["finished"]:
        for arm in (arm for arm in arms if advice["next"][arm.name]):
            gifts = random.choice(arm.outcomes[0], advice["next"][arm.name], p=arm.outcomes[1])
            rows.append(f"{advice['batch']},{arm.name},{len(gifts)},{gifts.sum()},{gifts.var(ddof=1)}")
        results.write_text("\n".join(["batch,arm,items,total,variance", *rows]))
        advice = command("advise", path, results)
    assert (advice["batch"], advice["locked"]) == (6, True)
    assert advice["shares"][command("conclude", path, results)["winner"]] == 1


def test_an_edited_locked_study_is_refused_until_it_is_planned_again(tmp_path, capsys):
    path, log = tmp_path / "study.toml", [{"batch": 1, "arm": "arm 0", "items": 500, "total": 2.0}]
    save_study(parse_study(document(strategy=[{"kind": "greedy"}, {"kind": "ucb"}]) | {"log": log}), path)
    assert main(["lock", str(path), "--strategy", "ucb"]) == 0
    path.write_text(path.read_text("utf-8").replace("items = 10000", "items = 20000", 1), "utf-8")
    assert (main(["advise", str(path)]), main(["lock", str(path)])) == (2, 2)
    assert "experiment.items: the locked plan was made for 10000" in capsys.readouterr().err
    assert main(["lock", str(path), "--force"]) == 0
    again = load_study(path)
    assert (again.plan.name, again.plan.experiment["items"], len(again.log)) == ("Textbook UCB", 20_000, 1)


def test_summarize_loads_neither_the_study_nor_the_solvers(tmp_path):
    (tmp_path / "a.csv").write_text("arm,y\na,1\na,2\n")
    code = "import sys; from kbandit.cli.main import main; main(); print(*sys.modules)"
    words = ["summarize", tmp_path / "a.csv", "--arm", "arm", "--outcome", "y"]
    loaded = set(subprocess.check_output([sys.executable, "-c", code, *words], text=True).split())
    assert "duckdb" in loaded
    assert not loaded & {"pydantic", "scipy", "kbandit.kernels", "kbandit.api"}


def test_advice_on_a_locked_study_loads_no_search_but_its_own():
    code = "import sys; from kbandit.cli.main import main; assert not main(); print(*sys.modules)"
    path = Path(__file__).parents[1] / "monitoring/locked/elimination-rate.toml"
    loaded = set(subprocess.check_output([sys.executable, "-c", code, "advise", path], text=True).split())
    assert not loaded & {"scipy", "chardet", "kbandit.analysis.run", "kbandit.strategies.minimax"}
    assert not [name for name in loaded if name.startswith(("kbandit.solvers.one_armed", "kbandit.solvers.two_armed"))]
