"""A study's export stays the same file with the same arms, whatever is done to the study."""

import pytest
from kbandit.gui.dialogs.export_dialog import ExportDialog
from kbandit.gui.document import study_files
from kbandit.gui.views.export_bar import ExportBar
from PySide6.QtWidgets import QFileDialog, QMessageBox

from kbandit import load_study, read_export, save_study
from tests.data.test_formats import save_parquet
from tests.gui.test_data_dialogs import days_text, shop

COLUMNS = {"date": "when", "arm": "page", "count": "visitors", "outcome": "orders"}


@pytest.fixture
def path(tmp_path):
    """A study with its export, and another folder that has another export of the same name."""
    for folder, orders in (("own", 100), ("other", 7)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "days.csv").write_text(days_text(2, {"A": orders, "B": orders + 1}))
    save_study(shop(export={"file": "days.csv", **COLUMNS}), tmp_path / "own/study.toml")
    return tmp_path / "own/study.toml"


@pytest.fixture
def user(drive, path):
    user = drive(shop())
    user.window.files.open(path)
    return user


def orders(window):
    """What Refresh would read."""
    return {row.arm: row.total for row in read_export(window.draft.study, folder=window.draft.folder).log}


def save_as(window, path, monkeypatch):
    monkeypatch.setattr(study_files, "choose_target", lambda *_: path)
    return window.files.save_as()


def test_a_study_behind_a_link_reads_its_own_folders_export(user, path, tmp_path, monkeypatch):
    (link := tmp_path / "other/link.toml").symlink_to(path)
    user.window.files.open(link)
    assert orders(user.window) == {"A": 100, "B": 101}
    assert save_as(user.window, tmp_path / "other/copy.toml", monkeypatch)
    assert load_study(tmp_path / "other/copy.toml").export.file == "../own/days.csv"
    assert save_as(user.window, link, monkeypatch)
    assert load_study(path).export.file == "days.csv"


def test_undo_redo_and_recovery_after_save_as_read_the_same_export(user, drive, tmp_path, monkeypatch, messages):
    window, draft = user.window, user.window.draft
    for title in ("One", "Two"):
        draft.set(("title",), title, merge=False)
    draft.undo()
    assert save_as(window, tmp_path / "other/copy.toml", monkeypatch)
    for step, title in ((draft.redo, "Two"), (draft.undo, "One"), (draft.undo, None)):
        step()
        assert (draft.get(("title",)), draft.is_modified, orders(window)["A"]) == (title, title != "One", 100)
    window.recovery.store()
    window.recovery._lock.unlock()
    messages.reply = QMessageBox.StandardButton.Open
    (recovered := drive(shop()).window).recovery.offer()
    assert (recovered.draft.path.name, orders(recovered)["A"]) == ("copy.toml", 100)


def test_a_first_save_keeps_the_export_and_a_failed_one_changes_nothing(drive, path, tmp_path, monkeypatch):
    monkeypatch.chdir(path.parent)
    window = drive(load_study(path)).window
    assert not save_as(window, tmp_path / "gone/study.toml", monkeypatch)
    assert not window.draft.can_undo
    window.draft.set(("title",), "One")
    assert save_as(window, tmp_path / "other/study.toml", monkeypatch)
    window.draft.undo()
    assert orders(window)["A"] == 100


def rename(user, arm, name):
    """As one finished edit."""
    user.type(f"arms.{arm}.name", name)
    user.type("title", f"Renamed to {name}")


def test_a_renamed_arm_keeps_its_old_name_as_an_alias(user):
    draft = user.window.draft
    user.type("arms.0.name", "Blue")  # by way of nothing, and of the other arm's name
    assert (draft.study.export.alias, orders(user.window)) == ({"A": "Blue"}, {"Blue": 100, "B": 101})
    user.type("arms.0.name", "a")
    assert "alias" not in draft.document["export"]
    rename(user, 0, "Blue")
    rename(user, 0, "Green")
    assert (draft.study.export.alias, orders(user.window)["Green"]) == ({"A": "Green", "Blue": "Green"}, 100)
    rename(user, 0, "A")
    assert (draft.study.export.alias, orders(user.window)["A"]) == ({"Blue": "A", "Green": "A"}, 100)
    while draft.can_undo:
        draft.undo()
    assert not draft.is_modified


@pytest.mark.parametrize("steps", [[(0, "B"), (1, "A")], [(0, "spare"), (1, "A"), (0, "B")]], ids=["clash", "spare"])
def test_swapped_names_keep_their_own_rows(user, steps):
    for arm, name in steps:
        rename(user, arm, name)
    assert orders(user.window) == {"B": 100, "A": 101}
    for arm, name in enumerate("AB"):
        rename(user, arm, name)
    assert orders(user.window) == {"A": 100, "B": 101}


def test_a_study_that_remembers_only_a_cap_gets_no_alias(drive):
    user = drive(shop(export={"cap": 5}))
    user.type("arms.0.name", "Blue")
    assert user.window.draft.document["export"] == {"cap": 5}


def test_the_dialog_shows_takes_and_checks_aliases(drive, path, qtbot):
    study = shop(["x;y=z", "Green"], export={"alias": {"A": "x;y=z", "B": "Green"}})
    dialog = ExportDialog(drive(shop()).window, path.with_name("days.csv"), study, path.parent)
    qtbot.waitUntil(dialog.use.isEnabled)
    assert dialog.results.export.alias == study.export.alias
    field = dialog.columns.edits["alias"]
    field.clear()
    qtbot.keyClicks(field, "A = Green; B")
    qtbot.waitUntil(lambda: "the field “Other names of arms” needs the form OLD=NEW, not 'B'" in dialog.fault.text())
    qtbot.keyClicks(field, "=Green")
    qtbot.waitUntil(dialog.use.isEnabled)
    assert dialog.results.log[0].total == 201
    dialog.reject()


def test_a_folder_is_chosen_as_an_export(user, path, qtbot, monkeypatch):
    def accept(dialog):
        qtbot.waitUntil(lambda: dialog.use.isEnabled() or bool(dialog.fault.text()), timeout=20_000)
        assert not dialog.fault.text()
        return 1

    (folder := path.with_name("parts")).mkdir()
    save_parquet(folder / "part-0.parquet", f"FROM read_csv('{path.with_name('days.csv')}')")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    monkeypatch.setattr(ExportDialog, "exec", accept)
    user.view("Run").findChild(ExportBar).open_folder.click()
    qtbot.waitUntil(lambda: user.window.draft.get(("export", "file")) == "parts", timeout=20_000)
    assert orders(user.window) == {"A": 100, "B": 101}
