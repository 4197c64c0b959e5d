"""What each of a study's guardrails costs."""

from dataclasses import dataclass

from ..analysis.assess import assess
from ..evaluation.context import Evaluation
from ..generators import last
from ..strategies.split_then_commit import SplitThenCommit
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


def guardrail_costs(study: Study, workers: Workers) -> tuple[GuardrailCost, ...]:
    """A cost for each guardrail that is set. Each takes a plan of its own."""
    rails, unset = study.guardrails, Guardrails()
    keys = rails.given
    if not (keys and (strategy := SplitThenCommit.suggested(study))):
        return ()

    def loss(guardrails: Guardrails) -> float:
        analysis = study.analysis.model_copy(update={"worst_case": True})
        changed = study.model_copy(update={"guardrails": guardrails, "analysis": analysis, "plan": None})
        return last(assess(strategy, Evaluation(changed, workers, brief=True))).result.loss_by(study.experiment.goal)

    kept, *others = workers.map(loss, [rails, *(rails.model_copy(update={key: getattr(unset, key)}) for key in keys)])
    return tuple(GuardrailCost(key, max(kept - each, 0.0), each) for key, each in zip(keys, others, strict=True))
