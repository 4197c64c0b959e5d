"""Five subject lines to 200,000 addresses in four waves, from the list to the verdict."""

import csv
import json
import zlib
from collections import Counter
from pathlib import Path

import pytest
from kbandit.gui.dialogs.assign_dialog import AssignDialog
from kbandit.gui.dialogs.import_dialog import ImportDialog
from kbandit.gui.dialogs.table_dialog import TableDialog
from kbandit.gui.views import draw_button

from kbandit import load_study, parse_study, save_study
from kbandit.cli.main import main

RATES = {"Your May offer": 0.03, "Last chance, 20% off": 0.032, "We miss you": 0.025, "Spring": 0.04, "News": 0.036}
PEOPLE = 200_000


def prepare(folder, people=PEOPLE):
    experiment = {"items": people, "batches": 4, "outcome": "binary", "baseline": 0.03}
    rule = {"kind": "split-then-commit", "boundary": [2.5, 2.0, 0.0]}
    described = {"experiment": experiment, "arms": [{"name": name} for name in RATES], "strategies": [rule]}
    save_study(parse_study(described | {"analysis": {"runs": 200}}), folder / "may.toml")
    (folder / "list.csv").write_text("name,email\n" + "".join(f"Ann,{each}@example.org\n" for each in range(people)))
    return folder / "may.toml"


def send(folder):
    """Writes the clicks of all who have been drawn, and returns the mailer's rows and those who clicked."""
    with (folder / "may-mailing.csv").open(newline="") as file:
        rows = list(csv.reader(file))[1:]
    clicked = [row for row in rows if zlib.crc32(row[0].encode()) < RATES[row[2]] * 2**32]
    (folder / "clicks.csv").write_text("email,link\n" + "".join(f"{row[0]},shop\n" for row in clicked))
    return rows, clicked


def check_log(log, rows, clicked, people=PEOPLE):
    assert len({row[0] for row in rows}) == len(rows) == people
    items, clicks = (Counter((int(batch), arm) for _, batch, arm in each) for each in (rows, clicked))
    assert {(row.batch, row.arm): (row.items, row.total) for row in log} == {
        at: (items[at], clicks[at]) for at in items
    }
    assert {batch for batch, _ in items} == {1, 2, 3, 4}


@pytest.fixture
def steps(monkeypatch, qtbot, tmp_path):
    """What the user does in each of the next dialogs, once it has done its work."""
    waiting = []

    def run(dialog):
        dialog.show()
        for step in waiting.pop(0):
            qtbot.waitUntil(lambda: not dialog.status.text(), timeout=20_000)
            step(dialog)
        return dialog.result()

    monkeypatch.setattr(TableDialog, "exec", run)
    monkeypatch.setattr(draw_button, "choose_data_file", lambda *_: tmp_path / "list.csv")
    return waiting


def use(dialog):
    assert dialog.use.isEnabled(), dialog.fault.text()
    dialog.use.click()


def test_the_mailing_in_the_window(drive, steps, tmp_path, messages):
    user = drive(load_study(path := prepare(tmp_path)))
    user.window.files.open(path)
    user.result()
    run = user.view("Run")

    def press(button, *dialogs):
        steps.extend(dialogs)
        button.click()
        user.idle()
        assert not steps

    def ask_for_results(dialog):
        assert not dialog.use.isEnabled()
        dialog.open_results.click()

    for wave in range(1, 5):
        advised = +Counter(run.advice.next)
        press(run.from_list, [use])
        rows, clicked = send(tmp_path)
        assert Counter(arm for _, batch, arm in rows if batch == str(wave)) == advised
        assert user.window.draft.study.plan
        assert run.next.text() == f"Batch {wave} is out. Waiting for its results."
        assert run.path.isHidden() == run.belief.isHidden() == (wave == 1)
        if wave == 1:
            press(run.from_list, [ask_for_results], [use])
        else:
            press(run.export.refresh)
    check_log(user.window.draft.study.log, rows, clicked)
    verdict, clicks = user.view("Result").verdict, tmp_path / "clicks.csv"
    late = [email for email, batch, arm in rows if (batch, arm) == ("1", "We miss you")][:900]
    clicks.write_text(clicks.read_text() + "".join(f"{each},shop\n" for each in late))
    press(user.view("Run").export.refresh)
    assert user.view("Result").verdict.lifts[1].high == verdict.lifts[1].high  # of an arm that was dropped
    assert not (run.from_list.isEnabled() or messages)
    result = user.view("Result")
    assert "“Spring”" in result.answer.text()
    assert result.cards.headlines[1].figure.lstrip("+") not in result.answer.text()
    assert result.note.text().startswith("Items after the decision are not counted.")


def test_the_mailing_on_the_command_line(tmp_path, monkeypatch, capsys):
    def run(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(prepare(tmp_path, 40_000).parent)
    run("lock", "may.toml")
    joined = "--id", "email", "--events", "clicks.csv"
    for wave in range(1, 5):
        assert run("assign", "may.toml", "list.csv", "--output", "may-mailing.csv", *joined)["batch"] == wave
        rows, clicked = send(tmp_path)
    assert run("conclude", "may.toml", "may-mailing.csv", "--batch", "batch", *joined, "--save")["winner"] == "Spring"
    check_log(load_study("may.toml").log, rows, clicked, 40_000)


def test_formulas_wait_for_a_tick_and_both_files_can_be_imported(drive, steps, tmp_path):
    user = drive(load_study(prepare(tmp_path, 2000)))
    (people := tmp_path / "list.csv").write_text(people.read_text().replace("Ann,", "Ann,+"))
    output = tmp_path / "may-mailing.csv"

    def tick(dialog: AssignDialog):
        assert dialog.fault.text().endswith("use “Write formulas as they are”")
        assert not (dialog.use.isEnabled() or output.exists() or dialog.force.isHidden())
        dialog.force.click()

    user.result()
    steps.append([lambda dialog: dialog.set_output(Path(output)), tick, use])
    user.view("Run").from_list.click()
    rows, clicked = send(tmp_path)
    steps.append([use])
    (dialog := ImportDialog(user.window, output)).exec()
    assert sum(arm.items * arm.mean for arm in dialog.summary.arms) == pytest.approx(len(clicked))
    assert (dialog.columns.chosen().batch, len(rows)) == ("batch", 500)
