import os

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import pytest

from kbandit import Workers


@pytest.fixture
def workers():
    with Workers(2) as pool:
        yield pool
