"""A history of tests: its lifts against the fit, and the fit in words."""

import numpy as np

from ..arrays import Floats
from ..history.past_tests import PastTests
from ..words import counted, figure
from .charts.chart import Chart, Line

_SHOWN = 0.995  # of the lifts; the few beyond would squeeze the rest into one bar
_MOST_ERRORS = 200  # quantiles of the lifts' errors, which stand for them all in the curve


def past_tests_text(found: PastTests) -> str:
    """The fit, and the range that the history suggests."""
    scale, unit = (100, " percentage points") if found.is_binary else (1, "")
    mean, sd, reach = (figure(scale * each, 2) for each in (found.mean, found.prior["sd"], found.largest_difference))
    if len(found.lifts) == 1:
        return f"The one lift over {found.controls} is {mean}{unit}, give or take {sd}."
    return (
        f"Among {counted(len(found.lifts), 'lift')} in {counted(found.tests, 'test')}, the true lift over "
        f"{found.controls} averages {mean}{unit}, give or take {sd} from one challenger to the next. About 99 in 100 "
        f"are within ±{reach}, which is the range that this history suggests."
    )


def lifts_chart(found: PastTests) -> Chart:
    """A histogram of the lifts as seen. The fit is drawn with their noise, which is what should match, and without."""
    scale = 100 if found.is_binary else 1
    seen, errors = scale * np.array([(each.estimate, each.error) for each in found.lifts]).T
    mean, sd = scale * found.mean, scale * found.prior["sd"]
    reach = max(float(np.quantile(np.abs(seen - mean), _SHOWN, method="higher")) * 1.02, 3.5 * sd)
    counts, edges = np.histogram(seen, int(np.clip(len(seen) ** 0.5, 9, 61)) | 1, (mean - reach, mean + reach))
    x = np.linspace(edges[0], edges[-1], 301)

    def expected(sds: Floats) -> Floats:
        densities = np.exp(-(((x[:, None] - mean) / sds) ** 2) / 2) / (sds * np.sqrt(2 * np.pi))
        return densities.mean(axis=1) * len(seen) * (edges[1] - edges[0])

    typical = np.quantile(errors, (np.arange(_MOST_ERRORS) + 0.5) / _MOST_ERRORS)
    lines = (
        Line((edges[:-1] + edges[1:]) / 2, counts.astype(float), "As seen", 0, "bars"),
        Line(x, expected(np.hypot(scale * found.spread, typical)), "The fit, with sampling noise", 1),
        Line(x, expected(np.array([sd])), "True lifts", style="dashed"),
    )
    label = f"Lift over the control{' (percentage points)' * found.is_binary}"
    top = 1.1 * max(line.y.max() for line in lines)
    return Chart("The lifts of past tests", label, "Lifts", lines, x_range=(x[0], x[-1]), y_range=(0, top))
