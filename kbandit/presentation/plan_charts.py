"""Charts of a plan: its boundary, and its chances of stopping."""

import numpy as np

from ..analysis.strategy_result import StrategyResult
from ..arrays import Floats
from ..study.units import Units
from ..words import percent
from .chart import Chart, Line, LineStyle, batch_chart

_MOST_DOTS = 30  # more would merge into a thick line


def boundary_chart(strategy: StrategyResult, units: Units) -> Chart:
    """For rules without a boundary, the batch sizes."""
    sizes, boundary = np.array(strategy.batch_sizes, float), strategy.policy.boundary(units)
    batches, x_range = np.arange(1.0, len(sizes) + 1), (0.5, len(sizes) + 0.5)
    if boundary is None:
        bars, y_range = Line(batches, sizes, "", strategy.colour, "bars"), (0, 1.1 * sizes.max())
        return Chart("Batch sizes", "Batch", "Items", (bars,), x_range=x_range, y_range=y_range, whole_x=True)
    style: LineStyle = "linked" if len(sizes) <= _MOST_DOTS else "solid"
    lines = [Line(np.array(x_range), np.full(2, boundary.neutral), "No difference", style="dotted")]
    for offset, (name, heights) in enumerate(boundary.lines.items()):
        looked = np.isfinite(heights)
        lines.append(Line(batches[:-1][looked], heights[looked], name, strategy.colour + offset, style))
    return batch_chart(boundary.title, boundary.label, lines, x_range)


def stopping_chart(strategy: StrategyResult, chances: Floats, wrong: float) -> Chart:
    """`chances` are of an arm first being dropped after each number of batches."""
    bars = Line(np.arange(len(chances), dtype=float), 100 * chances, "", strategy.colour, "bars")
    title = f"Ends on a worse arm: {percent(round(wrong, 3))}"
    x_range, y_range = (0.4 - bool(chances[0]), len(chances) - 0.4), (0, 110 * chances.max() or 1)
    return batch_chart(title, "Chance of dropping an arm (%)", [bars], x_range, y_range)
