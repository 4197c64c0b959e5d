"""One plain sentence out of a validation failure."""

import difflib
from typing import Any

from pydantic import ValidationError

from ..errors import InputError
from ..notes import Amount, Note
from .fields import Section

_REASONS = {
    "missing": "is missing",
    "finite_number": "must be an ordinary number, not {input}",
    "float_type": "must be a number, not {input}",
    "int_type": "must be a whole number, not {input}",
    "bool_type": "must be true or false, not {input}",
    "string_type": "must be text in quotes, not {input}",
    "tuple_type": "must be a list, not {input}",
    "model_type": "must be a table of keys, not {input}",
    "literal_error": "must be {expected}, not {input}",
    "greater_than": "must be more than {gt}, not {input}",
    "greater_than_equal": "must be at least {ge}, not {input}",
    "less_than": "must be less than {lt}, not {input}",
    "less_than_equal": "must be at most {le}, not {input}",
    "too_short": "needs at least {min_length}, but has {actual_length}",
    "too_long": "may have at most {max_length}",
    "string_too_short": "must not be empty",
    "string_too_long": "may have at most {max_length} characters",
}


def explain(failure: ValidationError) -> InputError:
    errors = failure.errors()
    # A misspelt key also leaves one missing; the misspelling is the cause.
    error = next((each for each in errors if each["type"] == "extra_forbidden"), errors[0])
    key = tuple(part for part in error["loc"] if not str(part).startswith("<"))
    context = error.get("ctx", {})
    if isinstance(cause := context.get("error"), InputError):
        return cause.at(key=key + cause.key)
    if error["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(key[-1]).lower(), _keys(Section) - {key[-1]}, 1, 0.7)
        return InputError("is not a key here; " + (f"did you mean {close[0]}?" if close else "remove it"), key)
    value = error["input"]
    kind = "finite_number" if isinstance(value, float) and value - value != 0 else error["type"]
    if kind not in _REASONS:
        return InputError(error["msg"], key)
    bounds = {name: _shown(context[name]) for name in ("gt", "ge", "lt", "le") if name in context}
    lengths = {name: f"{count:,}" for name, count in context.items() if name.endswith("_length") and count is not None}
    values = {"input": _shown(value), "expected": context.get("expected")} | bounds | lengths
    return InputError(Note(kind.replace("_", "-"), _REASONS[kind], **values), key)


def _shown(value: Any) -> Amount | str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and abs(value) < 1e308:
        return Amount(value, 12)
    return "a table" if isinstance(value, dict) else "a list" if isinstance(value, list) else repr(value)[:60]


def _keys(section: type[Section]) -> set[str]:
    return set(section.model_fields).union(*map(_keys, section.__subclasses__()))
