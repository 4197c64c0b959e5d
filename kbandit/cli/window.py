"""Opening the window, or saying why it cannot open."""

import gc
import os
import stat
import sys

from ..errors import InputError
from ..resources import FIRST_EXAMPLE
from ..study.file import load_study
from .qt_libraries import install_advice, missing_packages
from .run import evaluate, result_text


def open_window(path: str | None) -> int:
    platform, wayland, x11 = map(os.environ.get, ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"))
    if sys.platform == "linux" and not (platform or wayland or x11):
        study = load_study(path or FIRST_EXAMPLE)
        print("There is no display, so here is the answer as text.\n", file=sys.stderr)
        print(result_text(evaluate(study, None)))
        return 0
    if missing := missing_packages(x11=platform == "xcb" or not (platform or wayland)):
        print(f"kbandit: {install_advice(missing)}", file=sys.stderr)
        return 1
    gc.disable()  # importing makes no garbage, and the window then collects by itself
    from ..gui.application import launch, refuse

    try:
        study = load_study(path or FIRST_EXAMPLE)
    except InputError as error:
        if platform != "offscreen" and _opened_from_desktop():
            refuse(str(error))
        raise
    return launch(study, path)


def _opened_from_desktop() -> bool:
    """Whether nobody would see a message on standard error: it is neither a terminal nor a script's pipe."""
    return sys.stderr is None or not (sys.stderr.isatty() or stat.S_ISFIFO(os.fstat(sys.stderr.fileno()).st_mode))
