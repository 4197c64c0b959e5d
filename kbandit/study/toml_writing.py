"""New TOML text, laid out as in the manual. tomli-w spells each key, number and string."""

from functools import lru_cache
from typing import Any

import tomli_w

_WIDTH = 100  # a longer value is spread over several lines
_NUMBERS_IN_A_LINE = 5  # at full precision, about that width


@lru_cache
def key_text(*parts: str) -> str:
    """A dotted key, quoted where it must be."""
    return ".".join(tomli_w.dumps({part: 0}).removesuffix(" = 0\n") for part in parts)


def value_text(value: Any) -> str:
    """What follows the equals sign."""
    if isinstance(value, dict):
        pairs = ", ".join(f"{key_text(key)} = {value_text(part)}" for key, part in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if not isinstance(value, list):
        return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n")
    parts = [value_text(part) for part in value]
    if len(short := f"[{', '.join(parts)}]") <= _WIDTH:
        return short
    step = _NUMBERS_IN_A_LINE if isinstance(value[0], int | float) else 1
    lines = (", ".join(parts[start : start + step]).replace("\n", "\n    ") for start in range(0, len(parts), step))
    return "[\n" + "".join(f"    {line},\n" for line in lines) + "]"


def entries_text(table: dict[str, Any], path: tuple[str, ...]) -> tuple[str, str]:
    """The key lines of the table at `path`, and the sections that must come after them."""
    keys, sections = [], []
    for key, value in table.items():
        rows = value if isinstance(value, list) else [value]
        holds_tables = bool(rows) and all(isinstance(row, dict) for row in rows)
        if holds_tables and (not path or len(value_text(value)) > _WIDTH):
            sections += [section_text(row, (*path, key), is_row=rows is value) for row in rows]
        else:
            keys.append(f"{key_text(key)} = {value_text(value)}\n")
    return "".join(keys), "".join(sections)


def section_text(table: dict[str, Any], path: tuple[str, ...], is_row: bool) -> str:
    """A blank line, a `[table]` or `[[row]]` header, and all that is under it."""
    header = f"[[{key_text(*path)}]]" if is_row else f"[{key_text(*path)}]"
    return f"\n{header}\n" + "".join(entries_text(table, path))
