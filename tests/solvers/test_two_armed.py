import numpy as np
import pytest

from kbandit import InputError, advise, lock, run
from kbandit.policies.bather import Bather
from kbandit.solvers.bandit import Bandit
from kbandit.solvers.two_armed.lattice import Lattice, LatticeRule
from kbandit.solvers.two_armed.limit import limit_curves
from tests.helpers import log_of, study
from tests.twins import two_armed as twin

DIFFERENCES = np.array([-7.0, -2.5, 1.0, 3.6, 12.0])


def curve(variances, strategy, method="exact", differences=DIFFERENCES, **experiment):
    setting = study(variances, strategy, {"method": method, "worst_case": False, "differences": [0.0]}, **experiment)
    unit = setting.standard_difference
    setting = study(
        variances,
        strategy,
        {"method": method, "worst_case": False, "differences": (differences * unit).tolist()},
        **experiment,
    )
    result = run(setting)
    return result.strategies[0].curve.regret / result.scale, result.strategies[0].curve.error / result.scale


def random_setting(seed):
    random = np.random.default_rng(seed)
    return (
        (1.0, float(random.uniform(0.1, 1))),
        random.uniform(0.05, 0.6, 2).tolist(),
        int(random.choice([5, 10, 20, 25])),
    )


def test_recursion_meets_reference_values():
    regret, error = curve((1.0, 1.0), {"a": 0.3}, differences=np.array([1.8, 3.6, 7.2, 15]), batches=50)
    assert (abs(regret - [0.5923996, 0.7289653, 0.610551, 0.4687909]) <= error + 1e-7).all()
    assert error.max() < 1e-5


@pytest.mark.parametrize(
    ("variances", "strategy", "batches"),
    [
        ((0.25, 1.0), {"a": [0.32, 0.27]}, 10),
        ((1.0, 1.0), {"a": [0.3, 0.3], "assumed_variances": [0.5, 1.5]}, 10),
        ((1.0, 0.5), {"a": [0.3, 0.4], "opening": 200}, 10),
        ((1.0, 1.0), {"a": [0.02, 0.5]}, 8),
        ((1.0, 0.5), {"a": [0.3, 0.3]}, [300, 500, 700, 1500, 3000, 4000]),
    ],
)
def test_recursion_meets_the_numpy_twin(variances, strategy, batches):
    sizes = (setting := study(variances, strategy, batches=batches)).strategies[0].sizes(setting)
    expected = twin.bather_regret(
        sizes, variances, strategy["a"], DIFFERENCES, 0.001, strategy.get("assumed_variances"), 8
    )
    np.testing.assert_allclose(curve(variances, strategy, batches=batches)[0], expected, atol=1e-5)


def test_nearly_equal_batches_stay_within_the_stated_error():
    sizes = (setting := study(items=1205, batches=10)).sizes
    regret, error = curve((1.0, 1.0), {"a": 0.3}, items=setting.experiment.items, batches=10)
    assert (abs(regret - twin.bather_regret(sizes, (1, 1), (0.3, 0.3), DIFFERENCES, extent=8)) < error).all()


@pytest.mark.parametrize("seed", range(4))
def test_shift_symmetry_and_scale(seed):
    """Lemmas 3.1, 3.2 and 3.4, and Theorem 2.1."""
    variances, a, batches = random_setting(seed)
    plain = curve(variances, {"a": a}, batches=batches)[0]
    shifted = curve(variances, {"a": a}, batches=batches, baseline=-123.0, better="lower")[0]
    swapped = curve(variances[::-1], {"a": a[::-1]}, differences=-DIFFERENCES, batches=batches)[0]
    scaled = curve(tuple(7e6 * each for each in variances), {"a": a}, batches=batches, items=10**9)[0]
    for other in (shifted, swapped, scaled):
        np.testing.assert_allclose(other, plain, atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_recursion_and_simulation_agree(seed):
    variances, a, batches = random_setting(seed)
    simulated, error = curve(variances, {"a": a}, "simulate", batches=batches)
    assert (abs(curve(variances, {"a": a}, batches=batches)[0] - simulated) < 4 * error + 2e-3).all()


@pytest.mark.parametrize(("variances", "a"), [((1.0, 1.0), (1 / 3, 1 / 3)), ((0.4, 1.0), (0.4, 0.25))])
def test_the_recursion_tends_to_the_limit(variances, a, workers):
    def rule(later):
        return Bather(Bandit(variances, (2400, 2400) + (43_200 // later,) * later, 12), np.array(a), variances)

    coarse, fine = (
        LatticeRule.bather(Lattice.of(rule(n).bandit), np.array(a), variances).curve(12, workers, 1)(DIFFERENCES)
        for n in (90, 180)
    )
    limit = limit_curves(rule(90).bandit, np.array(a) * np.sqrt(variances), 12, [300, 600], workers)[0](DIFFERENCES)
    np.testing.assert_allclose(limit, 2 * fine - coarse, atol=1e-3)


def test_the_limit_meets_its_reference():
    regret, error = curve((1.0, 1.0), {"a": 1 / 3, "opening": 50}, "limit", np.array([3.6]), batches=2000)
    assert regret[0] == pytest.approx(0.7327, abs=error[0] + 5e-5)


def test_the_loss_after_the_opening_leaves_out_one_batch():
    found = run(study(strategy={"a": 0.3})).strategies[0].curve
    np.testing.assert_allclose(found.regret - found.after_opening, 500 * abs(found.difference), atol=1e-9)


@pytest.mark.parametrize(
    ("variances", "a", "worst"),
    [
        ((1.0, 1.0), (0.2966, 0.2966), 0.72908),
        ((1.0, 0.75), (0.291, 0.301), 0.68091),
        ((1.0, 0.25), (0.266, 0.305), 0.55854),
    ],
)
def test_saddles_of_table_one(variances, a, worst):
    found = run(study(variances, batches=50)).strategies[0]
    assert found.method == "exact"
    assert found.a == pytest.approx(a, abs=0.003)
    assert found.worst.regret / 100 == pytest.approx(worst, abs=1e-4)
    assert sum(atom.weight for atom in found.prior) == pytest.approx(1)


@pytest.mark.parametrize("variances", [(1.0, 1.0), (0.3, 1.0)])
@pytest.mark.parametrize(
    "prior", [[(3.3, 0.5), (-3.3, 0.5)], [(1, 0.5), (9, 0.05), (-4, 0.25), (-0.5, 0.2)], [(12, 0.9), (-1, 0.1)]]
)
def test_bayes_meets_the_pointwise_minimum_and_simulation(variances, prior, workers):
    points = [{"difference": d / 100, "weight": w} for d, w in prior]
    found = run(study(variances, {"kind": "bayes", "prior": points}, batches=10)).strategies[0]
    assert found.bayes_risk / 100 == pytest.approx(twin.bayes_risk(10, variances, prior, 0.002), abs=1e-5)
    policy, (differences, weights) = found.policy, np.array(prior).T
    simulated = policy.simulation(policy.bandit.along_curve(differences)).estimate(100_000, 1, workers)
    assert weights @ simulated.regret == pytest.approx(found.bayes_risk / 100, abs=4 * weights @ simulated.error)


@pytest.mark.parametrize(
    ("variances", "batches", "reference"),
    [((1.0, 1.0), 20, 0.67637), ((1.0, 1.0), 50, 0.65172), ((0.25, 1.0), 20, None)],
)
def test_minimax_is_certified_and_beats_bather(variances, batches, reference):
    best, simple = run(
        study(variances, [{"kind": "minimax"}, {"kind": "bather"}], batches=batches, stable=True)
    ).strategies
    assert best.lower_bound <= best.worst.regret <= min(1.005 * best.lower_bound, simple.worst.regret)
    assert reference is None or best.lower_bound - 0.001 <= 100 * reference <= best.worst.regret + 0.001


@pytest.mark.parametrize("kind", ["minimax", "bayes"])
def test_two_whole_batches_go_one_to_each_arm(kind):
    setting = study(strategy={"kind": kind}, batches=[4000, 6000], largest_difference=0.1)
    found = run(setting).strategies[0]
    assert found.name.startswith("Whole-batch")
    assert found.worst.regret == pytest.approx(600)
    assert (found.lower_bound or found.bayes_risk) == pytest.approx(600 if kind == "minimax" else 250)
    assert "nothing is left to decide" in found.warnings[0]
    assert advise(lock(setting), log_of((1, 0, 4000, 900.0))).next == {"arm 0": 0, "arm 1": 6000}


def test_whole_batch_rules_take_500_batches_of_any_size_and_no_more():
    for items in (777, 10_001, 10**6):
        study(strategy={"kind": "minimax"}, items=items, batches=500)
    with pytest.raises(InputError, match="up to 499 evenly spaced looks"):
        study(strategy={"kind": "bayes"}, items=501_000, batches=501)


def test_small_batches_that_differ_by_an_item_are_planned_as_equal_and_simulated():
    prior = [{"difference": 0.03 * sign, "weight": 1} for sign in (-1, 1)]
    settings = {"kind": "bayes", "prior": prior}, {"differences": [-0.03, 0.03], "worst_case": False}
    found = run(study((1.0, 1.0), *settings, batches=200, items=19_900)).strategies[0]
    assert found.method == "simulate"
    assert found.curve.regret.mean() == pytest.approx(found.bayes_risk, abs=3 * found.curve.error.max())


def test_a_bound_says_what_it_covers_and_never_exceeds_the_worst_case():
    """The arms vary less than the study says, so the rule loses less than its model allows."""
    experiment = {"outcome": "binary", "baseline": 0.02, "largest_difference": 0.05, "stable": True}
    found = run(study((0.25, 0.25), {"kind": "minimax"}, **experiment)).strategies[0]
    assert found.lower_bound == found.worst.regret < 0.67 * 50
    assert "never splits" in found.remark
    assert "Gaussian" in found.remark


def test_auto_simulates_and_says_so_where_exact_would_be_slow():
    found = run(study(strategy={"a": 0.3}, analysis={"runs": 500}, batches=500)).strategies[0]
    assert found.method == "simulate"
    assert "simulated" in found.warnings[0]
    with pytest.raises(InputError, match="no exact method"):
        study((1.0,) * 3, analysis={"method": "exact"})


def test_a_study_may_state_any_true_means():
    by_means = run(study(strategy={"a": 0.3}, analysis={"means": [[5.0, 5.036], [0.1, 0.08]]})).strategies[0].curve
    usual = run(study(strategy={"a": 0.3}, analysis={"differences": [0.036, -0.02]})).strategies[0].curve
    np.testing.assert_allclose([by_means.difference, by_means.regret], [usual.difference, usual.regret])
