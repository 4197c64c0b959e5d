"""Install for this user, try the app, and uninstall it."""

import os
import time
from pathlib import Path

from layout import TRIALS
from smoke import App, check_commands, check_resources
from steps import Checks, emptied, require, run
from windows import SETUP


def verify(check: Checks) -> None:
    installed, folder = Path(os.environ["LOCALAPPDATA"], "Programs", "kbandit"), emptied(TRIALS / "home")
    require(not installed.exists(), "kbandit is installed already, and this would remove it")
    run(SETUP, "/S")
    with check("The templates, examples and help"):
        check_resources(installed / "_internal" / "kbandit")
    check_commands(App([installed / "kbandit.exe"], folder), check)
    # The windowed program shows a traceback in a dialog, and stays up; the console one prints it.
    for name in ("kbandit.exe", "kbandit-window.exe"):
        with check(f"The window of {name}"), App([installed / name], folder).window():
            time.sleep(15)
    with check("Uninstalling"):
        run(installed / "uninstall.exe", "/S")
        time.sleep(15)  # it hands over to a copy of itself, and returns at once
        require(not installed.exists(), f"{installed} is still there")
