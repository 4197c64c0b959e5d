import pytest
from kbandit.gui.dialogs.import_dialog import ImportDialog
from kbandit.gui.jobs.runner import JobRunner


@pytest.fixture
def opened(qtbot, tmp_path):
    dialogs = []

    def open_dialog(text, encoding="utf-8", name="past.csv"):
        (tmp_path / name).write_text(text, encoding)
        dialogs.append(ImportDialog(None, tmp_path / name))
        dialogs[-1].show()
        return dialogs[-1]

    yield open_dialog
    for dialog in dialogs:
        dialog.reject()


@pytest.fixture
def arms(qtbot):
    def shown(dialog):
        qtbot.waitUntil(lambda: not any(runner.is_running for runner in dialog.findChildren(JobRunner)), timeout=20_000)
        return [row[:3] for row in dialog.arms.table.rows]

    return shown


def test_export_details_an_sd_and_the_control(opened, arms):
    dialog = opened("Report,Basket,for,May\nZone,UTC,,\n\narm,n,mean,sd\nnew,500,42,12\nControl,480,41,13\n")
    assert arms(dialog) == [("Control", "480", "41"), ("new", "500", "42")]
    assert "“Control” names another" in " ".join(dialog.cautions.notes)
    dialog.columns.boxes["control"].setCurrentText("new")
    assert arms(dialog)[0][0] == "new"
    assert dialog.document["arms"] == [{"name": "new", "variance": 144}, {"name": "Control", "variance": 169}]


def test_the_encoding_is_pointed_to_and_can_be_chosen(opened, arms):
    dialog = opened("group;amount\nСтарая;1\nСтарая;3\nНовая;2\nНовая;6\n", "cp1251")
    assert arms(dialog)[0][0] != "Старая"
    assert "(the field “Encoding”)" in " ".join(dialog.cautions.notes)
    dialog.encoding.setCurrentText("Cyrillic (cp1251)")
    assert arms(dialog) == [("Старая", "2", "2"), ("Новая", "2", "4")]
    assert "Encoding" not in " ".join(dialog.notes)


def test_units_and_skipped_values(opened, arms, qtbot):
    dialog = opened("user,arm,amount\nu,a,1\nu,a,2\nv,a,5\nw,b,4\nx,b,8\nx,b,-999\n")
    assert arms(dialog)[0] == ("a", "3", "2.66667")
    dialog.columns.boxes["id"].setCurrentText("user")
    qtbot.keyClicks(dialog.columns.edits["skip"], "-999")
    assert arms(dialog) == [("a", "2", "4"), ("b", "2", "6")]


def test_a_file_for_each_arm(opened, arms, tmp_path):
    dialog = opened("amount\n1\n3\n", name="old.csv")
    assert arms(dialog) == [("old", "2", "2")]
    (tmp_path / "new.csv").write_text("amount\n2\n6\n")
    dialog.add_files([tmp_path / "new.csv"])
    assert arms(dialog) == [("old", "2", "2"), ("new", "2", "4")]
    assert dialog.use.isEnabled()


def test_a_second_table_brings_up_the_field_that_settles_it(opened, arms, qtbot):
    dialog = opened("arm,users,orders\na,100,5\nb,100,7\n\n# Before\narm,users,orders\na,50,1\nb,50,2\n")
    assert not dialog.columns.edits["table"].isVisible()
    assert arms(dialog) == []
    assert dialog.columns.edits["table"].isVisible()
    assert "“Table” all" in dialog.fault.text()
    qtbot.keyClicks(dialog.columns.edits["table"], "2")
    assert arms(dialog) == [("a", "50", "0.02"), ("b", "50", "0.04")]
