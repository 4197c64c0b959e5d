"""The choice of a build, tried on copies of the package so that builds can be taken away."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kbandit import kernels
from kbandit.kernels import cpu, native

FOLDER = Path(kernels.__file__).parent
USABLE = [name for name in cpu.instruction_sets() if any((FOLDER / "builds" / name).glob("lanes.*"))]
REPORT = """
import sys, pathlib
from kbandit.kernels import BUILD, native
print(BUILD, pathlib.Path(sys.modules["kbandit.kernels.variates"].__file__).parent.name)
"""


@pytest.fixture
def builds(tmp_path):
    shutil.copytree(FOLDER, tmp_path / "kbandit/kernels")
    (tmp_path / "kbandit/__init__.py").touch()
    return tmp_path / "kbandit/kernels/builds"


def load(builds, wanted=""):
    environment = os.environ | {"KBANDIT_KERNELS": wanted, "PYTHONPATH": str(builds.parents[2])}
    command = [sys.executable, "-c", REPORT]
    return subprocess.run(command, cwd=builds.parents[2], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("wanted", "chosen"), [("", USABLE[0]), ("unheard-of", USABLE[0]), ("portable", "portable")])
def test_the_fastest_build_runs_unless_another_is_asked_for(builds, wanted, chosen):
    assert load(builds, wanted).stdout.split() == [chosen, chosen]


def test_a_build_that_was_not_made_is_never_chosen(builds):
    for name in USABLE[:-1]:
        for module in (builds / name).iterdir():
            module.unlink()
    assert load(builds, USABLE[0]).stdout.split() == ["portable", "portable"]


def test_without_any_build_the_error_says_what_to_do(builds):
    shutil.rmtree(builds)
    assert "install kbandit again" in load(builds).stderr


def test_stubs_modules_and_native_name_the_same_things():
    offered = set()
    for stem in {path.name.partition(".")[0] for path in (FOLDER / "builds" / kernels.BUILD).iterdir()}:
        body = ast.parse((FOLDER / f"{stem}.pyi").read_text(encoding="utf-8")).body
        declared = {node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        declared |= {node.target.id for node in body if isinstance(node, ast.AnnAssign)}
        compiled = {name for name in vars(sys.modules[f"kbandit.kernels.{stem}"]) if not name.startswith("_")}
        assert declared == compiled - {"np"}
        offered |= declared
    assert offered == set(native.__all__)
