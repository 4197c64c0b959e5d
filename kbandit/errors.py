"""The errors that kbandit raises on purpose."""

from typing import Any

from .notes import Note

Key = tuple[str | int, ...]


class InputError(ValueError):
    """Bad input. The `reason`, a Note or plain text, names the cause and the mend.

    `source` is the file, `key` the place in a study, and `row` the place in a table, where each is known.

    >>> import kbandit
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> try:
    ...     kbandit.parse_study({"experiment": {"items": -5, "batches": 2}, "arms": arms})
    ... except kbandit.InputError as error:
    ...     print(error.key, error.field)
    ('experiment', 'items') items
    """

    def __init__(self, reason: str, key: Key = (), source: object = None, row: int | None = None) -> None:
        self.reason, self.key, self.source, self.row = reason, key, source, row
        super().__init__(str(self.note))

    def at(self, *, source: object = None, key: Key | None = None) -> "InputError":
        """The same error in another file or at another key, to be raised again."""
        return InputError(self.reason, self.key if key is None else key, source or self.source, self.row)

    @property
    def code(self) -> str:
        """The reason's code, or "bad-input" if the reason is plain text."""
        return self.reason.code if isinstance(self.reason, Note) else "bad-input"

    @property
    def values(self) -> dict[str, Any]:
        """What the reason was worded from."""
        return self.reason.values if isinstance(self.reason, Note) else {}

    @property
    def field(self) -> str | None:
        """The option that settles it, or else the name of the study's key."""
        return self.note.field or next((part for part in reversed(self.key) if isinstance(part, str)), None)

    @property
    def note(self) -> Note:
        """The whole message. Its values are `source`, `place`, `row` and `reason`."""
        place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in self.key).lstrip(".")
        parts = [(self.source, "{source}: "), (place, "{place}: "), (self.row, "row {row}: ")]
        template = "".join(words for value, words in parts if value) + "{reason}"
        return Note(self.code, template, source=self.source, place=place, row=self.row, reason=self.reason)


class Cancelled(Exception):
    """The work was cancelled before it finished.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> with kbandit.Workers() as workers:
    ...     kbandit.finish(kbandit.run_live(study, workers), lambda progress: workers.cancel())
    Traceback (most recent call last):
    kbandit.errors.Cancelled
    """
