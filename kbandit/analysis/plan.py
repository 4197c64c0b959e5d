"""A study from past data."""

import zlib
from dataclasses import dataclass
from typing import Literal

from ..data.summary import Summary
from ..errors import InputError
from ..study import limits
from ..study.file import Document, parse_study
from ..study.model import Study
from ..words import counted, figure, listed

_NOTABLE_DISPERSION = 2.0


@dataclass(frozen=True)
class Plan:
    study: Study
    notes: tuple[str, ...]


def plan(summary: Summary, items: int, batches: int, better: Literal["higher", "lower"] = "higher") -> Plan:
    """A study with the summary's arms, their variances and their pooled mean as the baseline."""
    document, notes = outline(summary)
    document["experiment"] |= {"items": items, "batches": batches, "better": better}
    return Plan(parse_study(document), notes)


def outline(summary: Summary) -> tuple[Document, tuple[str, ...]]:
    """All of a study that the data decide, and warnings about them."""
    arms, notes = summary.arms, []
    if not 2 <= len(arms) <= limits.ARMS:
        found = f"{counted(len(arms), 'arm')} ({listed([repr(arm.name) for arm in arms], 4)})"
        raise InputError(
            f"has {found}, but a plan needs 2 to {limits.ARMS}; check the arm column", source=summary.source
        )
    if thin := [repr(arm.name) for arm in arms if arm.variance is None]:
        raise InputError(f"not enough data for {listed(thin)}: an arm needs at least 2 items", source=summary.source)
    total = sum(arm.items for arm in arms)
    baseline = sum(arm.items * (arm.mean or 0) for arm in arms) / total
    pooled = sum((arm.items - 1) * (arm.variance or 0) for arm in arms) / (total - len(arms))
    if baseline in (0, 1) if summary.is_binary else pooled == 0:
        raise InputError("not enough data: the outcome never varies, so its spread is unknown", source=summary.source)

    experiment: Document = {"outcome": "binary" if summary.is_binary else "continuous", "baseline": baseline}
    described: list[Document] = [{"name": arm.name[: limits.NAME_LENGTH]} for arm in arms]
    if not summary.is_binary:
        experiment["unit"] = f"units of {summary.outcome}"[: limits.NAME_LENGTH]
        for entry, arm in zip(described, arms, strict=True):
            entry["variance"] = arm.variance or pooled
        if flat := [repr(arm.name) for arm in arms if not arm.variance]:
            notes.append(f"The outcome never varied in {listed(flat)}, so the pooled variance is used there.")
    if summary.skipped_rows:
        notes.append(f"{counted(summary.skipped_rows, 'row')} with no arm or no outcome had to be skipped.")
    if summary.dispersion and summary.dispersion > _NOTABLE_DISPERSION:
        notes.append(
            f"The rows vary {figure(summary.dispersion, 2)} times as much as independent items would. This plan holds "
            "if single items are assigned at random, and understates the loss if whole rows are."
        )
    # The seed follows from the data: the same file gives the same plan, yet no two users share their coin tosses.
    seed = zlib.crc32(repr([(arm.items, f"{arm.mean:.9g}") for arm in arms]).encode())
    document = {
        "title": f"{summary.outcome} by arm"[: limits.NAME_LENGTH],
        "experiment": experiment,
        "arms": described,
        "analysis": {"seed": seed},
    }
    return document, tuple(notes)
