"""Studies to and from plain dictionaries and TOML files."""

import secrets
import tomllib
from collections.abc import Mapping
from typing import Any

import tomli_w
from pydantic import ValidationError

from ..errors import InputError
from ..files import StrPath, read_text, write_atomically
from . import limits
from .messages import explain
from .model import FORMAT, StrategySettings, Study

Document = dict[str, Any]
"""A study as TOML holds it. Unlike a Study, it may be invalid."""


def parse_study(document: Mapping[str, Any]) -> Study:
    """Validate a dictionary shaped like the study file, or raise an InputError about its first fault."""
    version = document.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{version} is newer than this kbandit reads ({FORMAT}); upgrade kbandit", ("format",))
    try:
        return Study.model_validate(document)
    except ValidationError as error:
        raise explain(error) from None


def load_study(path: StrPath) -> Study:
    text = read_text(path, limits.FILE_BYTES)
    try:
        return parse_study(tomllib.loads(text))
    except InputError as error:
        raise InputError(error.reason, error.key, path) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not a valid TOML study file: {error}", source=path) from None


def to_document(study: Study) -> Document:
    """Only the keys that were given, so that defaults stay defaults."""
    return {"format": FORMAT} | study.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def strategy_document(strategy: StrategySettings) -> Document:
    return {"kind": strategy.kind} | strategy.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def save_study(study: Study, path: StrPath) -> None:
    data = tomli_w.dumps(to_document(study)).encode()
    if len(data) > limits.FILE_BYTES:
        raise InputError("would be too large to open again; delete some scenarios", source=path)
    write_atomically(path, data)


def fresh_seed() -> int:
    return secrets.randbelow(10**9)
