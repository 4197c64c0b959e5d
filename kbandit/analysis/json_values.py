"""Results as JSON values."""

import datetime
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """Dataclasses and arrays as JSON values, without the fields that are None or marked `repr=False`."""
    if is_dataclass(value):
        pairs = ((field.name, getattr(value, field.name)) for field in fields(value) if field.repr)
        return {name: plain(part) for name, part in pairs if part is not None}
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
