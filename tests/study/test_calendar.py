import itertools

import icalendar
import numpy as np
import pytest
from scipy import stats

from kbandit import InputError, load_study, run, save_study
from kbandit.presentation.report.ics import calendar_file
from kbandit.presentation.tables.plan import plan_table
from tests.helpers import START, dated_study, day, study

SPLIT = {"kind": "split-then-commit"}
BEST = SPLIT | {"schedule": "optimal"}
SHOP = {"days": 42, "traffic": [12000] * 5 + [7000] * 2, "change_on": ["mon", "Thursday"], "delay_days": 1}


def numbers(dates):
    return [(date - START).days for date in dates]


@pytest.mark.parametrize(
    ("calendar", "days", "reference"),
    [({}, [3, 7, 14, 21], 577.78), ({"rollout_days": 322}, [21, 28, 35, 42], 2229.15)],
)
def test_the_best_dates_meet_their_references(calendar, days, reference):
    result = run(
        dated_study(strategy=BEST, calendar=SHOP | calendar, batches=5, largest_difference=0.018009006755629924)
    )
    assert (numbers(result.best.change_dates), result.scale) == (days, pytest.approx(444_000**0.5))
    assert result.best.worst.regret == pytest.approx(reference, rel=1e-3)
    assert ("Over the 42 days and a roll-out for 322 more the" in result.answer) == bool(calendar)


@pytest.mark.parametrize("seed", range(3))
def test_no_other_allowed_dates_lose_less(seed):
    random = np.random.default_rng(seed)
    calendar = {"days": 24, "delay_days": int(random.integers(4)), "rollout_days": int(random.choice([0, 60]))}
    allowed = [number for number in range(calendar["delay_days"] + 1, 24) if number % 7 in (1, 2)]
    keys = {"batches": 3, "largest_difference": float(random.choice([0.04, 0.1]))}
    found = run(dated_study(strategy=BEST, calendar=calendar | {"change_on": ["tue", "wed"]}, **keys)).best
    others = (
        run(dated_study(strategy=SPLIT, calendar=calendar | {"changes": [*map(day, pair)]}, **keys)).best.worst.regret
        for pair in itertools.combinations(allowed, 2)
    )
    assert set(numbers(found.change_dates)) <= set(allowed)
    assert found.worst.regret == pytest.approx(min(others), rel=2e-3)


@pytest.mark.parametrize(
    ("variances", "strategy"),
    [
        ((1.0,) * 3, BEST),
        ((1.0,) * 3, {"kind": "test-then-roll"}),
        ((1.0, 1.0), {"kind": "bather", "schedule": "optimal"}),
        ((0, 1.0), {"kind": "minimax", "schedule": "optimal"}),
    ],
)
def test_every_strategy_that_chooses_sizes_chooses_allowed_dates(variances, strategy):
    found = run(dated_study(variances, strategy, SHOP, {"runs": 2000})).best
    assert {date.weekday() for date in found.change_dates} <= {0, 3}
    assert np.cumsum(found.batch_sizes).tolist() == [
        sum((SHOP["traffic"] * 6)[:n]) for n in (*numbers(found.change_dates), 42)
    ]


def test_a_delay_in_days_and_a_roll_out_have_their_closed_form(workers):
    """The look on Tuesday sees Monday to Saturday, and the winner gets the rest and 10,000 more."""
    calendar = SHOP | {"change_on": None, "changes": [day(8)], "delay_days": 2}
    found = run(
        dated_study(
            strategy=SPLIT, calendar=calendar, analysis={"differences": [0.01]}, batches=None, rollout_items=10_000
        )
    ).best
    expected = 0.01 * (86_000 / 2 + (454_000 - 86_000) * stats.norm.cdf(-0.01 * (67_000 / 4) ** 0.5))
    assert found.curve.regret[0] == pytest.approx(expected, rel=1e-5)
    simulated = found.policy.simulation(np.array([[0, 0.01 * 454_000**0.5]])).estimate(100_000, 1, workers)
    assert simulated.regret[0] * 454_000**0.5 == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("strategy", [{"kind": "equal-split"}, {"kind": "thompson", "floor": 0.2}, {"kind": "ucb"}])
def test_every_rule_gives_the_roll_out_to_one_winner(strategy):
    plain, kept = (
        run(study(strategy=strategy, analysis={"differences": [0.2]}, batches=4, rollout_items=more)).best
        for more in (0, 10**6)
    )
    assert kept.curve.regret[0] <= plain.curve.regret[0] * 1.01
    assert sum(kept.batch_sizes) == 1_010_000


def test_the_plan_speaks_in_dates_and_offers_them_as_a_calendar_file(tmp_path):
    setting = dated_study(
        (None, None),
        SPLIT | {"boundary": [2.0, 0.0]},
        {"changes": [day(3), "2027-01-25"]},
        outcome="binary",
        baseline=0.1,
        batches=None,
    )
    save_study(setting.model_copy(update={"title": "Buy now, or; later\nEND:VEVENT"}), tmp_path / "study.toml")
    result = run(load_study(tmp_path / "study.toml"))
    assert result.best.instructions.startswith("Split 50/50 from Mon 11 Jan.")
    assert "2.19 points on Thu 14 Jan and any lead on Mon 25 Jan" in result.best.instructions
    assert result.to_json()["strategies"][0]["change_dates"] == ["2027-01-14", "2027-01-25"]
    assert plan_table(result.best.policy, result.units).rows[1][:2] == ("Thu 14 Jan", "Look 1")
    events = icalendar.Calendar.from_ical(calendar_file(result)).events
    assert [event.start for event in events] == [day(0), day(3), day(14)]
    assert events[1]["summary"] == "Buy now, or; later\nEND:VEVENT: look 1 of 2"


@pytest.mark.parametrize(
    ("calendar", "experiment", "message"),
    [
        ({"start": "11/01/2027"}, {}, "calendar.start: must be a date written like"),
        ({"traffic": None}, {}, "calendar.traffic: is missing"),
        ({"traffic": 0}, {}, "calendar.traffic: must come to between 1"),
        ({"changes": [day(9), day(3)]}, {}, "calendar.changes: must be in order"),
        ({"changes": [day(28)]}, {}, "calendar.changes: has 2027-02-08, but a batch .* has no items"),
        ({"change_on": ["someday"]}, {}, r"calendar.change_on\[1\]: must be 'mon'"),
        ({"delay_days": 28}, {}, "calendar.days: leaves no day"),
        ({}, {"delay": 1}, "experiment.delay: does not go with a calendar; use the calendar's delay_days"),
        ({}, {"batches": [14_000, 14_000]}, "experiment.batches: must be a number on a calendar"),
        ({}, {"rollout_items": 10**9}, "experiment.rollout_items: may be at most 10,000 times"),
    ],
)
def test_a_bad_calendar_is_refused_by_its_key(calendar, experiment, message):
    with pytest.raises(InputError, match=f"^{message}"):
        dated_study(calendar=calendar, **experiment)
