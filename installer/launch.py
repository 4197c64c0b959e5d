"""The frozen app's entry point."""

import os
import sys

from kbandit.cli.main import main

if __name__ == "__main__":
    # The loader has read PyInstaller's path by now, and a browser or viewer that we start must not inherit it.
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    sys.exit(main())
