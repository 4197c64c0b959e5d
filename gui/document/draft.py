"""The study being edited, which may be invalid for a while, and its history."""

import copy
import hashlib
import json
import time
from collections import deque
from collections.abc import MutableSequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from ...data.export_files import paths_of, stored_paths
from ...data.summary import Summary
from ...errors import InputError, Key
from ...files import folder_of
from ...strategies import newly_written
from ...study.file import Document, parse_study
from ...study.model import BOOKKEEPING, Study
from ...study.sections import Export
from .renaming import Renaming

_MOST_UNDONE = 500
_MERGE_SECONDS = 1.5

_State = tuple[Document, Renaming | None, Path | None]
"""A step of the history, with the folder that its export's path starts from."""


def fingerprint(document: Document) -> str:
    """A hash that is equal for files that hold the same study, whatever their comments."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


class StudyDraft(QObject):
    changed = Signal()
    """After any change; `study` or `error` is then set."""
    reshaped = Signal()
    """Before `changed`, when the form must be rebuilt."""
    opened = Signal()
    """Before both, when another study takes this one's place."""
    loaded = Signal()
    """After `changed`, when the study has just been read from its file."""
    awaited_changed = Signal()
    saved = Signal()
    """When the study has become the same as its file."""
    columns_changed = Signal()
    """After `changed`, when a metric needs figures that only the export has."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document: Document = {}
        self.study: Study | None = None
        self.error: InputError | None = None
        self.path: Path | None = None
        self.file_fingerprint: str | None = None
        """Of the study that the file held when it was last opened or saved."""
        self.renaming: Renaming | None = None
        self.notes: tuple[str, ...] = ()
        self.source: Summary | None = None
        """The data that the study was made from, until it is closed."""
        self.awaited = ""
        """Why the log is not yet what the export holds. Until it is, no advice or verdict may be shown."""
        self.last_valid: Study
        self._valid_document: Document = {}
        self._saved: Document | None = {}
        self._as_read: Document | None = None
        self._past: deque[_State] = deque(maxlen=_MOST_UNDONE)
        self._future: list[_State] = []
        self._last_edit: tuple[Key | None, float] = (None, 0.0)

    @property
    def folder(self) -> Path | None:
        """Where the export's path starts from. None until the study has a file."""
        return self.path and folder_of(self.path)

    @property
    def is_modified(self) -> bool:
        return self.document not in (self._saved, self._as_read)

    def open(
        self,
        document: Document,
        path: Path | None = None,
        notes: tuple[str, ...] = (),
        saved: bool = True,
        source: Summary | None = None,
    ) -> None:
        """Start afresh, with no history. Unless it is `saved`, the document counts as unsaved work."""
        self.path, self.notes, self._saved = path and path.absolute(), notes, document if saved else None
        self.file_fingerprint = fingerprint(document) if path and saved else None
        self.source, self._as_read = source, None
        self._forget_history()
        self.opened.emit()
        self._adopt(document, None, reshape=True)
        if path and saved:
            self.loaded.emit()

    def wait_for(self, reason: str) -> None:
        """Set `awaited`, or with "" clear it."""
        if reason != self.awaited:
            self.awaited = reason
            self.awaited_changed.emit()

    @property
    def before_export(self) -> Study:
        """The study without what `take_export` brought in, for as long as that is all that differs from its file."""
        return parse_study(self._saved) if self._saved and self.document == self._as_read else self.last_valid

    def take_export(self, keys: Document) -> None:
        """One step that brings in what the export holds. As that can be read again, it is no unsaved work."""
        if (document := {key: own for key, own in self.document.items() if key != "decisions"} | keys) != self.document:
            self._as_read = None if self.is_modified else document
            self.replace(document, reshape=False)

    def keep_export(self) -> None:
        """What `take_export` brought in is now unsaved work."""
        self._as_read = None

    def document_for(self, path: Path) -> Document:
        """The document as a file at `path` must hold it, to name the same export."""
        return _moved(self.document, self.folder, folder_of(path))

    def mark_saved(self, path: Path, file_fingerprint: str) -> None:
        """The file at `path` now holds this study, as `document_for` gives it."""
        document = self.document_for(path)
        self.path, self.file_fingerprint, self._saved = path.absolute(), file_fingerprint, document
        self._as_read = None
        if document is not self.document:
            self._adopt(document, self.renaming, reshape=False)
        self.saved.emit()

    def get(self, key: Key) -> Any:
        value: Any = self.document
        for part in key:
            value = value[part] if isinstance(part, int) else (value or {}).get(part)
        return value

    def set(self, key: Key, value: Any, reshape: bool = False, merge: bool = True) -> None:
        """None removes the key. With `merge`, quick edits of one key, as in typing or dragging, undo as one."""
        if value == self.get(key):
            return
        document, merged_key = _with(self.document, key, value), key if merge and not reshape else None
        is_new_range = key[2:] == ("variance",) and isinstance(value, list) and not isinstance(self.get(key), list)
        if is_new_range and "strategies" in document:
            document["strategies"] = newly_written(document["strategies"], document)
        if key[0] == "arms" and key[2:] == ("name",):
            renaming = self.renaming or Renaming.of(self.document)
            self._record(merged_key)
            self._adopt(renaming.applied(document), renaming, reshape)
        else:
            self.replace(document, reshape, merged_key)

    def allows(self, key: Key, value: Any) -> bool:
        """Whether the study, as it last was valid, would be valid with this value."""
        try:
            parse_study(_with(self._valid_document, key, value))
        except (InputError, LookupError):
            return False
        return True

    @property
    def settings(self) -> Document:
        """The document without its bookkeeping: all that a rule is made from."""
        return {key: value for key, value in self.document.items() if key not in BOOKKEEPING}

    def with_settings(self, other: Document) -> Document:
        """Another study's settings, with this one's title, log and other bookkeeping."""
        own = {key: value for key, value in self.document.items() if key in BOOKKEEPING}
        return {key: value for key, value in other.items() if key not in BOOKKEEPING} | own

    def settled(self) -> Document:
        """A copy in which the log's names are the arms': a renaming that is stuck halfway is given up."""
        return copy.deepcopy(self.renaming.settled(self.document) if self.renaming else self.document)

    def replace(self, document: Document, reshape: bool = True, key: Key | None = None) -> None:
        """One step of the history, or part of the last if that too was a recent edit of `key`."""
        self._record(key)
        self._adopt(document, self.renaming and self.renaming.after(self.document, document), reshape)

    def put_on_record(self, document: Document) -> None:
        """Take a document with a new amendment. The history ends, since no earlier step has that on its record."""
        self._forget_history()
        self._adopt(document, None, reshape=True)

    def _forget_history(self) -> None:
        self._past.clear()
        self._future.clear()
        self._last_edit = (None, 0.0)

    def _record(self, key: Key | None) -> None:
        if not (key and key == self._last_edit[0] and time.monotonic() - self._last_edit[1] < _MERGE_SECONDS):
            self._past.append((self.document, self.renaming, self.folder))
        self._future.clear()
        self._last_edit = (key, time.monotonic())

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def _travel(self, source: MutableSequence[_State], target: MutableSequence[_State]) -> None:
        if source:
            target.append((self.document, self.renaming, self.folder))
            self._last_edit = (None, 0.0)
            document, renaming, folder = source.pop()
            self._adopt(_moved(document, folder, self.folder), renaming, reshape=True)

    def _adopt(self, document: Document, renaming: Renaming | None, reshape: bool) -> None:
        self.document, self.renaming = document, renaming
        try:
            self.last_valid = self.study = parse_study(document)
            self.error, self._valid_document = None, document
        except InputError as error:
            self.study, self.error = None, error
        if reshape:
            self.reshaped.emit()
        self.changed.emit()


def _moved(document: Document, old: Path | None, new: Path | None) -> Document:
    """The document with its export's paths starting from the `new` folder in place of the `old`."""
    for key in ("file", "events") if old != new else ():
        if file := document.get("export", {}).get(key):
            document = _with(document, ("export", key), stored_paths(paths_of(Export(file=file), old), new))
    return document


def _with(table: Any, key: Key, value: Any) -> Any:
    """A copy of the table with the key set. It shares all that is unchanged, which keeps the history small."""
    changed = copy.copy(table)
    if len(key) > 1:
        changed[key[0]] = _with(table[key[0]] if isinstance(key[0], int) else table.get(key[0], {}), key[1:], value)
    elif value is None:
        del changed[key[0]]
    else:
        changed[key[0]] = value
    return changed
