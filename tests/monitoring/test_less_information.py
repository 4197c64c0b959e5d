"""Less traffic than forecast, and a variance that the results do not give."""

import numpy as np
import pytest
from scipy import stats

from kbandit import advise, conclude, lock
from tests.helpers import codes, dated_study, day, days_log, log_of, study, with_tables

SPLIT = {"kind": "split-then-commit"}
ERROR = (4 / 14_000) ** 0.5  # of the lead, as planned for the look


def guarded(harm, strategy=SPLIT, **calendar):
    calendar = {"changes": [day(14)], "rollout_days": 100} | calendar
    return lock(with_tables(dated_study(strategy=strategy, calendar=calendar, batches=None), guardrails={"harm": harm}))


def least_winning_lead(setting, items, variance):
    """In its own standard errors, to a hundredth."""
    error = (2 * variance / 14 / items) ** 0.5

    def wins(z):
        log = days_log(*((n, arm, items, arm * items * z * error) for n in range(14) for arm in (0, 1)))
        log = [row.model_copy(update={"variance": variance}) for row in log]
        return advise(setting, log, today=day(14)).shares["arm 1"] == 1

    low, high = -4, 4
    while high - low > 0.005:
        low, high = (low, (low + high) / 2) if wins((low + high) / 2) else ((low + high) / 2, high)
    return high, error


@pytest.mark.parametrize(("items", "variance"), [(500, 1.0), (250, 1.0), (500, 2.0), (100, 3.0)])
@pytest.mark.parametrize("harm", [0.5 * ERROR, 1.6 * ERROR])
def test_the_chance_of_harm_stays_at_five_in_a_hundred(harm, items, variance):
    z, error = least_winning_lead(guarded(harm), items, variance)
    assert stats.norm.sf(z + harm / error) == pytest.approx(0.05, abs=0.002)


def test_more_information_moves_no_bound():
    setting = guarded(ERROR)
    assert least_winning_lead(setting, 2000, 1.0)[0] == least_winning_lead(setting, 500, 1.0)[0]


def test_a_rule_with_room_to_spare_is_raised_only_as_far_as_it_must_be():
    setting = guarded(3 * ERROR)
    assert least_winning_lead(setting, 250, 1.0)[0] == pytest.approx(0, abs=0.01)
    z, error = least_winning_lead(setting, 50, 1.0)
    assert stats.norm.sf(z + 3 * ERROR / error) == pytest.approx(0.05, abs=0.002)


def revenue(days, lead=0.0):
    totals = 500 * np.arange(days)[:, None] + np.random.default_rng(3).normal(0, 3 * 500**0.5, (days, 2))
    totals[:, 1] += 500 * lead - np.diff(totals).mean()
    return days_log(*((n, arm, 500, totals[n, arm]) for n, arm in np.ndindex(days, 2))), np.diff(totals).ravel() / 500


def one_look(days, boundary=(0.0,)):
    changes = [day(days + 7 * each) for each in range(len(boundary))]
    return dated_study(strategy=SPLIT | {"boundary": list(boundary)}, calendar={"changes": changes}, batches=None)


@pytest.mark.parametrize("days", [7, 20])
def test_daily_totals_give_the_interval_of_a_paired_t_test(days):
    log, differences = revenue(days, 0.1)
    verdict, test = conclude(one_look(days), log, today=day(days)), stats.ttest_1samp(differences, 0)
    lift = verdict.lifts[0]
    assert (lift.low, lift.high, lift.p_value) == pytest.approx((*test.confidence_interval(), test.pvalue), rel=1e-3)
    assert "scatter" in codes(verdict.warnings)


def test_the_advice_allows_for_how_few_the_days_are():
    edge = stats.t.ppf(stats.norm.cdf(2), 6) * stats.sem(revenue(7)[1])
    logs = [revenue(7, factor * edge)[0] for factor in (0.98, 1.02)]
    assert [advise(one_look(7, [2.0, 0.0]), log, today=day(7)).committed for log in logs] == [False, True]


def test_fewer_days_and_logs_by_batch_keep_the_planned_variance_and_say_so():
    batches = log_of(*((n + 1, arm, 500, 30.0 * n * arm * (-1) ** n) for n in range(8) for arm in (0, 1)))
    short = conclude(one_look(6), revenue(6)[0], today=day(6))
    by_batch = conclude(study(strategy={"kind": "test-then-roll", "test_items": 8000}), batches)
    for verdict, items in ((short, 3000), (by_batch, 4000)):
        assert verdict.lifts[0].high - verdict.lifts[0].estimate == pytest.approx(1.96 * (2 / items) ** 0.5, rel=1e-3)
        assert "planned-variance" in codes(verdict.warnings)
