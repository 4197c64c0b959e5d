"""One strategy from its settings to its result: make the rule, then evaluate it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..evaluation import method
from ..evaluation.context import Evaluation
from ..evaluation.evaluate import evaluate
from ..evaluation.figures import Figures
from ..generators import last
from ..policies.base import Policy
from ..strategies.base import Strategy
from ..strategies.design import Design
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


def assess(strategy: Strategy, evaluation: Evaluation, stored: Policy | None = None) -> Iterator[Draft]:
    """The first draft comes within milliseconds.

    A `stored` rule takes the place of the one that the search finds. The search still runs, for its certificate.
    """
    result = None
    for count, design in enumerate(strategy.designs(evaluation)):
        name = strategy.title(evaluation.study, design.coin_free is not None and stored is not None)
        design = replace(design.coin_free or design, policy=stored) if stored else design
        if evaluation.is_watched or not (result or evaluation.brief):
            known = design.game.regret if design.game and not stored else None
            figures = method.sketch(evaluation, design.policy, min(1 + 2 * count, 8), known)
            result = _result(strategy, evaluation, design, figures, name)
        if result:
            yield Draft(result, _DESIGN_SHARE * design.fraction, design.stage)
    relative = design.certificate.criterion == "relative"
    with_drift = evaluation.with_drift
    for figures, fraction in evaluate(evaluation, design.policy, relative, with_drift and not design.coin_free):
        if evaluation.is_watched or fraction == 1 or not result:
            result = _result(strategy, evaluation, design, figures, name)
        yield Draft(result, _DESIGN_SHARE + (1 - _DESIGN_SHARE) * fraction, "Measuring")
    if result and (plain := design.coin_free):
        figures, _ = last(evaluate(evaluation, plain.policy, relative, with_drift))
        other = _result(strategy, evaluation, plain, figures, strategy.title(evaluation.study, without_coin=True))
        yield Draft(replace(result, coin_free=other), 1, "Measuring")


def _result(strategy: Strategy, evaluation: Evaluation, design: Design, figures: Figures, name: str) -> StrategyResult:
    rule, certificate, warnings = strategy.rule_of(design.policy, evaluation.units), design.certificate, design.warnings
    worst, scope = figures.worst.regret if figures.worst else None, certificate.scope
    if worst and figures.method == "exact" and not (scope and scope.shortfall) and (gap := certificate.gap(worst)):
        warnings += (f"The minimax search stopped with its bounds {percent(gap, 2)} apart.",)
    design = replace(design, certificate=certificate.beside(worst))
    published = strategy.published and strategy.published * evaluation.units.own_scale
    breaks = _breaks(evaluation.study, design.policy, figures)
    return StrategyResult(name, strategy, design, rule, figures, warnings, published, breaks=breaks)


def _breaks(study: Study, policy: Policy, figures: Figures) -> tuple[str, ...]:
    rails, harm, found = study.guardrails, figures.harm, []
    if policy.least_first_share < rails.control_share - 1e-9:
        found.append(f"It does not keep {percent(rails.control_share)} on “{study.arms[0].name}”.")
    if harm and harm.value - _BEYOND_DOUBT * harm.error > rails.harm_chance:
        chances = f"{percent(harm.value, 2)}, where {percent(rails.harm_chance)} is allowed"
        found.append(f"It lets a harmful arm win with chance {chances}.")
    return tuple(found)
