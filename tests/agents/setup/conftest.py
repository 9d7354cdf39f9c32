import gc

import pytest

from diary.agents.setup import trials
from diary.agents.setup.checks import Check
from tests.support.machine import Machine


@pytest.fixture(autouse=True)
def machine(folder, tmp_path, monkeypatch):
    yield Machine(tmp_path, monkeypatch)
    gc.unfreeze()


@pytest.fixture
def untried(monkeypatch):
    """For tests of the other checks, which two more processes would only slow."""
    for name in ("server", "hook"):
        monkeypatch.setattr(trials, name, lambda launch, refused, name=name: Check(name, "skip", ""))
