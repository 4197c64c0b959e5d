"""The compiled kernels, whose functions are all in `native`.

Each module is compiled once for each instruction set, into `builds/NAME`. The chosen folder joins this package's path,
so the modules have the same names, and find each other, in any build. All builds give the same numbers.
"""

import os
from importlib.machinery import PathFinder
from pathlib import Path

from .cpu import instruction_sets

_BUILDS = Path(__file__).with_name("builds")


def _choose_build() -> str:
    """The one that KBANDIT_KERNELS names, or else the fastest, of those that were made and that this processor runs."""
    usable = [name for name in instruction_sets() if PathFinder.find_spec("lanes", [str(_BUILDS / name)])]
    if not usable:
        raise ImportError(f"{_BUILDS} holds no kernels for this Python and processor; install kbandit again")
    wanted = os.environ.get("KBANDIT_KERNELS", "")
    return wanted if wanted in usable else usable[0]


BUILD = _choose_build()
__path__.append(str(_BUILDS / BUILD))
