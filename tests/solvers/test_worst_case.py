import numpy as np
import pytest

from kbandit import parse_study, run
from kbandit.solvers.bandit import Bandit, gaps_to_best
from kbandit.solvers.peaks import Peak, contenders
from kbandit.solvers.simulation import Estimate
from kbandit.solvers.tuning import NOISY_ROUNDS, Tuner, shared_directions
from kbandit.solvers.worst_case import ParameterSpace
from kbandit.study.units import Units
from tests.helpers import document, study

SIMULATE = {"method": "simulate", "runs": 100_000}


def exactly(function):
    return lambda means: Estimate(function(means), np.zeros(len(means)))


def test_search_leaves_the_one_leader_line():
    def regret(means):  # worst when arm 1 leads, with arm 0 behind by 2 and arm 2 by 7
        gaps = gaps_to_best(means)
        return (gaps[:, 1] == 0) * (gaps[:, 0] * np.exp(-gaps[:, 0] / 2) + 0.3 * gaps[:, 2] * np.exp(-gaps[:, 2] / 7))

    space = ParameterSpace(Bandit((1.0,) * 3, (1,) * 5, 10), "abc")
    means = space.means(np.array([peak.gaps for peak in space.peaks(lambda _: exactly(regret), 0.15)]))
    assert regret(means).max() == pytest.approx((2 + 2.1) / np.e, rel=0.01)


def test_a_summit_takes_gains_that_noise_hides_from_the_climb():
    def regret(means):  # 3% higher with half of the followers at the range's edge, and no higher with fewer there
        gaps = gaps_to_best(means)
        close = np.sort(gaps, axis=1)[:, 1]
        return close * np.exp(-close / 4) * (1 + 0.03 * ((gaps == 40).sum(axis=1) == 4))

    def noisy(means):
        return Estimate(regret(means), 0.05 * regret(means))

    space = ParameterSpace(Bandit((1.0,) * 9, (1,) * 5, 40), "a" * 9)
    climbed = max(space.peaks(lambda _: noisy, 0.15), key=lambda peak: peak.regret)
    found = space.means_of([climbed, space.summit(noisy, exactly(regret), climbed)])
    assert regret(found) == pytest.approx(np.array([1, 1.03]) * 4 / np.e, rel=0.002)


def test_a_narrow_peak_is_placed_more_finely_than_a_nudge():
    def regret(means):
        gap = gaps_to_best(means)[:, 0] / 20
        return 9 / 8 * gap / (1 + gap**9 / 8)  # which is 1 at its top, and falls steeply beyond

    space, start = ParameterSpace(Bandit((1.0,) * 3, (1,) * 5, 40), "abb"), Peak(2, np.array([16.0, 5, 0]), 0)
    assert regret(space.means_of([space.summit(exactly(regret), exactly(regret), start)])) > 0.9997


def test_peaks_at_the_edge_do_not_take_every_climb(workers):
    described = document((1.475, 2.4, 1.1, 2.142, 1.043), {"kind": "fixed-test"}, {})
    described["experiment"] = {"batches": 15, "baseline": 2.32}
    calendar = {"start": "2027-01-11", "days": 28, "traffic": 4429}
    setting = parse_study(described | {"calendar": calendar, "guardrails": {"control_share": 0.1}})
    found = run(setting).strategies[0]
    # The noisiest challenger races the first arm, and the others are as far behind as they can be.
    races = np.array([[0, lead, *[lead - found.policy.bandit.largest_gap] * 3] for lead in range(2, 40)])
    highest = found.policy.simulation(races).estimate(20_000, 5, workers).regret.max()
    assert found.worst.regret >= 0.99 * highest * Units.of(setting).scale


def test_unlike_followers_move_together_in_a_climb():
    def regret(means):  # a tenth higher with all but the noisiest follower far behind, and no higher on the way there
        gaps = gaps_to_best(means)
        close = np.sort(gaps, axis=1)[:, 1]
        return close * np.exp(-close / 4) * (1 + 0.1 * (gaps[:, 2:-1] == 40).all(axis=1))

    space = ParameterSpace(Bandit((1.0, 1.0, 0.9, 0.8, 0.7, 0.6, 0.5), (1,) * 5, 40), "abcdefg")
    (peak,) = space.climb(exactly(regret), [Peak(6, np.array([4.0] * 6 + [0]), 0)])
    assert regret(space.means_of([peak])) == pytest.approx(1.1 * 4 / np.e, rel=0.002)


def test_only_other_regions_that_are_too_close_to_call_contend():
    peaks = [Peak(leader, np.ones(3), 0) for leader in (0, 1, 1, 2)]
    found = contenders(peaks, Estimate(np.array([9.8, 9.9, 10, 9]), np.full(4, 0.1)))
    assert list(map(id, found)) == [id(peaks[2]), id(peaks[0])]
    peaks[1] = Peak(1, np.full(3, 9.0), 0)
    assert len(contenders(peaks, Estimate(np.array([9.8, 9.9, 10, 9]), np.full(4, 0.1)))) == 3


def test_search_finds_a_peak_between_the_variances_that_it_scans():
    def measure_at(variance):
        return exactly(lambda means: -means[:, 1] * np.exp(means[:, 1] / 2 - np.log(variance / 0.4) ** 2))

    peak = ParameterSpace(Bandit((0.0, 1.0), (1,) * 5, 5), "ab").peaks(measure_at, 0.02, 0.25)[0]
    assert (peak.gaps[1], peak.variance, peak.regret) == pytest.approx((2, 0.4, 2 / np.e), rel=1e-3)


def test_tuner_finds_a_known_saddle_and_its_prior():
    def gauge(trials, means, effort):
        return [measure(*np.log(settings), means) for settings in trials]

    def measure(x, y, means):
        d = means[:, 1]
        level = 2 + (x + y + 1) ** 2 / 20 + np.where(d > 0, 3 * (x - y), y - x) / 10
        return Estimate(level * abs(d) / 3 * np.exp(1 - abs(d) / 3), np.zeros(len(d)))

    space = ParameterSpace(Bandit((1.0, 0.5), (1,) * 5, 10), "ab")
    tuner = Tuner(space, gauge, shared_directions(np.array([1, 0.5])), np.zeros(2), (0.001, 100))
    *_, last = tuner.search(np.array([2.0, 1.0]), NOISY_ROUNDS)
    np.testing.assert_allclose(np.log(last.settings), -0.5, atol=0.01)
    assert last.prior_weights[last.prior_means[:, 1] > 0].sum() == pytest.approx(0.25, abs=0.01)


def test_tuning_reaches_the_reference_saddle():
    found = run(study((0.25, 1.0), analysis=SIMULATE, batches=50)).strategies[0]
    assert found.a == pytest.approx((0.305, 0.266), abs=0.03)
    assert found.worst.regret == pytest.approx(55.854, abs=4 * found.worst.error)


def test_no_random_means_beat_the_reported_worst_case(workers):
    setting = study((0.75, 1.0, 0.4, 0.25), analysis=SIMULATE, batches=30)
    found = run(setting).strategies[0]
    random = np.random.default_rng(2)
    gaps = np.minimum(random.uniform(1, 12, (400, 4)), 10) * (np.arange(4) != random.integers(4, size=(400, 1)))
    tried = found.policy.simulation(gaps[:, :1] - gaps).estimate(10_000, 5, workers)
    assert (tried.regret - 3 * tried.error).max() < found.worst.regret / 100 + 3 * found.worst.error / 100


def test_a_wide_range_still_gets_a_sensible_a():
    found = run(study(analysis=SIMULATE, batches=50, largest_difference=3.0)).strategies[0]
    assert found.worst.at_limit
    assert found.worst.regret == pytest.approx(3.0 * 200)
    assert 0.2 < found.a[0] < 0.5
