"""The one form in which outcomes are added up, whether they come from a file's rows, running totals or a log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats


@dataclass(frozen=True, eq=False)
class Moments:
    """The count, means and cross-products of some items' columns, or an array of those. They add and subtract.

    The sums are about an origin near the means, so values with many equal leading digits keep their variance.

    >>> both = Moments.of(2, 1.0, 2.0) + Moments.of(2, 3.0, 2.0)
    >>> float(both.mean), float(both.squares)
    (2.0, 8.0)
    """

    count: Floats
    origin: Floats
    """[…, column]"""
    sums: Floats
    """[…, column]"""
    products: Floats
    """[…, column, column] NaN where the spread was not given."""

    @classmethod
    def of(cls, count: ArrayLike, mean: ArrayLike, squares: ArrayLike) -> "Moments":
        """Of a single column. `squares` is the sum of squares about the mean.

        Late outcomes can come in a period without items. `mean` is then their total, and `squares` is about 0.
        """
        count, mean, squares = (np.asarray(each, float) for each in (count, mean, squares))
        origin = np.where(count == 0, 0, mean)
        return cls(count, origin[..., None], (mean - origin)[..., None], squares[..., None, None])

    @classmethod
    def unpacked(cls, count: ArrayLike, figures: ArrayLike, width: int) -> "Moments":
        """From […, figure] as `packed` gives them. Without the cross-products, the spread is unknown."""
        count, figures = np.asarray(count, float), np.asarray(figures, float)
        totals, products = figures[..., :width], np.full((*count.shape, width, width), np.nan)
        if figures.shape[-1] > width:
            rows, columns = np.triu_indices(width)
            products[..., rows, columns] = products[..., columns, rows] = figures[..., width:]
        means = totals / np.where(count, count, np.inf)[..., None]
        return cls(count, means, np.where(count[..., None] == 0, totals, 0), products)

    def packed(self) -> Floats:
        """[…, figure] each column's total, and then the upper triangle of the cross-products, row by row."""
        rows, columns = np.triu_indices(self.sums.shape[-1])
        return np.concatenate(
            [self.count[..., None] * self.origin + self.sums, self.cross_products[..., rows, columns]], -1
        )

    def mapped(self, weights: Floats, constants: Floats) -> "Moments":
        """Of new columns, each a constant plus a weighted sum of the old. `weights` are […, old, new]."""
        origin, sums = ((each[..., None, :] @ weights)[..., 0, :] for each in (self.origin, self.sums))
        return Moments(self.count, origin + constants, sums, weights.swapaxes(-1, -2) @ self.products @ weights)

    @classmethod
    def stack(cls, parts: Sequence["Moments"]) -> "Moments":
        """Along a new first axis."""
        return cls(*map(np.array, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, index: Any) -> "Moments":
        return Moments(self.count[index], self.origin[index], self.sums[index], self.products[index])

    def __add__(self, other: "Moments") -> "Moments":
        return Moments.stack([self, other]).sum()

    def __sub__(self, other: "Moments") -> "Moments":
        return self + Moments(-other.count, other.origin, -other.sums, -other.products)

    def where(self, is_kept: ArrayLike) -> "Moments":
        """With no items in the entries that are not kept."""
        kept = np.asarray(is_kept, bool)
        sums, products = np.where(kept[..., None], self.sums, 0), np.where(kept[..., None, None], self.products, 0)
        return Moments(np.where(kept, self.count, 0), self.origin, sums, products)

    def sum(self) -> "Moments":
        """Over the first axis."""
        if len(self.count) == 1:
            return self[0]
        if not len(self.count):
            return Moments(*(each.sum(axis=0) for each in vars(self).values()))
        counts, count = self.count[..., None], self.count.sum(axis=0)
        largest = self.count.argmax(axis=0)
        near = self.origin[(largest, *np.indices(largest.shape, sparse=True))]
        mean = near + (counts * (self.origin - near) + self.sums).sum(axis=0) / np.maximum(count, 1)[..., None]
        origin = np.where(count[..., None] == 0, 0, mean)
        steps = self.origin - origin
        sums = self.sums + counts * steps
        products = self.products + _outer(sums, steps) + _outer(steps, self.sums)
        return Moments(count, origin, sums.sum(axis=0), products.sum(axis=0))

    @property
    def means(self) -> Floats:
        """[…, column]"""
        return self.origin + self.sums / np.maximum(self.count, 1)[..., None]

    @property
    def cross_products(self) -> Floats:
        """[…, column, column] about the means; without items, about the origin."""
        return self.products - _outer(self.sums, self.sums) / np.where(self.count, self.count, np.inf)[..., None, None]

    @property
    def mean(self) -> Floats:
        """Of the first column, which is the outcome."""
        return self.means[..., 0]

    @property
    def total(self) -> Floats:
        """Of the outcome."""
        return self.count * self.origin[..., 0] + self.sums[..., 0]

    @property
    def squares(self) -> Floats:
        """The outcome's sum of squares about its mean."""
        return self.cross_products[..., 0, 0]


def _outer(left: Floats, right: Floats) -> Floats:
    return left[..., :, None] * right[..., None, :]
