"""Copy the app out of its disk image, and try it."""

import time

from layout import TRIALS
from macos import IMAGE
from smoke import App, check_commands, check_resources
from steps import Checks, emptied, run


def verify(check: Checks) -> None:
    volume, bundle = emptied(TRIALS / "volume"), emptied(TRIALS / "Applications") / "kbandit.app"
    run("hdiutil", "attach", "-nobrowse", "-readonly", "-mountpoint", volume, IMAGE)
    try:
        run("ditto", volume / bundle.name, bundle)
    finally:
        run("hdiutil", "detach", volume)
    with check("The signature"):
        run("codesign", "--verify", "--deep", bundle)
    with check("The templates, examples and help"):
        check_resources(bundle / "Contents/Resources/kbandit")
    app = App([bundle / "Contents/MacOS/kbandit"], emptied(TRIALS / "home"))
    check_commands(app, check)
    with check("The window"), app.window():
        time.sleep(15)
