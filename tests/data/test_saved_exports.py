"""What a save keeps, and what is read when only the study names the file."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from kbandit import load_study
from tests.data.daily import COUNTS, added_up, counts, saved, shop, write
from tests.data.test_late_outcomes import running
from tests.helpers import day

ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs FIFOs, /dev and /proc")


@pytest.fixture
def rows(run, random):
    """Seven days, of which the first five are saved."""
    shop()
    rows = counts(random, range(7))
    run("advise", write("days.csv", rows[:10]), *COUNTS, "--save", today=5)
    return rows


def part(rows):
    return [(at, arm, n // 2, y // 2) for at, arm, n, y in rows]


@pytest.mark.parametrize(
    ("later", "days", "said"),
    [
        (lambda rows: rows[:10:2], 5, "lacks “B” on 5 days"),
        (lambda rows: rows[:5] + rows[6:], 7, "lacks “B” on 1 day"),
        (lambda rows: part(rows[4:6]) + rows[6:], 7, "only a part of Wed 13 Jan"),
        (lambda rows: part(rows[:2]) + rows[2:], 7, "only a part of Mon 11 Jan"),
        (lambda rows: rows[:4] + part(rows[4:6]), 5, "only a part of Wed 13 Jan"),
        (lambda rows: rows[:8] + part(rows[8:10]), 5, "only a part of Fri 15 Jan"),
    ],
)
def test_a_save_keeps_what_the_export_lacks(run, rows, later, days, said):
    warnings = run("advise", write("days.csv", later(rows)), "--save")["warnings"]
    assert saved() == added_up(rows[: 2 * days])
    assert said in " ".join(warnings)


def test_restated_days_replace_the_saved_ones(run, rows):
    for restated in (part(rows), [(0, "A", 900, 50), *part(rows)[1:]]):
        run("advise", write("days.csv", restated), "--save")
        assert saved() == added_up(restated)


@pytest.mark.parametrize("lacking", [[1], [1, 3], [5], [1, 3, 5, 7, 9]])
def test_running_totals_that_lack_an_arms_checkpoints_keep_its_days(run, random, lacking):
    shop()
    totals = running(rows := counts(random, range(5)))
    run("advise", write("days.csv", totals), *COUNTS, "--cumulative", "day", "--save")
    run("advise", write("days.csv", [row for at, row in enumerate(totals) if at not in lacking]), "--save")
    assert saved() == added_up(rows)


def test_an_arm_that_the_export_renames(run, rows):
    file = write("days.csv", [(at, arm.replace("B", "Blue"), n, y) for at, arm, n, y in rows])
    said = run.refusal(file, "--save")
    assert "--alias 'Blue=B'" in said
    assert "--skip" not in said
    run("advise", "--alias", "Blue=B", "--save")
    assert saved() == added_up(rows)


@pytest.mark.parametrize("first", [0, 6])
def test_an_arm_that_was_renamed_by_hand_keeps_its_log(run, rows, first):
    path = Path("shop.toml")
    path.write_text(path.read_text().replace('name = "B"', 'name = "Blue"'))
    assert "--alias 'B=Blue'" in run.refusal(write("days.csv", rows[first:]), "--save")
    run.refusal("days.csv", "--skip", "B", "--save")
    run("advise", "--alias", "B=Blue", "--save")
    assert saved() == added_up((at, arm.replace("B", "Blue"), n, y) for at, arm, n, y in rows)


@ON_LINUX
def test_two_saves_at_once_keep_each_others_rows(rows):
    def saving(file):
        words = ["advise", "shop.toml", file, "--save", "--today", str(day(7))]
        return subprocess.Popen([sys.executable, "-m", "kbandit", *words])

    os.mkfifo("slow")
    first = saving("slow")
    with Path("slow").open("wb") as slow:  # opens once the first has loaded the study and begun to read
        second = saving(write("other.csv", rows[12:]))
        with suppress(subprocess.TimeoutExpired):
            second.wait(2)
        slow.write(Path(write("one.csv", rows[10:12])).read_bytes())
    assert (first.wait(), second.wait()) == (0, 0)
    assert saved() == added_up(rows)


@ON_LINUX
def test_a_study_behind_a_link_reads_and_remembers_from_its_real_folder(run, rows):
    write("elsewhere/days.csv", part(rows))
    Path("elsewhere/link.toml").symlink_to("../shop.toml")
    assert run("advise", study="elsewhere/link.toml")["files"] == [os.path.realpath("days.csv")]
    run("advise", "elsewhere/days.csv", "--save", study="elsewhere/link.toml")
    assert load_study("shop.toml").export.file == "elsewhere/days.csv"
    assert Path("elsewhere/link.toml").is_symlink()


@ON_LINUX
def test_a_folder_stands_for_its_regular_files(run, rows):
    files = [write(f"parts/{at}.csv", rows[2 * at : 2 * at + 2]) for at in range(7)]
    Path("parts/_SUCCESS").write_text("done")
    os.mkfifo("parts/pipe")
    run("advise", "parts", "--save")
    assert saved() == added_up(rows)
    assert run("advise")["files"] == list(map(os.path.realpath, files))


def remembering(file, is_log=False):
    columns = {} if is_log else {"date": "day", "arm": "arm", "count": "n", "outcome": "y"}
    shop(export={"file": file} | columns)


@ON_LINUX
@pytest.mark.parametrize("file", ["pipe", "/dev/zero", "/proc/version"])
def test_a_study_cannot_name_what_is_no_regular_file(run, file):
    os.mkfifo("pipe")
    remembering(file)
    assert "not a regular file" in run.refusal()


@pytest.mark.parametrize("is_log", [False, True])
@pytest.mark.parametrize(
    "content",
    [
        b"private words\nmore private words\n",
        b"private=1,private=2\n3,4\n",
        b"day,arm,n,y,items,total\nprivate,A,1,1,1,1\n",
        b"day,arm,n,y,items,total\n2027-01-11,private,1,1,1,1\n",
        b"day,arm,n,y,items,total\n2027-01-11,A,private,1,private,1\n",
        b"PAR1\x15private" + bytes(40) + b"PAR1",
        b"\x1f\x8bprivate",
    ],
)
def test_nothing_is_quoted_from_a_file_that_does_not_fit(run, content, is_log):
    Path("other.txt").write_bytes(content)
    remembering("other.txt", is_log)
    said = run.refusal()
    assert "other.txt: does not fit the study" in said
    assert "private" not in said
