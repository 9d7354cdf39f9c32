import gc

import pytest

from diary.agents.setup import doctor
from diary.agents.setup.doctor import Check
from tests.support.machine import Machine


@pytest.fixture(autouse=True)
def machine(folder, tmp_path, monkeypatch):
    yield Machine(tmp_path, monkeypatch)
    gc.unfreeze()


@pytest.fixture
def untried(monkeypatch):
    """For tests of the other checks, which two more processes would only slow."""
    for name in ("server", "hook"):
        monkeypatch.setattr(doctor, name, lambda launch, refused, name=name: Check(name, "skip", ""))
