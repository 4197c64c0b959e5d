"""The window in the analyst's words."""

from kbandit.gui.dialogs.export_dialog import ExportDialog
from kbandit.gui.dialogs.new_study import NewStudyGuide
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from kbandit import parse_study
from tests.helpers import binary_study, dated_study, study

SPLIT = {"kind": "split-then-commit"}


def labels(widget):
    return {label.text(): label for label in widget.findChildren(QLabel) if label.isVisible()}


def test_the_form_counts_looks_and_still_takes_sizes(drive):
    user = drive(study((1e4 / 3, 1.0), SPLIT, batches=4))
    draft = user.window.draft
    assert [user.field(key).text() for key in ("experiment.batches", "arms.0.variance")] == ["3", "3333.3"]
    user.type("experiment.batches", "0")
    assert draft.study.sizes == (10_000,)
    user.type("experiment.batches", "10000")
    assert "Must be at most 9,999, not 10,000." in labels(user.window.form)
    user.type("experiment.batches", "1000; 2000; 7000")
    assert (draft.study.sizes, draft.study.arms[0].variance) == ((1000, 2000, 7000), 1e4 / 3)
    assert "2 looks, between batches of these sizes." in labels(user.window.form)


def test_the_users_word_reaches_the_form_and_the_plan_as_text(drive):
    user = drive(binary_study(SPLIT, batches=3))
    user.type("experiment.item", "<b>R&D")
    assert labels(user.window.form)["<b>R&&Ds"].textFormat() == Qt.TextFormat.PlainText
    user.type("experiment.item_plural", "people")
    user.result()
    plan = user.view("Plan")
    assert plan.opening.text().endswith(" people.")
    assert "People so far" in plan.steps.table.table.header


def test_a_new_study_asks_what_is_split(qtbot):
    qtbot.addWidget(guide := NewStudyGuide(None))
    guide.show()
    qtbot.keyClicks(guide.item, "patient")
    assert "How &many patients come a day?" in labels(guide)
    guide.accept()
    assert parse_study(guide.document).experiment.noun.many == "patients"


def test_the_users_word_reaches_an_exports_dialog_and_its_checks(qtbot, tmp_path):
    (path := tmp_path / "days.csv").write_text(
        "day,arm,visitors,orders\n2027-01-11,arm 0,10,50\n2027-01-11,arm 1,10,1\n"
    )
    planned = dated_study((None, None), SPLIT, outcome="binary", baseline=0.03, item="<b>R&D")
    qtbot.addWidget(dialog := ExportDialog(None, path, planned, None))
    dialog.show()
    qtbot.waitUntil(lambda: bool(dialog.fault.text()))
    assert "among 10 <b>R&Ds" in dialog.fault.text()
    assert dialog.columns.shape.currentText() == "Successes among some <b>R&Ds"
    assert labels(dialog)["<b>R&&Ds"].textFormat() == Qt.TextFormat.PlainText
    dialog.reject()


def test_compare_opens_with_the_recommendation_and_the_practice(drive):
    kinds = ("test-then-roll", "split-then-commit", "equal-split", "fixed-test")
    user = drive(binary_study([{"kind": kind, "name": kind} for kind in kinds], batches=4, items=100_000))
    result, view = user.result(), user.view("Compare")
    assert [row[0] for row in view.worst_cases.table.rows] == [kinds[0], kinds[-1], "The least possible"]
    assert view.answer.text().count(". ") == 1
    held = result.units.loss_figure(result.protected.loss, result.protected.error)
    assert view.answer.text().endswith(f"50% of the time, against 2.5%; held to 2.5%, a plan loses {held}.")
    view.all_curves.click()
    assert len(view.worst_cases.table.rows) == 5


def test_uneven_margins_need_no_scroll_bar(drive):
    user = drive(dated_study((None, None), SPLIT, {"delay_days": 1}, outcome="binary", baseline=0.03, worthwhile=5e-4))
    user.window.resize(1280, 720)
    user.result()
    steps = user.view("Plan").steps
    user.look()
    assert len(steps.table.table.header) == 7
    assert steps.table.horizontalScrollBar().maximum() == 0
    assert "Jan" not in steps.words.toPlainText()
