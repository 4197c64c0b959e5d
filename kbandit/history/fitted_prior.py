"""A prior for the next challenger, from past data."""

import math
from typing import Literal

import numpy as np

from ..data.summary import Summary, with_control_first
from ..errors import InputError
from ..notes import Note, Option
from ..study.file import Document
from ..words import rounded
from .study_from_data import check_arms

ONE_COMPARISON = (
    "This is a single comparison, so the sd is only the error of that one lift. It does not say how lifts vary from "
    "one challenger to the next; that takes many tests."
)


def fit_prior(summary: Summary, better: Literal["higher", "lower"] = "higher") -> Document:
    """A normal × inverse gamma prior for the next challenger, from past ones against the control, or the first arm.

    With one challenger, a pilot, it is that arm's own uncertainty. With more, it is their spread, by moments, but never
    narrower than one pilot's would be.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> summary = kbandit.summarize(SAMPLES / "days.csv", arm="page", outcome="orders", count="visitors")
    >>> prior = kbandit.fit_prior(summary)
    >>> prior["family"], round(prior["mean"], 4), round(prior["sd"], 4)
    ('normal', 0.0082, 0.0022)
    """
    if column := summary.tests_column:
        template = (
            "looks like many tests, told apart by column {column!r}; fit the lifts within each ({each}), or pool them "
            "on purpose ({pool})"
        )
        options = {"each": Option("test", column), "pool": Option.where(column, "*")}
        raise InputError(Note("many-tests", template, column=column, **options), source=summary.source)
    check_arms(summary)
    first, *rivals = with_control_first(summary).arms
    pooled, sign = summary.pooled_variance, 1 if better == "higher" else -1
    leads = sign * (np.array([arm.mean for arm in rivals]) - (first.mean or 0))
    variances, items = np.array([arm.variance or pooled for arm in rivals]), np.array([arm.items for arm in rivals])
    noise, several = float((variances / items).mean()), len(rivals) > 1
    between = float(leads.var(ddof=1)) - noise if several else 0
    sd = math.sqrt(max(between, noise) + (first.variance or pooled) / first.items)
    prior = {"family": "normal", "mean": rounded(leads.mean(), 4), "sd": rounded(sd, 4)}
    if summary.is_binary:
        return prior
    shape = float(items.mean() - 1) / 2
    if several and variances.var() > 0:
        shape = min(shape, 2 + variances.mean() ** 2 / variances.var(ddof=1))
    shape = max(shape, 3)
    return prior | {
        "family": "normal-inverse-gamma",
        "shape": rounded(shape, 4),
        "scale": rounded(variances.mean() * (shape - 1), 4),
    }


def prior_notes(summary: Summary) -> tuple[str, ...]:
    """What the user of `fit_prior` should know."""
    return (*summary.warnings, ONE_COMPARISON) if len(summary.arms) == 2 else summary.warnings
