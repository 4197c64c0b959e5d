"""Before `make run` and `make test`: install the system libraries that Qt lacks, or name them."""

import os
import shutil
import subprocess
import sys

from kbandit.cli.qt_libraries import install_advice, missing_packages


def main() -> str | None:
    headless = "--headless" in sys.argv
    if not (headless or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return None  # the answer will be printed instead
    missing = missing_packages(x11=not headless and not os.environ.get("WAYLAND_DISPLAY"))
    if not missing:
        return None
    if os.geteuid() or not shutil.which("apt-get"):
        return install_advice(missing)
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run(["apt-get", "install", "-y", "-qq", *missing, "fonts-dejavu-core"], check=True)
    return None


if __name__ == "__main__":
    sys.exit(main())
