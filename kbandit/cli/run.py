"""The command that evaluates a study. Its docstring is its help."""

import argparse

from ..analysis.at_truth import operating_characteristics
from ..analysis.result import Result
from ..analysis.run import run_live
from ..presentation.display import Display
from ..presentation.endings import ending_table
from ..presentation.offers import offers
from ..presentation.tables import comparison as tables
from ..presentation.tables.guardrails import costs_table, costs_text
from ..presentation.tables.plan import plan_table
from ..study.file import load_study
from ..study.model import Study
from ..whatif.guardrail_costs import guardrail_costs
from ..workers import Workers
from .progress import with_bar
from .terminal import joined, paragraph, show, table


def run(options: argparse.Namespace) -> None:
    """Evaluate every strategy of a study."""
    result = evaluate(load_study(options.study), options.threads)
    show(options, result.to_json(), "" if options.json else result_text(result, options.threads))


def evaluate(study: Study, threads: int | None, notes: tuple[str, ...] = ()) -> Result:
    with Workers(threads) as workers:
        return with_bar(
            run_live(study, workers, notes, is_watched=False), lambda progress: (progress.fraction, progress.stage)
        )


def result_text(shown: Result, threads: int | None = None) -> str:
    """A result for the terminal. This also works out how the plan ends, what guardrails cost, and any offers."""
    display, lead = Display.of(shown), shown.lead
    parts = [paragraph(shown.study.title), paragraph(shown.answer), paragraph(shown.study.notes)]
    if lead.policy.boundary(shown.units):
        parts += [table(plan_table(lead.policy, shown.units)), paragraph(lead.brief_instructions)]
    else:
        parts.append(paragraph(f"{lead.name}: {lead.instructions}"))
    with Workers(threads) as workers:
        if shown.study.analysis.worst_case:
            parts.append(table(ending_table(shown, display, operating_characteristics(shown, lead.policy, workers))))
        if costs := guardrail_costs(shown.study, workers, shown):
            parts += [table(costs_table(shown, display, costs)), paragraph(costs_text(shown))]
        parts += [paragraph(each.in_terminal(shown.answer)) for each in offers(shown, display, workers)]
    parts += [table(each(shown, display)) for each in (tables.worst_cases, tables.distributions, tables.variance_uses)]
    if shown.study.analysis.differences or not shown.study.analysis.worst_case:
        parts.append(table(tables.curves(shown, display)))
    others = [each for each in shown.with_alternatives if shown.study.strategies and each.design is not lead.design]
    parts += [paragraph(f"{each.name}: {each.instructions}") for each in others]
    return joined(parts, shown.warnings)
