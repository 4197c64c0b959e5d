import numpy as np
import pytest
from scipy import stats

from kbandit.kernels import native
from kbandit.solvers import sobol

FARTHEST = float(np.abs(sobol.quantiles()[0]).max())


def counts_at(z, size, rate):
    laws = native.BatchLaws(np.array([[1.0, 0, -1]]), np.zeros((1, 2)), np.ones(2), 0, size, rate, 1 / size, 0)
    rows = np.resize(z.clip(-FARTHEST, FARTHEST), (-(-len(z) // native.RUNS_PER_BLOCK), native.RUNS_PER_BLOCK)).astype(
        np.float32
    )
    totals = np.concatenate([laws.totals(row) for row in rows])
    return np.rint(totals[: len(z)].astype(float) + size * rate)


@pytest.mark.parametrize(
    ("size", "rate"),
    [
        (1, 0.3),
        (7, 0.999),
        (1000, 0.002),
        (1023, 0.5),
        (1025, 0.5),
        (10**9, 2.5e-7),
        (10**9, 2.6e-7),
        (30_000, 0.99),
        (10**12, 0.3),
    ],
)
def test_every_jump_of_the_distribution_function_is_in_place(size, rate):
    truth = stats.binom(size, rate)
    if truth.var() > 1e11:  # the normal is then right to 1e-7, and SciPy 1.16's binomial only to 3e-5
        truth = stats.norm(truth.mean() - 0.5, truth.std())
    counts = np.unique(truth.ppf(stats.norm.cdf(np.linspace(-4, 4, 500))).round())
    counts = counts[counts < size]
    below, above = (stats.norm.ppf(np.clip(truth.cdf(counts) + slack, 1e-9, 1 - 1e-9)) for slack in (-5e-6, 5e-6))
    assert (counts_at(below, size, rate) <= counts)[below > -FARTHEST].all()
    assert (counts_at(above, size, rate) > counts)[above < FARTHEST].all()


@pytest.mark.parametrize(("size", "rate"), [(3, 0.0), (3, 1.0), (3, 0.5), (10**9, 1e-7)])
def test_counts_stay_possible_at_the_farthest_normals(size, rate):
    low, high = counts_at(np.array([-FARTHEST, FARTHEST]), size, rate)
    assert 0 <= low <= size * rate <= high <= size


@pytest.mark.parametrize("rate", [1e-7, 0.003, 0.1, 0.5, 0.9])
def test_runs_with_different_items_each_get_their_own_quantile(rate):
    random, spread = np.random.default_rng(1), rate * (1 - rate)
    for most_variance in np.geomspace(0.1, 400, 300):
        items = np.floor(random.uniform(-0.1, 1, native.RUNS_PER_BLOCK).clip(0) * (most_variance / spread + 2))
        items, z = items.astype(np.float32), random.uniform(-6.5, 6.5, native.RUNS_PER_BLOCK).astype(np.float32)
        counts, truth = native.split_counts(items, rate, z), stats.binom(items.astype(np.int64), rate)
        slack = np.where(items * spread < 6, 1e-5, 2e-4)
        assert (truth.cdf(counts - 1) - slack <= stats.norm.cdf(z)).all()
        assert (stats.norm.cdf(z) <= truth.cdf(counts) + slack).all()
        assert (np.abs(counts - items * rate) <= 7 * (items * spread) ** 0.5 + 9).all()
        assert ((counts >= 0) & (counts <= items)).all()
