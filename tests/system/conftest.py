"""Fixtures for the tests that run the built `sonde` on real programs."""
import os

import pytest

from harness import Workspace

os.environ.pop("SONDE_MACHINE", None)  # the user's machine file would change the verdicts


def pytest_collection_modifyitems(items):
    """The tests of installing share one slow build. At the front, they all go to one worker, and
    the others need not wait for it at the end."""
    items.sort(key=lambda item: item.path.name != "test_install.py")


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)
