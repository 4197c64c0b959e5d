"""Drawing from a list of a million addresses, as whole commands."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

import kbandit
from kbandit.data.sources.engine import literal

from .timing import Rows, duration

_PEOPLE, _WAVES = 10**6, 4
_COMMAND = """
import sys
from kbandit.cli.main import main
assert not main()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def measure() -> Rows:
    experiment = {"items": _PEOPLE, "batches": _WAVES, "outcome": "binary", "baseline": 0.03}
    rule = {"kind": "split-then-commit", "boundary": [3.0, 3.0, 0.0]}
    described = {"experiment": experiment, "arms": [{"name": name} for name in "ABCDE"], "strategies": [rule]}
    with tempfile.TemporaryDirectory() as folder:
        names = ("study.toml", "list.csv", "mail.csv", "clicks.csv")
        study, people, mail, clicks = (str(Path(folder, name)) for name in names)
        kbandit.save_study(kbandit.lock(kbandit.parse_study(described | {"analysis": {"runs": 1000}})), study)
        columns = "'Reader ' || range AS name, md5(range::VARCHAR)[:12] || '@example.org' AS email"
        duckdb.execute(f"COPY (SELECT {columns} FROM range({_PEOPLE})) TO {literal(people)}")
        for wave in range(1, _WAVES + 1):
            seconds, megabytes = _run("assign", study, people, "--id", "email", "--output", mail, "--events", clicks)
            what = f"`assign`, wave {wave} of {_WAVES} from {_PEOPLE:,} rows" + ", joining the clicks" * (wave > 1)
            yield what, f"{duration(seconds)}, {megabytes:.0f} MB", "3 s"
            duckdb.execute(f"COPY (SELECT email FROM {literal(mail)} WHERE hash(email) % 33 = 0) TO {literal(clicks)}")
        assert duckdb.execute(f"SELECT count(DISTINCT email) FROM {literal(mail)}").fetchall() == [(_PEOPLE,)]


def _run(*words: str) -> tuple[float, float]:
    """A command's CPU seconds, start-up included, and its peak resident megabytes. Linux only."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.run([sys.executable, "-c", _COMMAND, *words], check=True, capture_output=True).stdout
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, float(printed.split()[-1]) / 1000
