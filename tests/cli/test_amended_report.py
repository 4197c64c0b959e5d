"""Holds and amendments in the report and in the calendar file."""

import icalendar
import pytest

from kbandit import amend, lock, parse_study, run
from kbandit.monitoring.amend import unlocked_on_record
from kbandit.monitoring.following import follow_study
from kbandit.monitoring.verdict import verdict_of
from kbandit.notes import Note, Option
from kbandit.presentation.report.ics import calendar_file
from kbandit.presentation.report.verdict import verdict_details, verdict_summary
from kbandit.presentation.text.holds import without_commands
from kbandit.study.file import to_document
from tests.helpers import day

EVEN, DEAD, AHEAD = (100, 101), (100, 0), (100, 130)


def shop(*days, arms="AB", **more):
    """Four weeks with weekly looks. Each of the `days` is the arms' orders from 1,000 visitors."""
    log = [
        {"date": day(number).isoformat(), "arm": arm, "items": 1000, "total": total}
        for number, orders in enumerate(days)
        for arm, total in zip(arms, orders, strict=True)
    ]
    document = {
        "experiment": {"outcome": "binary", "baseline": 0.1},
        "calendar": {"start": day(0), "days": 28, "traffic": 2000, "changes": [day(7), day(14), day(21)]},
        "arms": [{"name": name} for name in arms],
        "strategies": [{"kind": "split-then-commit", "boundary": [2.0, 1.0, 0.0]}],
        "analysis": {"runs": 1000},
        "log": log,
    }
    return parse_study(document | more)


def parts(study, today):
    following = follow_study(study, today=day(today))
    verdict = verdict_of(following)
    return {part.heading: part for part in (*verdict_summary(verdict, following), *verdict_details(verdict, following))}


def events(study):
    return icalendar.Calendar.from_ical(calendar_file(run(study))).events


def uids(study):
    return [event["uid"] for event in events(study)]


def test_a_hold_opens_the_report_and_names_no_command():
    found = parts(lock(shop(*[EVEN] * 3, DEAD, DEAD, EVEN, EVEN)), 7)
    assert found["The verdict"].answer.startswith("The decision is held: on Thu 14 Jan and Fri 15 Jan")
    assert found["The verdict"].figures[0].figure == "Held"
    assert found["Was the plan followed?"].paragraphs[0].startswith("That cannot be said while a decision is held.")
    assert "(amend" not in repr(found)


def test_only_a_notes_own_commands_are_dropped():
    note = Note("any", "{arm} is odd (amend {option}).", arm="x (amend {y})", option=Option("accept"))
    assert without_commands(note) == "x (amend {y}) is odd."


@pytest.mark.parametrize(
    ("days", "answer", "when"),
    [
        (0, "Yes, as amended before", "Before any results"),
        (3, "Not as it was first made", "After results had been seen"),
    ],
)
def test_the_first_page_says_whether_an_amendment_came_after_results(days, answer, when):
    amended = amend(shop(*[EVEN] * days), reason="outage", leave_out=day(1), today=day(days))
    found = parts(amended.model_copy(update={"log": shop(*[EVEN] * 5).log}), 5)
    assert found["Was the plan followed?"].paragraphs[0].startswith(answer)
    assert found["Amendments"].tables[0].rows[0][1::2] == (when, "outage")
    assert [row[0] for row in found["The log"].tables[0].rows[:2]] == ["2027-01-11", "2027-01-12 (left out)"]
    assert found["The lift over time"].charts[0].lines[-1].x.tolist() == [0, 2, 3, 4]


def test_amendments_that_the_first_page_cannot_hold_are_in_the_appendix():
    study = shop(*[EVEN] * 3)
    for number in range(6):
        study = amend(study, reason=str(number), leave_out=day(10 + number), today=day(3))
    found = parts(study, 3)
    reasons = ["".join(row[3] for row in found[name].tables[0].rows) for name in ("Amendments", "All the amendments")]
    assert reasons == ["12345", "012345"]


def test_the_decisions_go_on_past_one_that_was_reopened():
    document = unlocked_on_record(to_document(lock(shop(*[AHEAD] * 7))), "again", day(7))
    document["calendar"] |= {"days": 56}
    rows = parts(lock(parse_study(document)), 8)["The plan's decisions"].tables[0].rows
    assert [row[:2] for row in rows[1:]] == [("Mon 18 Jan", "0/100"), ("Mon 18 Jan, amended", "50/50")]


def test_events_keep_their_identity_through_a_lock_a_title_and_amendments():
    first = events(shop())
    longer = amend(shop(title="Renamed"), reason="more time", days=56, today=day(-1))
    again = amend(longer, reason="outage", leave_out=day(1), today=day(-1))
    versions = list(zip(first, events(longer), events(again), strict=True))
    for one, two, three in versions:
        assert one["uid"] == two["uid"] == three["uid"]
        assert (one["sequence"], two["sequence"], three["sequence"]) == (0, 1, 2)
        assert one["dtstamp"].dt < two["dtstamp"].dt < three["dtstamp"].dt
    assert [each.start for each in versions[-1]] == [day(21), day(42), day(42)]
    assert uids(lock(shop())) == uids(shop())


def test_two_untitled_tests_that_start_on_one_day_share_no_event():
    others = shop(arms="AC"), shop(analysis={"runs": 1000, "seed": 77})
    assert len({uid for study in (shop(), *others) for uid in uids(study)}) == 12


def test_looks_that_are_gone_are_cancelled():
    withdrawn = amend(shop(*[EVEN] * 8), reason="broken", drop="B", today=day(8))
    document = unlocked_on_record(to_document(lock(shop(*[EVEN] * 3))), "fewer looks", day(3))
    document["calendar"]["changes"] = [day(10)]
    fewer = lock(parse_study(document | {"strategies": [{"kind": "split-then-commit"}]}))
    for study, look in ((withdrawn, 7), (fewer, 10)):
        found = [(event.start, event["status"]) for event in events(study)[1:]]
        assert found == [(day(look), "CONFIRMED"), (day(14), "CANCELLED"), (day(21), "CANCELLED")]
        assert uids(study) == uids(shop())
