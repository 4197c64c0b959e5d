"""Whether a test is long enough to settle each guard."""

import math

from ..notes import Note
from ..solvers.inference import interval_edge
from ..solvers.probits import probit
from ..study.model import Study
from ..words import counted, rounded

_POWER = 0.8  # the chance that a harmless arm's guard comes out as kept


def guard_length_notes(study: Study) -> list[Note]:
    """For each guard with a variance from past data, under an even split."""
    edge, notes = interval_edge(max(len(study.sizes) - 1, 1)) + probit(_POWER), []
    for metric in study.metrics:
        if metric.tolerance is None or metric.variance is None:
            continue
        items = 2 * len(study.arms) * metric.variance * (edge / metric.tolerance) ** 2 if metric.tolerance else math.inf
        if items > 1e15:
            text = "The guard on “{name}” tolerates nothing, so only an arm that is clearly better can keep it."
            notes.append(Note("guard-too-short", text, name=metric.name))
            continue
        length = study.experiment.noun.counted(math.ceil(rounded(items, 2)))
        if study.calendar:
            length = f"{counted(math.ceil(items / study.items * study.calendar.days), 'day')} of results"
        text = "Showing that a harmless arm keeps the guard on “{name}” takes about {length}, four times in five. " + (
            "The test is too short for that, so expect it to stay unclear."
            if items > study.items
            else "The test is long enough, but a decision before then may leave it unclear."
        )
        notes.append(
            Note("guard-too-short" if items > study.items else "guard-length", text, name=metric.name, length=length)
        )
    return notes
