"""What each guardrail costs, as a table."""

from collections.abc import Sequence

from ...analysis.result import Result
from ...whatif.guardrail_costs import GuardrailCost
from ...words import counted, percent
from ..display import Display
from .text_table import TextTable

_ERROR = 0.01  # of the loss, as two plans are each tuned and measured afresh


def costs_table(result: Result, display: Display, costs: Sequence[GuardrailCost]) -> TextTable:
    """A row for each guardrail that is set."""
    rails, first = result.study.guardrails, result.units.arms[0]
    worse = f"{display.difference_text(rails.harm)} worse" if rails.harm else "no better"
    names = {
        "least_days": f"No change for {counted(rails.least_days, 'day')}",
        "control_share": f"{first} keeps {percent(rails.control_share)}",
        "harm": f"An arm that is {worse} wins at most {percent(rails.harm_chance)} of the time",
    }

    def row(found: GuardrailCost) -> dict[str, str]:
        error = _ERROR * (found.loss_without + found.cost)
        is_felt = found.cost > error
        return {
            "Guardrail": names[found.guardrail],
            f"Costs ({display.loss_unit})": display.loss_figure(found.cost, error) if is_felt else "next to nothing",
            "Loss without it": display.loss_figure(found.loss_without, error),
        }

    return TextTable.of(list(map(row, costs)), "Guardrail")


def costs_text(result: Result) -> str:
    """How the costs are counted."""
    loss = "average" if result.study.experiment.goal == "average" else "worst expected"
    return (
        f"Each cost is what split-then-commit's {loss} loss over {result.units.horizon_text} would fall by without "
        "that guardrail, if the others were kept."
    )
