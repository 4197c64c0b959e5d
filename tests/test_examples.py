"""Runs the `>>>` examples in the docstrings."""

import doctest
import importlib
from pathlib import Path

import pytest

import kbandit

PACKAGE = Path(kbandit.__file__).parent
WITH_EXAMPLES = [path for path in sorted(PACKAGE.rglob("*.py")) if ">>> " in path.read_text("utf-8")]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_examples_give_what_they_show(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(module):
        if example.name.removeprefix(f"{module.__name__}.") in kbandit.__all__:
            example.globs = {}  # a reader of help() has none of the module's names
        runner.run(example)
    assert runner.tries
    assert not runner.failures
    assert {each.name for each in tmp_path.iterdir()} == set(), "an example must leave no file behind"


def test_every_public_name_has_an_example_with_a_result():
    def shows_a_result(name):
        return any(each.want for each in doctest.DocTestParser().get_examples(getattr(kbandit, name).__doc__ or ""))

    assert [name for name in kbandit.__all__ if not shows_a_result(name)] == []


def test_every_public_name_is_in_the_manual():
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text("utf-8")
    assert [name for name in kbandit.__all__ if f"`{name}" not in page] == []
