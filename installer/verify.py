"""Install what build.py made, use it and remove it. On Debian or Ubuntu, run as root: it sets up its own tools."""

import argparse
import os
import shutil
import sys

import verify_linux
import verify_macos
import verify_pip
import verify_windows
from layout import DIST, TRIALS
from steps import Checks, require, run

_PARTS = {
    "linux": {"app": verify_linux.verify, "pip": verify_pip.verify},
    "win32": {"app": verify_windows.verify},
    "darwin": {"app": verify_macos.verify},
}[sys.platform]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=_PARTS, help="the frozen app, or the Python package")
    only = parser.parse_args().only
    require(any(DIST.glob("*")), "run installer/build first")
    if sys.platform == "linux":
        require(os.geteuid() == 0, "this needs root, to make and enter a Debian root")
        if not (shutil.which("debootstrap") and shutil.which("Xvfb")):
            run("apt-get", "update")
            run("apt-get", "install", "--yes", "debootstrap", "debian-archive-keyring", "xvfb")
    TRIALS.mkdir(parents=True, exist_ok=True)
    check = Checks()
    for name in [only] if only else _PARTS:
        _PARTS[name](check)
    print(f"{check.passed} passed, {check.failed} failed")
    return 1 if check.failed else 0


if __name__ == "__main__":
    sys.exit(main())
