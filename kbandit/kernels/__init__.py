"""The compiled kernels. `native` is the fastest build that this processor runs; all builds give the same numbers."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from .cpu import has_avx2

BUILD = "avx2" if has_avx2() and os.environ.get("KBANDIT_KERNELS") != "portable" else "portable"

if TYPE_CHECKING:
    from . import portable as native
else:
    native = import_module(f".{BUILD}", __name__)

__all__ = ["BUILD", "native"]
