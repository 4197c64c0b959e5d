"""The kinds of row (one outcome, successes among items, or a summary) in one form, as SQL over the figures a, b, c."""

from dataclasses import dataclass, field, replace

from ..layout import Layout


@dataclass(frozen=True)
class RowKind:
    """`impossible` and `complaint` take a row's figures as {0}, {1} and {2}. A kind is the same if it allows more."""

    figures: str
    items: str = "1"
    mean: str = "a"
    scatter: str = "0"
    """The sum of squares about the mean."""
    is_binary: str = "a IN (0, 1)"
    impossible: str = field(default="false", compare=False)
    complaint: str = ""


ITEM = RowKind("a")
COUNTS = RowKind(
    "ab",
    items="b",
    mean="a / greatest(b, 1)",
    scatter="a * (1 - a / greatest(b, 1))",
    is_binary="a % 1 = 0",
    impossible="{0} < 0 OR {0} > {1} OR {1} % 1 <> 0",
    complaint="{0:g} successes among {1:g} items cannot be; check the outcome and count columns",
)
SUMS = RowKind(
    "ab",
    items="b",
    mean="a / greatest(b, 1)",
    is_binary="false",
    impossible="{1} < 0 OR {1} % 1 <> 0 OR ({1} = 0 AND {0} <> 0)",
    complaint="a total of {0:g} among {1:g} items cannot be; check the outcome and count columns",
)
_MEANS = RowKind(
    "ab",
    items="a",
    mean="if(a = 0, 0, b)",
    is_binary="false",
    impossible="{0} < 0 OR {0} % 1 <> 0",
    complaint="{0:g} items cannot be; check the count column",
)


def _summary(variance: str, word: str) -> RowKind:
    # A rate's variance gives itself away, whichever divisor was used. Exports keep at least seven digits of it.
    as_rate = "(a * b * (1 - b))"
    gap = f"least(abs({variance} * a - {as_rate}), abs({variance} * (a - 1) - {as_rate}))"
    is_rate = f"b BETWEEN 0 AND 1 AND {gap} <= 1e-6 * {as_rate}"
    return RowKind(
        "abc",
        items="a",
        mean="if(a = 0, 0, b)",
        is_binary=is_rate,
        scatter=f"if({is_rate}, {as_rate}, {variance} * greatest(a - 1, 0))",
        impossible="{0} < 0 OR {0} % 1 <> 0 OR {2} < 0",
        complaint=f"{{0:g}} items with {word} of {{2:g}} cannot be; check the columns",
    )


def row_kind(layout: Layout) -> RowKind:
    """The figures are in the order of `layout.groups`."""
    if layout.mean:
        spread = ("c * c", "a standard deviation") if layout.sd else ("c", "a variance")
        return _MEANS if layout.totals_only else _summary(*spread)
    if not layout.count:
        return ITEM
    kind, no_count = SUMS if layout.totals_only else COUNTS, "{1} < 0 OR {1} % 1 <> 0"
    late = replace(kind, impossible=no_count if layout.totals_only else "{0} < 0 OR " + no_count)
    return late if layout.has_late_outcomes else kind
