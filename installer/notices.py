"""The licences of everything that the frozen app carries, gathered from the installed distributions."""

import platform
import re
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from layout import INSTALLER
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from steps import require

_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/|LICEN[CS]E|COPYING|NOTICE)", re.IGNORECASE)
_QT = {"pyside6-essentials", "shiboken6"}  # their wheels hold no licence text


def notices() -> str:
    sections = {f"Python {platform.python_version()}": _python_licence()}
    for name in sorted(_dependencies("kbandit") | {"pyinstaller"}):  # PyInstaller's loader is in the executable
        found = metadata.distribution(name)
        sections[f"{found.name} {found.version}"] = "See Qt, below." if name in _QT else _licence(found)
    sections["Qt"] = "\n\n".join(
        (INSTALLER / "licences" / name).read_text(encoding="utf-8")
        for name in ("Qt.txt", "LGPL-3.0.txt", "GPL-3.0.txt")
    )
    parts = (f"{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n" for title, text in sections.items())
    return "\n".join(["kbandit is distributed with the following software.\n", *parts])


def _dependencies(name: str) -> set[str]:
    requirements = map(Requirement, metadata.requires(name) or ())
    direct: set[str] = {
        canonicalize_name(each.name) for each in requirements if not each.marker or each.marker.evaluate({"extra": ""})
    }
    return direct.union(*map(_dependencies, direct))


def _licence(distribution: metadata.Distribution) -> str:
    files = [file for file in distribution.files or () if _LICENCE_FILE.search(file.as_posix())]
    require(files, f"{distribution.name} ships no licence text; add it to installer/licences")
    return "\n\n".join(file.read_binary().decode(errors="replace") for file in files)


def _python_licence() -> str:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return Path(folder, "LICENSE.txt").read_text(encoding="utf-8")
