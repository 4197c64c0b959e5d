"""Builds the kernels. Cython translates each module once, and its C is compiled once for each instruction set."""

import copy
import os
import platform
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "kbandit.kernels"
KERNELS = Path("kbandit/kernels")
# Cython's memoryview code, which each module would otherwise carry a copy of.
SHARED = f"{PACKAGE}._cyutility"
BUILT_ONCE = {f"{PACKAGE}.cpu", SHARED}

MSVC = sys.platform == "win32"
# Without contraction into fused multiply-adds, all builds round alike and a seed gives the same runs on each.
FLAGS = ["/O2"] if MSVC else ["-O3", "-g0", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]


def x86_flags(msvc: str, others: str) -> list[str]:
    if MSVC:
        return msvc.split()
    # A universal macOS build also compiles for Arm, which must not see the flags.
    prefix = ["-Xarch_x86_64"] if sys.platform == "darwin" else []
    return [word for flag in others.split() for word in (*prefix, flag)]


# The names are those of `instruction_sets` in cpu.pyx.
BUILDS: dict[str, list[str]] = {"portable": []}
if platform.machine().lower() in {"x86_64", "amd64"}:
    BUILDS["avx2"] = x86_flags("/arch:AVX2", "-mavx2")
    BUILDS["avx512"] = x86_flags("/arch:AVX512", "-mavx512f -mavx512vl -mavx512dq -mavx512bw")


def translated() -> list[Extension]:
    sources = {f"{PACKAGE}.{path.stem}": path for path in sorted(KERNELS.glob("*.pyx"))}
    sources[SHARED] = KERNELS / "_cyutility.c"  # Cython writes it
    return cythonize(
        [Extension(name, [path.as_posix()]) for name, path in sources.items()],
        build_dir="build/cython",
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
            "auto_pickle": False,
        },
    )


def builds_of(module: Extension) -> list[Extension]:
    stem = module.name.rpartition(".")[2]
    flags_by_name = {f"{PACKAGE}.builds.{build}.{stem}": flags for build, flags in BUILDS.items()}
    return [
        Extension(
            name,
            module.sources,
            include_dirs=[KERNELS.as_posix()],
            depends=["setup.py", (KERNELS / "lanes.h").as_posix()],
            extra_compile_args=FLAGS + flags,
        )
        for name, flags in ({module.name: []} if module.name in BUILT_ONCE else flags_by_name).items()
    ]


class BuildKernels(build_ext):
    build_lib: str

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel: int | None = self.parallel or os.cpu_count()

    def run(self) -> None:
        usual = self.build_lib
        if self.inplace:  # pip's folder is temporary, so the next edit would compile everything again
            self.build_lib = "build/inplace"
            for build in BUILDS:
                (KERNELS / "builds" / build).mkdir(parents=True, exist_ok=True)
        super().run()
        self.build_lib = usual

    def build_extension(self, extension: Extension) -> None:
        # Builds share their C files, so each needs its own folder for the objects.
        command = copy.copy(self)
        command.build_temp = str(Path(self.build_temp, extension.name.split(".")[-2]))
        build_ext.build_extension(command, extension)


setup(
    ext_modules=[extension for module in translated() for extension in builds_of(module)],
    cmdclass={"build_ext": BuildKernels},
)
