"""What a data file says about each arm."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..arrays import Floats
from ..metric_form import MetricForm
from ..notes import Note, Option
from ..words import fold

VALUES_FOR_REPLAY = 120
"""Of an arm's `outcomes`. A replay's time grows with them, and more would not move its figures."""
_NOTABLE_DISPERSION = 2.0
CONTROLS = ("control", "original", "baseline")


@dataclass(frozen=True)
class ArmSummary:
    """One arm's outcomes in a data file.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> summary = kbandit.summarize(SAMPLES / "days.csv", arm="page", outcome="orders", count="visitors")
    >>> arm = summary.arms[0]
    >>> arm.name, arm.items, round(arm.mean, 4), round(arm.variance, 4)
    ('old', 14103, 0.0295, 0.0286)
    """

    name: str
    items: int
    mean: float | None
    """None without items."""
    variance: float | None
    """With the divisor n - 1; None with fewer than two items."""
    outcomes: tuple[Floats, Floats] | None = field(default=None, repr=False, compare=False)
    """The values that occur and their chances, if the file shows them."""
    values: Callable[[], tuple[Floats, Floats]] | None = field(default=None, repr=False, compare=False)
    """Gives the rows' values far more finely than `outcomes` has them, and the items of each."""


@dataclass(frozen=True)
class Summary:
    """What `summarize` finds.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> summary = kbandit.summarize(SAMPLES / "days.csv", arm="page", outcome="orders", count="visitors")
    >>> [arm.name for arm in summary.arms], summary.is_binary, summary.skipped_rows
    (['old', 'new'], True, 0)
    """

    arms: tuple[ArmSummary, ...]
    """In order of first appearance, but for the control."""
    skipped_rows: int
    is_binary: bool
    dispersion: float | None
    """For rows of counts: how many times more they vary than binomial rows would."""
    notes: tuple[str, ...]
    mixture: str | None
    """Set if the rows seem to come from different experiments."""
    source: str
    outcome: str
    has_control: bool = False
    """Whether the first arm was put there as the control."""
    cap: float | None = None
    """The cap that was applied: larger outcomes were counted as this."""
    tests_column: str | None = None
    """Set if a column seems to tell many tests apart."""
    metric: MetricForm | None = None
    """Set if the figures are of a ratio, or are adjusted by an earlier value."""
    variance_left: float = 1.0
    """The share of the variance that adjusting leaves."""
    has_arms: bool = True
    """False if all the rows are of one group, as before any test."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.notes, self.mixture) if self.mixture else self.notes

    @property
    def is_clustered(self) -> bool:
        return (self.dispersion or 0) > _NOTABLE_DISPERSION

    @property
    def pooled_variance(self) -> float:
        scatter = sum((arm.items - 1) * (arm.variance or 0) for arm in self.arms)
        return scatter / sum(arm.items - 1 for arm in self.arms)


def with_control_first(summary: Summary) -> Summary:
    """Unless the user has chosen, an arm that is called the control goes first, and a note says so."""
    if summary.has_control:
        return summary
    # The bare word before such names as "Control group", but never "no control".
    patterns = [*CONTROLS, *(rf"(?!no[nt]?\b)(.*[\W_])?{name}([\W_].*)?" for name in CONTROLS)]
    for pattern in patterns:
        if len(found := [arm for arm in summary.arms if re.fullmatch(pattern, fold(arm.name))]) == 1:
            arms = (found[0], *(arm for arm in summary.arms if arm is not found[0]))
            template = "“{name}” is taken as the control and put first; {option} names another."
            note = Note("guessed-control", template, name=found[0].name, option=Option("control"))
            return replace(summary, arms=arms, notes=(*summary.notes, note), has_control=True)
    return summary
