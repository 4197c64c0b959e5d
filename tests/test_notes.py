"""Notes and errors keep their parts, wherever they are passed."""

import pickle

import pytest

from kbandit import InputError, parse_study, summarize
from kbandit.notes import Note, Option


def test_an_error_keeps_its_parts_when_it_is_raised_again():
    reason = Note("second-table", "{name} begins; give {option}", name="{a}", option=Option("table", "1", "2"))
    error = pickle.loads(pickle.dumps(InputError(reason, row=9).at(source="{b}.csv").at(key=("export",))))
    assert str(error) == error.note == "{b}.csv: export: row 9: {a} begins; give --table 1 or --table 2"
    assert (error.code, error.field, error.source, error.row) == ("second-table", "table", "{b}.csv", 9)
    assert (error.note.code, error.note.field) == ("second-table", "table")


def test_without_an_option_the_field_is_the_studys_key():
    with pytest.raises(InputError) as caught:
        parse_study({"experiment": {"items": 100, "batches": [50, -50]}, "arms": []})
    assert (caught.value.code, caught.value.field) == ("greater-than-equal", "batches")


def test_a_files_faults_can_be_told_apart(tmp_path):
    def refusal(name, outcome):
        with pytest.raises(InputError) as caught:
            summarize(tmp_path / name, "arm", outcome)
        return caught.value

    (tmp_path / "past.csv").write_text("arm,y\na,1\nb,oops\n")
    missing = refusal("past.csv", "z")
    assert (missing.code, missing.values["name"]) == ("missing-column", "z")
    assert refusal("gone.csv", "y").code == "unreadable"
    assert refusal("past.csv", "y").row == 3
