import gc

import pytest

from tests.support.machine import Machine


@pytest.fixture(autouse=True)
def machine(folder, tmp_path, monkeypatch):
    yield Machine(tmp_path, monkeypatch)
    gc.unfreeze()
