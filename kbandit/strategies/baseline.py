"""What a one-armed rule risks by trusting the known arm's baseline."""

from ..evaluation.context import Evaluation
from ..generators import last
from ..notes import Note
from ..solvers.boundary_search import BoundarySearch
from ..solvers.crossing import RunningMean


def baseline_warnings(evaluation: Evaluation, one_armed_loss: float) -> tuple[str, ...]:
    """What trusting the baseline costs, against running both arms with as many batches."""
    study, units = evaluation.study, evaluation.units
    known = study.arms[0]
    if known.known_from is None:
        words = (
            "This takes the baseline of “{arm}” as exact. If it is an estimate, say how many past items it is known "
            "from: its error adds to the loss."
        )
        return (Note("exact-baseline", words, arm=known.name),)
    both = evaluation.distrusting
    search = BoundarySearch(both, RunningMean.of(both, True), evaluation.workers)
    listed = study.schedule.is_listed
    plans = search.with_sizes(both.sizes) if listed else search.with_free_sizes(len(both.sizes), evaluation.sizing)
    plan = last(plans)
    if plan.loss >= one_armed_loss:
        return ()
    words = (
        "Running both arms would be safer than trusting a baseline from {items:,} items: with “{arm}” not known, "
        "split-then-commit loses at most about {loss}."
    )
    loss = units.loss_text(plan.loss * units.scale)
    return (Note("weak-baseline", words, items=known.known_from, arm=known.name, loss=loss),)
