import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from kbandit.resources import EXAMPLES

from kbandit import InputError, load_study, parse_study, save_study
from kbandit.study.experiment import split_evenly
from kbandit.study.file import to_document
from tests.helpers import document, study

BINARY = {"variances": (None, None), "outcome": "binary"}


@pytest.mark.parametrize(
    ("described", "message"),
    [
        (document(itmes=3), "experiment.itmes: is not a key here; did you mean items?"),
        (document() | {"format": 2, "novelty": 1}, "format: 2 is newer"),
        (document(baseline=float("nan")), "experiment.baseline: must be an ordinary number, not nan"),
        (document((1.0, -2.0)), "arms[2].variance: must be more than 0, not -2"),
        (document((1.0, [2.0, 1.0])), "arms[2].variance: give the lower end"),
        (document((1.0, None)), "arms[2].variance: is needed"),
        (document((1.0, 0)), "arms[2].known: only the first arm"),
        (document(**BINARY, baseline=3), "experiment.baseline: a rate must lie between 0 and 1"),
        (document(**BINARY, baseline=0.03, analysis={"differences": [-0.1]}), "outside 0 to 1"),
        (document(items=10, batches=11), "experiment.batches: has more looks than 10 items allow"),
        (document(batches=[5, 6]), "add up to 11, not to 10,000"),
        (document(batches=1), "experiment.batches: Bather's rule opens with a batch for each arm"),
        (document(items=True), "experiment.items: must be a whole number, not true"),
        (document(items=10**12 + 1), "must be at most 1,000,000,000,000"),
        (document(batches=10_001, items=10**6), "must be at most 10,000"),
        (document((1.0,) * 101), "arms: may have at most 100"),
        (document((1.0,)), "arms: needs at least 2"),
        (document(largest_difference=1e30), "experiment.largest_difference: must be between"),
        (document(strategy={"kind": "magic"}), "strategies[1].kind: 'magic' is not a kind"),
        (document(strategy={"a": [0.1, 0.2, 0.3]}), "strategies[1].a: has 3 values for 2 arms"),
        (document(strategy={"a": "big"}), "strategies[1].a: must be a number, not 'big'"),
        (document(strategy={"opening": 5000}), "strategies[1].opening: leaves too few items"),
        (document(strategy={"original": True}), "needs a binary outcome"),
    ],
)
def test_each_fault_gets_one_clear_message(described, message):
    with pytest.raises(InputError) as caught:
        parse_study(described)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("parts", [1, 6, 7, 10])
def test_splits_sum_exactly(parts):
    sizes = split_evenly(100_003, parts)
    assert (sum(sizes), len(sizes)) == (100_003, parts)
    assert max(sizes) - min(sizes) <= 1


def test_default_range_covers_ten_units_or_a_fifth_of_the_baseline():
    assert study().largest_difference == pytest.approx(0.1)
    assert study(items=1e8, baseline=0.5).largest_difference == pytest.approx(0.1)
    assert study(items=1e8, baseline=-50).largest_difference == pytest.approx(0.2)


@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.toml")), ids=lambda path: path.stem)
def test_saving_and_loading_changes_nothing(path, tmp_path):
    save_study(load_study(path), tmp_path / "copy.toml")
    assert load_study(tmp_path / "copy.toml") == load_study(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_study_saved_by_any_editor_opens(encoding, tmp_path):
    path, original = tmp_path / "study.toml", parse_study(document() | {"title": "Größe, café"})
    save_study(original, path)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert load_study(path) == original


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    save_study(study(), tmp_path / "study.toml")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        save_study(study(items=77), tmp_path / "study.toml")
    assert load_study(tmp_path / "study.toml") == study()
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]


def test_a_format_1_file_opens_whole():
    path = Path(__file__).with_name("format-1.toml")
    assert to_document(load_study(path)) == tomllib.loads(path.read_text("utf-8"))


def test_a_kill_in_mid_save_leaves_the_log_whole(tmp_path):
    original = load_study(Path(__file__).with_name("format-1.toml"))
    save_study(original, path := tmp_path / "study.toml")
    script = f"""
import os, kbandit
os.fsync = lambda _: os._exit(9)
kbandit.save_study(kbandit.load_study({str(path)!r}).model_copy(update={{"log": ()}}), {str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert load_study(path).log == original.log
