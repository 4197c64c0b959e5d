"""The metrics' arithmetic in plain NumPy, as a reference, and files to read."""

import csv
from pathlib import Path

import duckdb
import numpy as np
import pytest

from kbandit import load_study
from tests.helpers import START


def reduced(arms, y, n=None, x=None):
    """One number for each unit. NaN in `x` is a missing value."""
    arms, values = np.array(arms), np.array(y, float)
    for own in (arms == arm for arm in set(arms) if n is not None):
        sizes = np.array(n, float)[own]
        ratio = values[own].sum() / sizes.sum()
        values[own] = ratio + (values[own] - ratio * sizes) / sizes.mean()
    if x is not None:
        centred = np.nan_to_num(np.array(x, float) - np.nanmean(x))
        values -= centred * (centred @ values) / (centred @ centred)
    return values


def assert_summary(summary, arms, values):
    assert {arm.name for arm in summary.arms} == set(arms)
    for arm in summary.arms:
        own = np.array(values)[np.array(arms) == arm.name]
        assert (arm.items, arm.mean, arm.variance) == pytest.approx((len(own), own.mean(), own.var(ddof=1)), rel=1e-9)


def packed(units):
    """The totals of [unit, column], and then their cross-products."""
    columns = np.array(units, float).reshape(len(units), -1)
    centred = columns - columns.mean(axis=0)
    return pytest.approx([*columns.sum(axis=0), *(centred.T @ centred)[np.triu_indices(columns.shape[1])]], abs=1e-6)


def saved_rows(study="shop.toml"):
    """By the day's number and the arm."""
    return {((row.day - START).days, row.arm): row for row in load_study(study).log}


def save(name, header, rows):
    """As CSV, or as Parquet if the name says so. NaN is an empty cell."""
    text = Path(name).with_suffix(".csv")
    text.parent.mkdir(parents=True, exist_ok=True)
    with text.open("w", newline="") as file:
        csv.writer(file).writerows(
            [header.split(","), *([cell if cell == cell else "" for cell in row] for row in rows)]
        )
    if text != Path(name):
        duckdb.connect().read_csv(str(text)).write_parquet(str(name))
        text.unlink()
    return str(name)
