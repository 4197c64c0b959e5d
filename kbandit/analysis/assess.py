"""One strategy from its settings to its result: make the rule, then evaluate it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

from ..evaluation import method
from ..evaluation.context import Evaluation
from ..evaluation.evaluate import evaluate
from ..evaluation.figures import Figures
from ..generators import last
from ..notes import Note
from ..policies.base import Policy
from ..recent import Recent
from ..strategies.base import Strategy
from ..strategies.design import Design
from ..study import limits
from ..study.model import Study
from ..words import percent
from .strategy_result import StrategyResult

_DESIGN_SHARE = 0.5  # of the progress bar
_BEYOND_DOUBT = 2  # standard errors; a rule that is made for the guardrail leaves more room than that


@dataclass(frozen=True)
class Draft:
    """A strategy's result so far. The last draft is final."""

    result: StrategyResult
    fraction: float
    stage: str


class Solved:
    """The latest rules and results. A change that one of them does not depend on leaves it standing.

    A nearby study's rule is never a start for the search, as a plan would then depend on what was tried before it.
    """

    def __init__(self, most: int = 2 * limits.STRATEGIES) -> None:
        self.designs: Recent[Design] = Recent(most)
        self.results: Recent[StrategyResult] = Recent(most)


def assess(
    strategy: Strategy,
    evaluation: Evaluation,
    stored: Policy | None = None,
    solved: Solved | None = None,
    kept: Design | None = None,
) -> Iterator[Draft]:
    """Ever better drafts of the strategy's result, the first within milliseconds.

    A `stored` rule takes the place of the one that the search finds. The search still runs, for its certificate.
    It does not if what it would find was `kept`.
    """
    solved, study = solved or Solved(), evaluation.study
    made_for = study.rule_inputs, strategy.model_dump_json(), evaluation.is_rough
    measured_by = made_for, study.analysis.true_variance_ratio, evaluation.effort, evaluation.brief, stored is None
    if result := solved.results.get(measured_by):
        yield Draft(result, 1, "Measuring")
        return
    kept = kept or solved.designs.get(made_for)
    for count, found in enumerate([kept] if kept else strategy.designs(evaluation)):
        name = strategy.title(study, found.coin_free is not None and stored is not None)
        design = replace(found.coin_free or found, policy=stored) if stored else found
        if evaluation.is_watched or (evaluation.is_sketched and not (result or evaluation.brief)):
            known = design.game.regret if design.game and not stored else None
            figures = method.sketch(evaluation, design.policy, min(1 + 2 * count, 8), known)
            result = _result(strategy, evaluation, design, figures, name)
        if result:
            yield Draft(result, _DESIGN_SHARE * design.fraction, design.stage)
    solved.designs.put(made_for, found)
    relative = design.certificate.criterion == "relative"
    with_drift = evaluation.with_drift
    for figures, fraction in evaluate(evaluation, design.policy, relative, with_drift and not design.coin_free):
        if evaluation.is_watched or fraction == 1 or (evaluation.is_sketched and not result):
            result = _result(strategy, evaluation, design, figures, name)
        if result:
            yield Draft(result, _DESIGN_SHARE + (1 - _DESIGN_SHARE) * fraction, "Measuring")
    if result and (plain := design.coin_free):
        figures, _ = last(evaluate(evaluation, plain.policy, relative, with_drift))
        other = _result(strategy, evaluation, plain, figures, strategy.title(study, without_coin=True))
        yield Draft(result := replace(result, coin_free=other), 1, "Measuring")
    assert result
    solved.results.put(measured_by, result)


def _result(strategy: Strategy, evaluation: Evaluation, design: Design, figures: Figures, name: str) -> StrategyResult:
    rule, certificate, warnings = strategy.rule_of(design.policy, evaluation.units), design.certificate, design.warnings
    worst, scope = figures.worst.regret if figures.worst else None, certificate.scope
    if worst and figures.method == "exact" and not (scope and scope.shortfall) and (gap := certificate.gap(worst)):
        warnings += (
            Note("search-gap", "The minimax search stopped with its bounds {gap} apart.", gap=percent(gap, 2)),
        )
    design = replace(design, certificate=certificate.beside(worst, evaluation.units))
    parts = vars(rule) | vars(figures) | vars(design.certificate)
    return StrategyResult(
        **{field.name: parts[field.name] for field in fields(StrategyResult) if field.name in parts},
        name=name,
        kind=strategy.kind,
        drift_proof=design.policy.traits.is_drift_proof,
        harm_chance=figures.harm.value if figures.harm else None,
        false_win_chance=figures.false_win.value if figures.false_win else None,
        false_win_error=figures.false_win.error if figures.false_win else None,
        published=strategy.published and strategy.published * evaluation.units.own_scale,
        warnings=warnings,
        breaks=_breaks(evaluation.study, design.policy, figures),
        settings=strategy,
        design=design,
    )


def _breaks(study: Study, policy: Policy, figures: Figures) -> tuple[str, ...]:
    rails, harm, found = study.guardrails, figures.harm, []
    if policy.traits.least_first_share < rails.control_share - 1e-9:
        words = "It does not keep {share} on “{arm}”."
        found.append(Note("breaks-holdback", words, share=percent(rails.control_share), arm=study.arms[0].name))
    if harm and harm.value - _BEYOND_DOUBT * harm.error > rails.harm_chance:
        words = "It lets a harmful arm win with chance {chance}, where {allowed} is allowed."
        found.append(Note("breaks-harm", words, chance=percent(harm.value, 2), allowed=percent(rails.harm_chance)))
    return tuple(found)
