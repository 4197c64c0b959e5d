import numpy as np
import pytest
from scipy import stats

from kbandit.kernels import native
from kbandit.solvers.bandit import Bandit, Rates
from kbandit.solvers.batch_laws import batch_laws


def counts_at(z, size, rate):
    laws = batch_laws(Bandit((1.0, 1.0), (size,), 1, Rates(rate, 1 / size)), np.zeros((1, 2)))
    rows = np.resize(z, (-(-len(z) // native.RUNS_PER_BLOCK), native.RUNS_PER_BLOCK)).astype(np.float32)
    totals = np.concatenate([native.batch_totals(laws.laws[0], laws.tables, row)[0] for row in rows])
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
    counts = np.unique(truth.ppf(stats.norm.cdf(np.linspace(-4, 4, 500))))
    counts = counts[counts < size]
    below, above = (stats.norm.ppf(np.clip(truth.cdf(counts) + slack, 1e-9, 1 - 1e-9)) for slack in (-5e-6, 5e-6))
    assert (counts_at(below, size, rate) <= counts).all()
    assert (counts_at(above, size, rate) > counts).all()


@pytest.mark.parametrize(("size", "rate"), [(3, 0.0), (3, 1.0), (3, 0.5), (10**9, 1e-7)])
def test_counts_stay_possible_at_the_farthest_normals(size, rate):
    low, high = counts_at(np.array([-6.56, 6.56]), size, rate)
    assert 0 <= low <= size * rate <= high <= size
