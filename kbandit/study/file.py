"""Studies to and from plain dictionaries and TOML files."""

import random
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import InputError
from ..files import StrPath, read_text, reserved, write_atomically
from . import limits
from .locked_plan import unlocked
from .messages import explain
from .model import FORMAT, StrategySettings, Study

Document = dict[str, Any]
"""A study as TOML holds it. Unlike a Study, it may be invalid."""

_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
# A study's keys have a few parts. Text in quotes is too short for the second form, and unlikely to fit the first.
_DEEP_KEY = re.compile(
    rf"(?:^|[\[{{,])(?:{_PART}\.){{16}}(?:(?:{_PART}\.){{1000}}|(?:{_PART}\.)*+{_PART}[=\]])", re.MULTILINE
)


def parse_study(document: Mapping[str, Any]) -> Study:
    """Validate a dictionary shaped like the study file, or raise an InputError about its first fault.

    >>> import kbandit
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> study = kbandit.parse_study({"experiment": {"items": 10_000, "batches": 2}, "arms": arms})
    >>> study.sizes
    (5000, 5000)
    """
    version = document.get("format", FORMAT)
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{version} is newer than this kbandit reads ({FORMAT}); upgrade kbandit", ("format",))
    try:
        return Study.model_validate(document)
    except ValidationError as error:
        raise explain(error) from None


def load_study(path: StrPath, unlock: bool | Callable[[Document], Document] = False) -> Study:
    """Read a study file, or raise an InputError that names it. To `unlock` leaves out its stored rule.

    A function that does so, such as `unlocked_on_record`, may be given in place of True.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> kbandit.load_study(SAMPLES / "shop.toml").title
    'A new product page'
    """
    return study_in(read_text(path, limits.FILE_BYTES), path, unlock)


def study_in(text: str, path: StrPath | None = None, unlock: bool | Callable[[Document], Document] = False) -> Study:
    """The study that a file's text describes. `path` is for the message."""
    try:
        document = _loads(text)
        return parse_study((unlocked if unlock is True else unlock or dict)(document))
    except InputError as error:
        raise error.at(source=path) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not a valid TOML study file: {error}", source=path) from None


def _loads(text: str) -> Document:
    if _DEEP_KEY.search(text):  # tomllib's time and memory grow as the square of a key's parts
        raise ValueError("a key has more than 16 dotted parts")
    return tomllib.loads(text)


def to_document(study: Study) -> Document:
    """The study as a dictionary, with only the keys that were given, so that defaults stay defaults."""
    return {"format": FORMAT} | study.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def strategy_document(strategy: StrategySettings) -> Document:
    """One entry of `strategies`, with only the keys that were given."""
    return {"kind": strategy.kind} | strategy.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def save_study(study: Study, path: StrPath, like: str | None = None) -> None:
    """Replace the file, unless it is read-only.

    The comments, order and spelling are those of the study that it held, or of the study whose text is `like`.

    >>> import kbandit, pathlib, tempfile
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     kbandit.save_study(study, path := pathlib.Path(folder, "copy.kbandit"))
    ...     kbandit.load_study(path).title
    'A new product page'
    """
    document = to_document(study)
    with reserved(path):
        try:
            data = _text_of(document, _text_at(path) if like is None else like).encode()
        except InputError as error:
            raise InputError(f"{error.reason}, so the study was not saved", error.key, path) from None
        except UnicodeError:
            raise InputError("cannot be saved, as a name or note holds a broken character", source=path) from None
        if len(data) > limits.FILE_BYTES:
            raise InputError("would be too large to open again; delete some scenarios", source=path)
        write_atomically(path, data)


def _text_at(path: StrPath) -> str:
    try:
        return read_text(path, limits.FILE_BYTES) if Path(path).is_file() else ""
    except (InputError, OSError):
        return ""


def _text_of(document: Document, like: str) -> str:
    """The document as TOML. The text is parsed again as a check, since it is about to replace the only copy."""
    from .toml_editing import rewritten  # most commands only read

    try:
        old = to_document(study_in(like))
    except InputError:
        like, old = _toml_in(like)
    text = rewritten(like, old, document)
    if old != document and to_document(study_in(text)) != document:
        raise InputError("would not read back the same")
    return text


def _toml_in(text: str) -> tuple[str, Document]:
    """A study with a wrong value still has comments worth keeping; any other text has none."""
    try:
        document = _loads(text)
    except (ValueError, RecursionError):
        return "", {}
    return (text, document) if "experiment" in document else ("", {})


def fresh_seed() -> int:
    """A random seed for a new study, so that users do not share coin tosses."""
    return random.SystemRandom().randrange(10**9)
