"""A shop's study and its exports, in the current folder."""

import csv
import json
from pathlib import Path

from kbandit import load_study, parse_study, save_study
from kbandit.cli.main import main
from tests.helpers import START, day

COUNTS = ("--date", "day", "--arm", "arm", "--count", "n", "--outcome", "y")
UNITS = ("--date", "day", "--arm", "arm", "--id", "user", "--outcome", "y")


def shop(arms="AB", amounts=False, calendar=None, strategy=None, **more):
    """Saves shop.toml: four weeks, with looks after one and two. `calendar=False` makes it a study without one."""
    dates = {"start": START, "days": 28, "traffic": 300 * len(arms), "changes": [day(7), day(14)]} | (calendar or {})
    described = {
        "experiment": {} if amounts else {"outcome": "binary", "baseline": 0.1},
        "calendar": dates,
        "arms": [{"name": name} | ({"variance": 25.0} if amounts else {}) for name in arms],
        "strategies": [strategy or {"kind": "split-then-commit", "boundary": [2.0, 0.0]}],
        "analysis": {"runs": 1000},
    }
    if calendar is False:
        del described["calendar"]
        described["experiment"] |= {"items": 3000, "batches": 3}
    save_study(study := parse_study(described | more), "shop.toml")
    return study


def write(name, rows, header="day,arm,n,y"):
    """Each row begins with its day's number."""
    Path(name).parent.mkdir(exist_ok=True)
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *((day(number), *cells) for number, *cells in rows)])
    return name


def counts(random, days, arms="AB", items=4000):
    return [(each, arm, int(n := random.poisson(items)), int(random.binomial(n, 0.1))) for each in days for arm in arms]


def added_up(rows):
    """The items and total of each day and arm."""
    found = {}
    for number, arm, items, total, *_ in rows:
        before = found.get((number, arm), (0, 0))
        found[number, arm] = before[0] + items, before[1] + total
    return found


def cells(log):
    return {((row.day - START).days, row.arm): (row.items, row.total) for row in log}


def saved():
    return cells(load_study("shop.toml").log)


class Command:
    """Runs kbandit on shop.toml, and gives its JSON."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, name, *words, today=7, study="shop.toml"):
        code = main([name, study, *words, "--today", str(day(today)), "--json"])
        out, error = self._capsys.readouterr()
        assert code == 0, out + error
        return json.loads(out)

    def refusal(self, *words, today=7):
        assert main(["advise", "shop.toml", *words, "--today", str(day(today))]) == 2
        return " ".join("".join(self._capsys.readouterr()).split())
