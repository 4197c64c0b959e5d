"""A virtual X screen, watched from outside so that the app needs no hooks for being tested."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from smoke import STUDY, App
from steps import require

_WIDTH, _HEIGHT = 1280, 720
# Where the Plan tab's chart lies. Only its bars or curves put colour in most of these columns.
_COLUMNS, _ROWS = range(480, 760, 23), range(300, 580)
_PATIENCE = 30


class Screen:
    def __init__(self, display: str, frame: Path) -> None:
        self.display, self._frame = display, frame

    def first_plot(self, app: App, picture: Path | None = None) -> float:
        """Seconds from opening a study until its plan is drawn."""
        while self._shows_curve():  # the last window is still going
            time.sleep(0.02)
        start = time.perf_counter()
        with app.window(STUDY) as process:
            while not self._shows_curve() and process.poll() is None and time.perf_counter() < start + _PATIENCE:
                time.sleep(0.02)
            seconds = time.perf_counter() - start
            if picture:
                time.sleep(5)  # the later stages of the work have imports of their own
                self._save(picture)
        require(seconds < _PATIENCE, "the window drew no curve")
        return seconds

    def _pixels(self) -> bytes:
        """Blue, green, red and a spare byte for each pixel. They end the XWD file."""
        return self._frame.read_bytes()[-4 * _WIDTH * _HEIGHT :]

    def _shows_curve(self) -> bool:
        pixels = self._pixels()

        def is_coloured(x: int, y: int) -> bool:
            at = 4 * (y * _WIDTH + x)
            return max(colour := pixels[at : at + 3]) - min(colour) > 60

        return sum(any(is_coloured(x, y) for y in _ROWS) for x in _COLUMNS) >= 0.6 * len(_COLUMNS)

    def _save(self, path: Path) -> None:
        pixels, rgb = self._pixels(), bytearray(3 * _WIDTH * _HEIGHT)
        rgb[0::3], rgb[1::3], rgb[2::3] = pixels[2::4], pixels[1::4], pixels[0::4]
        path.write_bytes(b"P6 %d %d 255\n" % (_WIDTH, _HEIGHT) + rgb)


@contextmanager
def virtual_screen() -> Iterator[Screen]:
    with tempfile.TemporaryDirectory() as folder:
        options = f"-displayfd 1 -screen 0 {_WIDTH}x{_HEIGHT}x24 -nolisten tcp -noreset -fbdir".split()
        with subprocess.Popen(["Xvfb", *options, folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                number = os.fsdecode(server.stdout.readline()).strip() if server.stdout else ""
                require(number, "Xvfb did not start")
                yield Screen(f":{number}", Path(folder, "Xvfb_screen0"))
            finally:
                server.terminate()
