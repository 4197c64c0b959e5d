"""The Windows installer."""

import os
import shutil
from pathlib import Path

from layout import ASSETS, FROZEN, NATIVE_ICON, NOTICES, VERSION, download
from steps import run

SETUP = download("windows", "-setup.exe")


def pack() -> list[Path]:
    app = FROZEN / "kbandit"
    shutil.copy(NOTICES, app)
    # NSIS does not put itself on the PATH.
    makensis = shutil.which("makensis") or Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS", "makensis.exe")
    values = {"APP": app, "ICON": NATIVE_ICON, "VERSION": VERSION, "OUTPUT": SETUP}
    run(makensis, "-WX", *(f"-D{name}={value}" for name, value in values.items()), ASSETS / "kbandit.nsi")
    return [SETUP]
