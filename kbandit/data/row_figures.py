"""The three kinds of row (one outcome, successes among items, or a summary) in one form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from .table import Table


@dataclass(frozen=True)
class RowFigures:
    items: Floats
    means: Floats
    scatters: Floats
    """Sums of squares about the means."""
    is_binary: bool


def row_figures(table: Table, rows: NDArray[np.int64], columns: Floats) -> RowFigures:
    """`columns` are the outcome; or the successes and items; or the items, mean and variance."""
    if len(columns) == 1:
        return RowFigures(np.ones(len(rows)), columns[0], np.zeros(len(rows)), bool(np.isin(columns, (0, 1)).all()))
    return _from_counts(table, rows, *columns) if len(columns) == 2 else _from_moments(table, rows, *columns)


def _from_counts(table: Table, rows: NDArray[np.int64], successes: Floats, items: Floats) -> RowFigures:
    if (faulty := (successes < 0) | (successes > items) | (successes % 1 != 0) | (items % 1 != 0)).any():
        at = faulty.argmax()
        reason = f"{successes[at]:g} successes among {items[at]:g} items cannot be; check the outcome and count columns"
        raise table.fault(rows[at], reason)
    rates = successes / np.maximum(items, 1)
    return RowFigures(items, rates, successes * (1 - rates), True)


def _from_moments(table: Table, rows: NDArray[np.int64], items: Floats, means: Floats, variances: Floats) -> RowFigures:
    if (faulty := (items < 0) | (items % 1 != 0) | (variances < 0)).any():
        at = faulty.argmax()
        reason = f"{items[at]:g} items with a variance of {variances[at]:g} cannot be; check the columns"
        raise table.fault(rows[at], reason)
    # A rate's variance gives itself away, whichever divisor was used.
    as_rates = means * (1 - means) * items
    matches = np.isclose(variances * [items, items - 1], as_rates, rtol=1e-6, atol=0).any(axis=0)
    is_rate = matches & (means >= 0) & (means <= 1)
    scatters = np.where(is_rate, as_rates, variances * np.maximum(items - 1, 0))
    return RowFigures(items, means, scatters, bool(is_rate.all()))
