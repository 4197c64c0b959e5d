"""Describes the extensions. Each kernel is built once for any processor and, on x86-64, again for AVX2."""

import platform
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("kbandit/kernels")
MSVC = sys.platform == "win32"
# Without contraction into fused multiply-adds, both builds round alike and a seed gives the same runs on each.
FLAGS = ["/O2"] if MSVC else ["-O3", "-g0", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]
BUILDS = {"cpu": FLAGS, "portable": FLAGS}
if platform.machine().lower() in {"x86_64", "amd64"}:
    # A universal macOS build also compiles for Arm, which must not see the flag.
    BUILDS["avx2"] = FLAGS + {"win32": ["/arch:AVX2"], "darwin": ["-Xarch_x86_64", "-mavx2"]}.get(
        sys.platform, ["-mavx2"]
    )

setup(
    ext_modules=cythonize(
        [
            Extension(
                f"kbandit.kernels.{name}",
                [(KERNELS / f"{name}.pyx").as_posix()],
                include_dirs=[KERNELS.as_posix()],
                extra_compile_args=flags,
            )
            for name, flags in BUILDS.items()
        ],
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
            "auto_pickle": False,
        },
    )
)
