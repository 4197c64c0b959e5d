"""Try the .deb and the archive as an ordinary user of a minimal Debian."""

import shutil
import statistics
import time

from debian_root import DebianRoot
from layout import TRIALS
from linux import ARCHIVE, DEB
from screen import Screen, virtual_screen
from smoke import STUDY, App, check_commands, check_resources, check_study
from steps import Checks, require, run, step

_LAUNCHES = 7
_EDITOR = "[Desktop Entry]\nType=Application\nName=Editor\nExec=cat %f\nMimeType=text/plain;\n"
_PACKAGE = "usr/lib/kbandit/_internal/kbandit"


def verify(check: Checks) -> None:
    with step("Installing the .deb in a minimal Debian"):
        root = DebianRoot()
        root.install(DEB)
        tools = [
            path.name for name in ("python*", "cc", "gcc*", "clang*") for path in root.path.glob(f"usr/bin/{name}")
        ]
        require(not tools, f"the root has {tools}")
    with virtual_screen() as screen:
        inside = root.command(f"DISPLAY={screen.display}")
        _use(root, App([*inside, "kbandit"], root.home), screen, check)
        with check("The menu entry and the file types"):
            _check_desktop(root)
        with check("Uninstalling"):
            root.apt("purge", "kbandit")
            _check_nothing_left(root)
        with check("The portable archive"):
            run("tar", "--extract", "--file", ARCHIVE, "-C", root.home)
            portable = App([*inside, "kbandit/kbandit"], root.home)
            check_study(portable, STUDY)
            screen.first_plot(portable)


def _use(root: DebianRoot, app: App, screen: Screen, check: Checks) -> None:
    with check("The first start"), app.window():
        time.sleep(10)
    with check("The window"):
        screen.first_plot(app, picture=TRIALS / "deb.ppm")
        seconds = sorted(screen.first_plot(app) for _ in range(_LAUNCHES))
        print(f"  first plot after {statistics.median(seconds):.2f} s ({seconds[0]:.2f} to {seconds[-1]:.2f})")
    with check("The templates, examples and help"):
        check_resources(root.path / _PACKAGE)
    check_commands(app, check)
    for report in root.home.glob("report.*"):
        shutil.copy(report, TRIALS)
    for example in sorted((root.path / _PACKAGE).glob("resources/examples/*.toml")):
        with check(f"run the example {example.name}"):
            check_study(app, f"/{example.relative_to(root.path)}")


def _check_desktop(root: DebianRoot) -> None:
    # Only now, so that these cannot stand in for a library that the package forgot to declare.
    root.apt("install", "desktop-file-utils", "shared-mime-info", "libglib2.0-bin")
    inside = root.command()
    run(*inside, "desktop-file-validate", "/usr/share/applications/kbandit.desktop")
    require("application/x-kbandit-study" in run(*inside, "gio", "info", STUDY), "a study is not recognised")
    (root.path / "usr/share/applications/text-editor.desktop").write_text(_EDITOR)
    run(*root.command(as_root=True), "update-desktop-database")
    for kind, default in (("application/x-kbandit-study", "kbandit"), ("application/toml", "text-editor")):
        said = run(*inside, "gio", "mime", kind)
        require(f": {default}.desktop" in said and "\tkbandit.desktop" in said, f"expected {default} first:\n{said}")


def _check_nothing_left(root: DebianRoot) -> None:
    left = [path for path in root.path.rglob("*kbandit*") if not path.is_relative_to(root.home)]
    caches = ("applications/mimeinfo.cache", "mime/globs2")
    left += [path for name in caches for path in root.path.glob(f"usr/share/{name}") if "kbandit" in path.read_text()]
    require(not left, f"left behind: {', '.join(map(str, left))}")
