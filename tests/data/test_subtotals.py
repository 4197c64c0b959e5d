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


def figures(path, **options):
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
@pytest.mark.usefixtures("small_pieces")
def test_subtotals_are_not_counted_twice(tmp_path, levels, label):
    assert figures(written(tmp_path, *levels, label=label)) == figures(written(tmp_path))


@pytest.mark.parametrize(
    ("level", "options", "column"), [((1, 0), {"left_out": "IT"}, "country"), ((0, 1), {"label": "Beide"}, "device")]
)
def test_a_doubtful_subtotal_is_refused_and_the_advice_settles_it(tmp_path, level, options, column):
    clean, path, label = figures(written(tmp_path)), written(tmp_path, level, **options), options.get("label", "All")
    with pytest.raises(InputError, match=f"--where '{column}={label}'"):
        figures(path)
    assert figures(path, where={column: label}) == clean
    assert figures(path, where={column: "*"})[0][0] > clean[0][0]


COLUMNS = "arm", "orders", "visitors"


def typed(*rows, header="arm,country,visitors,orders"):
    """The same rows for both arms."""
    return "\n".join([header, *(f"{arm},{row}" for arm in "AB" for row in rows)])


@pytest.mark.parametrize(
    ("rows", "is_warned"),
    [
        (["US,2000,100", "DE,1000,50", "FR,1000,50"], True),
        (["DE,1000,50", "US,3000,150", "FR,1000,50", "IT,1000,50"], True),
        ([",1000,50", ",1000,50", ",1000,50", "DE,1000,50"], False),
    ],
)
def test_round_proportional_rows_all_count(read, rows, is_warned):
    summary = read(typed(*rows), *COLUMNS)
    assert summary.arms[0].items == sum(int(row.split(",")[1]) for row in rows)
    assert bool(summary.warnings) == is_warned


@pytest.mark.parametrize("column", ["country", "day"])
def test_the_warning_names_the_value_and_its_column(read, column):
    text = typed("1,1000,50", "All,2000,100", "2,1000,50", header=f"arm,{column},visitors,orders")
    summary = read(text + "\nAll,All,4000,200", *COLUMNS)
    assert [arm.items for arm in summary.arms] == [2000, 2000]
    assert f"'All' in column '{column}'. To keep them, give --where '{column}=*'" in summary.warnings[0]


def test_an_arm_that_has_only_its_subtotal_is_not_lost(read):
    with pytest.raises(InputError, match="--where 'country=All'"):
        read(typed("All,2011,101", "DE,1004,50", "FR,1007,51") + "\nC,All,1990,97", *COLUMNS)


def test_subtotals_of_rounded_means_over_several_days(read):
    rows = "DE,101,5.11,4", "All,304,5.20,4", "FR,203,5.24,4", "DE,97,5.31,4", "All,295,5.12,4", "FR,198,5.02,4"
    summary = read(typed(*rows, header="arm,country,n,mean,sd"), "arm", count="n", mean="mean", sd="sd")
    assert summary.arms[0].items == 599


def test_a_unit_counts_once_beside_its_subtotal(read):
    rows = [f"{arm},{arm}1,{row}" for arm in "AB" for row in ("DE,7,1", "All,12,3", "FR,5,2")]
    summary = read("\n".join(["arm,shop,country,visitors,orders", *rows]), *COLUMNS, id="shop")
    assert [arm.items for arm in summary.arms] == [12, 12]
