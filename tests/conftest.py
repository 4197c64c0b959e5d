import gc
import os

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import pytest

from kbandit import Workers


@pytest.fixture(autouse=True)
def private_today_list(tmp_path, monkeypatch):
    monkeypatch.setenv("KBANDIT_TODAY", str(tmp_path / "settings" / "today.txt"))


@pytest.fixture
def workers():
    with Workers(2) as pool:
        yield pool


def pytest_collection_finish():
    """Qt, SciPy and 2,000 tests make a large heap, which every full collection of garbage would walk again."""
    gc.freeze()
