"""A throwaway copy of a minimal Debian, with no Python and no compiler."""

import shutil
from pathlib import Path

from layout import TRIALS
from steps import emptied, run

_BASE = TRIALS / "debian"  # kept between runs, with the packages that apt has downloaded
_DOWNLOADS = "var/cache/apt/archives"
_NOBODY = 65534


class DebianRoot:
    def __init__(self) -> None:
        if not _BASE.exists():
            partial = emptied(_BASE.with_suffix(".partial"))
            run("debootstrap", "--variant=minbase", "bookworm", partial)
            partial.rename(_BASE)
        self.path = emptied(TRIALS / "root")
        run("cp", "-a", f"{_BASE}/.", self.path)
        # The root reaches its mirror as this machine does.
        for name in ("/etc/resolv.conf", "/etc/hosts"):
            shutil.copy(name, self.path / "etc")
        dates = run("apt-config", "dump", "Acquire::Check-Date", "Acquire::Check-Valid-Until")
        (self.path / "etc/apt/apt.conf.d/host").write_text(dates)
        self.home = emptied(self.path / "home/analyst")

    def command(self, *settings: str, as_root: bool = False) -> list[str]:
        """A prefix that runs a program inside. Its namespaces take every mount and process with them when it ends."""
        user = [] if as_root else ["--wd=/home/analyst", f"--setuid={_NOBODY}", f"--setgid={_NOBODY}"]
        home = "/root" if as_root else "/home/analyst"
        enter = ["unshare", "--pid", "--fork", "--mount-proc", f"--root={self.path}", *user]
        return [*enter, "env", "-i", "PATH=/usr/sbin:/usr/bin", "LANG=C.UTF-8", f"HOME={home}", *settings]

    def apt(self, *arguments: str) -> None:
        root = self.command("DEBIAN_FRONTEND=noninteractive", as_root=True)
        run(*root, "apt-get", "--yes", "--no-install-recommends", "-o", "Dpkg::Options::=--force-unsafe-io", *arguments)
        for package in (self.path / _DOWNLOADS).glob("*.deb"):
            if not (kept := _BASE / _DOWNLOADS / package.name).exists():
                shutil.copy(package, kept)

    def install(self, package: Path) -> None:
        copy = Path(shutil.copy(package, self.path / "tmp/package.deb"))
        self.apt("update")
        self.apt("install", "/tmp/package.deb")
        copy.unlink()
