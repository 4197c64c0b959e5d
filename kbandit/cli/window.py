"""Opening the window, or saying why it cannot open."""

import os
import sys

from ..resources import FIRST_EXAMPLE
from ..study.file import load_study
from . import commands, text
from .qt_libraries import install_advice, missing_packages


def open_window(path: str | None) -> int:
    study = load_study(path or FIRST_EXAMPLE)
    platform, wayland, x11 = map(os.environ.get, ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"))
    if sys.platform == "linux" and not (platform or wayland or x11):
        print("There is no display, so here is the answer as text.\n", file=sys.stderr)
        print(text.result(commands.evaluate(study, None)))
        return 0
    if missing := missing_packages(x11=platform == "xcb" or not (platform or wayland)):
        print(f"kbandit: {install_advice(missing)}", file=sys.stderr)
        return 1
    from ..gui.application import launch

    return launch(study, path)
