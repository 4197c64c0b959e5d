"""Edits that change a study's shape. Each alters the document it is given."""

from itertools import count

from ..words import rounded
from .file import Document

_PER_ARM_KEYS = ("a", "assumed_variances")


def _per_arm_lists(document: Document) -> list[list[float]]:
    found = (strategy.get(key) for strategy in document.get("strategies", []) for key in _PER_ARM_KEYS)
    return [values for values in found if isinstance(values, list) and len(values) == len(document["arms"])]


def unused_name(stem: str, tables: list[Document], first: int = 1) -> str:
    taken = [table.get("name") for table in tables]
    return next(name for number in count(first) if (name := f"{stem} {number}") not in taken)


def add_arm(document: Document) -> None:
    arms = document["arms"]
    for values in _per_arm_lists(document):
        values.append(values[-1])
    arms.append({**arms[-1], "name": unused_name("arm", arms, len(arms) + 1)})


def remove_arm(document: Document, index: int) -> None:
    for values in _per_arm_lists(document):
        del values[index]
    del document["arms"][index]


def set_outcome(document: Document, outcome: str) -> None:
    """Fills in what the new kind of outcome needs, so that the study stays valid."""
    experiment = document["experiment"]
    experiment["outcome"] = outcome
    baseline = experiment.get("baseline")
    rate = baseline if isinstance(baseline, float) and 0 < baseline < 1 else None
    if outcome == "binary" and rate is None:
        experiment["baseline"] = 0.05
        experiment.pop("largest_difference", None)
    for arm in document["arms"]:
        if outcome == "binary":
            arm.pop("variance", None)
        else:
            arm.setdefault("variance", rounded(rate * (1 - rate), 6) if rate else 1.0)
