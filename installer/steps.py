"""Running the steps of a build or a check."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Failure(SystemExit):
    """Ends the program with a message, and no traceback."""


@contextmanager
def step(title: str) -> Iterator[None]:
    print(title, flush=True)
    start = time.perf_counter()
    yield
    print(f"  done in {time.perf_counter() - start:.0f} s", flush=True)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(f"FAILED: {complaint}")


def run(*command: str | Path, folder: Path | None = None) -> str:
    """The command's standard output. The rest of what it says is shown only if it fails."""
    require(shutil.which(command[0]), f"{command[0]} is needed, and is not installed")
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    said = done.stdout[-4000:] + done.stderr[-4000:]
    require(not done.returncode, f"{' '.join(map(str, command))} exited with {done.returncode}\n{said}")
    return done.stdout


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


class Checks:
    """Steps that go on after a failure, so that one run shows every fault."""

    def __init__(self) -> None:
        self.passed, self.failed = 0, 0

    @contextmanager
    def __call__(self, title: str) -> Iterator[None]:
        try:
            with step(title):
                yield
            self.passed += 1
        except Failure as failure:
            print(f"  {failure}", flush=True)
            self.failed += 1
