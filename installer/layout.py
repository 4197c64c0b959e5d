"""Where the packages are made, and what they are called."""

import platform
import sys
import tomllib
from pathlib import Path

INSTALLER = Path(__file__).resolve().parent
ASSETS = INSTALLER / "assets"
CHECKOUT = INSTALLER.parent
DIST = CHECKOUT / "dist"
WORK = CHECKOUT / "build" / "installer"
ENVIRONMENT = WORK / "venv"
WHEELS = WORK / "wheel"
FROZEN = WORK / "frozen"
NOTICES = WORK / "THIRD-PARTY-NOTICES.txt"
TRIALS = CHECKOUT / "build" / "verify"
ICON = CHECKOUT / "resources" / "icon.svg"
NATIVE_ICON = WORK / ("icon.icns" if sys.platform == "darwin" else "icon.ico")

_PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
VERSION: str = _PROJECT["version"]
SUMMARY: str = _PROJECT["description"]


def download(system: str, ending: str) -> Path:
    return DIST / f"kbandit-{VERSION}-{system}-{platform.machine().lower()}{ending}"


def program(environment: Path, name: str) -> Path:
    """A program in a virtual environment."""
    return environment / "Scripts" / f"{name}.exe" if sys.platform == "win32" else environment / "bin" / name


def wheel() -> Path:
    return next(WHEELS.glob("*.whl"))
