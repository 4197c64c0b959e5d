"""Several metrics, from exposures and events, through the window."""

import datetime

import numpy as np
import pytest
from kbandit.gui.dialogs import data_dialog
from kbandit.gui.dialogs.amend_dialog import AmendDialog
from kbandit.gui.dialogs.export_dialog import ExportDialog
from kbandit.gui.dialogs.import_dialog import ImportDialog
from kbandit.gui.dialogs.metric_dialog import MetricDialog
from kbandit.gui.document.metric_edits import with_metric
from kbandit.gui.report.rendering import html_report

from kbandit import conclude, load_study, read_export, save_study
from kbandit.data.layout import Layout
from kbandit.presentation.report.parts import Part, Report
from kbandit.presentation.tables.metrics import metrics_table
from tests.gui.test_data_dialogs import START, shop
from tests.gui.test_remembered_export import save_as

METRICS = [
    {"name": "<b>order value", "outcome": "revenue", "per": "*"},
    {"name": "refund rate", "outcome": "refunded", "per": "*", "better": "lower", "tolerance": 0.02},
]
EXPORT = {
    "file": "visits.csv",
    "events": "orders.csv",
    "date": "day",
    "event_date": "at",
    "arm": "page",
    "id": "user_id",
}


def checkout(folder, arms="AB"):
    """The path of a study whose last arm sells more, and is refunded far more."""
    random, visits, orders = np.random.default_rng(1), ["user_id,day,page"], ["user_id,at,revenue,refunded"]
    for user in range(9000 * len(arms)):
        day, arm = START + datetime.timedelta(user // (1000 * len(arms))), arms[user % len(arms)]
        visits.append(f"u{user},{day},{arm}")
        if random.random() < 0.1 + 0.03 * (arm == arms[-1]):
            refunded = int(random.random() < 0.06 + 0.14 * (arm == arms[-1]))
            orders.append(f"u{user},{day},{random.gamma(4, 15):.2f},{refunded}")
    (folder / "visits.csv").write_text("\n".join(visits))
    (folder / "orders.csv").write_text("\n".join(orders))
    save_study(shop(arms, metrics=METRICS, export=EXPORT), folder / "study.toml")
    return folder / "study.toml"


@pytest.fixture
def user(drive, tmp_path):
    user = drive(shop())
    user.window.files.open(checkout(tmp_path))
    user.result()
    user.view("Run").export.read()
    user.idle()
    return user


def edit_metric(user, monkeypatch, control, **texts):
    def run(dialog):
        for key, text in texts.items():
            dialog.edits[key].setText(text)
        return dialog.use.isEnabled()

    monkeypatch.setattr(MetricDialog, "exec", run)
    user.control(control).click()
    user.idle()


def shown(user):
    view = user.view("Result")
    user.qtbot.waitUntil(lambda: view.verdict is not None, timeout=20_000)
    return {row[0]: row[-1] for row in view.table.table.rows}


def test_five_arms_have_a_row_each_under_every_metric(qapp, tmp_path):
    study = load_study(checkout(tmp_path, "ABCDE"))
    table = metrics_table(conclude(study, read_export(study, folder=tmp_path)))
    assert [row[1] for row in table.rows] == [*"BCDE"] * 3
    assert (table.rows[-1][-1], table.whiskers[-1].side) == ("Guard broken (tolerance 0.02)", -1)
    page = html_report(Report("", "", (Part(tables=(table,)),), ())).decode()
    assert (page.count("<img"), page.count("&lt;b&gt;order value")) == (12, 4)


def test_metrics_are_edited_under_a_lock(user, monkeypatch, messages):
    draft, plan = user.window.draft, user.window.draft.document["plan"]
    assert shown(user)["refund rate"] == "Guard broken (tolerance 0.02)"
    edit_metric(user, monkeypatch, "metrics.add", name="refunds", where="refunded=1")
    edit_metric(user, monkeypatch, "metrics.0.edit", name="refunds")  # refused, as that name is taken
    edit_metric(user, monkeypatch, "metrics.0.edit", name="basket")
    assert list(shown(user).items())[1::2] == [("basket", "No clear change"), ("refunds", "Better")]
    assert (draft.document["plan"], messages) == (plan, [])
    assert user.control("calendar.time_zone").isEnabled()
    edit_metric(user, monkeypatch, "metrics.0.edit", outcome="no such column")
    assert "no such column" in messages[0]
    assert "does not have this metric" in shown(user)["basket"]
    user.control("metrics.0.remove").click()
    assert set(draft.study.log[0].metrics) == {"refund rate", "refunds"}


def test_figures_at_earlier_looks_follow_their_metric():
    old = {"name": "a", "outcome": "x"}
    document = {"metrics": [old], "log": [{"metrics": {"a": [2]}, "earlier": [{"metrics": {"a": [1]}}]}]}
    renamed = with_metric(document, 0, old | {"name": "b"})
    assert renamed["log"] == [{"metrics": {"b": [2]}, "earlier": [{"metrics": {"b": [1]}}]}]
    assert with_metric(document, 0, old | {"per": "y"})["log"] == [{"earlier": [{}]}]


def test_guards_are_amended(user, monkeypatch, qtbot):
    def amended(withdrawn):
        dialog = AmendDialog(user.window, user.window.draft.study)
        dialog.reason.setText("agreed with finance")
        qtbot.waitUntil(dialog.apply.isEnabled, timeout=20_000)
        assert list(dialog.withdraw.ticked) == withdrawn
        dialog.apply.click()
        qtbot.waitUntil(lambda: dialog.amended is not None, timeout=20_000)
        return dialog.amended

    assert amended([1]).withdrawn == [1]
    edit_metric(user, monkeypatch, "metrics.1.edit", tolerance="0.5")
    assert amended([]).export.guards[0].tolerance == 0.5


def test_edits_and_save_as_keep_the_metrics_and_the_events(user, tmp_path, monkeypatch):
    window, model = user.window, user.view("Run").model
    before = window.draft.study
    model.setData(model.index(0, model.keys.index("total")), "101")
    user.type("arms.1.name", "New")
    (tmp_path / "other").mkdir()
    assert save_as(window, tmp_path / "other/copy.toml", monkeypatch)
    saved = load_study(tmp_path / "other/copy.toml")
    assert [row.metrics for row in saved.log] == [row.metrics for row in before.log]
    assert (saved.export.events, saved.export.guards) == ("../orders.csv", before.export.guards)
    window.draft.undo()
    assert window.draft.study.export.events == "../orders.csv"


def test_the_events_are_chosen_and_shown_again(drive, tmp_path, qtbot, monkeypatch):
    window, remembering = drive(shop()).window, load_study(checkout(tmp_path))
    monkeypatch.setattr(data_dialog, "choose_data_file", lambda *_: tmp_path / "orders.csv")
    for study in (shop(), remembering):
        dialog = ExportDialog(window, tmp_path / "visits.csv", study, tmp_path)
        form = dialog.columns
        if not study.export:
            qtbot.waitUntil(dialog.use.isEnabled, timeout=20_000)
            assert form.events == tmp_path / "orders.csv"  # as it lies beside the visits
            form.drop_events.click()
            qtbot.waitUntil(lambda dialog=dialog: bool(dialog.fault.text()))
            assert not form.boxes["event_date"].isVisibleTo(dialog)
            form.choose_events.click()
        qtbot.waitUntil(dialog.use.isEnabled, timeout=20_000)
        assert dialog.results.export.model_dump(include=set(EXPORT)) == EXPORT
        listed = [action.text() for action in form.pickers["outcome"].menu().actions()]
        assert listed == ["(any event)", "user_id", "at", "revenue", "refunded", "(the number of events)"]
        assert not form.boxes["per"].isVisibleTo(dialog)
        dialog.reject()


def test_past_data_of_single_users_are_proposed_and_blanks_are_asked_about(drive, qtbot):
    rows = (f"{user},{'DE' if user % 2 else 'FR'},{user % 7},{user + 1 if user % 3 else ''}\n" for user in range(90))
    dialog = ImportDialog(drive(shop()).window, "user_id,country,pre_spend,spend\n" + "".join(rows))
    qtbot.waitUntil(lambda: "An empty outcome is" in dialog.fault.text())
    assert dialog.columns.chosen() == Layout(outcome=("spend",), id="user_id", before="pre_spend")
    assert dialog.columns.blank.isVisibleTo(dialog)
    dialog.columns.blank.setCurrentText("Zero")
    qtbot.waitUntil(dialog.use.isEnabled)
    dialog.reject()


def test_a_refusal_of_repeating_ids_shows_the_way_out(drive, qtbot):
    rows = (f"{user % 40},{'AB'[user % 2]},{user % 7}\n" for user in range(200))
    dialog = ImportDialog(drive(shop()).window, "user_id,arm,spend\n" + "".join(rows))
    qtbot.waitUntil(dialog.use.isEnabled)
    assert not dialog.columns.independent.isVisibleTo(dialog)
    dialog.columns.boxes["id"].setCurrentIndex(0)
    qtbot.waitUntil(lambda: dialog.columns.independent.isVisibleTo(dialog))
    dialog.columns.independent.click()
    qtbot.waitUntil(dialog.use.isEnabled)
    dialog.reject()
