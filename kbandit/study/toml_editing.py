"""Makes a TOML text say another document, changing as little as possible.

A comment goes only with the line that it is on, or with a whole table or row that it is in or directly above.

tomlkit does not serve here. It takes 6 s to parse a full log, regroups interleaved `[[rows]]`, and deletes the comment
above a row along with the row before.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

from .toml_layout import Item, Line, Place, items_of, layout_of
from .toml_writing import entries_text, key_text, section_text, value_text

Table = dict[str, Any]


def rewritten(text: str, old: Table, new: Table) -> str:
    """`old` is what the valid TOML `text` means. Whatever is equal in `new` keeps its place and its spelling."""
    if old == new:
        return text
    line_end = "\r\n" if "\r\n" in text else "\n"
    top = layout_of(text.replace("\r\n", "\n").removesuffix("\n") + "\n" if text else "")
    _edit_table(top, (), old, new)
    return "".join(map(str, top.lines)).replace("\n", line_end)


def _edit_table(place: Place, path: tuple[str, ...], old: Table, new: Table) -> None:
    added = {key: value for key, value in new.items() if key not in place.keys and value != old.get(key)}
    for key, child in place.keys.items():
        before, after = old.get(key), new.get(key)
        if before == after:
            continue
        if child.is_value and after is not None:
            child.lines[0].value = _edited_value(child.lines[0].value, before, after)
        elif child.rows and after and isinstance(after, list) and all(isinstance(row, dict) for row in after):
            _edit_rows(child.rows, (*path, key), before or [], after)
        elif isinstance(before, dict) and isinstance(after, dict) and (after or (child.last_key and not child.dotted)):
            _edit_table(child, (*path, key), before, after)
        else:
            _remove(child)
            added |= {} if after is None else {key: after}
    if added:
        _add(place, path, added)


def _add(place: Place, path: tuple[str, ...], added: Table) -> None:
    if place.last_key is None:
        place.lines[-1].added += section_text(added, path, is_row=False)
    elif place.dotted:
        for key, value in added.items():
            place.last_key.added += f"{key_text(*place.dotted, key)} = {value_text(value)}\n"
    else:
        keys, sections = entries_text(added, path)
        place.last_key.added += keys
        place.lines[-1].added += sections


def _remove(place: Place) -> None:
    for line in place.lines:
        # Above a single key may stand a heading, or another key that is commented out.
        kept = line.gap + line.above if place.is_value else line.gap
        line.gap = kept if "#" in kept else ""
        line.above = line.start = line.value = line.end = ""


def _edit_rows(rows: list[Place], path: tuple[str, ...], old: list[Table], new: list[Table]) -> None:
    """The rows that stay share out their old positions, and a new row follows the one before it."""
    sources = _sources(old, new)
    staying = {source for source in sources if source is not None}
    positions = iter(sorted(staying))
    contents: dict[int, list[str]] = defaultdict(list)
    position = 0
    for source, table in zip(sources, new, strict=True):
        if source is None:
            contents[position].append(section_text(table, path, is_row=True))
            continue
        row = rows[source]
        if old[source] != table:
            _edit_table(row, path, old[source], table)
        position = next(positions)
        text = "".join(map(str, row.lines))[len(row.lines[0].gap) :]
        contents[position].append(f"\n{text}" if contents[position] else text)
    for position, row in enumerate(rows):
        if position in staying:
            for line in row.lines:
                _empty(line, gap=line.gap if line is row.lines[0] else "")
        else:
            _remove(row)
        text = "".join(contents[position])
        row.lines[0].start = text.removeprefix("\n") if row.lines[0].gap else text


def _empty(line: Line, gap: str) -> None:
    line.gap = gap
    line.above = line.start = line.value = line.end = line.added = ""


def _edited_value(text: str, old: Any, new: Any) -> str:
    if old == new:
        return text
    kind = {"[": list, "{": dict}.get(text[0])
    if not (kind and old and new and isinstance(old, kind) and isinstance(new, kind)):
        return value_text(new)
    items, last_comma, closing = items_of(text)
    if not items:
        return value_text(new)
    edited = _edited_pairs(items, old, new) if kind is dict else _edited_entries(items, old, new)
    parts, note = [], ""
    for index, item in enumerate(edited):
        # Plain space belongs to the position, not to the entry.
        space = items[min(index, len(items) - 1)].lead
        space = space[space.rindex("\n") :] if "\n" in space else " " if index >= len(items) else space
        lead = item.lead if "#" in item.lead else space
        comma = "," if last_comma or index < len(edited) - 1 else ""
        parts.append(f"{_after(note, lead)}{item.start}{item.value}{comma}{item.note}")
        note = item.note
    return f"{text[0]}{''.join(parts)}{_after(note, closing)}{text[-1]}"


def _after(note: str, space: str) -> str:
    return f"\n{space}" if note and not space.startswith("\n") else space


def _edited_entries(items: list[Item], old: Any, new: Any) -> list[Item]:
    return [
        Item(value=value_text(value))
        if source is None
        else replace(items[source], value=_edited_value(items[source].value, old[source], value))
        for source, value in zip(_sources(old, new), new, strict=True)
    ]


def _edited_pairs(items: list[Item], old: Any, new: Any) -> list[Item]:
    kept = [
        replace(item, value=_edited_value(item.value, old.get(key), new[key]))
        for item in items
        if (key := item.key[0]) in new and (len(item.key) == 1 or old.get(key) == new[key])
    ]
    written = {item.key[0] for item in kept}
    missing = [key for key in new if key not in written]
    return kept + [Item(start=f"{key_text(key)} = ", value=value_text(new[key])) for key in missing]


def _sources(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each new entry, the old one that it continues. In linear time, which difflib is not."""
    sources: list[int | None] = [None] * len(new)
    free = dict(enumerate(old))

    def pair_by(likeness: Callable[[Any], str]) -> None:
        alike = defaultdict[str, deque[int]](deque)
        for index, entry in free.items():
            alike[likeness(entry)].append(index)
        for index, entry in enumerate(new):
            if free and sources[index] is None and (found := alike.get(likeness(entry))):
                sources[index] = source = found.popleft()
                del free[source]

    def leading(entry: Any, count: int) -> str:
        """A table's first keys say which it is: a name, a kind, or a batch and an arm."""
        return repr(list(islice(entry.items(), count)) if isinstance(entry, dict) else entry)

    for index, (before, after) in enumerate(zip(old, new, strict=False)):
        if before == after:
            sources[index] = index
            del free[index]
    pair_by(repr)
    pair_by(lambda entry: leading(entry, 2))
    pair_by(lambda entry: leading(entry, 1))
    following = 0
    for index, source in enumerate(sources):
        if source is None and following in free:
            sources[index] = source = following
            del free[following]
        following = following if source is None else source + 1
    return sources
