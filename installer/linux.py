"""The Debian package and the portable archive."""

import shutil
from pathlib import Path
from string import Template

from layout import ASSETS, FROZEN, ICON, NOTICES, SUMMARY, VERSION, WORK, download
from steps import emptied, require, run
from system_libraries import debian_dependencies

DEB = download("linux", ".deb")
ARCHIVE = download("linux", ".tar.xz")
_MOST_DEB_BYTES = 90 * 10**6  # the download that the project allows itself
_APP = FROZEN / "kbandit"
_SHARED = {
    "applications/kbandit.desktop": ASSETS / "kbandit.desktop",
    "mime/packages/kbandit.xml": ASSETS / "mime.xml",
    "icons/hicolor/scalable/apps/kbandit.svg": ICON,
    "doc/kbandit/copyright": NOTICES,
}


def pack() -> list[Path]:
    # Only Python itself: the wheels come stripped, and strip corrupts the libraries that auditwheel has patched.
    run("strip", "--strip-unneeded", *_APP.glob("_internal/libpython*"), *_APP.glob("_internal/**/lib-dynload/*.so"))
    shutil.copy(NOTICES, _APP)
    _permit_everyone(_APP)
    _make_deb()
    require(DEB.stat().st_size <= _MOST_DEB_BYTES, f"{DEB.name} is over {_MOST_DEB_BYTES // 10**6} MB")
    run("tar", "--create", "--file", ARCHIVE, "--owner=0", "--group=0", "-I", "xz -T0", "-C", FROZEN, _APP.name)
    return [DEB, ARCHIVE]


def _make_deb() -> None:
    root = emptied(WORK / "deb")
    shutil.copytree(_APP, root / "usr/lib/kbandit", symlinks=True)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/kbandit").symlink_to("../lib/kbandit/kbandit")
    for name, source in _SHARED.items():
        target = root / "usr/share" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
    control = Template((ASSETS / "control").read_text(encoding="utf-8")).substitute(
        version=VERSION,
        architecture=run("dpkg", "--print-architecture").strip(),
        size=run("du", "-sk", "--apparent-size", root).split()[0],
        depends=", ".join(debian_dependencies(_APP)),
        summary=SUMMARY,
    )
    # No maintainer scripts: dpkg's triggers refresh the menu, the icons and the file types.
    (emptied(root / "DEBIAN") / "control").write_text(control, encoding="utf-8")
    _permit_everyone(root)
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, DEB)


def _permit_everyone(folder: Path) -> None:
    """The builder's umask must not decide who can run the app."""
    run("chmod", "-R", "u=rwX,go=rX", folder)
