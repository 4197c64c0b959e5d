import json
from pathlib import Path

import pytest
from kbandit.gui.document import file_keeper, recovery, study_files
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QPushButton, QToolButton

from kbandit import load_study, save_study
from kbandit.sealing import is_untouched
from tests.helpers import reserved_elsewhere, study

Button = QMessageBox.StandardButton
TEXT = """\
# Agreed with Ann
arms = [{name = "A", variance = 1}, {name = "AB", variance = 1}]
strategies = [{kind = "equal-split"}]

[experiment]
batches = 4  # Mondays
items = 10_000

[[log]]
batch = 1
arm = "A"
items = 10

[[log]]
batch = 1
arm = "ab"
items = 20
"""
THEIRS = TEXT + '\n[[log]]\nbatch = 2\narm = "A"\nitems = 30\n'


@pytest.fixture
def path(tmp_path):
    (tmp_path / "study.toml").write_text(TEXT)
    return tmp_path / "study.toml"


@pytest.fixture
def user(drive, path, qtbot, monkeypatch):
    monkeypatch.setattr(QFileDialog, "exec", lambda _: pytest.fail("a file name was asked for"))
    user = drive(study(strategy={"kind": "equal-split"}))
    user.window.files.keeper.timer.stop()  # the tests say when it looks
    user.window.files.open(path)
    user.window.activateWindow()
    qtbot.waitUntil(user.window.isActiveWindow)
    return user


def logged(user):
    return [row["arm"] for row in user.window.draft.document["log"]]


def test_save_and_save_as_keep_the_studys_own_comments(user, path, monkeypatch):
    user.type("experiment.batches", "4")
    assert user.window.files.save()
    assert path.read_text() == TEXT.replace("= 4", "= 5")
    (other := path.with_name("other.toml")).write_text(THEIRS.replace("Ann", "Bob"))
    monkeypatch.setattr(study_files, "choose_target", lambda *_: other)
    user.type("experiment.batches", "5")
    assert user.window.files.save_as()
    assert (path.read_text(), other.read_text()) == (TEXT.replace("= 4", "= 5"), TEXT.replace("= 4", "= 6"))


def test_a_changed_file_is_reloaded_when_nothing_is_unsaved(user, path, qtbot, messages):
    user.window.files.keeper.timer.start(10)
    path.write_text(THEIRS)
    qtbot.waitUntil(lambda: len(logged(user)) == 3)
    assert not (messages or user.window.isWindowModified())
    assert "reloaded" in user.window.statusBar().currentMessage()


def test_saving_nothing_new_leaves_a_changed_file_alone(user, path):
    path.write_text(THEIRS)
    assert user.window.files.save()
    assert (path.read_text(), len(logged(user))) == (THEIRS, 3)


def test_a_new_comment_on_disk_is_no_clash(user, path, messages):
    user.type("experiment.batches", "4")
    path.write_text(TEXT + "# Later\n")
    assert user.window.files.save()
    assert (path.read_text(), messages) == (TEXT.replace("= 4", "= 5") + "# Later\n", [])


@pytest.mark.parametrize(
    ("answer", "on_disk", "batches"),
    [
        (file_keeper.CANCEL, THEIRS, 5),
        (file_keeper.RELOAD, THEIRS, 4),
        (file_keeper.KEEP_BOTH, THEIRS, 5),
        (file_keeper.OVERWRITE, TEXT.replace("= 4", "= 5"), 5),
    ],
    ids=["cancel", "reload", "keep both", "overwrite"],
)
def test_save_asks_when_both_have_changed(user, path, messages, monkeypatch, answer, on_disk, batches):
    monkeypatch.setattr(study_files, "choose_target", lambda *_: path.with_name("mine.toml"))
    user.type("experiment.batches", "4")
    path.write_text(THEIRS)
    messages.reply = answer
    assert user.window.files.save() == (answer != file_keeper.CANCEL)
    assert ["3 in the file, 2 here" in text for text in messages] == [True]
    assert (path.read_text(), user.window.draft.study.experiment.batches) == (on_disk, batches)
    assert path.with_name("mine.toml").exists() == (answer == file_keeper.KEEP_BOTH)


def test_a_clash_is_asked_about_once_and_again_on_saving(user, path, messages):
    user.type("experiment.batches", "4")
    path.write_text(THEIRS)
    messages.reply = Button.Cancel
    for _ in range(2):
        user.window.files.keeper.look()
    assert len(messages) == 1
    assert not user.window.files.save()
    assert len(messages) == 2


def test_overwriting_asks_again_if_the_file_changed_during_the_question(user, path, monkeypatch):
    later, asked = THEIRS + '\n[[log]]\nbatch = 2\narm = "AB"\nitems = 40\n', []

    def answer(box):
        asked.append(box.text())
        path.write_text(later)
        return Button.Cancel if asked[1:] else file_keeper.OVERWRITE

    user.type("experiment.batches", "4")
    path.write_text(THEIRS)
    with monkeypatch.context() as patched:
        patched.setattr(QMessageBox, "exec", answer)
        assert not user.window.files.save()
    assert (path.read_text(), "4 in the file" in asked[1]) == (later, True)


def test_saving_does_not_cut_in_on_another_process(user, path, messages, monkeypatch):
    monkeypatch.setattr(file_keeper, "_WAIT_SECONDS", 0.1)
    user.type("experiment.batches", "4")
    with reserved_elsewhere(path):
        assert not user.window.files.save()
    assert ("another kbandit" in messages[0], path.read_text(), user.window.isWindowModified()) == (True, TEXT, True)
    assert user.window.files.save()


def test_a_half_edited_file_is_neither_loaded_nor_replaced_and_a_deleted_one_comes_back(user, path, messages):
    path.write_text(THEIRS + "total =")
    user.window.files.keeper.look()
    messages.reply = Button.Cancel
    assert not user.window.files.save()
    assert "does not open" in messages[0]
    assert (path.read_text(), len(logged(user))) == (THEIRS + "total =", 2)
    path.write_text(TEXT)
    user.window.files.keeper.look()
    path.unlink()
    assert user.window.files.save()
    assert path.read_text() == TEXT


def crash_and_recover(user, drive, messages):
    user.window.recovery.store()
    user.window.recovery._lock.unlock()
    messages.reply = Button.Open
    window = drive(study(strategy={"kind": "equal-split"})).window
    window.recovery.offer()
    messages.reply = Button.Cancel
    return window


@pytest.mark.parametrize("meanwhile", [TEXT, THEIRS], ids=["unchanged", "changed"])
def test_recovered_work_goes_to_its_own_file_if_that_is_unchanged(user, path, drive, messages, monkeypatch, meanwhile):
    monkeypatch.chdir(path.parent)
    user.window.files.open(Path("study.toml"))
    user.type("experiment.batches", "4")
    (elsewhere := path.parent / "elsewhere").mkdir()
    save_study(study(), elsewhere / "study.toml")
    monkeypatch.chdir(elsewhere)
    path.write_text(meanwhile)
    crash_and_recover(user, drive, messages).files.save()
    assert path.read_text() == (TEXT.replace("= 4", "= 5") if meanwhile == TEXT else THEIRS)
    assert load_study("study.toml") == study()


def test_a_relative_path_from_an_older_release_is_not_trusted(user, messages):
    recovery.recovery_folder().mkdir(exist_ok=True)
    kept = {"path": "study.toml", "document": user.window.draft.document | {"title": "Old"}}
    (recovery.recovery_folder() / "old.json").write_text(json.dumps(kept))
    messages.reply = Button.Open
    user.window.recovery.offer()
    assert (user.window.draft.study.title, user.window.draft.path) == ("Old", None)


def start_typing(user, text):
    log = user.view("Run").log
    log.setCurrentIndex(index := log.model().index(0, 3))
    log.edit(index)
    user.qtbot.keyClicks(log.indexWidget(index), text)
    return log.indexWidget(index)


@pytest.mark.parametrize("key", [Qt.Key.Key_S, Qt.Key.Key_Q])
def test_save_and_quit_take_the_cell_that_is_being_typed(user, path, qtbot, messages, key):
    messages.reply = Button.Save
    qtbot.keyClick(start_typing(user, "7.5"), key, Qt.KeyboardModifier.ControlModifier)
    assert load_study(path).log[0].total == 7.5


def test_a_wrong_cell_stops_quitting_and_an_open_one_stops_reloading(user, path, messages):
    start_typing(user, "7x")
    path.write_text(THEIRS)
    user.window.files.keeper.look()
    assert len(logged(user)) == 2
    assert not user.window.close()
    assert "Total must be a number" in messages[0]


def test_log_rows_follow_a_name_through_every_keystroke_and_undo(user):
    user.type("arms.1.name", "AC")  # by way of nothing, and of the first arm's name
    assert logged(user) == ["A", "AC"]
    user.window.draft.undo()
    assert (logged(user), user.window.isWindowModified()) == (["A", "ab"], False)
    user.window.draft.redo()
    user.type("arms.0.name", "AC")
    user.type("experiment.batches", "4")
    user.window.draft.undo()
    user.type("arms.1.name", "A")
    assert logged(user) == ["AC", "A"]


def test_a_row_in_another_case_stays_with_its_arm(user):
    user.type("arms.0.name", "B")
    assert logged(user) == ["B", "ab"]
    user.type("arms.0.name", "ab")
    assert logged(user) == ["ab", "AB"]


def test_a_name_takes_no_stray_rows_along_and_scenarios_follow(user):
    user.window.draft.set(("log", 0, "arm"), "gone")
    user.window.pin()
    user.type("arms.1.name", "gone 2")
    assert logged(user) == ["gone", "gone 2"]
    assert user.window.draft.study.scenarios[0].study.arms[1].name == "gone 2"


def test_a_renaming_left_halfway_orphans_nothing(user, drive, messages):
    next(each for each in user.window.form.findChildren(QPushButton) if each.text() == "Add arm").click()
    user.type("arms.1.name", "A")
    assert crash_and_recover(user, drive, messages).draft.study.arms[1].name == "AB"
    [each for each in user.window.form.widget().findChildren(QToolButton) if "arm" in each.toolTip()][2].click()
    assert ([arm.name for arm in user.window.draft.study.arms], logged(user)) == (["A", "AB"], ["A", "ab"])


def test_an_old_sweep_loads_no_point_over_other_work(user, path):
    page = user.sweep()
    page.first.points.setValue(3)
    page.start.click()
    user.idle()
    user.type("experiment.items", "777")
    page.chart.clicked.emit(0, 0)
    assert (user.window.draft.study.experiment.items, user.window.draft.study.experiment.batches) == (777, 4)
    assert "not loaded" in page.status.text()
    user.window.draft.undo()
    page.chart.clicked.emit(0, 0)
    assert user.window.draft.study.experiment.batches == 2
    save_study(study(items=555), path.with_name("other.toml"))
    user.window.files.open(path.with_name("other.toml"))
    page.chart.clicked.emit(0, 0)
    assert (user.window.draft.study, page.chart.chart) == (study(items=555), None)


def test_a_pdf_with_a_dot_in_its_name_is_a_pdf_and_replaces_nothing_unasked(user, path, monkeypatch, messages):
    monkeypatch.setattr(QFileDialog, "exec", lambda _: True)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(path.with_name("plan v1.2"))])
    user.result()
    user.window.report("PDF (*.pdf)")
    written = (report := path.with_name("plan v1.2.pdf")).read_bytes()
    assert (written[:4], written.split()[-1], is_untouched(written)) == (b"%PDF", b"%%EOF", True)
    report.write_text("signed")
    messages.reply = Button.Cancel
    user.window.report("PDF (*.pdf)")
    assert report.read_text() == "signed"
