import shutil

import pytest

from diary.access import rate_limit
from tests.canary.planting import plant_all
from tests.canary.scene import staged
from tests.grocery.shopping import unpaced


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A sweep fails more often than any guesser may, and must get its real answers at once."""
    monkeypatch.setattr(rate_limit, "LONGEST_DELAY", 0)
    monkeypatch.setattr(rate_limit.RateLimit, "take", lambda *_: None)
    monkeypatch.setattr(rate_limit.RateLimit, "refund", lambda *_: None)
    unpaced(monkeypatch)


@pytest.fixture
def planted(folder, tmp_path_factory, empty_database):
    """The Recall home, full of marks. The first test that asks plants them, in its scratch HOME; the rest copy that."""
    kept = tmp_path_factory.getbasetemp() / "canary-world"
    if kept.exists():
        shutil.copytree(kept, folder, dirs_exist_ok=True)
    else:
        folder.mkdir(exist_ok=True)
        shutil.copy(empty_database, folder)
        plant_all(folder)
        shutil.copytree(folder, kept)
    return folder


@pytest.fixture
def scene(planted, clock):
    with staged(planted, clock) as scene:
        yield scene
