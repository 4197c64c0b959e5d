"""Files that once gave a wrong winner without a word."""

import datetime

import numpy as np
import pytest

from kbandit import InputError, advise, conclude, plan, read_export
from kbandit.data.checks.skew import offered_cap
from tests.data.daily import shop, write
from tests.helpers import codes, day

DAILY = {"date": "day", "arm": "arm", "count": "n", "outcome": "y"}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_many_blanks_and_no_zero_need_a_word(read):
    text = "arm,spend\n" + "a,\n" * 15 + "a,20\n" * 5 + "b,\n" * 10 + "b,10\n" * 10 + "\nExported by the finance team\n"
    with pytest.raises(InputError, match=r"never 0.*--blank zero or --blank skip"):
        read(text, "arm", "spend")
    for blank, means in (("zero", [5, 5]), ("skip", [20, 10])):
        assert [arm.mean for arm in read(text, "arm", "spend", blank=blank).arms] == means
    assert read(text.replace("a,\n", "a,0\n", 1), "arm", "spend").arms[0].items == 6
    assert read("arm,spend\na,\n" + "a,1\nb,2\n" * 20, "arm", "spend").skipped_rows == 1


def test_a_blank_count_of_successes_can_be_zero(read):
    summary = read("arm,y,n\na,,100\na,4,100\nb,1,50\nb,,\n", "arm", "y", "n", blank="zero")
    assert [(arm.items, arm.mean) for arm in summary.arms] == [(200, 0.02), (50, 0.02)]


def test_repeating_ids_are_refused_only_where_they_are_units(read):
    text = "User ID,arm,y,part\n" + "".join(f"{at // 2},{'ab'[at // 2 % 2]},{at % 3},{at % 2}\n" for at in range(200))
    with pytest.raises(InputError, match=r"'User ID' repeats, with 100 values in 200 rows.*--id.*--independent"):
        read(text, "arm", "y")
    settled = ({"id": "User ID"}, {"independent": True}, {"where": {"part": "1"}})
    assert [read(text, "arm", "y", **options).arms[0].items for options in settled] == [50, 100, 50]
    numbered = "patient,arm,y\n" + "".join(f"{at},{arm},{at % 3}\n" for arm in "ab" for at in range(50))
    assert read(numbered, "arm", "y").arms[0].items == 50


@pytest.mark.parametrize(
    ("name", "arms"), [("$multiple", 2), ("__multiple__", 2), ("Multiple Exposures", 2), ("multiple", 3)]
)
def test_units_that_saw_several_arms_are_no_arm(read, name, arms):
    assert len(read(f"arm,y,n\na,5,100\nb,7,110\n{name},1,9\n", "arm", "y", "n").arms) == arms


@pytest.mark.parametrize("column", ["exp_id", "Test Name", "feature_flag_key"])
def test_two_experiments_are_not_pooled(column):
    rows = [(0, arm, 100, 5, test) for test in ("x", "y") for arm in "AB"]
    with pytest.raises(InputError, match="--where"):
        read_export(shop(), write("days.csv", rows, f"day,arm,n,y,{column}"), **DAILY, today=day(1))


@pytest.mark.parametrize("arms", [("control", "test"), ("old", "new"), ("current page", "test page")])
def test_files_are_matched_to_arms_by_name(arms):
    files = [write(f"{name}_group.csv", [(0, items, 5)], "day,n,y") for name, items in (("test", 90), ("control", 80))]
    log = read_export(shop(arms), files, date="day", count="n", outcome="y", today=day(1)).log
    assert [(row.arm, row.items) for row in log] == [(arms[0], 80), (arms[1], 90)]


@pytest.mark.parametrize("first", [0, 6])
def test_a_row_for_each_week_is_seen_once_its_week_is_over(first):
    rows = [(first + 7 * week, arm, 2100, 210 + 3 * (arm == "B") + week) for week in range(3) for arm in "AB"]
    results = read_export(study := shop(), write("weeks.csv", rows), **DAILY, today=day(15))
    verdict = conclude(study, results, today=day(15))
    assert (verdict.winner, verdict.arms[0].items, codes(verdict.warnings)) == ("B", 4200, ["weeks", "not-locked"])


@pytest.mark.parametrize(
    "written", ["{:%Y-%m-%dT%H:%M:%S}Z", "{:%Y-%m-%d %H:%M:%S} UTC", "{:%Y-%m-%d %H:%M}:00.000+00:00"]
)
def test_local_midnights_in_utc_need_the_zone_and_then_fall_on_their_days(tmp_path, written):
    midnights = [datetime.datetime(2027, 1, 10, 23) + datetime.timedelta(at) for at in range(7)]
    rows = [f"{written.format(each)},{arm},{300 + each.day},30\n" for each in midnights for arm in "AB"]
    (tmp_path / "days.csv").write_text("day,arm,n,y\n" + "".join(rows))
    with pytest.raises(InputError, match=r"calendar\.time_zone: is needed"):
        read_export(shop(), "days.csv", **DAILY, today=day(7))
    with pytest.raises(InputError, match="'Berlin' is no time zone"):
        read_export(shop(calendar={"time_zone": "Berlin"}), "days.csv", **DAILY, today=day(7))
    results = read_export(study := shop(calendar={"time_zone": "Europe/Berlin"}), "days.csv", **DAILY, today=day(7))
    assert (results.log[0].day, advise(study, results, today=day(7)).next_date) == (day(0), day(14))


def test_past_data_without_arms_make_a_plan(read):
    summary = read("spend\n" + "".join(f"{at % 10}\n" for at in range(1000)), None, "spend")
    study = plan(summary, 10_000, 4).study
    assert [arm.variance for arm in study.arms] == [round(8.25 * 1000 / 999, 3)] * 2
    assert (study.experiment.baseline, codes(summary.notes)) == (pytest.approx(4.5), ["no-arms"])


def test_a_column_of_zeros_gets_a_note(read):
    assert codes(read("arm,y\na,0\na,0\nb,0\nb,0\n", "arm", "y").notes) == ["all-zero"]


def test_the_offered_cap_is_the_top_hundredth_of_those_who_spent(read, random):
    spend = np.where(random.random(60_000) < 0.04, random.lognormal(3.5, 1, 60_000), 0).round(2)
    spend[0] = 40_000
    summary = read("arm,y\n" + "".join(f"{'ab'[at % 2]},{each}\n" for at, each in enumerate(spend)), "arm", "y")
    assert offered_cap(summary).value == pytest.approx(np.quantile(spend[spend > 0], 0.99), rel=0.04)
