"""Advice and verdicts that no change of design may move. A change of behaviour that does goes in the changelog."""

import datetime
import json
from pathlib import Path

import pytest

from kbandit import LogEntry, advise, conclude, load_study

PINNED = Path(__file__).with_name("pinned")


def answers(study, question):
    log = [LogEntry(**row) for row in question["log"]] if "log" in question else list(study.log[: question["rows"]])
    today = datetime.date.fromisoformat(question.get("today", "2027-01-11"))
    return {
        "advice": advise(study, log, today=today).to_json(),
        "verdict": conclude(study, log, today=today).to_json(),
    }


def flattened(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else [("length", len(value)), *enumerate(value)]
    return {key: leaf for name, part in parts for key, leaf in flattened(part, f"{path}.{name}").items()}


def study_of(path):
    own = path.with_suffix(".toml")
    return load_study(own if own.exists() else PINNED.with_name("locked") / own.name)


@pytest.mark.parametrize("path", sorted(PINNED.glob("*.json")), ids=lambda path: path.stem)
def test_advice_and_verdicts_are_as_pinned(path):
    """Fields may be added."""
    study = study_of(path)
    for question in json.loads(path.read_text("utf-8")):
        found, pinned = flattened(answers(study, question)), flattened(question["answers"])
        for key, value in pinned.items():
            assert found.get(key) == (pytest.approx(value, rel=1e-4) if isinstance(value, float) else value), key
