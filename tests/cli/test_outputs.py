import os
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

from kbandit import load_study, save_study
from kbandit.cli import run as commands
from kbandit.cli.main import main
from kbandit.study.file import to_document
from tests.helpers import study

PLAN = ["plan", "past.csv", "--arm", "arm", "--outcome", "spend", "--items", "600", "--batches", "3", "--save"]
REPORT = ["report", "study.toml", "--output"]
SWEEP = ["sweep", "study.toml", "--vary", "batches=3", "--output"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With two quick strategies in place of all that apply."""
    monkeypatch.chdir(tmp_path)
    Path("past.csv").write_text("arm,spend\na,1\na,2\nb,3\nb,5\n")
    quick = study(strategy=[{"kind": "equal-split"}, {"kind": "greedy"}], analysis={"runs": 200}, batches=3)
    save_study(quick, "study.toml")
    evaluate, changes = commands.evaluate, {"strategies": quick.strategies, "analysis": quick.analysis}
    monkeypatch.setattr(commands, "evaluate", lambda asked, *rest: evaluate(asked.model_copy(update=changes), *rest))


def assert_only_force_replaces(command, name, reason, capsys):
    before = Path(name).read_bytes()
    assert main([*command, name]) == 2
    message = capsys.readouterr().err
    assert (reason in message, "--force" in message, Path(name).read_bytes() == before) == (True, True, True), message
    assert main([*command, name, "--force"]) == 0
    assert Path(name).read_bytes() != before
    assert main([*command, name]) == 0


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda text: text + '[[log]]\nbatch = 1\narm = "a"\nitems = 5\n', "log of an experiment"),
        (lambda text: text.replace("600", "700"), "with changes"),
        (lambda text: text.replace("greedy", "ucb"), "with changes"),
        (lambda text: text + "# Agreed with Ann\n", "comments"),
        (lambda text: text + "[plan]\nrule = [1]\n", "holds"),
        (lambda _: "My thesis", "something other"),
    ],
)
def test_plan_leaves_alone_what_it_would_not_write(edit, reason, capsys):
    assert main([*PLAN, "out.toml"]) == 0
    Path("out.toml").write_text(edit(Path("out.toml").read_text()))
    assert_only_force_replaces(PLAN, "out.toml", reason, capsys)


def test_plan_runs_again_over_its_study_as_the_last_release_laid_it_out():
    assert main([*PLAN, "out.toml"]) == 0
    Path("out.toml").write_text(tomli_w.dumps(to_document(planned := load_study("out.toml"))))
    assert main([*PLAN, "out.toml"]) == 0
    assert load_study("out.toml") == planned


@pytest.mark.usefixtures("qapp")
@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("out.html", lambda data: data.replace(b"Signature", b"Signed: Ann")),
        ("out.html", lambda _: b"<p>My home page"),
        ("out.pdf", lambda data: data + b"99 0 obj <</Type /Annot>> endobj\n%%EOF\n"),
    ],
)
def test_a_report_replaces_only_an_untouched_report(name, edit, capsys):
    assert main([*REPORT, name]) == 0
    save_study(load_study("study.toml").model_copy(update={"title": "kbandit-sha256:"}), "study.toml")
    assert main([*REPORT, name]) == 0
    Path(name).write_bytes(edit(Path(name).read_bytes()))
    assert_only_force_replaces(REPORT, name, "not a report as kbandit wrote it", capsys)


@pytest.mark.parametrize("note", ["Looks good\n", "Looks good"])
def test_a_sweep_leaves_alone_a_file_with_a_note(note, capsys):
    assert main([*SWEEP, "out.csv"]) == 0
    Path("out.csv").write_text(Path("out.csv").read_text() + note)
    assert_only_force_replaces(SWEEP, "out.csv", "other than this sweep", capsys)


@pytest.mark.parametrize(("command", "name"), [(PLAN, "out.toml"), (REPORT, "out.html"), (SWEEP, "out.csv")])
def test_force_replaces_no_read_only_file_and_no_input(command, name, capsys):
    Path(name).write_text("precious")
    Path(name).chmod(0o444)
    assert main([*command, name, "--force"]) == 2
    assert "is read-only" in capsys.readouterr().err
    assert Path(name).read_text() == "precious"
    os.link(command[1], f"same {name}")
    assert main([*command, f"same {name}", "--force"]) == 2
    assert "is the file being read" in capsys.readouterr().err


def test_a_file_that_appears_during_the_work_is_left_alone(monkeypatch):
    evaluate = commands.evaluate
    monkeypatch.setattr(commands, "evaluate", lambda *given: Path("out.toml").write_text("new") and evaluate(*given))
    assert main([*PLAN, "out.toml"]) == 2
    assert Path("out.toml").read_text() == "new"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--version"], ["run", "study.toml"]])
def test_a_full_disk_on_standard_output_gets_one_message(arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([sys.executable, "-m", "kbandit", *arguments], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"kbandit: standard output cannot be written (No space left on device)\n"
