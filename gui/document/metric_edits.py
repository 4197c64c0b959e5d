"""Changing a study's metrics, so that the log's figures go on belonging to the metric that they were read for."""

from ...study.file import Document

_COLUMNS = ("outcome", "per", "before", "cap", "where")


def reads_alike(old: Document | None, new: Document) -> bool:
    """Whether the export gives two metrics the same figures."""
    return old is not None and all(old.get(key) == new.get(key) for key in _COLUMNS)


def with_metric(document: Document, index: int, metric: Document | None) -> Document:
    """The document with this metric replaced, added at the end or, for None, removed."""
    metrics = list(document.get("metrics", []))
    old = metrics[index] if index < len(metrics) else None
    metrics[index : index + 1] = [metric] if metric else []
    changed = {key: value for key, value in (document | {"metrics": metrics}).items() if key != "metrics" or value}
    if "log" not in document:
        return changed
    # Figures left under the new name are those of some earlier metric.
    names: dict[str, str | None] = {metric["name"]: None} if metric else {}
    if old:
        names[old["name"]] = metric["name"] if metric and reads_alike(old, metric) else None
    return changed | {"log": [_renamed(row, names) for row in document["log"]]}


def _renamed(row: Document, names: dict[str, str | None]) -> Document:
    """Figures whose new name is None are dropped."""
    row = dict(row)
    if kept := {new: sums for old, sums in row.pop("metrics", {}).items() if (new := names.get(old, old))}:
        row["metrics"] = kept
    if "earlier" in row:
        row["earlier"] = [_renamed(each, names) for each in row["earlier"]]
    return row
