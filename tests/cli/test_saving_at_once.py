"""Two kbandit processes that save one study."""

import subprocess
import sys

import pytest
from filelock import FileLock

from kbandit import InputError, files, load_study, save_study
from kbandit.cli.main import main
from tests.helpers import reserved_elsewhere, study

COUNT = """
import sys
from kbandit import load_study, save_study
from kbandit.files import reserved
for _ in range(25):
    with reserved(sys.argv[1]):
        study = load_study(sys.argv[1])
        save_study(study.model_copy(update={"notes": study.notes + "x"}), sys.argv[1])
"""


@pytest.fixture
def path(tmp_path):
    save_study(study(strategy={"kind": "equal-split"}), tmp_path / "study.toml")
    return tmp_path / "study.toml"


def test_no_change_is_lost_by_either_name_and_no_lock_file_is_left(path):
    (link := path.with_name("link.toml")).symlink_to(path)
    running = [subprocess.Popen([sys.executable, "-c", COUNT, name]) for name in (path, link, path)]
    assert [each.wait() for each in running] == [0, 0, 0]
    assert load_study(path).notes == "x" * 75
    assert set(path.parent.iterdir()) == {path, link}


def test_saving_gives_up_after_a_while_and_a_killed_process_blocks_nobody(path, monkeypatch):
    monkeypatch.setattr(files, "WAIT_SECONDS", 0.1)
    before = path.read_bytes()
    with reserved_elsewhere(path), pytest.raises(InputError, match="another kbandit is still saving it"):
        save_study(study(items=555), path)
    assert path.read_bytes() == before
    save_study(study(items=555), path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("command", ["lock", "plan"])
def test_a_command_looks_at_the_file_again_once_it_is_its_turn(path, monkeypatch, command):
    acquire, theirs = FileLock.acquire, path.read_text() + "\n[[log]]\nbatch = 1\narm = 'arm 0'\nitems = 5\n"

    def after_another(lock, *given, **named):
        path.write_text(theirs)
        return acquire(lock, *given, **named)

    words = ["lock", str(path)]
    if command == "plan":
        path.unlink()
        (past := path.with_name("past.csv")).write_text("arm,y\na,1\na,2\nb,3\nb,5\n")
        words = ["plan", str(past), "--arm", "arm", "--outcome", "y", "--items", "600", "--batches", "1"]
        words += ["--save", str(path)]
    monkeypatch.setattr(FileLock, "acquire", after_another)
    assert (main(words), path.read_text()) == (2, theirs)
