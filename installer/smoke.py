"""What every installed kbandit must do. The numbers are the tests' business; this looks for parts left behind."""

import gzip
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from layout import CHECKOUT, INSTALLER, VERSION
from steps import Checks, require, run

STUDY = "simulation.kbandit"
_COLUMNS = ("--arm", "arm", "--outcome", "outcome")
_DAILY = ("--date", "day", "--arm", "arm", "--count", "visitors", "--outcome", "orders")


@dataclass(frozen=True)
class App:
    command: Sequence[str | Path]
    folder: Path  # empty, writable and outside the checkout's packages; the app runs in it

    def __post_init__(self) -> None:
        shutil.copytree(INSTALLER / "studies", self.folder, dirs_exist_ok=True)
        self.folder.chmod(0o777)

    def says(self, *arguments: str) -> str:
        return run(*self.command, *arguments, folder=self.folder)

    def answers(self, *arguments: str) -> Any:
        return json.loads(self.says(*arguments, "--json"))

    @contextmanager
    def window(self, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        """The window must still be open, and have raised nothing, when the block ends."""
        log = self.folder / "window.log"
        with log.open("wb") as file:
            process = subprocess.Popen(
                [*self.command, *arguments], cwd=self.folder, stdout=file, stderr=file, start_new_session=True
            )
        try:
            yield process
            is_open = process.poll() is None
        finally:
            if sys.platform != "win32":
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # the command may be a wrapper
            process.kill()
            process.wait()
        said = log.read_text(errors="replace")
        require(is_open and "Traceback" not in said, f"the window did not stay up\n{said}")


def check_commands(app: App, check: Checks) -> None:
    with check("--version"):
        said = app.says("--version")
        kernels = "avx" if platform.machine().lower() in ("x86_64", "amd64") else "portable"
        require(f"{VERSION} ({kernels}" in said, f"expected {kernels} kernels: {said}")
    for study in sorted((INSTALLER / "studies").iterdir()):
        with check(f"run {study.name}"):
            check_study(app, study.name)
    rows = (f"{'AB'[row % 2]};{int(row % 11 == 0)};café\n" for row in range(2000))
    (app.folder / "past.csv").write_text("arm;outcome;note\n" + "".join(rows), encoding="cp1252")
    (app.folder / "past.csv.gz").write_bytes(gzip.compress("arm,outcome\n新,1\n".encode("shift_jis")))
    shutil.copy(INSTALLER / "assets" / "past.parquet", app.folder)
    (app.folder / "log.csv").write_text("batch,arm,items,total\n1,A,1667,160\n2,B,1667,170\n")
    with check("summarize a CSV file in a legacy encoding"):
        require(len(app.answers("summarize", "past.csv", *_COLUMNS)["arms"]) == 2, "expected two arms")
    with check("summarize a Parquet file"):
        arms = app.answers("summarize", "past.parquet", *_COLUMNS)["arms"]
        require([(arm["items"], arm["mean"]) for arm in arms] == [(3, 2), (3, 3)], f"wrong figures: {arms}")
    with check("summarize a gzipped CSV file in a stated encoding"):
        arms = app.answers("summarize", "past.csv.gz", *_COLUMNS, "--encoding", "shift_jis")["arms"]
        require(arms[0]["name"] == "新", f"wrong name: {arms}")
    with check("advise"):
        require(app.answers("advise", STUDY, "log.csv")["next"], "no next batch")
    with check("replay"):
        require(app.answers("replay", STUDY, "past.csv", *_COLUMNS)["strategies"], "nothing was replayed")
    with check("sweep"):
        swept = app.answers("sweep", STUDY, "--vary", "batches=4,5", "--output", "sweep.csv")
        require(not swept["failures"], f"some points failed: {swept}")
    with check("what-if"):
        require(app.answers("what-if", "calendar.kbandit")["answer"], "no answer")
    for name, sign in (("report.pdf", b"%PDF"), ("report.html", b"<html")):
        with check(f"report --output {name}"):
            app.says("report", STUDY, "--output", name)
            require(sign in (app.folder / name).read_bytes(), f"{name} is not what its name says")
    check_experiments(app, check)


def check_experiments(app: App, check: Checks) -> None:
    """A tidy test, one that goes wrong, and a mailing."""
    for study in ("calendar", "guarded", "mailing"):
        (app.folder / f"{study}.kbandit").chmod(0o666)
    _check_tidy(app, check)
    _check_untidy(app, check)
    _check_mailing(app, check)


def _check_tidy(app: App, check: Checks) -> None:
    """From the lock to the summary. In the first week, B's rate is 13% and A's is 10%."""
    study, week_on = "calendar.kbandit", ("--today", "2027-01-18")
    rows = "".join(f"{day} Jan 2027,A,1000,100\n{day} Jan 2027,B,1000,130\n" for day in (11, 12, 13))
    (app.folder / "daily.csv").write_text("day,arm,visitors,orders\n" + rows)
    shutil.copy(INSTALLER / "assets" / "daily.parquet", app.folder)
    with check("lock"):
        app.says("lock", study)
        require("[plan" in (app.folder / study).read_text(encoding="utf-8"), "no plan was stored")
    with check("report --output dates.ics"):
        app.says("report", study, "--output", "dates.ics")
        require(b"20270118" in (app.folder / "dates.ics").read_bytes(), "the first look is missing")
    with check("advise from a daily export"):
        advice = app.answers("advise", study, "daily.csv", *_DAILY, "--today", "2027-01-14")
        require((advice["shares"]["B"], advice["next_date"]) == (0.5, "2027-01-18"), f"wrong advice: {advice}")
    with check("advise from a daily export in Parquet, and save it"):
        advice = app.answers("advise", study, "daily.parquet", *_DAILY, *week_on, "--save")
        require(advice["shares"]["B"] == 1, f"wrong advice: {advice}")
    with check("conclude"):
        verdict = app.answers("conclude", study, *week_on)
        lift = verdict["lifts"][0]
        require(verdict["winner"] == "B" and lift["low"] < 0.03 < lift["high"], f"wrong verdict: {verdict}")
    for name, sign in (("report.summary.pdf", b"/Count 1\n"), ("report.summary.html", b"is the winner")):
        with check(f"report --summary --output {name}"):
            app.says("report", study, *week_on, "--summary", "--output", name)
            require(sign in (app.folder / name).read_bytes(), f"{name} is not the verdict on one page")


def _check_untidy(app: App, check: Checks) -> None:
    """A fifth of A's visitors order, a day late, and a third of B's. But half of B's orders are refunded."""
    study, week_on = "guarded.kbandit", ("--today", "2027-01-18")
    visits = [(user, 11 + user // 400, "AB"[user % 2]) for user in range(2800)]
    orders = [
        f"{user},2027-01-{day + 1},{int(arm == 'B' and user // 6 % 2)}\n"
        for user, day, arm in visits
        if user // 2 % (5 if arm == "A" else 3) == 0 and day < 17
    ]
    (app.folder / "visits.csv").write_text("user,day,arm\n" + "".join(f"{u},2027-01-{d},{a}\n" for u, d, a in visits))
    (app.folder / "orders.csv").write_text("user,day,refunded\n" + "".join(orders))
    with check("advise with --events, held by a guard"):
        app.says("lock", study)
        files = ("visits.csv", "--events", "orders.csv", "--id", "user", "--date", "day", "--arm", "arm")
        advice = app.answers("advise", study, *files, *week_on, "--save")
        require("refund rate" in " ".join(advice["holds"]), f"wrong advice: {advice}")
    with check("today"):
        states = [each["state"] for each in app.answers("today", study, *week_on)["studies"]]
        require(states == ["held"], f"wrong states: {states}")
    with check("amend"):
        app.says("amend", study, "--drop", "B", "--reason", "refunds", *week_on)
        verdict = app.answers("conclude", study, *week_on)
        found = verdict["winner"], len(verdict["amendments"]), verdict["metrics"][0]["lifts"][0]["status"]
        require(found == ("A", 1, "broken"), f"wrong verdict: {verdict}")


def _check_mailing(app: App, check: Checks) -> None:
    """A tenth of those who get A or B click, and a third of those who get C."""
    study, mailed = "mailing.kbandit", app.folder / "mail.csv"
    (app.folder / "list.csv").write_text("member\n" + "".join(f"{member:05}\n" for member in range(3000)))
    drawing = ("assign", study, "list.csv", "--id", "member", "--output", mailed.name)
    with check("assign, from the list to the verdict"):
        app.says("lock", study)
        app.says(*drawing)
        wave = [line.split(",") for line in mailed.read_text(encoding="utf-8-sig").splitlines()[1:]]
        clicks = [member for member, _, arm in wave if int(member) % (3 if arm == "C" else 10) == 0]
        (app.folder / "clicks.csv").write_text("\n".join(["member", *clicks]))
        drawn = app.answers(*drawing, "--events", "clicks.csv")["drawn"]
        require((len(wave), drawn["C"]) == (900, 2100), f"wrong draw: {drawn}")
        results = (mailed.name, "--batch", "batch", "--id", "member", "--events", "clicks.csv")
        require(app.answers("conclude", study, *results)["winner"] == "C", "wrong winner")


def check_study(app: App, name: str) -> None:
    strategies = app.answers("run", name)["strategies"]
    require(strategies and all(each["curve"]["regret"] for each in strategies), f"{name} gave no curves")


def check_resources(package: Path) -> None:
    """A file that package-data forgets is still found from a checkout, so no test would miss it."""
    tracked = run("git", "-C", CHECKOUT, "ls-files", "-z", "resources").split("\0")
    missing = [name for name in tracked if name and not name.endswith(".py") and not (package / name).exists()]
    require(not missing, f"not in the app: {', '.join(missing)}")
