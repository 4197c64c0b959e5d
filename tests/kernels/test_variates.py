import numpy as np
import pytest
from scipy import stats

from kbandit.kernels import native


@pytest.mark.parametrize(
    ("law", "freedom", "truth"),
    [
        ("uniform", 1, stats.uniform()),
        ("exponential", 1, stats.expon()),
        ("normal", 1, stats.norm()),
        *(("chi-square", freedom, stats.chi2(freedom)) for freedom in (1, 4, 5000)),
    ],
)
def test_law_and_tails(law, freedom, truth):
    draws = native.sample(law, 7, 15_000, freedom).ravel().astype(float)
    assert stats.kstest(draws, truth.cdf).pvalue > 0.001
    for tail in (draws > truth.isf(1e-4), draws < truth.ppf(1e-4)):
        assert stats.binomtest(int(tail.sum()), draws.size, 1e-4).pvalue > 0.001


@pytest.mark.parametrize("law", ["uniform", "normal"])
@pytest.mark.parametrize(("later", "across"), [(1, 0), (2, 0), (3, 0), (0, 1), (1, 1), (0, 8)])
def test_draws_are_independent_within_and_between_runs(law, later, across):
    draws = stats.rankdata(native.sample(law, 3, 8000)).reshape(8000, -1)
    pairs = draws[later:, across:], draws[: len(draws) - later, : draws.shape[1] - across]
    table = np.histogram2d(*(each.ravel() for each in pairs), bins=16)[0]
    assert stats.chi2_contingency(table).pvalue > 0.001


def test_first_draws_of_neighbouring_keys_are_uniform():
    first = np.concatenate([native.sample("uniform", key, 2).ravel() for key in range(1000)])
    assert stats.kstest(first, "uniform").pvalue > 0.001


def test_logarithm_is_exact_to_single_precision():
    uniform, exponential = (native.sample(law, 5, 2000).astype(float) for law in ("uniform", "exponential"))
    np.testing.assert_allclose(exponential, -np.log(uniform), rtol=3e-7, atol=1e-7)


def test_generator_is_sfc32_seeded_by_splitmix():
    def splitmix(position):
        z = (11 + position * 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    a, b, c, expected = splitmix(1) % 2**32, splitmix(1) >> 32, splitmix(2) % 2**32, []
    for counter in range(1, 11):
        bits = (a + b + counter) % 2**32
        a, b, c = b ^ b >> 9, 9 * c % 2**32, ((c << 21 | c >> 11) + bits) % 2**32
        expected.append(np.float32((bits % 2**31 | 1) / 2**31))
    assert native.sample("uniform", 11, 10)[:, 0].tolist() == expected
