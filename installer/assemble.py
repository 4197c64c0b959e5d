"""Freeze the installed kbandit and pack it for this system. build.py runs this inside the environment that it made."""

import sys

import linux
import macos
import windows
from icons import draw_icon
from layout import FROZEN, INSTALLER, NATIVE_ICON, NOTICES, WORK
from notices import notices
from steps import emptied, run, step

_PACKERS = {"linux": linux.pack, "win32": windows.pack, "darwin": macos.pack}


def main() -> None:
    with step("Freezing"):
        NOTICES.write_text(notices(), encoding="utf-8")
        if sys.platform != "linux":
            draw_icon(NATIVE_ICON)
        places = ("--distpath", emptied(FROZEN), "--workpath", emptied(WORK / "pyinstaller"))
        # Not from the checkout, whose kbandit/ would shadow the installed one.
        run(sys.executable, "-m", "PyInstaller", *places, INSTALLER / "kbandit.spec", folder=WORK)
    with step("Packing"):
        for download in _PACKERS[sys.platform]():
            print(f"  {download} ({download.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
