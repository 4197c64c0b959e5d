"""Studies in standard units times 1,000."""

from typing import Any

from kbandit import Workers, parse_study
from kbandit.evaluation.context import Evaluation
from kbandit.strategies import strategies_of
from kbandit.strategies.design import Design
from kbandit.study.file import Document


def document(variances: list[Any], strategies: list[Document], largest_gap: float = 10, **experiment: Any) -> Document:
    """A variance of 0 makes the arm known."""
    arms = [
        {"name": str(arm)} | ({"variance": each} if each else {"known": True}) for arm, each in enumerate(variances)
    ]
    usual = {"items": 10**6, "batches": 50, "largest_difference": largest_gap / 1000, "stable": True}
    return {"experiment": usual | experiment, "arms": arms, "strategies": strategies}


def design(described: Document) -> Design:
    """The rule and its certificate, without the curves that a whole run adds."""
    study = parse_study(described)
    with Workers() as workers:
        return strategies_of(study)[0].design(Evaluation(study, workers))
