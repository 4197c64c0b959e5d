"""A chart as plain data, so that the window and the report draw the same thing and neither computes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...arrays import Floats

LineStyle = Literal["solid", "dashed", "dotted", "points", "linked", "bars"]

INK = -1
"""The colour of text. Other colours are places in the palette; a strategy's follows from its kind."""

_MOST_DOTS = 40  # more would merge into a thick line
_LONGEST_TICK = 24


@dataclass(frozen=True)
class Line:
    x: Floats
    y: Floats
    name: str = ""
    """Shown in the legend, unless empty."""
    colour: int = INK
    style: LineStyle = "solid"
    margin: Floats | None = None
    """Half the height of a band around the line."""


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    text: str = ""
    colour: int = INK
    size: float = 11
    below: bool = False
    """Whether the text goes below the mark."""


@dataclass(frozen=True)
class Heat:
    """Evenly spaced cells; `values[i, j]` is at `x[i]`, `y[j]`, and NaN is not yet known."""

    x: Floats
    y: Floats
    values: Floats
    label: str = ""
    """The colour bar's label. Without one, the bar is left out."""
    palette: Literal["loss", "density", "share", "choice"] = "loss"


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: tuple[Line, ...] = ()
    marks: tuple[Mark, ...] = ()
    heat: Heat | None = None
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    x_ticks: tuple[tuple[float, str], ...] = ()
    y_ticks: tuple[tuple[float, str], ...] = ()
    whole_x: bool = False
    """Whether only whole numbers make sense as ticks."""
    is_small: bool = False
    """Whether its marks give every figure, so that it does without a vertical axis."""

    @property
    def is_empty(self) -> bool:
        return not (self.heat or self.marks or any(len(line.x) for line in self.lines))


def path_style(points: int) -> LineStyle:
    """A line with a dot at each point, unless there are too many."""
    return "linked" if points <= _MOST_DOTS else "solid"


def name_tick(place: float, name: str) -> tuple[float, str]:
    """A long name is cut, or it would take the chart's room."""
    return place, name if len(name) <= _LONGEST_TICK else f"{name[: _LONGEST_TICK - 1]}…"


def padded(values: Floats, share: float = 0.06) -> tuple[float, float]:
    """A range with room for marks at its ends, where a worst case often lies."""
    margin = share * (values[-1] - values[0])
    return values[0] - margin, values[-1] + margin


def batch_chart(
    title: str,
    y_label: str,
    lines: Sequence[Line],
    x_range: tuple[float, float],
    y_range: tuple[float, float] | None = None,
) -> Chart:
    return Chart(title, "Look", y_label, tuple(lines), x_range=x_range, y_range=y_range, whole_x=True)
