"""Adding the best of all plans to a study's comparison."""

from ...strategies import strategies_of
from ...study.file import strategy_document
from .draft import StudyDraft

_BEST_PLAN = {"kind": "minimax", "schedule": "optimal"}


def lacks_best_plan(draft: StudyDraft) -> bool:
    """Whether the best of all plans suits the study, and is not yet among its strategies."""
    study = draft.study
    if not study or len(study.unknown_arms) != 2 or len(study.arms) != 2:
        return False
    listed = [strategy_document(each) for each in strategies_of(study)]
    is_there = any(_BEST_PLAN.items() <= each.items() for each in listed)
    return not is_there and draft.allows(("strategies",), [*listed, _BEST_PLAN])


def add_best_plan(draft: StudyDraft) -> None:
    """Add the best of all plans to the strategies that are compared now."""
    listed = map(strategy_document, strategies_of(draft.last_valid))
    draft.set(("strategies",), [*listed, dict(_BEST_PLAN)], reshape=True)
