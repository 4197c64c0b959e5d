import numpy as np
import pytest
from scipy import integrate, optimize, stats

from kbandit.kernels import native


@pytest.mark.parametrize("seed", range(12))
def test_the_lowest_maximum_of_quadratics_is_the_one_that_slsqp_finds(seed):
    random = np.random.default_rng(seed)
    free, count, toll = random.integers(1, 7), random.integers(1, 25), 0.01 + random.random()
    levels, slopes = -random.exponential(1, count), np.append(random.normal(size=(count, free)), [[-1]] * count, 1)
    bends = np.append(random.exponential(0.3, (count, free)) * (seed % 2), [[0]] * count, 1)
    costs, tolls = np.eye(free + 1)[-1], np.append(np.full(free, toll), 0)
    found, weights = native.least_within(costs, tolls, levels, slopes, bends)
    expected = optimize.minimize(
        lambda z: costs @ z + tolls @ z**2,
        costs,
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda z: -levels - slopes @ z - bends @ z**2},
        options={"ftol": 1e-13},
    )
    assert found == pytest.approx(expected.x, abs=1e-5)
    assert weights == pytest.approx(expected.multipliers, abs=1e-4)


def test_the_chances_of_the_highest_score_are_those_of_a_quadrature():
    scores, spreads = np.array([0.3, -0.5, -0.5, -0.5, 1.1, -30]), np.array([1, 0.5, 0.5, 0.7, 1.4, 1])

    def density(level, arm):
        others = np.delete(stats.norm.cdf(level, scores, spreads), arm)
        return stats.norm.pdf(level, scores[arm], spreads[arm]) * others.prod()

    expected = [integrate.quad(density, -10, 12, (arm,))[0] for arm in range(len(scores))]
    found = native.chances_of_highest(scores[None], spreads[None], np.zeros((1, 6)), 100)
    assert found[0] == pytest.approx(expected, abs=1e-7)
