import numpy as np
import pytest

from kbandit import InputError, advise, lock, parse_study, run
from kbandit.analysis.at_truth import operating_characteristics
from kbandit.strategies.split_then_commit import SplitThenCommit
from kbandit.whatif.guardrail_costs import guardrail_costs
from kbandit.words import day_text
from tests.helpers import START, day, days_log, document, log_of
from tests.twins.plans import guarded_experiments

BEST = {"kind": "split-then-commit", "schedule": "optimal"}


def guarded(rails, variances=(1.0, 1.0), strategy=BEST, **experiment):
    keys = {"items": 10**6, "batches": 4, "largest_difference": 0.01} | experiment
    return parse_study(document(variances, strategy, {"runs": 100_000}, **keys) | {"guardrails": rails})


def dated(rails, **calendar):
    described = document(strategy=BEST, batches=3)
    del described["experiment"]["items"]
    return parse_study(
        described | {"calendar": {"start": START, "days": 28, "traffic": 1000} | calendar, "guardrails": rails}
    )


@pytest.mark.parametrize(("arms", "share"), [(2, 0.1), (4, 0.3)])
def test_the_stated_loss_and_harm_chance_are_those_of_the_printed_rule(arms, share):
    rails = {"harm": 0.001, "harm_chance": 0.02, "control_share": share}
    setting = guarded(rails, (1.0,) * arms, rollout_items=10**6)
    best, runs = run(setting).best, 100_000
    loss, _ = guarded_experiments(setting, best, best.worst.means, runs)
    assert loss.mean() == pytest.approx(best.worst.regret, abs=4 * np.hypot(loss.std() / runs**0.5, best.worst.error))
    _, winners = guarded_experiments(setting, best, [0] + [-0.001] * (arms - 1), runs)
    assert (winners > 0).mean() == pytest.approx(best.harm_chance, abs=0.002)
    assert 0.016 < best.harm_chance <= 0.02
    assert (np.diff(best.boundary) <= 1e-9).all()
    assert best.boundary[-1] == best.lower_boundary[-1] > 0


def test_with_few_events_the_guardrail_holds_on_the_binomial():
    setting = guarded({"harm": 0.0}, (None, None), outcome="binary", baseline=0.05, items=1500, largest_difference=0.05)
    assert 0.035 < run(setting).best.harm_chance <= 0.05


def test_a_strategy_that_breaks_a_guardrail_is_marked_and_never_recommended():
    rivals = [{"kind": "growthbook"}, {"kind": "fixed-test"}]
    result = run(guarded({"harm": 0.0, "control_share": 0.05}, strategy=rivals))
    bandit, test = result.strategies
    assert bandit.worst.regret < test.worst.regret
    assert (result.best, test.breaks, len(bandit.to_json()["breaks"])) == (test, (), 2)
    hopeless = guarded({"harm": 0.0}, strategy=rivals[:1])
    assert (run(hopeless).to_json()["recommended"], "is allowed. Loosen that" in run(hopeless).answer) == (
        None,
        True,
    )
    with pytest.raises(InputError, match="keeps the guardrails"):
        lock(hopeless)


def test_a_holdback_lasts_until_the_experiment_ends():
    locked = lock(guarded({"control_share": 0.1}, rollout_items=500_000))
    half = advise(locked).next["arm 0"]
    rows = [(1, 0, half, 0.0), (1, 1, half, 0.1 * half)]
    while (advice := advise(locked, log_of(*rows))).next["arm 0"]:
        assert (advice.committed, advice.shares["arm 0"]) == (True, pytest.approx(0.1))
        rows += [(advice.batch, arm, items, 0.0) for arm, items in enumerate(advice.next.values())]
    assert (sum(row[2] for row in rows), advice.next["arm 1"]) == (10**6, 500_000)


def test_on_a_calendar_the_holdback_ends_on_the_day_after_the_last():
    locked = lock(dated({"control_share": 0.1}, rollout_days=7))
    look = (run(locked).best.change_dates[0] - day(0)).days
    splits = [(500, 500)] * look + [(100, 900)] * (28 - look)
    log = days_log(*((each, arm, splits[each][arm], 100.0 * arm) for each in range(28) for arm in (0, 1)))
    during, after = (advise(locked, log, today=day(number)) for number in (27, 28))
    assert (during.shares["arm 0"], during.next_date, after.shares["arm 0"]) == (pytest.approx(0.1), day(28), 0)
    assert advise(locked, log, today=day(30)).reason.startswith(f"Decided on {day_text(day(look))}:")


def test_each_guardrail_has_its_cost(workers):
    setting = dated({"least_days": 7, "control_share": 0.05})
    best, costs = run(setting).best, guardrail_costs(setting, workers)
    assert best.change_dates[0] >= day(7)
    assert [each.guardrail for each in costs] == ["least_days", "control_share"]
    assert costs[0].loss_without == pytest.approx(run(dated({"control_share": 0.05})).best.worst.regret)
    assert all(each.cost == pytest.approx(best.worst.regret - each.loss_without) and each.cost > 1 for each in costs)


def test_a_result_spares_the_search_for_its_own_plan(workers, monkeypatch):
    setting = dated({"least_days": 7, "control_share": 0.05})
    result, costs, searched = run(setting), guardrail_costs(setting, workers), []
    designs = SplitThenCommit.designs
    monkeypatch.setattr(SplitThenCommit, "designs", lambda *both: searched.append(both[1].study) or designs(*both))
    assert guardrail_costs(setting, workers, result) == costs
    assert sorted(each.guardrails.given[0] for each in searched) == ["control_share", "least_days"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: guarded({"least_days": 7}), "least_days: needs a calendar"),
        (lambda: dated({"least_days": 28}), "least_days: leaves no day.*loosen it"),
        (lambda: dated({"least_days": 7}, changes=[day(3)]), "least_days: rules out the change on 2027-01-14"),
        (lambda: guarded({"harm_chance": 0.01}), "harm: is needed with harm_chance"),
    ],
)
def test_guardrails_that_cannot_be_kept_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_locked_plan_refuses_other_guardrails():
    locked = lock(guarded({"harm": 0.001}))
    with pytest.raises(InputError, match=r"guardrails\.harm: the locked plan was made for 0\.001"):
        parse_study(locked.model_dump(exclude_unset=True) | {"guardrails": {"harm": 0.002}})


@pytest.mark.parametrize("kind", ["split-then-commit", "minimax"])
def test_exact_and_played_operating_characteristics_agree(kind, workers):
    rails = {"harm": 0.0} if kind != "minimax" else {}
    result = run(guarded(rails, strategy=BEST | {"kind": kind}))
    analysis = result.study.analysis.model_copy(update={"method": "simulate"})
    simulated = type(result)(result.study.model_copy(update={"analysis": analysis}), (), (), None, 0, 0)
    exact, played = (operating_characteristics(each, result.best.policy, workers) for each in (result, simulated))
    assert (exact.runs, exact.winning[exact.difference == 0, 1]) == (
        None,
        pytest.approx(0.05 if rails else 0.5, abs=0.01),
    )
    np.testing.assert_allclose(exact.winning, played.winning, atol=0.03)
    np.testing.assert_allclose(exact.items, played.items, rtol=0.04)


def test_a_guardrail_that_does_not_bind_changes_nothing():
    free, loose = (run(guarded(rails)).best for rails in ({}, {"harm": 0.008, "harm_chance": 0.2}))
    assert (loose.boundary, loose.lower_boundary, loose.batch_sizes) == (free.boundary, None, free.batch_sizes)


def losses_at(setting, differences):
    analysis = setting.analysis.model_copy(update={"differences": differences})
    best = run(setting.model_copy(update={"analysis": analysis})).best
    return best, best.curve.regret


def test_for_half_a_percent_at_the_worst_a_harmful_arm_is_stopped_early():
    best, (edge,) = losses_at(guarded({"harm": 0.001}, rollout_items=9 * 10**6, largest_difference=0.012), (-0.012,))
    assert 11_490 < best.worst.regret < 11_500 * 1.006  # the least, and 1,720 at the edge, are from another search
    assert edge == pytest.approx(1720, rel=0.05)


@pytest.mark.parametrize(
    "setting",
    [
        guarded({"harm": 0.0, "harm_chance": 0.005}, rollout_items=9 * 10**6),
        guarded({"harm": 0.001, "control_share": 0.05}, rollout_items=9 * 10**6, batches=6, delay=1),
        guarded({"harm": 0.001}, strategy={"kind": "split-then-commit"}, rollout_items=9 * 10**6, batches=6),
        guarded({"harm": 0.001}, (1.0,) * 3, rollout_items=9 * 10**6),
        dated({"harm": 0.0}, rollout_days=250, delay_days=1),
    ],
)
def test_under_a_guardrail_a_clearly_harmful_arm_gets_few_items(setting):
    gap = setting.largest_difference
    best, (loss,) = losses_at(setting, (-gap,))
    assert loss < 0.5 * gap * setting.items / len(setting.arms)  # half of what a test to the last day loses
    assert best.harm_chance <= setting.guardrails.harm_chance


def test_stopping_sooner_keeps_the_worst_case_where_that_needs_a_climb(monkeypatch):
    """Here the worst truth has the first arm far behind a close race, which lies on no ridge."""
    setting = guarded({"control_share": 0.1}, (1.0,) * 6, batches=11, largest_difference=0.052)
    spared = run(setting).strategies[0].worst
    monkeypatch.setattr("kbandit.strategies.elimination_search._SPARING_MOVES", ())
    assert spared.regret < 1.007 * run(setting).strategies[0].worst.regret
    assert not spared.on_curve


@pytest.mark.parametrize("differences", [None, (0.002,)])
def test_a_simpler_plan_that_is_far_worse_for_a_harmful_arm_is_not_recommended(differences):
    both = [{"kind": "test-then-roll"}, BEST]
    setting = guarded({"harm": 0.001}, strategy=both, rollout_items=9 * 10**6)
    result = run(
        setting.model_copy(update={"analysis": setting.analysis.model_copy(update={"differences": differences})})
    )
    simple, better = result.strategies
    assert simple.worst.regret < better.worst.regret * 1.01
    assert result.best is better


def test_a_fixed_test_s_worst_case_can_have_all_arms_but_two_far_behind(workers):
    keys = {"batches": 2, "largest_difference": 0.052}
    found = run(guarded({"control_share": 0.1}, (1.0,) * 6, {"kind": "fixed-test"}, **keys)).strategies[0]
    means = np.array([[0, *[lead - 52.0] * 4, lead] for lead in range(5, 30)])
    most = found.policy.exact(workers, 52).regret(means, 3).max() * 1000
    assert found.worst.regret == pytest.approx(most, rel=0.005)
