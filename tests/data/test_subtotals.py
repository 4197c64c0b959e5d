"""Subtotals that are named in a column other than the arm's."""

from itertools import product

import numpy as np
import pytest

from kbandit import InputError, summarize

CELLS = list(product(("2027-01-11", "2027-01-12"), "AB", ("DE", "FR", "IT"), ("phone", "desk")))
ITEMS = np.random.default_rng(1).integers(200, 900, len(CELLS))
ORDERS = np.random.default_rng(2).binomial(ITEMS, 0.1)


def written(tmp_path, *levels, label="All", left_out=None):
    """Each of the `levels` says whether the country and the device are summed over."""
    rows = {}
    for level, (cell, *figures) in product(((0, 0), *levels), zip(CELLS, ITEMS, ORDERS, strict=True)):
        if any(level) or cell[2] != left_out:
            key = (*cell[:2], *(label if summed else name for summed, name in zip(level, cell[2:], strict=True)))
            rows[key] = rows.get(key, 0) + np.array(figures)
    lines = [",".join(map(str, (*key, *figures))) for key, figures in sorted(rows.items())]
    (path := tmp_path / "rows.csv").write_text("\n".join(["date,arm,country,device,visitors,orders", *lines]))
    return path


def read(path, **options):
    return [(arm.items, round(arm.mean, 12)) for arm in summarize(path, "arm", "orders", "visitors", **options).arms]


@pytest.mark.parametrize(
    ("levels", "label"),
    [
        ([(1, 0)], "All"),
        ([(0, 1)], "(all devices)"),
        ([(1, 0)], "Weltweit"),
        ([(1, 0), (0, 1), (1, 1)], "All"),
        ([(0, 1), (1, 1)], ""),
    ],
)
def test_subtotals_are_not_counted_twice(tmp_path, levels, label):
    assert read(written(tmp_path, *levels, label=label)) == read(written(tmp_path))


@pytest.mark.parametrize(
    ("level", "options", "column"), [((1, 0), {"left_out": "IT"}, "country"), ((0, 1), {"label": "Beide"}, "device")]
)
def test_a_doubtful_subtotal_is_refused_and_the_advice_settles_it(tmp_path, level, options, column):
    clean, path, label = read(written(tmp_path)), written(tmp_path, level, **options), options.get("label", "All")
    with pytest.raises(InputError, match=f"--where '{column}={label}'"):
        read(path)
    assert read(path, where={column: label}) == clean
    assert read(path, where={column: "*"})[0][0] > clean[0][0]
