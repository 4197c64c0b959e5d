"""Notes in the window's words: they name its fields and buttons, and no options of the command line."""

from ..data.layout import OPTIONS
from ..errors import InputError
from ..notes import Option, worded
from ..presentation.text.holds import needs_amending, without_commands

FIELD_LABELS = {"date": "Da&y", "batch": "Batch", "test": "Test &name", "encoding": "&Encoding"}
FIELD_LABELS |= {name.replace("_", "-"): about.label for name, about in OPTIONS.items()}
_PLACEHOLDERS = ("", "COL", "VALUE", "COLUMN=VALUE")


def in_form_words(message: str | InputError, **instead: str) -> str:
    """The message with each option that it names as the dialog's field, or as the words given `instead` for it."""

    def show(value: object) -> object:
        if not isinstance(value, Option):
            return value
        if value.name not in FIELD_LABELS:
            return instead.get(value.name, value)
        field = f"the field “{FIELD_LABELS[value.name].replace('&', '')}”"
        if value.column:
            field += f": {value.column} is {value.value or 'empty'}"
        elif not (value.or_else or value.value in _PLACEHOLDERS):  # the field shows its own examples
            field += f" {value.value}"
        return instead.get(value.name, field)

    return worded(without_commands(message.note if isinstance(message, InputError) else message), show)


def in_window_words(note: str, **instead: str) -> str:
    """A note for a view, which points to the button if an amendment would settle it."""
    return in_form_words(note, **instead) + " Use “Amend…”." * needs_amending(note)
