"""A study from past data."""

import zlib
from dataclasses import dataclass
from typing import Literal

from ..errors import InputError
from ..study import limits
from ..study.file import Document, parse_study
from ..study.model import Study
from ..words import counted, figure, listed
from .control import with_control_first
from .summary import Summary


@dataclass(frozen=True)
class Plan:
    """A study, and what its maker should know about the data."""

    study: Study
    notes: tuple[str, ...]


def plan(
    summary: Summary, items: int, batches: int, better: Literal["higher", "lower"] = "higher", independent: bool = False
) -> Plan:
    """A study with the summary's arms, their variances and their pooled mean as the baseline.

    Rows of counts that vary far more than a binomial would raise the variance to match, unless the items are
    `independent`: assigned one by one, with only the rows' levels differing.
    """
    document, notes = outline(summary, independent)
    document["experiment"] |= {"items": items, "batches": batches, "better": better}
    return Plan(parse_study(document), notes)


def check_arms(summary: Summary) -> None:
    """Raise an InputError unless the summary is of one experiment, with enough data in each arm."""
    arms = summary.arms
    if summary.mixture:
        raise InputError(summary.mixture, source=summary.source)
    if not 2 <= len(arms) <= limits.ARMS:
        found = f"{counted(len(arms), 'arm')} ({listed([repr(arm.name) for arm in arms], 4)})"
        raise InputError(
            f"has {found}, but a plan needs 2 to {limits.ARMS}; check the arm column", source=summary.source
        )
    if thin := [repr(arm.name) for arm in arms if arm.variance is None]:
        raise InputError(f"not enough data for {listed(thin)}: an arm needs at least 2 items", source=summary.source)
    if not any(arm.variance for arm in arms):
        raise InputError("not enough data: the outcome never varies, so its spread is unknown", source=summary.source)


def outline(summary: Summary, independent: bool = False) -> tuple[Document, tuple[str, ...]]:
    """All of a study that the data decide, and warnings about them."""
    check_arms(summary)
    summary = with_control_first(summary)
    arms, notes, pooled = summary.arms, list(summary.notes), summary.pooled_variance
    baseline = sum(arm.items * (arm.mean or 0) for arm in arms) / sum(arm.items for arm in arms)
    experiment: Document = {"outcome": "binary", "baseline": baseline}
    described: list[Document] = [{"name": arm.name[: limits.NAME_LENGTH]} for arm in arms]
    inflation = summary.dispersion if summary.dispersion and summary.is_clustered and not independent else 1
    if inflation > 1 or not summary.is_binary:
        unit = "successes" if summary.is_binary else f"units of {summary.outcome}"
        experiment |= {"outcome": "continuous", "unit": unit[: limits.NAME_LENGTH]}
        for entry, arm in zip(described, arms, strict=True):
            entry["variance"] = inflation * (arm.variance or pooled)
        if flat := [repr(arm.name) for arm in arms if not arm.variance]:
            notes.append(f"The outcome never varied in {listed(flat)}, so the pooled variance is used there.")
    if inflation > 1:
        notes.append(
            f"The rows vary {figure(inflation, 2)} times as much as independent items would, so the plan uses that "
            "larger variance. That suits randomising whole rows; for single items, plan them as independent."
        )
    # The seed follows from the data: the same file gives the same plan, yet no two users share their coin tosses.
    seed = zlib.crc32(repr([(arm.items, f"{arm.mean:.9g}") for arm in arms]).encode())
    title = f"{summary.outcome} by arm"[: limits.NAME_LENGTH]
    return {"title": title, "experiment": experiment, "arms": described, "analysis": {"seed": seed}}, tuple(notes)
