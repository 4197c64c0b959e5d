"""A decision that rests on suspect results waits, and a clean one does not."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import holds
from kbandit import advise, amend, conclude
from kbandit.monitoring.suspects import Periods
from tests.helpers import codes, counts_log, day, log_of, rate_study, study, with_tables

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
ORDERS = [(200, 246), (211, 238), (192, 251), (205, 232), (188, 244), (209, 255), (197, 236)]
B_WINS = [[(4000, a), (4000, b)] for a, b in ORDERS]
"""A week in which B leads by 5.3 standard errors."""
LEVEL = [[(4000, a), (4000, b - 42)] for a, b in ORDERS]


def changed(days, **replaced):
    return [replaced.get(name, usual) for name, usual in zip(WEEK, days, strict=True)]


def scaled(arms, items, orders):
    return [(round(count * items), round(total * orders)) for count, total in arms]


def advice_on(days, boundary=(2.5, 0), **calendar):
    return advise(rate_study(list(boundary), **calendar), counts_log(*days), today=day(len(days)))


def held(advice):
    return codes(advice.holds)


def test_a_clean_week_decides_without_a_word():
    advice = advice_on(B_WINS)
    assert (advice.committed, advice.holds) == (True, ())
    assert not {"odd-periods", "lift-changes"} & set(codes(advice.warnings))


@pytest.mark.parametrize(
    ("faulty", "said"),
    [
        ({"wed": [(4000, 192), (4000, 0)]}, "on Wed 13 Jan the rate of “arm 1” was far lower"),
        ({"sun": [(4000, 197), (4000, 20)]}, "on Sun 17 Jan the rate of “arm 1” was far lower"),
        ({"mon": [(4000, 200), (4000, 420)]}, "on Mon 11 Jan the rate of “arm 1” was far higher"),
        ({"thu": [(4000, 205), (9000, 190)]}, "on Thu 14 Jan “arm 1” had far more items"),
    ],
    ids=["dead tracking", "nearly dead", "counted twice", "bots"],
)
def test_a_decision_that_rests_on_one_odd_day_is_held(faulty, said):
    advice = advice_on(changed(LEVEL, **faulty))
    assert held(advice) == ["suspect-periods"]
    assert said in advice.holds[0]
    assert (advice.committed, advice.shares["arm 1"]) == (False, 0.5)


def test_two_days_in_a_row_are_odd_together_where_one_would_not_be():
    thursday, friday = [(4000, 205), (4000, 112)], [(4000, 200), (4000, 108)]
    assert "odd-periods" not in codes(advice_on(changed(LEVEL, thu=thursday)).warnings)
    assert advice_on(changed(LEVEL, thu=thursday, fri=friday)).history.holds[0].periods == (3, 4)


def test_an_arm_that_is_dead_on_most_days_is_blamed_on_those_days():
    dead = [(4000, 200), (4000, 0)]
    advice = advice_on([dead, dead, LEVEL[2]], changes=[day(3), day(14)])
    assert advice.history.holds[0].periods == (0, 1)


def test_an_odd_day_that_changes_nothing_is_a_note():
    advice = advice_on(changed(B_WINS, wed=[(4000, 0), (4000, 251)]))
    assert (advice.committed, advice.holds) == (True, ())
    assert "Wed 13 Jan" in next(note for note in advice.warnings if note.code == "odd-periods")


@pytest.mark.parametrize(("items", "orders", "said"), [(2, 2, "far more traffic"), (1, 0, "no arm had any outcome")])
def test_a_fault_in_all_arms_alike_is_noted(items, orders, said):
    advice = advice_on(changed(B_WINS, wed=scaled(B_WINS[2], items, orders)))
    assert said in next(note for note in advice.warnings if note.code == "odd-periods")


def test_a_sale_is_neither_held_nor_noted():
    advice = advice_on(changed(B_WINS, fri=scaled(B_WINS[4], 3, 6)))
    assert advice.committed
    assert not {"odd-periods", "lift-changes"} & set(codes(advice.warnings))


def test_days_that_all_scatter_widely_are_not_odd():
    swings = [70, -60, 95, -80, 50, -90, 15]
    advice = advice_on([[a, (4000, b[1] + swing)] for (a, b), swing in zip(B_WINS, swings, strict=True)])
    assert advice.committed
    assert "odd-periods" not in codes(advice.warnings)


def test_days_with_few_items_in_an_arm_do_not_make_the_telling_days_odd():
    starved = [[(4, 0), (4000, 240)]] * 9
    history = advice_on([*LEVEL, *starved], (9, 9, 0), by_exposure=True).history
    log = history.clock.observations
    as_served = log.given / log.given.sum(axis=1, keepdims=True)
    assert Periods(history.study, log, as_served, np.ones(2, bool), is_late=False).suspects(None) == []


def test_totals_of_zero_are_usual_around_a_baseline_of_zero():
    rows = [(batch, arm, 250, 80.0 * (batch == 2)) for batch in (1, 2, 3, 4) for arm in (0, 1)]
    advice = advise(study(strategy={"kind": "equal-split"}), log_of(*rows))
    assert "odd-periods" not in codes(advice.warnings)


def test_an_arm_without_any_outcome_is_held():
    assert held(advice_on([[a, (4000, 0)] for a, _ in LEVEL])) == ["no-events"]


@pytest.mark.parametrize(
    ("items", "orders", "expected"),
    [(0.3, 0.3, ["part-day"]), (0.6, 0.6, []), (0.1, 0.9, [])],
    ids=["part", "quiet", "only late orders"],
)
def test_a_last_day_that_is_partly_in_is_held(items, orders, expected):
    assert held(advice_on(changed(B_WINS, sun=scaled(B_WINS[6], items, orders)))) == expected


@pytest.mark.parametrize(
    ("size", "excess", "said"), [(4000, 240, "47/53, not 50/50"), (4_000_000, 3200, "49.96/50.04")]
)
def test_a_split_that_is_wrong_throughout_is_held(size, excess, said):
    days = [[(size - excess, a * size // 4000), (size + excess, b * size // 4000)] for a, b in ORDERS]
    assert said in next(note for note in advice_on(days, traffic=2 * size).holds if note.code == "wrong-split")


def ramped(late, rates, days=7):
    """The expected counts, with three days at 10% first."""
    items = np.array([[7200, 800] if number < 3 else [4000, 4000] for number in range(days)])
    lags = holds.late_shares(late, days)
    orders = np.column_stack([np.convolve(each, lags)[:days] for each in (items * rates).T]).round()
    return [list(zip(*each, strict=True)) for each in zip(items.tolist(), orders.tolist(), strict=True)]


@pytest.mark.parametrize(
    ("late", "rates", "expected"),
    [(0.6, (0.05, 0.055), ["tilted"]), (0, (0.05, 0.04), []), (0.6, (0.05, 0.02), [])],
    ids=["late orders", "none late", "far worse anyway"],
)
def test_late_orders_from_a_ramp_do_not_name_the_first_arm(late, rates, expected):
    advice = advice_on(ramped(late, rates))
    assert (held(advice), advice.shares["arm 0"]) == (expected, 0.5 if expected else 1)


def test_a_ramp_stays_held_until_its_late_orders_are_left_out_too():
    setting = with_tables(rate_study([2.5, 0], changes=[day(14), day(21)]), analysis={"runs": 2000})
    log = counts_log(*ramped(0.6, (0.05, 0.05), 14))

    def after_leaving_out(days):
        amended = amend(setting, log, reason="ramp", today=day(14), leave_out=[*map(day, range(days))], threads=1)
        return held(advise(amended, log, today=day(14)))

    assert [after_leaving_out(3), after_leaving_out(11)] == [["tilted"], []]


@pytest.mark.parametrize(("order", "moves"), [(1, "fades"), (-1, "grows")])
def test_a_lift_that_changes_is_noted(order, moves):
    extra = [130, 100, 70, 45, 25, 10, 0][::order]
    advice = advice_on([[a, (4000, b[1] + more)] for (a, b), more in zip(LEVEL, extra, strict=True)])
    assert moves in next(note for note in advice.warnings if note.code == "lift-changes")


def test_clean_experiments_are_hardly_ever_held():
    names = ("A skewed amount in 8 batches", "Late orders, swings and a sale", "Days scatter 4 times", "60 items a day")
    assert sum(holds.holds_of(holds.CLEAN[name], 15).total() for name in names) <= 1


def test_dead_tracking_in_late_counts_never_names_the_wrong_winner():
    fault = replace(holds.FAULTS["B's outcomes lost for two days"], first_day=5)
    assert holds.fates(holds.Scene(holds.COUNTS, late=0.6, fault=fault), holds.LEAD, 15)["wrong"] == 0


def test_the_interval_of_an_arm_that_wins_despite_a_ramp_reaches_its_true_lift():
    setting, log = rate_study([0.0], changes=[day(14)]), counts_log(*ramped(0.6, (0.05, 0.07), 14))
    verdict, arrived = conclude(setting, log, today=day(14)), holds.late_shares(0.6, 14).cumsum()[:11].mean()
    (lift,) = verdict.lifts
    assert verdict.winner == "arm 1"
    assert lift.low < lift.estimate + 0.005 < 0.02 * arrived < lift.high
