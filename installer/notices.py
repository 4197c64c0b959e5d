"""The licences of everything that the frozen app carries.

A distribution's section has its own licence files, the Rust crates that its bill of materials lists, and
`licences/NAME.txt` for parts that its wheel does not account for. A line "Licence: …" holds an SPDX expression, and
the texts that those name follow once, from `licences/spdx`.
"""

import json
import platform
import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from layout import INSTALLER
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from steps import require

_LICENCES = INSTALLER / "licences"
_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/|LICEN[CS]E|COPYING|NOTICE)", re.IGNORECASE)
_EXPRESSION = re.compile(r"^  Licence: (.*)", re.MULTILINE)


def notices() -> str:
    sections = {f"Python {platform.python_version()}": _python_licence()}
    for name in sorted(_dependencies("kbandit") | {"pyinstaller"}):  # PyInstaller's loader is in the executable
        found = metadata.distribution(name)
        sections[f"{found.name} {found.version}"] = _licence(found)
    words = re.findall(r"[\w.+-]+", " ".join(_EXPRESSION.findall("\n".join(sections.values()))))
    for name in sorted(set(words) - {"AND", "OR", "WITH"}):
        text = _LICENCES / "spdx" / f"{name}.txt"
        require(text.exists(), f"a bundled part is under {name}; add its text to installer/licences/spdx")
        sections[f"The licence {name}"] = text.read_text(encoding="utf-8")
    parts = (f"{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n" for title, text in sections.items())
    return "\n".join(["kbandit is distributed with the following software.\n", *parts])


def _dependencies(name: str) -> set[str]:
    requirements = map(Requirement, metadata.requires(name) or ())
    direct: set[str] = {
        canonicalize_name(each.name) for each in requirements if not each.marker or each.marker.evaluate({"extra": ""})
    }
    return direct.union(*map(_dependencies, direct))


def _licence(distribution: metadata.Distribution) -> str:
    own = [file.read_binary() for file in distribution.files or () if _LICENCE_FILE.search(file.as_posix())]
    added = [path.read_bytes() for path in _LICENCES.glob(f"{canonicalize_name(distribution.name)}.txt")]
    require(own or added, f"{distribution.name} ships no licence text; add it to installer/licences")
    crates = sorted(set(_crates(distribution)))
    listed = ["It is built from these Rust crates:", "\n".join(crates)] if crates else []
    return "\n\n".join([*(text.decode(errors="replace").strip() for text in own + added), *listed])


def _crates(distribution: metadata.Distribution) -> Iterator[str]:
    """Those of the build alone are marked as excluded."""
    for file in distribution.files or ():
        if file.match("sboms/*.cyclonedx.json"):
            for crate in json.loads(file.read_binary())["components"]:
                if crate.get("scope") != "excluded":
                    authors = crate.get("author") or f"the {crate['name']} authors"
                    licence = " AND ".join(each["expression"] for each in crate["licenses"])
                    yield f"{crate['name']} {crate['version']}: {authors}\n  Licence: {licence}"


def _python_licence() -> str:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return Path(folder, "LICENSE.txt").read_text(encoding="utf-8")
