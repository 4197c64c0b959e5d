"""A study's inputs, in words."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from ...analysis.result import Result
from ...study.file import to_document
from ...study.model import BOOKKEEPING
from ...words import figure, percent, shortened

_RATES = (
    *(("experiment", key) for key in ("baseline", "largest_difference", "worthwhile", "trend", "cycle")),
    *(("experiment", "prior", key) for key in ("mean", "sd")),
    ("guardrails", "harm"),
)


def stated_inputs(result: Result) -> dict[str, str]:
    """Each input's value by its name. Rates are in percent, as they are typed."""
    document = to_document(result.study)
    if isinstance(batches := document["experiment"].get("batches"), int):
        document["experiment"] = {
            ("looks" if key == "batches" else key): batches - 1 if key == "batches" else value
            for key, value in document["experiment"].items()
        }
    for *path, key in _RATES if result.units.is_binary else ():
        table = reduce(lambda table, name: table.get(name, {}), path, document)
        if key in table:
            table[key] = percent(shortened(table[key]), 6)
    return dict(_inputs(document))


def _inputs(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, part in value.items():
            if name or key not in ("format", *BOOKKEEPING):
                prefix = "" if name in ("experiment", "analysis") else name
                yield from _inputs(part, f"{prefix} {key.replace('_', ' ')}".strip())
    elif isinstance(value, list) and any(isinstance(part, dict) for part in value):
        for place, part in enumerate(value, 1):
            yield from _inputs(part, f"{ {'arms': 'arm', 'strategies': 'strategy'}.get(name, name) } {place}")
    else:
        parts = value if isinstance(value, list) else [value]
        yield name.capitalize(), "; ".join(map(str if name == "seed" else _shown, parts))


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return figure(shortened(value), 9) if isinstance(value, int | float) else str(value)
