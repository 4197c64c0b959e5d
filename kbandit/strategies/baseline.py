"""What a one-armed rule risks by trusting the known arm's baseline."""

from ..evaluation.context import Evaluation
from ..generators import last
from ..solvers.boundary_search import BoundarySearch
from ..solvers.crossing import RunningMean


def baseline_warnings(evaluation: Evaluation, one_armed_loss: float) -> tuple[str, ...]:
    """What trusting the baseline costs, against running both arms with as many batches."""
    study, units = evaluation.study, evaluation.units
    known = study.arms[0]
    if known.known_from is None:
        return (
            f"This takes the baseline of “{known.name}” as exact. If it is an estimate, say how many past items it is "
            "known from: its error adds to the loss.",
        )
    both = evaluation.distrusting
    search = BoundarySearch(both, RunningMean.of(both, True), evaluation.workers)
    listed = study.schedule.is_listed
    plans = search.with_sizes(both.sizes) if listed else search.with_free_sizes(len(both.sizes), evaluation.sizing)
    plan = last(plans)
    if plan.loss >= one_armed_loss:
        return ()
    return (
        f"Running both arms would be safer than trusting a baseline from {known.known_from:,} items: with "
        f"“{known.name}” not known, split-then-commit loses at most about {units.loss_text(plan.loss * units.scale)}.",
    )
