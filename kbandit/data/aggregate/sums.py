"""What reading has gathered: a tally for each arm, split by an extra key if there is one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ...arrays import Floats
from ...errors import InputError
from ...words import fold
from .cohorts import Cohorts
from .tally import Tally

MOST_ARMS = 1_000
MOST_TALLIES = 100_000

Slot = tuple[str, str]
"""The extra key's value, or "" without one, and the arm's name; both folded."""


@dataclass(frozen=True)
class Split:
    """The extra key: a column such as the day or the test."""

    column: str
    sql: Callable[[str], str] = str
    """The key, from the cell's text."""
    days: Callable[["Sums", str], Mapping[str, int]] | None = None
    """For a date or a batch: each folded key's ordinal, given the column. A unit's rows count under its first."""
    zone: str | None = None
    """Where the days are, for times that state a zone of their own."""
    only_orders: bool = False
    """The dates only tell which of a unit's rows count, and the tallies are of all days together."""


@dataclass
class Sums:
    """Everything is in order of first appearance, and spelt as it was then."""

    source: str
    outcome: str = "outcome"
    tallies: dict[Slot, Tally] = field(default_factory=dict)
    arms: dict[str, str] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)
    skipped_rows: int = 0
    blank_rows: int = 0
    """Those of the skipped rows that have an arm, and lack a figure."""
    has_zero: bool = False
    skips_found: set[str] = field(default_factory=set)
    """The values to be skipped that some cell holds."""
    is_binary: bool = True
    notes: list[str] = field(default_factory=list)
    mixture: str | None = None
    tests_column: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    """What all of one file's rows seem to say in a column that is not read, such as their country; by its title."""
    cohorts: Cohorts | None = None
    """Where rows are added up by unit and split by day. The tallies then count rows, and these count units."""
    last_event: int | None = None
    """The last day that a file of events is taken to cover."""
    awaited: set[int] = field(default_factory=set)
    """The batches that a file of events is taken not to cover."""
    samples: list[Floats] = field(default_factory=list)
    """[unit, column] some units' columns of the metric that decides, where it has several."""

    def slot(self, key: str, arm: str) -> Slot:
        """The place of their tally, which is begun if need be."""
        slot = fold(key), fold(arm)
        if slot not in self.tallies:
            self._begin(slot, key, Tally(self.arms.setdefault(slot[1], arm)))
        return slot

    def _begin(self, slot: Slot, key: str, tally: Tally) -> None:
        self.keys.setdefault(slot[0], key)
        self.tallies[slot] = tally
        if len(self.arms) > MOST_ARMS * len(self.keys):
            raise InputError(f"names over {MOST_ARMS:,} arms; choose another arm column", source=self.source)
        if len(self.tallies) > MOST_TALLIES:
            raise InputError(f"splits into over {MOST_TALLIES:,} groups of rows", source=self.source)

    def by_arm(self) -> list[Tally]:
        """Over all values of the extra key."""
        parts: dict[str, list[Tally]] = {arm: [] for arm in self.arms}
        for (_, arm), tally in self.tallies.items():
            parts[arm].append(tally)
        return [Tally.joined(name, parts[arm]) for arm, name in self.arms.items()]

    def drop(self, names: Iterable[str]) -> None:
        """Forget these arms, and count their rows as skipped."""
        if not (gone := set(map(fold, names))):
            return
        self.skipped_rows += sum(tally.rows for (_, arm), tally in self.tallies.items() if arm in gone)
        self.tallies = {slot: tally for slot, tally in self.tallies.items() if slot[1] not in gone}
        self.arms = {arm: name for arm, name in self.arms.items() if arm not in gone}

    def merge(self, other: "Sums") -> None:
        """Take in another file's. Its tallies are shared and not copied, so none of them is changed."""
        for slot, tally in other.tallies.items():
            name = self.arms.setdefault(slot[1], tally.name)
            if slot in self.tallies:
                self.tallies[slot] = Tally.joined(name, [self.tallies[slot], tally])
            else:
                self._begin(slot, other.keys[slot[0]], tally if tally.name == name else Tally.joined(name, [tally]))
        self.skipped_rows += other.skipped_rows
        self.blank_rows += other.blank_rows
        self.has_zero |= other.has_zero
        self.samples += other.samples
        self.skips_found |= other.skips_found
        self.is_binary &= other.is_binary
        self.notes += other.notes
        self.mixture = self.mixture or other.mixture
