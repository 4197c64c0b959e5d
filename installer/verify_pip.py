"""Try kbandit as a Python package, from the wheel and from git, each in an environment of its own."""

import tempfile
import venv
from pathlib import Path

from layout import CHECKOUT, INSTALLER, TRIALS, program, wheel
from screen import virtual_screen
from smoke import STUDY, App, check_experiments, check_study
from steps import Checks, run


def verify(check: Checks) -> None:
    # The commit, since pip would otherwise clone a default branch. Uncommitted changes are not in it.
    commit = run("git", "-C", CHECKOUT, "rev-parse", "HEAD").strip()
    for name, source in (("wheel", str(wheel())), ("git", f"git+{CHECKOUT.as_uri()}@{commit}")):
        with check(f"pip install from {name}"), tempfile.TemporaryDirectory() as outside, virtual_screen() as screen:
            environment, home = Path(outside, "venv"), Path(outside, "home")
            venv.create(environment, with_pip=True)
            run(program(environment, "pip"), "install", "--no-compile", source, folder=environment)
            settings = (f"DISPLAY={screen.display}", f"HOME={home}", "LANG=C.UTF-8")
            app = App(["env", "-i", *settings, program(environment, "kbandit")], home)
            run("env", settings[0], program(environment, "python"), INSTALLER / "qt_libraries.py")
            check_study(app, STUDY)
            check_experiments(app, check)
            screen.first_plot(app, picture=TRIALS / f"{name}.ppm")
