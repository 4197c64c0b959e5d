"""Which Debian packages the frozen app needs, read from its binaries so that none can be forgotten."""

import re
from pathlib import Path

from steps import require, run

_GLIBC = re.compile(r"ld-linux.*|lib(c|dl|m|pthread|rt|util)\.so\.\d")
# Debian names any other library's package after the file: libxcb-shape.so.0 is in libxcb-shape0.
_IRREGULAR = {
    "libgcc_s.so.1": "libgcc-s1",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libz.so.1": "zlib1g",
}
_OPTIONAL = {"libqgtk3.so"}  # Qt tries it on desktops that have GTK, and does without elsewhere


def debian_dependencies(app: Path) -> list[str]:
    binaries = [app / "kbandit", *(path for path in app.rglob("*.so*") if path.name not in _OPTIONAL)]
    headers = run("objdump", "--private-headers", *binaries)
    needed = set(re.findall(r"NEEDED +(\S+)", headers)) - {path.name for path in binaries}
    lost = sorted(name for name in needed if name.startswith(("libQt", "libpyside")))
    require(not lost, f"installer/trimming.py leaves out {', '.join(lost)}, which the app needs")
    glibc = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers))
    return [f"libc6 (>= 2.{glibc})", *sorted({_package(name) for name in needed if not _GLIBC.fullmatch(name)})]


def _package(library: str) -> str:
    stem, _, version = library.lower().partition(".so.")
    return _IRREGULAR.get(library, f"{stem}{'-' if stem[-1].isdigit() else ''}{version}")
