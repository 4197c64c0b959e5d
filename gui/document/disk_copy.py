"""What a study's file holds now, which another window or an editor may change at any time."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...files import read_text
from ...study import limits
from ...study.file import Document, study_in, to_document


def fingerprint(document: Document) -> str:
    """Equal for files that hold the same study, whatever their comments."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def stamp_of(path: Path) -> tuple[int, ...]:
    """Cheap to get, and changes when the file is written or replaced. Empty if it is gone."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class DiskCopy:
    """A file as it was last read. It holds a `document`, or has a `fault`, or is gone."""

    text: str = ""
    """The last that held a study."""
    document: Document | None = None
    fault: str = ""

    def read_again(self, path: Path) -> "DiskCopy":
        """Parses only a text that has changed."""
        if not stamp_of(path):
            return DiskCopy(self.text)
        try:
            text = read_text(path, limits.FILE_BYTES)
            return self if self.document and text == self.text else DiskCopy(text, to_document(study_in(text)))
        except InputError as error:
            return DiskCopy(self.text, fault=str(error.at(source=path.name)))

    def differs_from(self, known: str | None) -> bool:
        """Whether replacing the file would lose something that the study with this fingerprint lacks."""
        return bool(self.fault) or (self.document is not None and fingerprint(self.document) != known)
