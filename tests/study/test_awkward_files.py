"""Study files that would take long to refuse, and saves that something else gets in the way of."""

from pathlib import Path

import pytest

from kbandit import InputError, files, load_study, save_study
from tests.helpers import study, with_tables


@pytest.mark.parametrize("part", ["a", '"a"', " 'a b' "])
@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "[[{}]]", "x = {{ y = 1, {} = 1 }}", "{}"])
def test_a_key_of_very_many_parts_is_refused_before_it_is_parsed(tmp_path, line, part):
    (path := tmp_path / "deep.toml").write_text("format = 1\n" + line.format(".".join([part] * 30_000)))
    with pytest.raises(InputError, match="more than 16 dotted parts"):
        load_study(path)
    save_study(study(), path)
    assert load_study(path) == with_tables(study())


def test_notes_may_be_full_of_dots(tmp_path):
    dotted = with_tables(study(), notes=",a" + ".a" * 999)
    save_study(dotted, tmp_path / "notes.toml")
    assert load_study(tmp_path / "notes.toml").notes == dotted.notes


@pytest.mark.parametrize(("refusals", "kept"), [(3, b"new"), (99, b"old")])
def test_a_save_waits_briefly_for_a_scanner(tmp_path, monkeypatch, refusals, kept):
    (path := tmp_path / "study.toml").write_bytes(b"old")
    held, replace, pauses = PermissionError(13, "The file is in use"), Path.replace, []
    held.winerror = 32

    def scanned(draft, target):
        if len(pauses) < refusals:
            raise held
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", scanned)
    monkeypatch.setattr(files.time, "sleep", pauses.append)
    if kept == b"new":
        files.write_atomically(path, b"new")
    else:
        with pytest.raises(InputError, match="in use"):
            files.write_atomically(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir()), 0 < sum(pauses) < 2) == (kept, [path], True)
