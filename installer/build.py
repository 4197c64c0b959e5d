"""Make this system's downloads in dist/. Needs Python and a C compiler; the rest is set up in build/installer."""

import argparse
import subprocess
import sys
import venv

from layout import CHECKOUT, DIST, ENVIRONMENT, INSTALLER, WHEELS, WORK, program, wheel
from steps import emptied, run, step

_PYTHON = program(ENVIRONMENT, "python")
_INSTALL = (_PYTHON, "-m", "pip", "install")
_TOOLS = ("build", "packaging", "pyinstaller>=6.22", *(() if sys.platform == "linux" else ("pillow",)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reuse-wheel", action="store_true", help="when only installer/ has changed")
    options = parser.parse_args()
    emptied(DIST)  # or a failed build would leave the last one's downloads to be verified
    with step("Setting up the tools"):
        if not _PYTHON.exists():
            venv.create(ENVIRONMENT, with_pip=True)
        run(*_INSTALL, *_TOOLS, folder=WORK)
    if not options.reuse_wheel:
        with step("Building the sdist, and the wheel from it"):
            run(_PYTHON, "-m", "build", "--outdir", emptied(WHEELS), CHECKOUT, folder=WORK)
    with step("Installing the wheel"):
        run(*_INSTALL, "--force-reinstall", "--no-deps", wheel(), folder=WORK)  # its version may not have changed
        run(*_INSTALL, wheel(), folder=WORK)
        run(_PYTHON, INSTALLER / "qt_libraries.py", "--headless")  # PyInstaller loads Qt to inspect it
    return subprocess.call([_PYTHON, INSTALLER / "assemble.py"])


if __name__ == "__main__":
    sys.exit(main())
