"""The options that say how a table is read, each described once."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_args

from ..metric_form import ROWS, MetricForm
from ..words import Noun, aliased, ordinal_text
from .parse.dates import Order
from .parse.numbers import Mark

if TYPE_CHECKING:  # a summary does not wait for the study's models to load
    from ..study.metrics import Metric

NOTHING = "\x01nothing"
"""In place of the outcome's column: 0 for every row, as an exposure has no outcome of its own."""
_ITEM = Noun()

Names = str | Sequence[str] | None
_Texts = tuple[str, ...]
_Pairs = tuple[tuple[str, str], ...]
Kind = Literal[
    "column",
    "columns",
    "number",
    "filters",
    "renames",
    "values",
    "table",
    "mark",
    "order",
    "arm",
    "blank",
    "flag",
    "file",
    "name",
]


class About(NamedTuple):
    """One option of a Layout, as the command line and the window offer it."""

    kind: Kind
    """What it takes. "columns" are one column, or one for each arm."""
    label: str
    """In the window, with & before the letter of its shortcut."""
    help: str
    """For --help, and the tooltip."""
    empty: str = ""
    """What the window shows while it is not set."""


@dataclass(frozen=True)
class Layout:
    """Which of a table's columns mean what. The commands' options and the dialogs' fields are made from its `About`s.

    With `arm`, each row belongs to one arm and the figures name one column each. Without it, they name a column for
    each arm, or each arm has a file. `outcome` alone is one item's; with `count` it is successes; `count`, `mean` and
    `variance` or `sd` are a summary. For a study to remember an option, give `Export` a key of the same name.
    """

    arm: Annotated[
        str | None,
        About("column", "&Arm", "the column that names each row's arm; without it, give a column for each arm"),
    ] = None
    outcome: Annotated[_Texts, About("columns", "&Outcome", "the outcome, or beside a count the successes")] = ()
    count: Annotated[_Texts, About("columns", "&Items", "the items in each row")] = ()
    mean: Annotated[_Texts, About("columns", "&Mean", "each row's mean, beside its count and variance or sd")] = ()
    variance: Annotated[_Texts, About("columns", "&Variance", "each row's variance")] = ()
    sd: Annotated[_Texts, About("columns", "&Standard deviation", "each row's standard deviation")] = ()
    id: Annotated[
        str | None,
        About(
            "column",
            "Add &up rows by",
            "the unit that was randomised; its rows are added up",
            "(each row is its own unit)",
        ),
    ] = None
    events: Annotated[
        str | None,
        About(
            "file",
            "Outcomes from file",
            "a file of events, joined on the unit; the main file holds the exposures",
            "(this file)",
        ),
    ] = None
    event_date: Annotated[
        str | None, About("name", "Its day column", "the events' column of dates, if it has another name", "(the same)")
    ] = None
    per: Annotated[
        str | None, About("column", "Per", "the metric is the outcome's sum over this column's sum", "(each unit)")
    ] = None
    before: Annotated[
        str | None, About("column", "Adjust by", "a value from before the test, to adjust by (CUPED)", "(nothing)")
    ] = None
    cumulative: Annotated[
        str | None,
        About(
            "column", "Running &totals by", "the rows are running totals, ordered by this column", "(rows stand alone)"
        ),
    ] = None
    cap: Annotated[
        float | None, About("number", "Ca&p values at", "count an item's outcome above this as this", "no cap")
    ] = None
    """With `id`, the item is the unit."""
    blank: Annotated[
        Literal["zero", "skip"] | None, About("blank", "An empty outcome &is", "what an empty outcome means")
    ] = None
    independent: Annotated[
        bool, About("flag", "Each row was randomised", "single items were randomised, even if a column of ids repeats")
    ] = False
    where: Annotated[_Pairs, About("filters", "Only rows where", "use only these rows", "(no filter)")] = ()
    """(column, value): rows must match one value of each column named. "*" matches any."""
    skip: Annotated[
        _Texts, About("values", "S&kip values", "take an arm or figure of this value as empty", "such as -999; All")
    ] = ()
    alias: Annotated[
        _Pairs, About("renames", "Ot&her names of arms", "count the rows of arm OLD as arm NEW", "such as old name=B")
    ] = ()
    """(old, new). A row is renamed only once, so two names can be swapped. Filters and `skip` see the file's names."""
    table: Annotated[
        int | Literal["all"] | None,
        About("table", "Ta&ble", "which table, if the header comes again: a number, or all", "1, 2, … or all"),
    ] = None
    decimal: Annotated[Mark | None, About("mark", "&Decimal mark", "the decimal mark, where it is ambiguous")] = None
    date_order: Annotated[
        Order | None, About("order", "Dates are &written", "of day, month and year, where that is ambiguous")
    ] = None
    control: Annotated[
        str | None,
        About("arm", "&Control", "the arm to put first", "(by its name, or the first)"),
    ] = None
    totals_only: bool = False
    """No spread is wanted: `outcome` with `count` is the sum of any amounts, and a `mean` needs no variance."""
    has_late_outcomes: bool = False
    """A row's outcomes may belong to the items of earlier rows, so they need not fit its own."""
    metrics: tuple["Metric", ...] = ()
    """The others, to be read in the same pass."""
    date: str | None = None
    """In a summary, the column of dates that tells which of a unit's rows count."""
    batch: str | None = None
    """The column of the batches' numbers, in place of dates. All of a unit's events then count under its batch."""
    window: int | None = None
    """The days after a unit's first on which its rows still count."""
    outcome_where: _Pairs = ()
    """Rows that do not match add nothing, but for metrics with a filter of their own on that column."""
    elsewhere: frozenset[int] = frozenset()
    """The terms that are read from the other of the exposures and the events."""

    item: Noun = _ITEM
    """The study's word, for messages."""

    @classmethod
    def of(cls, where: Mapping[str, Names] | None = None, **options: Any) -> "Layout":
        """From options in which a name may stand for a list of one, and `where` is by column.

        `alias` maps old names to new, or lists them as "OLD=NEW".
        """
        options |= {name: _several(options.get(name)) for name in options_of("columns", "values")}
        options |= {"events": os.fspath(options["events"])} if options.get("events") else {}
        options |= {"alias": aliases_in(options.get("alias")), "independent": bool(options.get("independent"))}
        return cls(**options, where=filters_in(where))

    @property
    def options(self) -> dict[str, Any]:
        """The options that an export remembers, as `of` takes them."""
        where: dict[str, list[str]] = {}
        for column, value in self.where:
            where.setdefault(column, []).append(value)
        own = {name: getattr(self, name) for name in OPTIONS if name != "control"}
        own |= {"alias": dict(self.alias), "independent": self.independent or None}
        return own | {"where": {column: each if each[1:] else each[0] for column, each in where.items()}}

    @property
    def deciding(self) -> MetricForm:
        """How the outcome comes down to one number for a unit."""
        return MetricForm(self.per, self.before)

    @property
    def forms(self) -> tuple[MetricForm, ...]:
        """Of every metric, the deciding one first."""
        return self.deciding, *(metric.form for metric in self.metrics)

    def renamed(self, arm: str) -> str:
        """The arm that a name in the file stands for."""
        return aliased(arm, self.alias)

    def time_text(self, time: int) -> str:
        """A batch's number or a date's ordinal, for a message."""
        return f"batch {time}" if self.batch else ordinal_text(time)

    def has_arms(self, files: int) -> bool:
        """False if all the rows are of one group, as before any test."""
        return bool(self.arm) or self.is_wide or files > 1

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The columns that together give one arm's figures."""
        return list(zip(*filter(None, (getattr(self, name) for name in FIGURES)), strict=True))

    @property
    def is_wide(self) -> bool:
        """Whether each arm has columns of its own."""
        return len(self.groups) > 1

    @property
    def columns(self) -> list[str]:
        """Every column that an option names. The header must hold them all."""
        figures = (name for group in self.groups for name in group)
        return [
            name
            for name in (self.arm, *figures, self.cumulative, self.id, *dict(self.where))
            if name and name not in (ROWS, NOTHING)
        ]

    @property
    def arm_names(self) -> list[str]:
        """The names of arms that have their own columns: the part that differs, as c and t in mean_c and mean_t."""
        names = self.mean or self.outcome
        shared = len(os.path.commonprefix(names).rstrip("abcdefghijklmnopqrstuvwxyz0123456789")) if self.count else 0  # noqa: RUF071
        return [name[shared:] or name for name in names]


OPTIONS: dict[str, About] = {
    name: about for name, hint in Layout.__annotations__.items() for about in get_args(hint) if isinstance(about, About)
}
"""In the order in which they are offered."""


def options_of(*kinds: Kind) -> tuple[str, ...]:
    """The names of the options of these kinds."""
    return tuple(name for name, about in OPTIONS.items() if about.kind in kinds)


FIGURES = options_of("columns")


def aliases_in(given: Mapping[str, str] | Names) -> _Pairs:
    """Pairs of an old and a new name. Text is split at its last "=", since the user cannot choose the file's names."""
    pairs = given.items() if isinstance(given, Mapping) else (text.rpartition("=")[::2] for text in _several(given))
    return tuple((str(old).strip(), str(new).strip()) for old, new in pairs)


def filters_in(where: Mapping[str, Names] | None) -> _Pairs:
    """Pairs of a column and one of its wanted values."""
    return tuple((column, value) for column, values in (where or {}).items() for value in _several(values))


def _several(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())
