"""What stays out of the frozen app."""

import ast
import re
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from steps import require

Entry = tuple[str, str, str]  # PyInstaller's destination, source and kind

_OPTIONAL = ["dask", "distributed"]
# Not numpy.f2py or numpy.testing: SciPy imports the whole of NumPy.
_UNUSED = [
    *("_bz2", "_curses", "_hashlib", "_lzma", "_sqlite3", "_ssl", "_uuid", "readline", "ssl", "tkinter"),
    *("PIL", "pkg_resources", "setuptools", "pydantic.mypy", "pydantic.v1", "pyqtgraph.examples"),
    *("scipy.integrate", "scipy.io", "scipy.signal", "scipy.stats"),
    *("PySide6.QtDBus", "PySide6.QtNetwork", "PySide6.QtTest", "PySide6.QtUiTools"),
]
_UNUSED_FILES = re.compile(
    r"""
      ^PySide6/(Qt/)?translations/
    | /plugins/(egldeviceintegrations|generic|networkinformation|tls|wayland-graphics-integration-client)/
    | /plugins/xcbglintegrations/  # nothing is drawn with OpenGL
    | /plugins/imageformats/(?!(lib)?q(svg|jpeg)\.)
    | /plugins/platforms/(?!(lib)?q(xcb|wayland.*|offscreen|windows|cocoa)\.)
    | /plugins/wayland-shell-integration/(?!libxdg-shell)
    | virtualkeyboard | opengl32sw
    | Qt6?(EglFS|EglFs|Network|Pdf|Qml|Quick|VirtualKeyboard|WlShell)
    | ^pyqtgraph/(colors/maps/.*\.txt|icons/peegee/)
    | \.dist-info/direct_url\.json  # names a folder of the build machine
    """,
    re.VERBOSE,
)


def unused_modules() -> list[str]:
    """Stops the build if kbandit has come to import one: a lazy import would otherwise fail in a user's hands."""
    wanted = sorted({unused for name in _imports() for unused in _UNUSED if f"{name}.".startswith(f"{unused}.")})
    require(not wanted, f"kbandit imports {', '.join(wanted)}, which installer/trimming.py leaves out")
    return _OPTIONAL + _UNUSED


def trimmed(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if not (_UNUSED_FILES.search(Path(entry[0]).as_posix()) or _is_system(entry))]


def _is_system(entry: Entry) -> bool:
    """Linux supplies its own libraries: old copies of them would clash with the user's fonts and drivers."""
    name, source, kind = entry
    own = name.startswith("libpython") or Path(source).is_relative_to(sys.prefix)
    return sys.platform == "linux" and kind == "BINARY" and not own


def _imports() -> Iterator[str]:
    for file in metadata.files("kbandit") or ():
        for node in ast.walk(ast.parse(file.read_binary())) if file.suffix == ".py" else ():
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
