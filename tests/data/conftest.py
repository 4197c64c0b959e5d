import numpy as np
import pytest

from kbandit import summarize
from kbandit.data.sources import grid, text
from tests.data.daily import Command


@pytest.fixture
def read(tmp_path):
    """Save some text, and summarise it."""

    def read(content, *columns, saved_as="utf-8", **options):
        (tmp_path / "data.csv").write_bytes(content.encode(saved_as))
        return summarize(tmp_path / "data.csv", *columns, **options)

    return read


@pytest.fixture
def small_pieces(monkeypatch):
    """So that a small file crosses every boundary that a large one does."""
    monkeypatch.setattr(text, "_BLOCK_BYTES", 100)
    monkeypatch.setattr(grid, "PIECE_BYTES", 400)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """A command on the study in an empty current folder."""
    monkeypatch.chdir(tmp_path)
    return Command(capsys)


@pytest.fixture
def random():
    return np.random.default_rng(22)
