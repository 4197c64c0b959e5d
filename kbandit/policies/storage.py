"""Frozen dataclasses to and from dictionaries that TOML and JSON hold exactly.

The fields' names are the keys of a locked study, so renaming one needs a migration.
"""

import base64
import zlib
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

_MOST_LISTED = 100  # numbers that a reader of the file might want to check; tables are packed

_hints = cache(get_type_hints)


def encoded(value: Any) -> Any:
    """Fields at their defaults are written too, so that a later default cannot change a stored rule."""
    if is_dataclass(value):
        parts = ((field.name, getattr(value, field.name)) for field in fields(value))
        return {name: encoded(part) for name, part in parts if part is not None}
    if isinstance(value, tuple):
        return [encoded(part) for part in value]
    if isinstance(value, np.ndarray) and (value.size > _MOST_LISTED or value.dtype != np.float64):
        stored = value.astype(value.dtype.newbyteorder("<"))
        packed = base64.b64encode(zlib.compress(stored.tobytes())).decode()
        return {"type": stored.dtype.str, "shape": list(value.shape), "zlib": packed}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def decoded(kind: Any, value: Any) -> Any:
    """The inverse of `encoded`, for a value of this type."""
    kind = get_args(kind)[0] if get_origin(kind) is UnionType else kind  # the other is None, which is never written
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: decoded(_hints(kind)[name], part) for name, part in value.items()})
    if get_origin(kind) is tuple:
        return tuple(decoded(get_args(kind)[0], part) for part in value)
    if isinstance(value, dict):
        data = zlib.decompress(base64.b64decode(value["zlib"]))
        return np.frombuffer(data, value["type"]).reshape(value["shape"]).copy()
    return np.array(value, float) if isinstance(value, list) else value
