"""Install for this user, try the app, and uninstall it."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

from layout import TRIALS
from smoke import STUDY, App, check_commands, check_resources
from steps import Checks, emptied, require, run
from windows import SETUP

_KEYS = (r"Classes\.kbandit", r"Classes\kbandit.Study", r"Microsoft\Windows\CurrentVersion\Uninstall\kbandit")


def verify(check: Checks) -> None:
    installed, folder = Path(os.environ["LOCALAPPDATA"], "Programs", "kbandit"), emptied(TRIALS / "home")
    require(not installed.exists(), "kbandit is installed already, and this would remove it")
    run(SETUP, "/S")
    with check("The Start menu, the file type and the list of apps"):
        missing = [name for name, present in _traces(installed).items() if not present]
        require(not missing, f"not installed: {', '.join(missing)}")
    with check("The templates, examples and help"):
        check_resources(installed / "_internal" / "kbandit")
    check_commands(App([installed / "kbandit.exe"], folder), check)
    for name in ("kbandit.exe", "kbandit-window.exe"):
        with check(f"The window of {name}"), App([installed / name], folder).window(STUDY):
            time.sleep(15)
            # A program that hangs, or shows a traceback in a dialog, also stays up.
            require(_has_window(f"{STUDY} – kbandit"), "no window shows the study")
    with check("Uninstalling"):
        run(installed / "uninstall.exe", "/S")
        time.sleep(15)  # it hands over to a copy of itself, and returns at once
        left = [name for name, present in _traces(installed).items() if present]
        require(not left, f"left behind: {', '.join(left)}")


def _traces(installed: Path) -> dict[str, bool]:
    """What the installer makes, and whether each is there."""
    shortcut = Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs", "kbandit.lnk")
    found = {str(path): path.exists() for path in (installed, shortcut)}
    for key in _KEYS:
        found[key] = not subprocess.run(["reg", "query", rf"HKCU\Software\{key}"], capture_output=True).returncode
    return found


def _has_window(title: str) -> bool:
    return sys.platform == "win32" and bool(ctypes.windll.user32.FindWindowW(None, title))
