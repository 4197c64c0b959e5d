"""What each of a study's guardrails costs."""

from dataclasses import dataclass

from ..analysis.protection import plan_under
from ..analysis.result import Result
from ..evaluation.context import Evaluation
from ..study.guardrails import Guardrails
from ..study.model import Study
from ..workers import Workers


@dataclass(frozen=True)
class GuardrailCost:
    """What a guardrail adds to split-then-commit's loss under the study's goal, with the other guardrails kept."""

    guardrail: str
    """The guardrail's key: least_days, control_share or harm."""
    cost: float
    loss_without: float


def guardrail_costs(study: Study, workers: Workers, result: Result | None = None) -> tuple[GuardrailCost, ...]:
    """A cost for each guardrail that is set. Each takes a plan of its own, and the study's `result` saves one more.

    >>> import kbandit
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> study = kbandit.parse_study(
    ...     {"experiment": {"items": 10_000, "batches": 2}, "guardrails": {"control_share": 0.1}, "arms": arms}
    ... )
    >>> with kbandit.Workers() as workers:
    ...     [(each.guardrail, round(each.cost, -1)) for each in kbandit.guardrail_costs(study, workers)]
    [('control_share', 60.0)]
    """
    rails, unset = study.guardrails, Guardrails()
    if not (keys := rails.given):
        return ()

    def loss(guardrails: Guardrails) -> float | None:
        held = result.strategies if result and result.is_final and guardrails is rails else ()
        plan = plan_under(Evaluation(study, workers), guardrails, held=held)
        return plan.loss_by(study.experiment.goal) if plan else None

    kept, *others = workers.map(loss, [rails, *(rails.model_copy(update={key: getattr(unset, key)}) for key in keys)])
    return tuple(
        GuardrailCost(key, max(kept - each, 0.0), each)
        for key, each in zip(keys, others, strict=True)
        if kept is not None and each is not None
    )
