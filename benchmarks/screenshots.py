"""Retakes the manual's pictures from the real window: `make screenshots`."""

import datetime
import tempfile
from pathlib import Path

import numpy as np
from kbandit.gui.dialogs.amend_dialog import AmendDialog
from kbandit.gui.dialogs.assign_dialog import AssignDialog, Mailing
from kbandit.gui.dialogs.new_study import NewStudyGuide
from kbandit.gui.menus import CALENDAR_EXAMPLE
from kbandit.gui.views.posterior import PosteriorView
from kbandit.gui.views.run import RunView
from kbandit.gui.views.saddle import SaddleView
from kbandit.gui.window import MainWindow
from kbandit.resources import EXAMPLES
from PySide6.QtCore import QRect
from PySide6.QtWidgets import QDialog

from kbandit import LogEntry, advise, load_study, lock, parse_study, save_study
from kbandit.monitoring.rule import FollowedRule
from kbandit.monitoring.watch_list import change_watched
from kbandit.study.file import Document, to_document

from .driving import settle, show_view, wait_until, window_on

_IMAGES = Path(__file__).parents[1] / "docs" / "images"
_TRUE_RATES = {"current": 0.03, "new": 0.0318}


def _open(window: MainWindow, document: Document, view: str) -> None:
    window.draft.open(document)
    window.show_view(view)
    settle(window)


def _example(name: str) -> Document:
    return to_document(load_study(EXAMPLES / f"{name}.toml"))


def _take(window: MainWindow, name: str) -> None:
    settle(window)
    window.statusBar().clearMessage()
    window.grab().save(str(_IMAGES / f"{name}.png"))


def _take_dialog(window: MainWindow, dialog: QDialog, name: str) -> None:
    dialog.show()
    settle(window)
    dialog.grab().save(str(_IMAGES / f"{name}.png"))
    dialog.reject()


def _run_for(window: MainWindow, days: int) -> None:
    """The calendar example as if it had begun so many days ago and followed its advice, with made-up results."""
    shop, random = _example(CALENDAR_EXAMPLE.stem), np.random.default_rng(1)
    start = datetime.date.today() - datetime.timedelta(days)
    shop["calendar"]["start"] = start.isoformat()
    _open(window, shop, "Plan")
    window.lock()
    log: list[Document] = []
    for date in (start + datetime.timedelta(day) for day in range(days)):
        shares = advise(parse_study(window.draft.document | {"log": log}), today=date).shares
        given = {arm: round(shop["calendar"]["traffic"][date.weekday()] * share) for arm, share in shares.items()}
        log += [
            {
                "date": date.isoformat(),
                "arm": arm,
                "items": items,
                "total": int(random.binomial(items, _TRUE_RATES[arm])),
            }
            for arm, items in given.items()
            if items
        ]
    window.draft.set(("log",), log)


def _amend(window: MainWindow) -> None:
    """The running test, had its new arm's tracking been dead for two days."""
    log = window.draft.document["log"]
    dead = sorted({row["date"] for row in log})[3:5]
    window.draft.set(
        ("log",), [row | {"total": 0} if row["date"] in dead and row["arm"] == "new" else row for row in log]
    )
    assert window.draft.study
    dialog = AmendDialog(window, window.draft.study)
    dialog.show()
    dialog.reason.setText("The order event was not sent from the new page")
    wait_until(lambda: dialog.apply.isEnabled() or dialog.fault.text())
    _take_dialog(window, dialog, "amend")


def _mailing(window: MainWindow, folder: Path) -> None:
    """Five subject lines to a made-up list: the first wave's draw, and the verdict after the last."""
    rates = {"Your May offer": 0.03, "Last chance": 0.032, "We miss you": 0.025, "Spring is here": 0.038, "News": 0.036}
    experiment = {"items": 200_000, "batches": 4, "outcome": "binary", "baseline": 0.03, "item": "member"}
    described = {
        "title": "Five subject lines",
        "experiment": experiment,
        "arms": [{"name": name} for name in rates],
        "strategies": [{"kind": "split-then-commit", "boundary": [2.5, 2.0, 0.0]}],
    }
    study, random = lock(parse_study(described)), np.random.default_rng(1)
    assert study.plan
    (people := folder / "members.csv").write_text(
        "member,email\n" + "".join(f"{each},m{each}@example.org\n" for each in range(study.items))
    )
    mailing = Mailing(people, "member", folder / "mail.csv")
    _take_dialog(window, AssignDialog(window, mailing, study, folder, FollowedRule.stored_in(study.plan)), "draw")
    log: list[LogEntry] = []
    for batch in range(1, len(study.sizes) + 1):
        log += [
            LogEntry(batch=batch, arm=arm, items=items, total=int(random.binomial(items, rates[arm])))
            for arm, items in advise(study, log).next.items()
            if items
        ]
    _open(window, to_document(study.model_copy(update={"log": tuple(log)})), "Result")
    _take(window, "result-arms")


def _metrics(window: MainWindow, folder: Path) -> None:
    """A week of made-up visitors, whose orders on the new page are refunded more often."""
    shop, random = _example(CALENDAR_EXAMPLE.stem), np.random.default_rng(1)
    start, rows = datetime.date.today() - datetime.timedelta(7), ["day,page,orders,revenue,refunds"]
    for date in (start + datetime.timedelta(day) for day in range(7)):
        for (arm, rate), refunds in zip(_TRUE_RATES.items(), (0.06, 0.16), strict=True):
            for order in random.binomial(1, rate, round(shop["calendar"]["traffic"][date.weekday()] / 2)):
                rows.append(f"{date},{arm},{order},{order * random.gamma(4, 15):.2f},{random.binomial(order, refunds)}")
    (file := folder / "visitors.csv").write_text("\n".join(rows))
    shop["calendar"]["start"] = start.isoformat()
    shop["export"] = {"file": str(file), "date": "day", "arm": "page", "outcome": "orders"}
    shop["metrics"] = [
        {"name": "revenue a visitor", "outcome": "revenue"},
        {"name": "order value", "outcome": "revenue", "per": "orders"},
        {"name": "refund rate", "outcome": "refunds", "per": "orders", "better": "lower", "tolerance": 0.02},
    ]
    _open(window, shop, "Run")
    show_view(window, RunView).export.read()
    settle(window)
    window.show_view("Result")
    window.form.verticalScrollBar().setValue(window.form.verticalScrollBar().maximum())
    _take(window, "metrics")


def _today(window: MainWindow, folder: Path) -> None:
    """Six made-up tests. Each has its age, its exported days and its new arm's rate; a rate of 0 is dead tracking."""
    random, today = np.random.default_rng(2), datetime.date.today()
    tests = {
        "Checkout page": (7, [0.036] * 7),
        "Search ranking": (7, [0.03] * 5 + [0, 0]),
        "Price banner": (11, [0.03] * 8),
        "Onboarding": (3, [0.03] * 3),
        "Delivery promise": (9, [0.03] * 9),
        "Spring newsletter": (-5, []),
    }
    for title, (age, rates) in tests.items():
        dates = [today + datetime.timedelta(day - age) for day in range(28)]
        study = {
            "title": title,
            "experiment": {"outcome": "binary", "baseline": 0.03},
            "calendar": {"start": dates[0], "days": 28, "traffic": 10_000, "changes": dates[7::7]},
            "arms": [{"name": name} for name in _TRUE_RATES],
            "strategies": [{"kind": "split-then-commit", "boundary": [2.5, 2.0, 0.0]}],
        }
        rows = [
            f"{date},{arm},5000,{random.binomial(5000, own)}"
            for date, rate in zip(dates, rates, strict=False)
            for arm, own in zip(_TRUE_RATES, (0.03, rate), strict=True)
        ]
        (file := folder / f"{title}.csv").write_text("\n".join(["day,page,visitors,orders", *rows]))
        export = {"file": file.name, "date": "day", "arm": "page", "count": "visitors", "outcome": "orders"}
        save_study(lock(parse_study(study | ({"export": export} if rows else {}))), file.with_suffix(".kbandit"))
        change_watched([file.with_suffix(".kbandit")])
    window.show_today()
    settle(window)
    window.grab(QRect(0, 0, window.width(), 320)).save(str(_IMAGES / "today.png"))


def _experiment(window: MainWindow) -> None:
    shop = _example(CALENDAR_EXAMPLE.stem)
    _take_dialog(window, NewStudyGuide(window), "new-study")
    _open(window, shop, "Plan")
    _take(window, "plan")
    window.show_view("Compare")
    _take(window, "compare")
    window.show_view("What if")
    _take(window, "what-if")
    _open(window, shop | {"guardrails": {"harm": 0.0005}}, "Plan")
    window.plan.pages.setCurrentWidget(window.plan.endings)
    _take(window, "endings")
    _run_for(window, 15)
    window.show_view("Run")
    _take(window, "run")
    _amend(window)
    _run_for(window, 44)
    window.show_view("Result")
    _take(window, "result")
    with tempfile.TemporaryDirectory() as folder:
        _metrics(window, Path(folder))
        _mailing(window, Path(folder))
        _today(window, Path(folder))


def _papers(window: MainWindow) -> None:
    _open(window, _example("checkout-button"), "Saddle point")
    _take(window, "saddle-plan")
    _open(window, _example("optimal-two-arms"), "Saddle point")
    saddle = show_view(window, SaddleView)
    saddle.picker.setCurrentIndex(1)
    saddle.a.setValue(60)
    _take(window, "saddle-bather")
    _open(window, _example("new-supplier"), "Saddle point")
    _take(window, "saddle-minimax")
    window.set_appearance("Dark")
    posterior = show_view(window, PosteriorView)
    posterior.picker.setCurrentText("Bayes rule")
    settle(window)
    posterior.batch.setValue(6)
    _take(window, "posterior")


if __name__ == "__main__":
    with window_on() as opened:
        _IMAGES.mkdir(exist_ok=True)
        opened.set_appearance("Light")
        _experiment(opened)
        _papers(opened)
