"""An experiment that is followed by dates."""

import numpy as np
import pytest

from kbandit import LogEntry, advise, conclude, lock, parse_study, run
from kbandit.study.file import to_document
from tests.helpers import dated_study, day, days_log

SPLIT = {"kind": "split-then-commit", "boundary": [2.0, 0.0]}
CALENDAR = {"changes": [day(7), day(14)], "delay_days": 1}


def planned(strategy=SPLIT, variances=(1.0, 1.0)):
    return lock(dated_study(variances, strategy, CALENDAR, batches=None))


def even_days(leads, items=500):
    """The second arm's total less the first's, day by day. The level moves, and the spread is as planned."""
    levels = [(-1) ** number * items**0.5 for number in range(len(leads))]
    rows = ((number, arm, items, levels[number] + arm * lead) for number, lead in enumerate(leads) for arm in (0, 1))
    return [row.model_copy(update={"variance": 1.0}) for row in days_log(*rows)]


def test_before_the_start_and_between_dates_nothing_changes():
    first, between = advise(planned(), today=day(-3)), advise(planned(), even_days([60] * 5), today=day(5))
    assert (first.shares["arm 1"], first.next_date, first.next["arm 0"]) == (0.5, day(7), 3500)
    assert (between.committed, between.next_date, between.next["arm 0"], between.warnings) == (False, day(7), 1000, ())
    assert between.reason.startswith("No change until Mon 18 Jan. So far “arm 1” is ahead of “arm 0” by 0.12 (3.79 ")


def test_a_day_inside_the_delay_does_not_count_then_or_later():
    log = even_days([10] * 6 + [900] + [10] * 3)
    assert [advise(planned(), log, today=day(number)).committed for number in (7, 10)] == [False, False]
    decided = advise(planned(), even_days([30] * 6 + [-900]), today=day(9))
    assert (decided.shares["arm 1"], decided.next_date) == (1, None)
    assert decided.reason.startswith("Decided on Mon 18 Jan")


def test_a_look_waits_for_a_stale_export():
    advice = advise(planned(), even_days([90] * 5), today=day(8))
    assert (advice.committed, advice.next_date) == (False, day(8))
    assert "The look on Mon 18 Jan waits for the results up to Sat 16 Jan" in advice.reason


def test_each_day_is_its_own_level_so_a_ramp_does_no_harm():
    splits = [(950, 50), (800, 200), (500, 500), (500, 500), (500, 500), (500, 500)]
    rows = [(n, arm, split[arm], split[arm] * (5 - n + 0.1 * arm)) for n, split in enumerate(splits) for arm in (0, 1)]
    advice = advise(planned(), days_log(*rows), today=day(7))
    assert advice.shares["arm 1"] == 1
    assert "Sample-ratio mismatch on Mon 11 Jan and Tue 12 Jan" in advice.warnings[0]


def test_missing_days_and_days_outside_the_calendar_are_named():
    log = [row for row in even_days([0] * 6) if row.date not in (str(day(2)), str(day(3)))]
    warnings = advise(planned(), log + days_log((-1, 0, 9, 0.0), (40, 0, 9, 0.0)), today=day(7)).warnings
    assert "left out: Sun 10 Jan and Sat 20 Feb." in warnings[0]
    assert "no rows for Wed 13 Jan to Thu 14 Jan." in warnings[1]


@pytest.mark.parametrize(
    ("variances", "strategy"), [((1.0, 1.0), SPLIT), ((0, 1.0), {"kind": "stopping", "totals": [-200.0, 0.0]})]
)
def test_the_dates_stay_and_the_boundary_follows_the_traffic(variances, strategy):
    setting = planned(strategy, variances)
    for pace in (0.25, 4):
        items, arms = round(1000 * pace / sum(variances)), [0, 1] if variances[0] else [1]
        edge = 2 * (2 * 6 * items) ** 0.5 if variances[0] else -200 * pace**0.5
        for factor, commits in ((0.97, False), (1.03, True)):
            rows = [(number, arm, items, arm * factor * edge / 6) for number in range(6) for arm in arms]
            advice = advise(setting, days_log(*rows), today=day(7))
            assert (advice.committed, advice.next_date) == (commits, None if commits else day(14))
            assert any(f"Traffic is {pace:.0%} of the forecast" in warning for warning in advice.warnings)


def test_a_restated_day_is_named_and_a_decision_that_was_acted_on_stands():
    stored = {"log": even_days([30] * 7), "export": {"file": "days.csv", "read_on": day(7)}}
    setting, restated = parse_study(to_document(planned()) | stored), even_days([30, -300] + [30] * 5)
    advice = advise(setting, restated, today=day(8))
    assert advice.shares["arm 1"] == 1
    assert advice.warnings[0].startswith("The results restate Tue 12 Jan: “arm 1” on Tue 12 Jan was 7.639")
    assert "The decision of Mon 18 Jan (0/100) stands" in advice.warnings[1]
    saved = parse_study(to_document(advice.history.study))
    assert (advise(saved, today=day(20)).shares["arm 1"], conclude(saved, today=day(20)).winner) == (1, "arm 1")
    assert advise(setting, restated, today=day(7)).shares["arm 1"] == 0.5  # corrected on the day itself


@pytest.mark.parametrize(
    ("variances", "strategy", "lead"),
    [
        ((1.0, 1.0), {"kind": "split-then-commit", "schedule": "optimal"}, 0.03),
        ((1.0,) * 3, {"kind": "thompson"}, 0.03),
        ((0, 1.0), {"kind": "minimax", "schedule": "optimal"}, -0.02),
    ],
)
def test_experiments_followed_by_dates_lose_what_is_stated(variances, strategy, lead):
    calendar = {"days": 14, "traffic": [2000] * 5 + [500, 0], "delay_days": 1, "rollout_days": 14}
    analysis = {"differences": [lead], "method": "simulate", "runs": 20_000}
    setting = dated_study(variances, strategy, calendar, analysis, batches=3)
    locked, stated, random = lock(setting), run(setting).best.curve, np.random.default_rng(0)
    means, traffic, losses = np.append(np.zeros(len(variances) - 1), lead), calendar["traffic"] * 4, []
    for _ in range(200):
        log, loss, today = [], 0, 0
        while today < 28:
            advice = advise(locked, log, today=day(today))
            until = (advice.next_date - day(0)).days if advice.next_date else 28
            for number in range(today, until):
                for name, share, mean in zip(advice.shares, advice.shares.values(), means, strict=True):
                    items = round(traffic[number] * share)
                    loss += items * (means.max() - mean)
                    if until < 28:
                        log.append(
                            LogEntry(
                                date=day(number), arm=name, items=items, total=random.normal(items * mean, items**0.5)
                            )
                        )
            today = until
        losses.append(loss)
    assert np.mean(losses) == pytest.approx(stated.regret[0], abs=3 * np.std(losses) / len(losses) ** 0.5)
