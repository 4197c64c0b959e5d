import numpy as np
import pytest

from kbandit.moments import Moments


def of_items(values):
    """[item, column] as one entry for each item."""
    count, columns = values.shape
    return Moments(np.ones(count), values, np.zeros((count, columns)), np.zeros((count, columns, columns)))


@pytest.mark.parametrize("level", [0, 1e9])
def test_several_columns_add_and_subtract_to_their_means_and_covariances(level):
    values = level + np.random.default_rng(0).normal(size=(60, 3)) @ np.triu(np.ones((3, 3)))
    first, rest = of_items(values[:25]).sum(), of_items(values[25:]).sum()
    for found, part in ((first + rest, values), (first + rest - first, values[25:])):
        assert found.count == len(part)
        assert found.means - level == pytest.approx((part - level).mean(axis=0), abs=2e-7)
        assert found.cross_products == pytest.approx(np.cov((part - level).T) * (len(part) - 1), rel=1e-12)


def test_equal_values_have_no_spread_at_all():
    assert Moments.of([3, 7, 11], [107.868] * 3, [0] * 3).sum().squares == 0


def test_a_step_with_outcomes_and_no_items_adds_back_up():
    before, after = Moments.of(10, 2.0, 30.0), Moments.of(10, 2.5, 70.0)
    step = after - before
    assert (step.count, step.total) == (0, pytest.approx(5))
    assert ((before + step).mean, (before + step).squares) == pytest.approx((2.5, 70))
