"""What a report says before and after a test, and how it is put on pages."""

import html
import re
from dataclasses import replace
from pathlib import Path

import icalendar
import pytest
from kbandit.gui.report.pages import Pages
from kbandit.gui.report.rendering import html_report, pdf_report
from scipy.stats import norm

from kbandit import InputError, Workers, advise, conclude, load_study, lock, parse_study, run, save_study, write_report
from kbandit.analysis.same_truth import at_truth_of
from kbandit.cli.main import main
from kbandit.monitoring.following import follow_study
from kbandit.monitoring.verdict import verdict_of
from kbandit.presentation.display import Display
from kbandit.presentation.report.contents import report_of
from kbandit.presentation.report.parts import Part
from kbandit.presentation.report.risks import cost_part
from kbandit.presentation.report.verdict import verdict_details
from kbandit.presentation.scenarios import scenario_table
from kbandit.presentation.tables.comparison import worst_cases
from kbandit.presentation.tables.text_table import TextTable
from kbandit.presentation.text.advice import next_batch_text
from kbandit.study.file import to_document
from tests.helpers import binary_study, dated_study, day, days_log, study

pytestmark = pytest.mark.usefixtures("qapp")

SPLIT = {"kind": "split-then-commit", "boundary": [2.0, 0.0]}
CALENDAR = {"changes": [day(7), day(14)], "rollout_days": 100}
LOG = days_log(*((number, arm, 500, 30 if arm else (-1) ** (number + 1) * 32) for number in range(7) for arm in (0, 1)))


@pytest.fixture(scope="module")
def shop():
    return lock(dated_study((1.0, 1.0), SPLIT, CALENDAR, batches=None, value_per_unit=10, currency="€"))


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.decode().partition("<body>")[2])).split())


def pages(pdf):
    return len(re.findall(rb"/Type /Page\b", pdf))


def made(setting, log=None, is_summary=False):
    with Workers() as workers:
        return report_of(run(setting), log and follow_study(setting, log, day(7)), workers, is_summary)


def test_the_summary_gives_the_decision_the_dates_and_the_risk(shop):
    report = made(shop, is_summary=True)
    said, loss = words(html_report(report)), run(shop).best.worst.regret
    assert "from Mon 11 Jan 2027 to Sun 7 Feb 2027" in said
    assert "keeping its winner for 100 more days" in said
    assert "the 28 days and a roll-out for 100 more" in said
    assert all(part in said for part in ("not a cap", "1 time in 20", "Mon 18 Jan", "Signature"))
    stated = re.search(r"Expected loss, at worst ([\d,]+) €", said)[1]
    assert float(stated.replace(",", "")) == pytest.approx(10 * loss, rel=0.01)
    assert pages(pdf_report(report)) == 1


def test_strategies_are_compared_at_one_truth():
    rivals = [{"kind": "test-then-roll", "test_items": 2000}, {"kind": "equal-split"}]
    setting = study(strategy=rivals, stable=True, largest_difference=0.06)
    best = run(setting).best
    gap = abs(best.outlook.difference)
    part = next(part for part in made(setting).appendix if "same true difference" in part.heading)
    tested, even = ([float(cell.split()[0]) for cell in row[1:3]] for row in part.tables[0].rows)
    wrong = norm.cdf(-gap / (2 / 1000) ** 0.5)
    assert tested == pytest.approx([gap * (1000 + 8000 * wrong), 100 * wrong], rel=0.08)
    assert even[0] == pytest.approx(gap * 5000, rel=0.01)  # and not the 300 of its own worst case


def test_the_risk_of_a_close_race_is_not_hidden_by_a_worst_case_elsewhere():
    setting = study(strategy={"kind": "split-then-commit", "boundary": [9.0]}, batches=[2000, 8000], stable=True)
    plan = (result := run(setting)).best
    with Workers() as workers:
        safe = at_truth_of(result, plan, workers, 0.1)
        plan = replace(plan, outlook=safe[0].runs)
        said = cost_part(result, plan, safe, workers).paragraphs[0]
    gap, chance = map(
        float, re.search(r"closer race .* is ([\d.]+) \w+, the chance of .* is (\d+)%, and 1", said).groups()
    )
    assert chance == pytest.approx(100 * norm.cdf(-gap / 0.02), abs=1.5)
    assert gap == pytest.approx(0.75 * 0.02, rel=0.3)  # where d Φ(-d) peaks


def test_guardrails_are_stated_with_their_costs():
    free = dated_study(strategy={"kind": "split-then-commit"}, calendar={"change_on": ["mon"]}, batches=3)
    guarded = parse_study(to_document(free) | {"guardrails": {"least_days": 14}})
    said = words(html_report(made(guarded, is_summary=True)))
    stated = re.search(r"No change for 14 days (\d+)", said)[1]
    assert float(stated) == pytest.approx(run(guarded).best.worst.regret - run(free).best.worst.regret, rel=0.1)


def test_nobody_is_asked_to_approve_a_plan_that_breaks_a_guardrail():
    setting = parse_study(to_document(study(strategy={"kind": "greedy"})) | {"guardrails": {"control_share": 0.1}})
    said = words(html_report(made(setting, is_summary=True)))
    assert "There is no plan to approve yet" in said
    assert "Approve a test" not in said


def test_after_the_test_the_verdict_leads_and_the_log_follows(shop):
    report, answer = made(shop, LOG), conclude(shop, LOG, today=day(7)).answer
    first, whole = words(html_report(replace(report, appendix=()))), words(html_report(report))
    assert answer in first
    assert "Yes. The log shows no departure" in first
    assert all(part in whole for part in ("-32 from 500 30 from 500", "Calendar rollout days 100", "with seed 1"))
    assert "32 from 500" not in first


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("monitoring/locked/*.toml")), ids=lambda path: path.stem
)
def test_every_kind_of_rule_has_its_decisions_and_its_log_reported(path):
    following = follow_study(locked := load_study(path))
    decisions, *_, log = (part for part in verdict_details(verdict_of(following), following) if part.tables)
    assert decisions.tables[0].rows[0][2] == following.history.reason(0)
    assert sum(bool(cell) for table in log.tables for row in table.rows for cell in row[1:]) == len(locked.log)


def test_departures_are_on_the_first_page(shop):
    said = words(html_report(made(shop, LOG[:4] + LOG[6:], is_summary=True)))
    assert "no rows for Wed 13 Jan" in said
    assert "Yes. The log" not in said


def test_a_long_summary_still_takes_one_page(shop):
    report = made(shop.model_copy(update={"notes": "A line. " * 250, "title": "W" * 200}), is_summary=True)
    assert pages(pdf_report(replace(report, summary=report.summary * 2))) == 1


@pytest.mark.parametrize("filler", range(38, 56, 2))
def test_no_table_row_is_left_alone_on_a_page(filler):
    def html_of(piece):
        return "".join(f"<div style='line-height:19px'>{row[0]}</div>" for row in piece.tables[0].rows)

    tables = [
        TextTable(("",), tuple((f"{name}{row}",) for row in range(count))) for name, count in (("a", filler), ("b", 13))
    ]
    book = Pages("")
    book.add_pieces([Part(tables=(table,)) for table in tables], html_of)
    placed = [document.toPlainText().split() for page in book._pages for document in page]
    assert min(map(len, placed)) >= 4
    assert [row for piece in placed for row in piece] == [row[0] for table in tables for row in table.rows]


def test_the_command_takes_results_and_never_writes_over_them(shop, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_study(shop, "shop.toml")
    rows = "".join(f"1,{row.arm},{row.items},{row.total},{row.date}\n" for row in LOG)
    Path("log.html").write_text("batch,arm,items,total,date\n" + rows)
    Path("log.csv").hardlink_to("log.html")
    command = ["report", "shop.toml", "log.csv", "--today", "2027-01-18", "--summary", "--output"]
    assert main([*command, "out.html"]) == 0
    assert "“arm 1” is the winner" in words(Path("out.html").read_bytes())
    assert main([*command, "log.html", "--force"]) == 2
    assert "is the file being read" in capsys.readouterr().err


def test_dates_replace_only_dates_that_nobody_has_edited(shop, tmp_path):
    path = tmp_path / "plan.ics"
    for _ in range(2):
        write_report(shop, path)
    assert [event.start for event in icalendar.Calendar.from_ical(path.read_bytes()).events] == [
        day(0),
        day(7),
        day(14),
    ]
    path.write_bytes(path.read_bytes().replace(b"look 1", b"Meeting"))
    with pytest.raises(InputError, match="someone's work"):
        write_report(shop, path)
    write_report(shop, path, force=True)
    assert b"Meeting" not in path.read_bytes()
    with pytest.raises(InputError, match="no calendar"):
        write_report(study(), tmp_path / "none.ics")


@pytest.mark.parametrize(
    ("regret", "error", "said"), [(200.3, 0.0, "the same"), (202.0, 3.0, "the same"), (205.0, 1.0, "205")]
)
def test_a_drift_proof_plan_loses_the_same_with_drift_only_if_the_figures_agree(regret, error, said):
    result = run(binary_study(SPLIT, {"runs": 2000}, batches=3))
    plan = result.strategies[0]
    still, drifted = replace(plan.worst, regret=200.0, error=0.0), replace(plan.worst, regret=regret, error=error)
    plan = replace(plan, worst=still, worst_with_drift=drifted)
    result = replace(result, strategies=(plan,))
    table = worst_cases(result, Display.of(result))
    assert (plan.drift_proof, table.rows[0][table.header.index("With drift")]) == (True, said)
    assert ("With drift", said) in scenario_table([("Now", result)]).rows


def test_an_even_split_among_many_arms_gives_its_share_once():
    locked = lock(dated_study((1.0,) * 4, {"kind": "equal-split"}, analysis={"runs": 2000}))
    said = next_batch_text(advise(locked, today=day(0)))
    assert said.startswith("Give 25% each to “arm 0”, “arm 1”, “arm 2” and “arm 3” ")


@pytest.mark.parametrize("make", [study, dated_study])
def test_the_advice_names_each_of_ten_arms(make):
    locked = lock(make((1.0,) * 10, {"kind": "equal-split"}, analysis={"runs": 2000}, batches=2))
    assert next_batch_text(advise(locked, today=day(0))).count("“arm ") == 10


def test_the_page_to_sign_has_the_hypothesis_and_metrics_and_is_read_in_a_minute(shop):
    guard = {"name": "refunds", "outcome": "refunded", "better": "lower", "tolerance": 0.02}
    setting = parse_study(to_document(shop) | {"hypothesis": "One <b>click</b> less sells more.", "metrics": [guard]})
    with Workers() as workers:
        report = report_of(replace(run(setting), notes=("The pilot is small.",)), None, workers)
    first, whole = words(html_report(replace(report, appendix=()))), words(html_report(report))
    assert "Hypothesis: One <b>click</b> less sells more." in first
    assert "refunds Lower Guard: may be worse by at most 0.02" in first
    assert ("The pilot is small." in first, "The pilot is small." in whole) == (False, True)
    assert len(first.split()) < 230
    assert "Hypothesis: “arm 1” raises the mean." in words(html_report(made(shop, LOG, is_summary=True)))
